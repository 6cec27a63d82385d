package tools

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"syscall"
	"time"

	"github.com/panewire/panewire/controlmode/host"
	"github.com/panewire/panewire/controlmode/live"
	"github.com/panewire/panewire/tools/internal/shell"
)

var interrupt = define(spec{
	name: "interrupt", tier: Mutating, core: true, ordered: true, openWorld: true, destructive: true,
	description: "Stop a pane's foreground job and its children: Ctrl-C, then SIGTERM, then SIGKILL, grace_seconds apart. Never signals the shell.",
}, handleInterrupt)

// These end in a line feed, as a raw terminal maps no Enter.
const (
	// spoilLine turns what the job left unread into a syntax error, where no key erases it.
	spoilLine = " )\n"
	// mendTerminal undoes what a killed full-screen program leaves behind.
	mendTerminal = ` stty sane; printf '\033[?1049l\033[?25h\033[?1000l\033[?1002l\033[?1003l\033[?1006l\033[m'` + "\n"
)

type interruptInput struct {
	onePaneArgs
	GraceSeconds float64 `json:"grace_seconds" default:"2" min:"0"`
}

type interruptResult struct {
	PaneID string `json:"pane_id"`
	// Outcome is idle, stopped, still_running or unknown.
	Outcome        outcome  `json:"outcome"`
	Stopped        bool     `json:"stopped"`
	StoppedBy      string   `json:"stopped_by,omitempty"`
	Job            string   `json:"job,omitempty"`
	ExitStatus     *int     `json:"exit_status,omitempty"`
	ElapsedSeconds float64  `json:"elapsed_seconds"`
	Note           string   `json:"note,omitempty"`
	Tail           []string `json:"tail,omitempty"`
}

// stopper stops one pane's job.
type stopper struct {
	call   *call
	stream *live.Stream
	grace  time.Duration
	state  host.State // as it was before anything was sent
	seen   sight      // likewise
	out    interruptResult
}

func handleInterrupt(ctx context.Context, c *call, in interruptInput) (interruptResult, error) {
	stream, err := c.stream(ctx, in.pane())
	if err == nil {
		err = stream.Sync(ctx)
	}
	if err != nil {
		return interruptResult{}, err
	}
	if err := stream.Server().SpareCaller("interrupt pane "+stream.PaneID(), live.Pane{ID: stream.PaneID(), PID: stream.Status().PID}); err != nil {
		return interruptResult{}, err
	}
	s := stopper{call: c, stream: stream, grace: min(c.limit(in.GraceSeconds), c.service.config.MaxWait/3)}
	s.out = interruptResult{PaneID: stream.PaneID(), Outcome: idle}
	if err := s.run(ctx); err != nil {
		return interruptResult{}, err
	}
	s.out.ExitStatus, s.out.ElapsedSeconds = stream.Status().ExitStatus, seconds(time.Since(c.started))
	if s.out.Outcome != idle {
		s.out.Tail = lastRows(stream, matchTail)
	}
	return s.out, nil
}

func (s *stopper) run(ctx context.Context) error {
	o, err := s.occupant(ctx)
	switch {
	case s.stream.Status().Dead:
		s.out.Note = "The pane's program has already ended; nothing was sent."
		return nil
	case errors.Is(err, host.ErrUnknown):
		return s.pressOnly(ctx, "panewire cannot see this pane's processes")
	case err != nil:
		return err
	case o.kind == prompted && !s.inOwnRead(o):
		s.out.Note = "The shell is at its prompt; nothing was sent."
		return nil
	}
	s.out.Job = o.commandLine(s.stream)
	s.call.waiting(3*s.grace, nil)
	switch {
	case isRelay(s.state, s.seen):
		return s.pressOnly(ctx, "the job is inside "+o.process.Name+", which a signal would end instead")
	case shell.IsForeign(o.process.Name):
		return s.pressOnly(ctx, o.process.Name+" is a shell whose prompt panewire cannot recognise, and a signal would end it")
	case o.isShell:
		return s.stopBuiltin(ctx)
	}
	return s.escalate(ctx, o)
}

