package pane

import (
	"cmp"
	"context"
	"time"

	"github.com/panewire/panewire/controlmode"
	"github.com/panewire/panewire/controlmode/live"
	"github.com/panewire/panewire/controlmode/stream"
	"github.com/panewire/panewire/controlmode/transcript"
	"github.com/panewire/panewire/tools/internal/commands"
	"github.com/panewire/panewire/tools/internal/panestate"
	"github.com/panewire/panewire/tools/internal/phrase"
)

const (
	// With no pattern, a process counts as started after this much silence, or this long in all.
	startQuiet, startAtMost = 500 * time.Millisecond, 2 * time.Second
	// lastWordsTime lets a process that has just printed its failure go on to exit.
	lastWordsTime = 150 * time.Millisecond
)

// Process is a pane whose own process is a wrapper that waits to be let go.
type Process struct {
	Server      *live.Server
	PaneID      string
	Text        string // its command
	Mark        string // the id in the wrapper's marks
	Name        string
	Description string
	Detached    bool     // StartProcess does not wait for its start
	MaxLines    int      // of its results; 0 is the usual
	Environment []string // tmux's -e flags, which it forgets on a respawn; nil leaves those known
}

// NextProcess numbers the wrappers, which stagger their ends by it.
func (ps *Panes) NextProcess() int { return int(ps.processes.Add(1)) }

// StartProcess follows the pane, and only then lets its command begin. The client's waits look from there.
func (c *Client) StartProcess(ctx context.Context, process Process) (*commands.Command, error) {
	if server := process.Server; !server.Link.Version().AtLeast("3.3") {
		// There, a pane cannot be followed under remain-on-exit. If this fails, following it says why.
		_, _ = server.Link.Change(ctx, controlmode.Cmd("set-option", "-p", "-t", process.PaneID, "remain-on-exit", "off"))
	}
	p, err := c.Follow(ctx, process.Server, process.PaneID)
	if err != nil {
		return nil, err
	}
	if process.Environment != nil {
		c.move(p, func(at *place) { at.environment = process.Environment })
	}
	cmd := &commands.Command{ID: commands.NewID(), Text: p.shown(process.Text), Process: true, Subshell: true, Within: c.budget()}
	cmd.Description = p.shown(process.Description)
	cmd.Name, cmd.Within.Lines = process.Name, cmp.Or(process.MaxLines, cmd.Within.Lines)
	fact := panestate.Command{ID: cmd.ID, Mark: process.Mark, Process: true}
	if err := c.start(ctx, p, cmd, fact, stream.Input{Keys: []string{"C-d"}}); err != nil {
		return nil, err
	}
	w := waiter{states: []*Pane{p}, deadline: time.Now().Add(inspectLimit), check: func(bool) (bool, time.Duration) {
		return process.Detached || cmd.Started() || cmd.End() != nil, 0
	}}
	if _, err = w.wait(ctx); cmd.Name != "" {
		p.saveJob(cmd, process.Mark)
	}
	return cmd, err
}

// Environment is the flags with which the client started a pane's process.
func (c *Client) Environment(p *Pane) []string { return c.placeIn(p).environment }

// Respawned has the client's waits look from where the pane's new process began, as they do from input.
func (c *Client) Respawned(p *Pane) {
	var start transcript.Cursor
	p.view(func(v stream.View) { start = v.Text.CursorAt(v.Status.RespawnedAt) })
	if start.Pos > 0 {
		c.advance(p, anchor{at: start})
	}
}

// AwaitReady waits for a process's pattern or its end. Without a pattern it waits only a little, unless it is to watch for a stop
// or for the exit.
func (c *Client) AwaitReady(ctx context.Context, cmd *commands.Command, expect Expect, watchForStop, untilExit bool) (Reply, error) {
	p := c.Of(cmd.Stream)
	var start stream.Typed
	p.view(func(v stream.View) { start.At = cmd.Span(v.Text, transcript.Cursor{}, nil).From })
	t := p.newTextWait(anchor{at: start.At}, expect)
	t.needs = &panestate.Wait{Began: t.began, Patient: t.Patterns}
	briefly := !t.Patterns && !untilExit
	if briefly {
		if t.Quiet = startQuiet; !watchForStop {
			t.Deadline = t.began.Add(min(startAtMost, time.Until(t.Deadline)))
		}
	}
	note, err := t.wait(ctx)
	if err == nil && t.outcome == Stopped {
		err = p.awaitSilence(ctx, lastWordsTime, 2*lastWordsTime)
	} else if err == nil && t.hit != nil {
		err = p.awaitSilence(ctx, 4*afterHit, afterHitAtMost)
	}
	if err != nil {
		return Reply{}, err
	}
	if briefly && (t.outcome == "" || t.outcome == Quiet) {
		t.outcome = Running
	}
	out := c.reply(ctx, t, start, nil, cmd.Within)
	if out.Outcome == panestate.PaneDied && out.ExitStatus != nil {
		out.Outcome, out.Found = panestate.Exited, untilExit && !t.Patterns
		cmd.MarkRead()
	}
	out.CommandID, out.Note = cmd.ID, phrase.Sentences(out.Note, note)
	return out, nil
}
