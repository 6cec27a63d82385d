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
)

const (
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
	// SignalsOnly is for a pane of our own, where the echo of Ctrl-C would be taken for output.
	SignalsOnly bool
}

// StopResult says what became of a job.
type StopResult struct {
	Outcome panestate.Outcome // idle, stopped, still_running or unknown
	By      string
	Job     string
	Note    string
	Tail    []string
}

// stopper observes and acts for a [panestate.Stop].
type stopper struct {
	panestate.Stop
	agent *Agent
	pane  *Pane
	sent  func()
	job   host.Job
}

// Stop ends the pane's foreground job and its children, by the mildest step that works. It never signals a shell.
func (a *Agent) Stop(ctx context.Context, p *Pane, how Stop) (StopResult, error) {
	a.noteStop(p)
	before, err := p.beforeStop(ctx, how)
	if err != nil {
		return StopResult{Outcome: panestate.Idle}, err
	}
	s := stopper{agent: a, pane: p, sent: how.Sent, Stop: panestate.Stop{
		Before: before, Grace: how.Grace, RoundTrip: p.Server().Link.RoundTrip(),
		SignalsOnly: how.SignalsOnly, Describe: p.job,
	}}
	var seen panestate.StopObservation
	for step := s.Step(seen); step.Action != panestate.StopDone; step = s.Step(seen) {
		if seen, err = s.perform(ctx, step); err != nil {
			break
		}
	}
	out := StopResult{Outcome: s.Outcome, By: s.By, Job: s.Job, Note: s.Note}
	if out.Outcome != panestate.Idle {
		out.Tail = a.Tail(p, SuccessTail)
	}
	return out, err
}

// beforeStop finds out what runs, and fails if that may not or cannot be stopped.
func (p *Pane) beforeStop(ctx context.Context, how Stop) (panestate.Sampled, error) {
	s, err := p.settle(ctx, panestate.Silence)
	if err == nil && s.MayBeAtPrompt() {
		s, err = p.awaitPrompt(ctx, panestate.BusyGrace)
	}
	if err == nil {
		err = p.Server().Tmux.SpareCaller(ctx, "interrupt pane "+p.ID(), tmux.Pane{ID: p.ID(), PID: p.Status().PID})
	}
	if err == nil && s.Kind != panestate.Dead && (how.SignalsOnly || !errors.Is(s.Unseen, host.ErrUnknown)) {
		err = s.Unseen
	}
	return s, err
}

func (s *stopper) perform(ctx context.Context, step panestate.StopStep) (seen panestate.StopObservation, err error) {
	switch p := s.pane; step.Action {
	case panestate.PressBlind:
		if err = s.pressCtrlC(ctx); err == nil {
			err = p.AwaitSilence(ctx, panestate.DefaultQuiet, step.Limit)
		}
	case panestate.PressInShell:
		if err = s.pressCtrlC(ctx); err == nil {
			seen.Sampled, err = p.awaitPrompt(ctx, step.Limit)
		}
	case panestate.FindJob:
		if s.job, err = p.Server().Host().Job(ctx, s.Before.Processes); err != nil {
			return seen, fmt.Errorf("nothing was sent: %w", err)
		}
		seen.ByAgent = s.SignalsOnly || s.agent.startedByAgent(ctx, p, s.Before)
	case panestate.SignalJob:
		return s.signalJob(ctx, step)
	case panestate.AwaitShell:
		seen.Sampled, err = p.awaitPrompt(ctx, step.Limit)
	case panestate.ResetTerminal:
		err = p.resetTerminal(ctx, step)
	}
	return seen, err
}

// startedByAgent reports that the pane's job is known to be an agent's. A person can start one in any pane.
func (a *Agent) startedByAgent(ctx context.Context, p *Pane, s panestate.Sampled) (started bool) {
	p.View(func(v stream.View) { started = v.Status.Wrapped || p.runsAgents() })
	return started || a.positionIn(p).line.Started(s.Foreground, s.Now) ||
		s.Foreground.Group == s.Processes.Root.Group && a.Made(ctx, p.Server(), p.ID())
}

func (s *stopper) pressCtrlC(ctx context.Context) (err error) {
	if s.Before.NeedsSignal() {
		err = s.pane.interruptBySignal(ctx, s.Before)
	} else {
		_, err = s.agent.Send(ctx, s.pane, stream.Input{Keys: []string{"C-c"}})
	}
	if s.sent != nil {
		s.sent()
	}
	return err
}