// inOwnRead reports that what looks like a prompt is the shell's read builtin.
func (s *stopper) inOwnRead(o occupant) bool {
	t := s.call.client.terminal
	if cmd := t.runningIn(s.stream); cmd != nil && cmd.mayBeReading(s.seen) && sameProcess(cmd.shell.process, o.process) {
		return true
	}
	return askedByRead(s.stream, s.seen, t.lastCommand(func(cmd *command) bool { return cmd.stream == s.stream }))
}

// backAtItsPrompt reports that Ctrl-C has brought a REPL back to its prompt, or handed the terminal back to a debugger.
func (s *stopper) backAtItsPrompt(ctx context.Context) bool {
	state, err := inspect(ctx, s.stream)
	seen := look(s.stream)
	o := occupantOf(state, seen)
	if err != nil || o.kind != engaged || state.Reading != host.ReadingTerminal || seen.before == "" || strings.HasSuffix(seen.before, "^C") {
		return false
	}
	if !sameProcess(state.Leader, s.state.Leader) {
		return !o.isShell && state.Leader.PID == s.state.Leader.Parent
	}
	askedSomethingElse := s.state.Reading == host.ReadingTerminal && !seen.alternate && !strings.HasPrefix(seen.before, s.seen.before)
	return s.state.Reading == host.NotReading || askedSomethingElse
}

// occupant waits out the moment in which a shell is between a command and its prompt, or a job and the next.
func (s *stopper) occupant(ctx context.Context) (o occupant, err error) {
	_, waitErr := s.until(ctx, stallSilence, func() bool {
		s.state, err = inspect(ctx, s.stream)
		s.seen = look(s.stream)
		o = occupantOf(s.state, s.seen)
		wrapper := s.stream.Status().Wrapped && s.state.Leader.PID == s.state.Root.PID
		return err == nil && s.state.Leader.PID != 0 && !wrapper && (!o.isShell || o.kind == prompted)
	})
	return o, errors.Join(err, waitErr)
}

// until waits for a state of the processes, whose changes print nothing, by looking less and less often.
func (s *stopper) until(ctx context.Context, limit time.Duration, reached func() bool) (bool, error) {
	began := time.Now()
	var lookedAt time.Time
	w := waiter{streams: []*live.Stream{s.stream}, deadline: began.Add(limit), brief: true, check: func(final bool) (bool, time.Duration) {
		pause := min(max(time.Since(began)/4, time.Millisecond), stallSilence)
		if early := pause - time.Since(lookedAt); early > 0 && !final {
			return false, early
		}
		lookedAt = time.Now()
		return reached(), pause
	}}
	return w.wait(ctx)
}

func (s *stopper) pressCtrlC(ctx context.Context) error {
	_, err := s.call.send(ctx, s.stream, live.Input{Keys: []string{"C-c"}})
	s.call.release()
	return err
}

func (s *stopper) pressOnly(ctx context.Context, why string) error {
	s.out.Outcome, s.out.Note = unknown, "Only Ctrl-C was sent: "+why+". The tail shows whether it worked."
	if err := s.pressCtrlC(ctx); err != nil {
		return err
	}
	return settle(ctx, s.stream, defaultQuiet, max(s.grace, defaultQuiet))
}

func (s *stopper) stoppedBy(step string) {
	s.out.Outcome, s.out.Stopped, s.out.StoppedBy = stopped, true, step
}

// backAtPrompt is also true once the pane's program has ended.
func (s *stopper) backAtPrompt(ctx context.Context) bool {
	state, err := inspect(ctx, s.stream)
	return s.stream.Status().Dead || (err == nil && occupantOf(state, look(s.stream)).kind == prompted)
}

// stopBuiltin stops what runs in the shell's own process, where a signal would end the shell.
func (s *stopper) stopBuiltin(ctx context.Context) error {
	if err := s.pressCtrlC(ctx); err != nil {
		return err
	}
	ended, err := s.until(ctx, max(s.grace, busyGrace), func() bool { return s.backAtPrompt(ctx) })
	if ended {
		s.stoppedBy("ctrl_c")
	} else {
		s.out.Outcome = stillRunning
		s.out.Note = "The shell itself is busy and ignored Ctrl-C. It was not signalled; respawn_pane replaces it."
	}
	return err
}

