package pane

import (
	"context"
	"errors"
	"fmt"
	"syscall"
	"time"

	"github.com/panewire/panewire/controlmode/fault"
	"github.com/panewire/panewire/controlmode/host"
	"github.com/panewire/panewire/controlmode/live"
	"github.com/panewire/panewire/controlmode/stream"
	"github.com/panewire/panewire/controlmode/tmux"
	"github.com/panewire/panewire/tools/internal/panestate"
	"github.com/panewire/panewire/tools/internal/shell"
)

const (
	// killTime is the least that a job gets to end after SIGKILL.
	killTime = 2 * time.Second
	// hangupTime is how long the processes of a closed pane get to end before they are reported.
	hangupTime = 500 * time.Millisecond

	// These end in a line feed, as a raw terminal maps no Enter.
	// spoilLine turns what the job left unread into a syntax error, where no key erases it.
	spoilLine = " )\n"
	// mendTerminal undoes what a killed full-screen program leaves behind.
	mendTerminal = ` stty sane; printf '\033[?1049l\033[?25h\033[?1000l\033[?1002l\033[?1003l\033[?1006l\033[m'` + "\n"
)

// Stop is how to stop a job.
type Stop struct {
	Grace time.Duration // between two steps
	Sent  func()        // if set, called once Ctrl-C has been sent
	// signalsOnly is for a pane of our own, where the echo of Ctrl-C would be taken for output.
	signalsOnly bool
}

// StopResult says what became of a job.
type StopResult struct {
	Outcome Outcome // idle, stopped, still_running or unknown
	By      string
	Job     string
	Note    string
	Tail    []string
}

// stopper stops one pane's job.
type stopper struct {
	Stop
	client *Client
	pane   *Pane
	before sample // as it was before anything was sent
	agents bool   // an agent is known to have started the job
	out    StopResult
}

// Stop ends the pane's foreground job and its children, by the mildest step that works. It never signals a shell.
func (c *Client) Stop(ctx context.Context, p *Pane, how Stop) (StopResult, error) {
	s := stopper{Stop: how, client: c, pane: p, out: StopResult{Outcome: Idle}}
	err := s.run(ctx)
	if s.out.Outcome != Idle {
		s.out.Tail = c.tail(p, successTail)
	}
	return s.out, err
}

func (s *stopper) run(ctx context.Context) (err error) {
	p := s.pane
	if s.before, err = p.settle(ctx, lookOptions{sync: true}, panestate.Silence); err != nil {
		return err
	}
	// A shell that is slow to draw its prompt has no job to stop.
	if b := s.before; b.Foreground.Shell && b.Command == "" && (b.Kind == panestate.Starting || b.Kind == panestate.Running && b.Screen.Before != "") {
		if s.before, _, err = p.awaitPrompt(ctx, busyGrace); err != nil {
			return err
		}
	}
	if err := p.Server().Tmux.SpareCaller(ctx, "interrupt pane "+p.ID(), tmux.Pane{ID: p.ID(), PID: p.Status().PID}); err != nil {
		return err
	}
	front := s.before.Foreground
	switch unseen := s.before.unseen; {
	case s.before.Kind == panestate.Dead:
		s.out.Note = "The pane's program has already ended; nothing was sent."
		return nil
	case errors.Is(unseen, host.ErrUnknown) && !s.signalsOnly:
		return s.pressOnly(ctx, "panewire cannot see this pane's processes")
	case unseen != nil:
		return unseen
	case s.before.Kind == panestate.Prompt && !s.signalsOnly:
		s.out.Note = "The shell is at its prompt; nothing was sent."
		return nil
	}
	switch s.out.Job = p.job(front); {
	case s.signalsOnly:
	case !s.before.fresh:
		return s.pressOnly(ctx, "the pane kept changing while panewire looked at it")
	case s.before.Relayed:
		return s.pressOnly(ctx, "the job is inside "+front.Name+", which a signal would end instead")
	case shell.Foreign(front.Name, front.Args) != "":
		return s.pressOnly(ctx, shell.Foreign(front.Name, front.Args)+" is a shell whose prompt panewire cannot recognise, and a signal would end it")
	case front.Shell:
		return s.stopBuiltin(ctx)
	}
	return s.escalate(ctx)
}

