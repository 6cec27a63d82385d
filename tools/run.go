package tools

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/panewire/panewire/controlmode/live"
	"github.com/panewire/panewire/controlmode/transcript"
	"github.com/panewire/panewire/tools/internal/schema"
	"github.com/panewire/panewire/tools/internal/shell"
)

var runCommand = define(spec{
	name: "run_command", tier: Mutating, core: true, ordered: true, openWorld: true, destructive: true,
	description: "Run a command in a pane's shell and get its exact output and exit status; cd and export persist. " +
		"Returns early if it asks for input. After a timeout use wait_for_command, never rerun.",
}, handleRunCommand)

var waitForCommand = define(spec{
	name: "wait_for_command", tier: Readonly, core: true, openWorld: true,
	description: "Go on waiting for a run_command, or fetch its result.",
}, handleWaitForCommand)

// killLine discards whatever was typed in the instant before the command. The space spares an empty line readline's bell,
// and the A takes an editor out of vi's command mode.
const killLine = " A\x15"

// toLineEnd goes before killLine only where text follows the cursor, since people bind this key to other things.
const toLineEnd = "\x05"

type runInput struct {
	Command         string  `json:"command" required:"true" private:"true"`
	Timeout         float64 `json:"timeout" default:"30" min:"0"`
	MaxLines        int     `json:"max_lines" default:"500" min:"1"`
	Force           bool    `json:"force" doc:"a shell is at its prompt inside ssh or a container"`
	SuppressHistory *bool   `json:"suppress_history" doc:"start the line with a space; true unless configured otherwise"`
	paneArgs
}

type commandResult struct {
	ExitStatus       *int     `json:"exit_status"`
	Outcome          outcome  `json:"outcome"`
	PaneID           string   `json:"pane_id"`
	CommandID        string   `json:"command_id"`
	TimedOut         bool     `json:"timed_out" terse:"true"`
	MayStillRun      bool     `json:"command_may_still_run" terse:"true"`
	StatePersisted   bool     `json:"state_persisted"`
	Truncated        bool     `json:"output_truncated" terse:"true"`
	TruncatedLines   int      `json:"output_truncated_lines" terse:"true"`
	TruncatedBytes   int      `json:"output_truncated_bytes,omitempty"`
	HeadLines        int      `json:"output_head_lines,omitempty"`
	LinesMissed      bool     `json:"lines_missed,omitempty"`
	ElapsedSeconds   float64  `json:"elapsed_seconds"`
	EffectiveTimeout float64  `json:"effective_timeout"`
	Hint             string   `json:"hint,omitempty"`
	Note             string   `json:"note,omitempty"`
	Output           []string `json:"output"`
	Screen           []string `json:"screen,omitempty"`
}

// text shows where lines were left out.
func (r commandResult) text() string {
	if r.TruncatedLines > 0 {
		r.Output = slices.Insert(slices.Clone(r.Output), r.HeadLines, "[… "+countOf(r.TruncatedLines, "line")+" left out …]")
	}
	return schema.Text(&r)
}

func handleRunCommand(ctx context.Context, c *call, in runInput) (commandResult, error) {
	if strings.TrimSpace(in.Command) == "" {
		return commandResult{}, errors.New("command is empty; to press Enter use send_keys")
	}
	if err := (live.Input{Text: in.Command}).Check(); err != nil {
		return commandResult{}, err
	}
	limit := c.limit(in.Timeout)
	c.waiting(limit, nil)
	var cmd *command
	if err := c.within(ctx, limit+2*busyGrace, func(ctx context.Context) error {
		stream, err := c.stream(ctx, in.paneArgs)
		if err == nil {
			cmd, err = c.launch(ctx, stream, in, c.started.Add(limit))
		}
		return err
	}); err != nil {
		return commandResult{}, err
	}
	c.release()
	return c.awaitCommand(ctx, cmd, limit)
}

