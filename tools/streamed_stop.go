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
)

const (
	// stopGrace is how long a streamed command has to obey each request to stop.
	stopGrace = 2 * time.Second
	// stopRounds bounds how many jobs in a row are stopped, where each makes way for another.
	stopRounds = 5
	// noticeSilence passes before a streamed command is suspected of waiting for input.
	noticeSilence = time.Second
)

// supervise sees the command to its end, stops it if need be, and removes its session.
func (r *streamedRun) supervise(ctx context.Context, timeout time.Duration) Ending {
	cmd := r.cmd
	finished, err := r.awaitEnd(ctx, timeout)
	ctx = context.WithoutCancel(ctx)
	var ending Ending
	if !finished {
		why := timedOut
		if err != nil {
			why = cancelled
		}
		ending.Outcome = string(why)
		if err := r.stop(ctx, why); err != nil {
			ending.Note = fmt.Sprintf("The command may still be running: %v.", err)
		}
	}
	cmd.stream.View(func(v live.View) {
		cmd.finish(v, unknown, nil, true)
		if !finished {
			return
		}
		ending = Ending{Outcome: string(cmd.outcome), ExitStatus: cmd.status, Note: cmd.endNote(v.Status)}
		if cmd.outcome == paneDied && r.session != nil {
			ending.Note = "The command's pane closed before its exit status was seen, and its last output may be missing."
		}
	})
	if r.session != nil {
		if err := r.session.remove(ctx); err != nil {
			ending.Note = sentences(ending.Note, err.Error()+".")
		}
	}
	return ending
}

func (r *streamedRun) awaitEnd(ctx context.Context, timeout time.Duration) (bool, error) {
	cmd := r.cmd
	w := waiter{streams: []*live.Stream{cmd.stream}, deadline: time.Now().AddDate(100, 0, 0), also: cmd.done}
	if timeout > 0 {
		w.deadline = time.Now().Add(timeout)
	}
	stalls := newStallWatch(cmd.stream)
	w.check = func(final bool) (bool, time.Duration) {
		var outputAt time.Time
		cmd.stream.View(func(v live.View) { outputAt = cmd.observe(v) })
		silence := time.Since(outputAt)
		switch {
		case cmd.finished() || final || stalls == nil:
			return cmd.finished(), 0
		case silence < noticeSilence:
			return false, noticeSilence - silence
		}
		stall, again := stalls.check(ctx, false)
		if stall != "" && (r.session != nil || cmd.isNews(ctx, stall, false)) {
			r.notices <- r.stallNotice()
			stalls = nil
		}
		return cmd.finished(), max(again, silence)
	}
	return w.wait(ctx)
}

// stallNotice matters because the question is on an unfinished line or another screen, which are not relayed.
func (r *streamedRun) stallNotice() string {
	stream := r.cmd.stream
	notice := "The command seems to be waiting for input"
	if seen := look(stream); seen.before != "" && !seen.alternate {
		notice += fmt.Sprintf(" at %q", firstBytes(seen.before, 200))
	}
	return fmt.Sprintf("%s. Standard input is not passed on; answer it in pane %s of the tmux on %s.",
		notice, stream.PaneID(), stream.Server().SocketPath())
}

func (r *streamedRun) stop(ctx context.Context, why outcome) error {
	s := stopper{call: r.call, stream: r.cmd.stream, grace: stopGrace}
	if r.session != nil {
		return r.signalJobs(ctx, &s)
	}
	// What follows in the pane is the echo of Ctrl-C, the shell's remarks and its prompt.
	r.cmd.stream.View(func(v live.View) { r.cmd.finish(v, why, nil, true) })
	for range stopRounds {
		s.out = interruptResult{}
		if err := s.run(ctx); err != nil {
			return err
		}
		if s.out.Outcome == unknown || s.out.Outcome == stillRunning {
			return errors.New(firstSentence(s.out.Note))
		}
		if !s.out.Stopped || s.backAtPrompt(ctx) {
			return nil
		}
	}
	return errors.New("each job that was stopped made way for another")
}

func firstSentence(text string) string {
	sentence, _, _ := strings.Cut(strings.TrimSuffix(text, "."), ". ")
	return sentence
}

// signalJobs stops a wrapped command without Ctrl-C, whose echo would be taken for output and which
// a script's background jobs ignore.
func (r *streamedRun) signalJobs(ctx context.Context, s *stopper) error {
	ended := func() bool {
		r.cmd.stream.View(func(v live.View) { r.cmd.observe(v) })
		return r.cmd.finished()
	}
	for range stopRounds {
		var err error
		// The wrapper has the terminal just before the job and just after it.
		found, _ := s.until(ctx, stopGrace, func() bool {
			s.state, err = inspect(ctx, s.stream)
			return ended() || err != nil || (s.state.Leader.PID != 0 && s.state.Leader.Group != s.state.Root.Group)
		})
		switch {
		case !found || ended():
			return nil
		case err != nil:
			return fmt.Errorf("it got only the hangup of its terminal, since %w", err)
		}
		if err := endJob(ctx, s); err != nil {
			return err
		}
	}
	return errors.New("each job that was stopped made way for another")
}

func endJob(ctx context.Context, s *stopper) error {
	machine := s.stream.Server().Host()
	job, err := machine.Job(ctx, s.state)
	if err != nil {
		return err
	}
	var alive []host.Process
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		if err := machine.Signal(ctx, job, signal); err != nil {
			return err
		}
		if gone, _ := s.until(ctx, s.grace, func() bool {
			alive, err = machine.Alive(ctx, job)
			return err == nil && len(alive) == 0
		}); gone {
			return nil
		}
	}
	if err != nil {
		return err
	}
	return fmt.Errorf("process %d survived SIGKILL", alive[0].PID)
}