func (s *stopper) pressCtrlC(ctx context.Context) error {
	var err error
	if s.before.fresh && s.before.needsSignal() {
		err = s.pane.interruptBySignal(ctx, s.before)
	} else {
		_, err = s.client.Send(ctx, s.pane, stream.Input{Keys: []string{"C-c"}})
	}
	if s.Sent != nil {
		s.Sent()
	}
	return err
}

func (s *stopper) pressOnly(ctx context.Context, why string) error {
	s.out.Outcome, s.out.Note = panestate.Unknown, "Only Ctrl-C was sent: "+why+". The tail shows whether it worked."
	if err := s.pressCtrlC(ctx); err != nil {
		return err
	}
	return s.pane.awaitSilence(ctx, defaultQuiet, max(s.Grace, defaultQuiet))
}

// awaitPrompt also ends once the pane's program has.
func (p *Pane) awaitPrompt(ctx context.Context, limit time.Duration) (now sample, back bool, err error) {
	back, err = p.poll(ctx, limit, func(bool) bool {
		now = p.look(ctx, lookOptions{sync: true})
		return now.Kind == panestate.Dead || now.fresh && now.Kind == panestate.Prompt
	})
	return now, back, err
}

// stopBuiltin stops what runs in the shell's own process, where a signal would end the shell.
func (s *stopper) stopBuiltin(ctx context.Context) error {
	if err := s.pressCtrlC(ctx); err != nil {
		return err
	}
	_, back, err := s.pane.awaitPrompt(ctx, max(s.Grace, busyGrace)+4*s.pane.Server().Link.RoundTrip())
	if s.out.Outcome, s.out.By = Stopped, "ctrl_c"; !back {
		s.out.Outcome, s.out.By = StillRunning, ""
		s.out.Note = "The shell itself is busy and ignored Ctrl-C. It was not signalled; respawn_pane replaces it."
	}
	return err
}

func (s *stopper) escalate(ctx context.Context) error {
	p, machine := s.pane, s.pane.Server().Host()
	job, err := machine.Job(ctx, s.before.processes)
	if err != nil {
		return fmt.Errorf("nothing was sent: %w", err)
	}
	s.agents = s.signalsOnly || s.client.startedByAgent(ctx, p, s.before)
	steps := []struct {
		name   string
		signal syscall.Signal
		grace  time.Duration
	}{{"ctrl_c", 0, s.Grace}, {"sigterm", syscall.SIGTERM, s.Grace}, {"sigkill", syscall.SIGKILL, max(s.Grace, killTime)}}
	if s.signalsOnly {
		steps = steps[1:]
	}
	for _, step := range steps {
		if step.signal == syscall.SIGTERM && s.spares(ctx) {
			s.out.Outcome, s.out.By = StillRunning, ""
			s.out.Note = "It is still running. Only Ctrl-C was sent: no agent is known to have started this full-screen program, " +
				"and a signal could lose a person's unsaved work. Leave it to them, or quit it with its own keys."
			return nil
		}
		if step.signal == 0 {
			err = s.pressCtrlC(ctx)
		} else {
			err = s.signal(ctx, job, step.signal)
		}
		if err != nil {
			return fmt.Errorf("`%s` was not stopped, %s failed: %w", s.out.Job, step.name, err)
		}
		resumed := false
		alive, err := p.awaitEnd(ctx, job, step.grace, func() bool {
			resumed = step.signal == 0 && p.look(ctx, lookOptions{}).HasResumed(s.before.State)
			return resumed
		})
		if err != nil {
			return fmt.Errorf("%s was sent, but whether it stopped `%s` is not known: %w", step.name, s.out.Job, err)
		}
		if s.out.Outcome, s.out.By = Stopped, step.name; resumed {
			if s.out.Note = "It gave up what it was doing and is back at its own prompt"; !s.spares(ctx) {
				s.out.Note += "; interrupt again ends it"
			}
			s.out.Note += "."
			return nil
		} else if len(alive) == 0 {
			return s.recover(ctx, step.signal == 0)
		}
	}
	s.out.Outcome, s.out.By, s.out.Note = StillRunning, "", "It survived SIGKILL: it may be stuck in the kernel, or belong to another user."
	return nil
}

