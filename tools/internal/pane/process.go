package pane

import (
	"cmp"
	"context"
	"time"

	"github.com/panewire/panewire/controlmode"
	"github.com/panewire/panewire/controlmode/live"
	"github.com/panewire/panewire/controlmode/secret"
	"github.com/panewire/panewire/controlmode/stream"
	"github.com/panewire/panewire/controlmode/transcript"
	"github.com/panewire/panewire/tools/internal/commands"
	"github.com/panewire/panewire/tools/internal/panestate"
)

// Process is a pane whose own process is a wrapper that waits to be let go.
type Process struct {
	Server      *live.Server
	PaneID      string
	Text        string // its command
	Mark        string // the id in the wrapper's marks
	StatusFile  string // of its wrapper, if it has one
	Credentials secret.Fingerprints
	Name        string
	Description string
	Detached    bool     // StartProcess does not wait for its start
	MaxLines    int      // of its results; 0 is the usual
	Environment []string // tmux's -e flags, which it forgets on a respawn; nil leaves those known
}

// NextProcess numbers the wrappers, which stagger their ends by it.
func (ps *Panes) NextProcess() int { return int(ps.processes.Add(1)) }

// StartProcess follows the pane, and only then lets its command begin. The client's waits start from there.
func (a *Agent) StartProcess(ctx context.Context, process Process) (*commands.Command, error) {
	if server := process.Server; !server.Link.Version().AtLeast("3.3") {
		// There, a pane cannot be followed under remain-on-exit. If this fails, following it says why.
		_, _ = server.Link.Change(ctx,
			controlmode.Cmd("set-option", "-p", "-t", process.PaneID, "remain-on-exit", "off"))
	}
	p, err := a.Follow(ctx, process.Server, process.PaneID)
	if err != nil {
		return nil, err
	}
	if process.Environment != nil {
		a.update(p, func(at *position) { at.environment = process.Environment })
	}
	cmd := &commands.Command{
		ID: commands.NewID(), Text: p.recordedText(process.Text), Process: true, Subshell: true, Within: a.Budget(),
		Whole: process.Text, StatusFile: process.StatusFile, Mark: process.Mark, Ended: make(chan struct{}),
	}
	cmd.Description = p.recordedText(process.Description)
	cmd.Name, cmd.Within.Lines = process.Name, cmp.Or(process.MaxLines, cmd.Within.Lines)
	fact := panestate.Submitted{ID: cmd.ID, Mark: process.Mark, Process: true}
	err = a.start(ctx, p, cmd, fact, stream.Input{Keys: []string{"C-d"}})
	if p.releaseAtEnd(cmd); err != nil {
		return nil, err
	}
	w := Waiter{States: []*Pane{p}, Deadline: time.Now().Add(inspectLimit), Check: func(bool) (bool, time.Duration) {
		return process.Detached || cmd.Started() || cmd.End() != nil, 0
	}}
	if _, err = w.Wait(ctx); cmd.Name != "" {
		p.saveJob(cmd, process.Credentials)
	}
	return cmd, err
}

// Environment is the flags with which the client started a pane's process.
func (a *Agent) Environment(p *Pane) []string { return a.positionIn(p).environment }

// Respawned has the client's waits start from where the pane's new process began, as they do from input.
func (a *Agent) Respawned(p *Pane) {
	var start transcript.Cursor
	p.View(func(v stream.View) { start = v.Text.CursorAt(v.Status.RespawnedAt) })
	if start.Pos > 0 {
		a.Advance(p, Anchor{At: start})
	}
}