// launch types a command once the pane's shell is ready for it, and starts to track it.
func (c *call) launch(ctx context.Context, stream *live.Stream, in runInput, deadline time.Time) (*command, error) {
	pane := c.service.shells.of(stream)
	select {
	case pane.turn <- struct{}{}:
		defer func() { <-pane.turn }()
	case <-ctx.Done():
		if errors.Is(ctx.Err(), context.DeadlineExceeded) {
			return nil, fmt.Errorf("not run: another run_command is still waiting to type in pane %s; try again, or use another pane", stream.PaneID())
		}
		return nil, ctx.Err()
	}
	ready := approach{call: c, stream: stream, pane: pane, force: in.Force, named: in.PaneID != "", deadline: deadline}
	if err := ready.wait(ctx); err != nil {
		return nil, err
	}
	cmd := &command{
		id: processTag() + randomWord(6), stream: stream, shell: ready.shell, within: budget{in.MaxLines, defaultMaxBytes},
		reads: shell.ReadsTerminal(in.Command), done: make(chan struct{}), typedAt: time.Now(),
	}
	wrapped, err := shell.Wrap(ready.shell.dialect, in.Command, cmd.id)
	if err != nil {
		return nil, err
	}
	cmd.subshell, cmd.note = wrapped.Subshell, ready.note
	line := killLine + wrapped.Text
	if suppress := in.SuppressHistory; suppress == nil && c.service.config.SuppressHistory || suppress != nil && *suppress {
		line = killLine + " " + wrapped.Text
	}
	if ready.textAfter {
		line = toLineEnd + line
	}

	t := c.client.terminal
	stream.View(func(v live.View) {
		cmd.typed = v.Text.Now()
		cmd.prompt, _ = v.Text.CursorLine()
	})
	stopMarks := stream.Watch(nil, cmd.onMark)
	_, err = c.send(ctx, stream, live.Input{Text: line, Keys: []string{"Enter"}})
	if err != nil && !errors.Is(err, live.ErrOutcomeUnknown) {
		stopMarks()
		return nil, err
	}
	cmd.typedAt = time.Now() // A link's delay is not the command's silence.
	pane.last, pane.running = cmd, append(pane.running, cmd)
	t.remember(cmd)
	t.trackers.Go(func() {
		defer stopMarks()
		cmd.track(t.ctx)
	})
	if err != nil {
		return nil, fmt.Errorf("%w. If it runs, it is command %s for wait_for_command", err, cmd.id)
	}
	return cmd, nil
}

type waitCommandInput struct {
	CommandID string  `json:"command_id" required:"true"`
	Timeout   float64 `json:"timeout" default:"30" min:"0"`
	serverArgs
}

func handleWaitForCommand(ctx context.Context, c *call, in waitCommandInput) (commandResult, error) {
	cmd, err := c.findCommand(in.CommandID)
	if err != nil {
		return commandResult{}, err
	}
	limit := c.limit(in.Timeout)
	c.waiting(limit, nil)
	return c.awaitCommand(ctx, cmd, limit)
}

func (c *call) findCommand(id string) (*command, error) {
	if cmd := c.client.terminal.command(id); cmd != nil {
		return cmd, nil
	}
	if len(id) == len(processTag())+6 && !strings.HasPrefix(id, processTag()) {
		return nil, fmt.Errorf("command_id %q %s; capture_pane shows what the pane is doing", id, otherProcess)
	}
	return nil, fmt.Errorf("command_id %q is unknown: it must come from a run_command of this client, and only the last %d are kept",
		firstBytes(id, 40), keptCommands)
}

func (c *call) awaitCommand(ctx context.Context, cmd *command, limit time.Duration) (commandResult, error) {
	stalls := newStallWatch(cmd.stream)
	var stall outcome
	w := waiter{streams: []*live.Stream{cmd.stream}, deadline: c.started.Add(limit), also: cmd.done}
	w.check = func(final bool) (done bool, again time.Duration) {
		if cmd.finished() {
			return true, 0
		}
		if final {
			stalls.lookedAt = time.Time{}
		}
		stall, again = stalls.check(ctx, final)
		if stall != "" && !cmd.isNews(ctx, stall, final) {
			stall, again = "", stallInterval
		}
		return stall != "" || cmd.finished(), again
	}
	if _, err := w.wait(ctx); err != nil {
		return commandResult{}, err
	}
	out := c.describe(cmd, stall)
	out.Note = sentences(out.Note, w.note())
	out.ElapsedSeconds, out.EffectiveTimeout = seconds(time.Since(c.started)), seconds(limit)
	return out, nil
}