func (s *stopper) escalate(ctx context.Context, o occupant) error {
	machine := s.stream.Server().Host()
	job, err := machine.Job(ctx, s.state)
	if err != nil {
		return fmt.Errorf("nothing was sent: %w", err)
	}
	signal := func(sig syscall.Signal) func(context.Context) error {
		return func(ctx context.Context) error {
			if cmd := s.call.client.terminal.runningIn(s.stream); cmd != nil {
				s.stream.View(func(live.View) { cmd.signalled = cmd.signalled || !cmd.finished() })
			}
			return machine.Signal(ctx, job, sig)
		}
	}
	for _, step := range []struct {
		name  string
		send  func(context.Context) error
		grace time.Duration
	}{
		{"ctrl_c", s.pressCtrlC, s.grace},
		{"sigterm", signal(syscall.SIGTERM), s.grace},
		{"sigkill", signal(syscall.SIGKILL), max(s.grace, endPatience)},
	} {
		if err := step.send(ctx); err != nil {
			return fmt.Errorf("%s was not stopped, %s failed: %w", o.name(s.stream), step.name, err)
		}
		var unseen error
		var resumed bool
		ended, err := s.until(ctx, step.grace, func() bool {
			var alive []host.Process
			alive, unseen = machine.Alive(ctx, job)
			resumed = step.name == "ctrl_c" && len(alive) > 0 && s.backAtItsPrompt(ctx)
			return unseen == nil && (len(alive) == 0 || resumed)
		})
		if err != nil {
			return err
		}
		if unseen != nil {
			return fmt.Errorf("%s was sent, but whether it stopped %s is not known: %w", step.name, o.name(s.stream), unseen)
		}
		if resumed {
			s.stoppedBy(step.name)
			s.out.Note = "It gave up what it was doing and is back at its own prompt; interrupt again ends it."
			return nil
		}
		if ended {
			s.stoppedBy(step.name)
			return s.recover(ctx, step.name == "ctrl_c")
		}
	}
	s.out.Outcome, s.out.Note = stillRunning, "It survived SIGKILL: it may be stuck in the kernel, or belong to another user."
	return nil
}

// recover waits for the shell to take over, and mends a terminal that the job had no time to restore.
func (s *stopper) recover(ctx context.Context, politely bool) error {
	back, err := s.until(ctx, busyGrace, func() bool { return s.backAtPrompt(ctx) })
	if err != nil || s.stream.Sync(ctx) != nil || s.stream.Status().Dead {
		return err
	}
	state, err := inspect(ctx, s.stream)
	if err != nil {
		return nil // The pane is closing, or its state is hidden; the job has stopped either way.
	}
	seen := look(s.stream)
	o := occupantOf(state, seen)
	rawAsLeft := !s.state.Modes.Canonical && (!state.Modes.Signals || (!politely && state.Modes == s.state.Modes && !seen.paste))
	switch {
	case o.isShell && (back || state.Reading == host.ReadingTerminal) && (seen.alternate || rawAsLeft):
		s.out.Note = "It left the terminal in its own mode, which was reset."
		return s.mend(ctx, o.dialect == shell.Dash && !state.Modes.Canonical)
	case !back && !o.isShell:
		s.out.Note = "The pane went on to " + o.name(s.stream) + "; call interrupt again to stop that too."
	case back && !politely:
		s.out.Note = "Unlike after Ctrl-C, the shell ran whatever followed the job on its command line."
	}
	return nil
}

func (s *stopper) mend(ctx context.Context, noEditing bool) error {
	lines := []string{killLine + mendTerminal}
	if noEditing {
		lines = []string{spoilLine, mendTerminal}
	}
	for _, line := range lines {
		if _, err := s.stream.Send(ctx, live.Input{Text: line}); err != nil {
			return err
		}
		if err := settle(ctx, s.stream, stallSilence, busyGrace); err != nil {
			return err
		}
	}
	return nil
}