// spares reports a person's full-screen program, which would lose its unsaved text to a signal. An editor may stay on
// the main screen, where it still takes Ctrl-C as a key, or come back only now from a command that it ran.
func (s *stopper) spares(ctx context.Context) bool {
	draws := func(at sample) bool { return at.Screen.Alternate || at.unseen == nil && !at.processes.Modes.Signals }
	return !s.agents && (draws(s.before) || draws(s.pane.look(ctx, lookOptions{})))
}

// signal spares a job that a person has taken over since the step before.
func (s *stopper) signal(ctx context.Context, job host.Job, signal syscall.Signal) error {
	p := s.pane
	if err := p.Server().Tmux.CheckTakenOver(ctx, p.ID()); errors.Is(err, fault.ErrInvalid) {
		return err
	}
	p.tell(panestate.Signal{})
	return p.Server().Host().Signal(ctx, job, signal)
}

// awaitEnd waits until a job has no process left, or enough is true, and returns those that live.
func (p *Pane) awaitEnd(ctx context.Context, job host.Job, limit time.Duration, enough func() bool) (alive []host.Process, unseen error) {
	_, err := p.poll(ctx, limit, func(bool) bool {
		alive, unseen = p.Server().Host().Alive(ctx, job)
		return unseen == nil && (len(alive) == 0 || enough())
	})
	return alive, errors.Join(err, unseen)
}

// recover waits for the shell to take over, and mends a terminal that the job had no time to restore.
func (s *stopper) recover(ctx context.Context, politely bool) error {
	now, back, err := s.pane.awaitPrompt(ctx, busyGrace)
	if err != nil || now.behind != nil || now.unseen != nil || now.Kind == panestate.Dead {
		return err // Whatever the pane is doing, the job has stopped.
	}
	was, is := s.before.processes.Modes, now.processes.Modes
	rawAsLeft := !was.Canonical && (!is.Signals || (!politely && is == was && !now.Screen.Paste))
	switch front := now.Foreground; {
	case front.Shell && front.PID != now.Hosted.PID && (back || now.Reading) && (now.Screen.Alternate || rawAsLeft):
		s.out.Note = "It left the terminal in its own mode, which was reset."
		return s.mend(ctx, front.Dialect == shell.Dash && !is.Canonical)
	case !back && !front.Shell:
		s.out.Note = "The pane went on to `" + s.pane.job(front) + "`; call interrupt again to stop that too."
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
	defer s.pane.queue(ctx)()
	for _, line := range lines {
		if _, err := s.pane.send(ctx, stream.Input{Text: line}); err != nil {
			return err
		}
		if err := s.pane.awaitSilence(ctx, panestate.Silence, busyGrace); err != nil {
			return err
		}
	}
	return nil
}

// HangUp runs a change that takes a pane's terminal away, which is all that tmux does to end its job.
// If start_process made the pane, the note names what lives on, such as a server that still holds its port.
func (ps *Panes) HangUp(ctx context.Context, server *live.Server, paneID string, change func() error) (note string, err error) {
	p := ps.Followed(server, paneID)
	if p == nil || !p.Status().Wrapped || p.Status().Dead {
		return "", change()
	}
	s := p.look(ctx, lookOptions{})
	if s.unseen != nil || s.processes.Leader.PID == s.processes.Root.PID {
		return "", change()
	}
	job, unseen := server.Host().Job(ctx, s.processes)
	if err := change(); err != nil || unseen != nil {
		return "", err
	}
	alive, _ := p.awaitEnd(ctx, job, hangupTime, func() bool { return false }) // What cannot be seen is not reported.
	if len(alive) == 0 {
		return "", nil
	}
	var pids []int
	for _, process := range alive[:min(len(alive), 10)] {
		pids = append(pids, process.PID)
	}
	return fmt.Sprintf("The old %s has not ended with its terminal; kill its processes %v if it should. interrupt ends a job whole.", alive[0].Name, pids), nil
}