// isNews reports whether a stall should end the wait. One that the caller has been told of does not,
// since a person may be about to answer it. Nor does the shell's own prompt, which the tracker explains.
func (cmd *command) isNews(ctx context.Context, stall outcome, final bool) (news bool) {
	s := look(cmd.stream)
	if stall == awaitingInput {
		ctx, cancel := context.WithTimeout(ctx, lookLimit(cmd.stream))
		defer cancel()
		cmd.checkEnded(ctx, time.Since(s.activeAt))
	}
	cmd.stream.View(func(v live.View) {
		begun := cmd.start != nil || v.Text.GapSince(cmd.typed.Pos)
		if news = begun && (final || !cmd.reported.Equal(s.activeAt)); news {
			cmd.reported = s.activeAt
		}
	})
	return news
}

func (c *call) describe(cmd *command, stall outcome) commandResult {
	out := commandResult{PaneID: cmd.stream.PaneID(), CommandID: cmd.id, StatePersisted: !cmd.subshell, Note: cmd.note}
	var printed output
	var finished bool
	var rest string
	var began transcript.Pos
	cmd.stream.View(func(v live.View) {
		began, rest = cmd.from().Pos, cmd.restHint(v)
		if finished = cmd.finished(); finished {
			out.Outcome, out.ExitStatus, out.MayStillRun, printed = cmd.outcome, cmd.status, cmd.suspended, cmd.output
			out.Note = sentences(out.Note, cmd.endNote(v.Status))
			return
		}
		out.Outcome, out.MayStillRun, printed = stall, true, cmd.collect(v)
		if stall == "" {
			out.Outcome, out.TimedOut = timedOut, true
		}
		if cmd.start == nil && !v.Text.GapSince(cmd.typed.Pos) {
			out.Note = sentences(out.Note, "It was typed but has not started; capture_pane shows why.")
		}
	})
	out.Output = cmd.stream.RedactLines(slices.Clone(printed.lines)) // A secret may have been sent since they were read.
	out.Truncated, out.TruncatedLines, out.TruncatedBytes = printed.omitted.any(), printed.omitted.lines, printed.omitted.bytes
	out.HeadLines, out.LinesMissed = printed.headLines, printed.linesMissed
	if out.Hint = hintFor(out.Outcome, "wait_for_command"); isStall(out.Outcome) {
		out.Screen = stallScreen(cmd.stream, began)
	}
	if out.Truncated {
		out.Hint = sentences(out.Hint, rest)
	}
	if finished {
		c.client.terminal.advance(cmd.stream, cmd.end)
		c.client.terminal.shown(cmd.stream, cmd.end.at)
	}
	return out
}

// restHint says how much of the output can still be read.
func (cmd *command) restHint(v live.View) string {
	r := reading{end: v.Text.Now()}
	cmd.bound(&r)
	switch missed, lines := v.Text.Scan(r.query.From, r.query.To, func([]byte, transcript.Cursor) bool { return false }); {
	case lines > 0:
		return "Its first " + countOf(lines, "line") + " can no longer be read; capture_since with this command_id can grep or page the rest."
	case missed:
		return "Some or all of its output is lost; capture_since with this command_id can grep or page what is kept."
	}
	return "capture_since with this command_id can grep or page all of its output."
}

func (cmd *command) endNote(status live.Status) string {
	switch {
	case cmd.suspended && cmd.outcome == exited:
		return "Its output shows ^Z. If someone pressed that, a part of it is only suspended; run jobs to see."
	case cmd.suspended:
		return "Its job was suspended with Ctrl-Z and has not ended; run fg to resume it."
	case cmd.signalled && cmd.status != nil:
		return "interrupt ended a job of it with a signal. The shell then ran whatever followed, and the status is that of the last part."
	case cmd.outcome == unknown:
		return "The shell is back at its prompt, but the command's end was not seen, so its status is unknown. It was not run again."
	case cmd.outcome != paneDied:
		return ""
	case status.ServerGone:
		return serverGoneNote
	case !status.Dead && status.RespawnedAt > cmd.typed.Pos:
		return "The pane was respawned, so the last lines may be those of its new process."
	case !status.Dead:
		return "The shell that ran it has ended; the pane is back in the shell around it."
	}
	return "The pane's shell has ended, and tmux may have dropped its last output."
}