func (s *stopper) signalJob(ctx context.Context, step panestate.StopStep) (seen panestate.StopObservation, err error) {
	if step.Signal == 0 {
		err = s.pressCtrlC(ctx)
	} else {
		err = s.signal(ctx, step.Signal)
	}
	if err != nil {
		return seen, fmt.Errorf("`%s` was not stopped, %s failed: %w", s.Job, step.Name, err)
	}
	alive, err := awaitEnd(ctx, s.pane.Server().Host(), s.job, step.Limit, func() bool {
		if step.Signal == 0 {
			seen.Sampled = s.pane.sample(ctx, sampleOptions{})
			seen.Resumed = seen.HasResumed(s.Before.State)
		}
		return seen.Resumed
	}, s.pane)
	if seen.Alive = len(alive) > 0; err != nil {
		err = fmt.Errorf("%s was sent, but whether it stopped `%s` is not known: %w", step.Name, s.Job, err)
	}
	return seen, err
}

// awaitPrompt also ends once the pane's program has.
func (p *Pane) awaitPrompt(ctx context.Context, limit time.Duration) (s panestate.Sampled, err error) {
	_, err = p.poll(ctx, limit, func(bool) bool {
		s = p.sample(ctx, sampleOptions{sync: true})
		return s.IsBack()
	})
	return s, err
}

// signal spares a job that a person has taken over since the step before.
func (s *stopper) signal(ctx context.Context, signal syscall.Signal) error {
	p := s.pane
	if err := p.Server().Tmux.CheckTakenOver(ctx, p.ID()); errors.Is(err, fault.ErrInvalid) {
		return err
	}
	p.tell(panestate.Signal{})
	return p.Server().Host().Signal(ctx, s.job, signal)
}

// awaitEnd waits until a job has no process left, or enough is true, and returns those that live. Enough may be nil.
func awaitEnd(
	ctx context.Context, machine *host.Host, job host.Job, limit time.Duration, enough func() bool, panes ...*Pane,
) (alive []host.Process, unseen error) {
	var starvation panestate.Starvation
	_, err := poll(ctx, limit, func(bool) (done, starved bool) {
		alive, unseen = machine.Alive(ctx, job)
		return unseen == nil && (len(alive) == 0 || enough != nil && enough()), starvation.Step(alive)
	}, panes...)
	return alive, errors.Join(err, unseen)
}

func (p *Pane) resetTerminal(ctx context.Context, step panestate.StopStep) error {
	lines := []string{killLine + mendTerminal}
	if step.NoEditing {
		lines = []string{spoilLine, mendTerminal}
	}
	defer p.queue(ctx)()
	for _, line := range lines {
		if _, err := p.send(ctx, stream.Input{Text: line}); err != nil {
			return err
		}
		// A syntax error discards all that the shell has read with it.
		if _, err := p.sampleUntil(ctx, sampleOptions{sync: true}, step.Limit, panestate.Sampled.HasRead); err != nil {
			return err
		}
		if err := p.AwaitSilence(ctx, panestate.Silence, step.Limit); err != nil {
			return err
		}
	}
	return nil
}

// HangUp runs a change that takes a pane's terminal away, which is all that tmux does to end its job.
// If start_process made the pane, the note names what lives on, such as a server that still holds its port.
func (ps *Panes) HangUp(
	ctx context.Context, server *live.Server, paneID string, change func() error,
) (note string, err error) {
	p := ps.Followed(server, paneID)
	if p == nil || !p.Status().Wrapped || p.Status().Dead {
		return "", change()
	}
	s := p.sample(ctx, sampleOptions{})
	if s.Unseen != nil || s.Processes.Leader.PID == s.Processes.Root.PID {
		return "", change()
	}
	job, unseen := server.Host().Job(ctx, s.Processes)
	if err := change(); err != nil || unseen != nil {
		return "", err
	}
	alive, _ := awaitEnd(ctx, server.Host(), job, hangupTime, nil) // What cannot be seen is not reported.
	if len(alive) == 0 {
		return "", nil
	}
	var pids []int
	for _, process := range alive[:min(len(alive), 10)] {
		pids = append(pids, process.PID)
	}
	return fmt.Sprintf("The old %s has not ended with its terminal; kill its processes %v if it should. "+
		"interrupt ends a job whole.", alive[0].Name, pids), nil
}
