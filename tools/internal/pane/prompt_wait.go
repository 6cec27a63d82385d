package pane

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/panewire/panewire/controlmode/host"
	"github.com/panewire/panewire/controlmode/stream"
	"github.com/panewire/panewire/controlmode/transcript"
	"github.com/panewire/panewire/tools/internal/cut"
	"github.com/panewire/panewire/tools/internal/panestate"
	"github.com/panewire/panewire/tools/internal/shell"
)

const (
	// busyGrace is how long a command may go on before the pane counts as occupied.
	busyGrace = 500 * time.Millisecond
	// askingGrace lets input that was just sent end a program that was waiting for it.
	askingGrace = 150 * time.Millisecond
	// drawTime is how long a line must stand before it is taken for more than half a prompt.
	drawTime = 40 * time.Millisecond
	// PromptGrace is the least time that a command gets to find its prompt.
	PromptGrace = 2 * busyGrace
)

// promptWait waits until a command can safely be typed into a pane, or says why not.
type promptWait struct {
	Request
	client *Client
	pane   *Pane
	began  time.Time

	state      panestate.State
	processes  host.State
	note       string
	hosted     bool          // the shell takes a handover, and says itself whether something is typed
	recalled   bool          // tmux has told of hooks that were loaded before we followed the pane
	unanswered bool          // the shell has not answered our Ctrl-C
	started    time.Duration // how long the shell was seen to be starting; it gets the usual grace from there
	doubted    bool          // over ssh: a look has found a line that may not be empty
	cleared    *panestate.Screen
	clearedBy  Sent
}

func (w *promptWait) wait(ctx context.Context) error {
	w.began = time.Now()
	var refusal error
	limit := max(time.Until(w.Deadline), PromptGrace+4*w.pane.Server().Link.RoundTrip())
	ready, err := w.pane.poll(ctx, limit, func(final bool) (ready bool) {
		if time.Since(w.began) > drawTime {
			w.Yield()
		}
		ready, refusal = w.step(ctx, final)
		return ready || refusal != nil
	})
	if !ready && err == nil {
		err = fmt.Errorf("not run: pane %s kept printing and never settled at a prompt; capture_pane shows it", w.pane.ID())
	}
	return errors.Join(err, refusal)
}

func (w *promptWait) step(ctx context.Context, final bool) (ready bool, err error) {
	// Only a look that began after the patience ran out may refuse, however long it takes to come back.
	p, waited := w.pane, time.Since(w.began)
	// A process that is just starting or ending cannot be seen either.
	byName := waited >= busyGrace || w.Force
	s := p.look(ctx, lookOptions{sync: true, name: byName})
	switch status := p.Status(); {
	case s.behind != nil:
		return false, s.behind
	case status.Gone:
		return false, fmt.Errorf("not run: pane %s has closed; list_panes shows what exists", p.ID())
	case status.Dead:
		return false, fmt.Errorf("not run: pane %s is dead, its program has ended; respawn_pane starts it again", p.ID())
	case s.unseen != nil && !errors.Is(s.unseen, host.ErrUnknown):
		return false, fmt.Errorf("not run: cannot tell what runs in pane %s: %w", p.ID(), s.unseen)
	case s.fresh && s.takesHandover() && time.Since(s.Unechoed) >= drawTime:
		w.hosted = true
		return true, nil
	case !s.fresh, s.unseen != nil && !byName:
		return false, nil
	}
	switch w.state, w.processes = s.State, s.processes; {
	case s.Kind == panestate.Prompt && p.recallHooks(ctx, s.State):
		w.recalled = true
		return false, nil
	case s.Kind == panestate.Starting:
		w.started = waited
	case w.echoPending(), s.takesHandover():
	case s.Kind == panestate.Relay && s.Occupied == "":
		ready, err = w.considerRelay(ctx)
	case s.Kind == panestate.Prompt:
		ready, err = w.considerLine(ctx)
	}
	if !ready && err == nil && (final || waited-w.started >= w.patience()) {
		err = w.refusal()
	}
	return ready, err
}

// echoPending reports that input was just sent and the pane has not reacted yet.
func (w *promptWait) echoPending() bool {
	limit := drawTime
	if w.state.Kind == panestate.Relay {
		limit = PromptGrace // The echo comes from the other end of a link whose delay is not known.
	}
	return time.Since(w.state.Unechoed) < limit
}

func (w *promptWait) vouched() bool {
	return w.Force || w.client.placeIn(w.pane).vouched.Is(w.state.Foreground)
}

// patience is how long to wait for a prompt before refusing.
func (w *promptWait) patience() time.Duration {
	switch s := w.state; {
	case w.cleared != nil:
		return PromptGrace + 4*w.pane.Server().Link.RoundTrip()
	case s.Kind == panestate.Prompt, s.Kind == panestate.Relay && w.echoPending():
		return PromptGrace
	case s.Kind == panestate.Running, s.Kind == panestate.Relay && (s.Occupied != "" || w.vouched()):
		return busyGrace
	}
	return askingGrace
}

// considerRelay lets force settle the doubt.
func (w *promptWait) considerRelay(ctx context.Context) (bool, error) {
	s := w.state
	if w.Force {
		w.client.move(w.pane, func(at *place) { at.vouched = s.Foreground })
	}
	switch {
	case !w.Force && (!w.vouched() || !s.Empty && !s.Screen.Paste):
		return false, nil
	case !s.Empty && !w.Discard && !w.client.isOwnLine(w.pane, s):
		line := s.Line(w.processes)
		if line == panestate.LineClear && s.Screen.NothingAfter() {
			var err error
			if line, err = w.pane.probeLine(ctx, sample{State: s}, panestate.LineUnfamiliar); err != nil || line == panestate.LineClear {
				return err == nil, err
			}
		}
		return false, w.halfTyped(line)
	case !s.Empty && (s.Screen.TextAfterSign() || !s.Screen.NothingAfter()):
		typed, _ := s.Screen.Discarded("")
		w.discarded(typed)
	}
	return true, nil
}

// considerLine makes sure that the command is not appended to something half typed. Only Ctrl-C
// discards that in every shell and editing mode, and a continued command with it.
func (w *promptWait) considerLine(ctx context.Context) (ready bool, err error) {
	s := w.state
	if w.pane.remote() && !w.doubted && (!s.Empty || !s.Unechoed.IsZero()) {
		w.doubted = true // The line may lag behind the processes, which the next look rules out.
		return false, nil
	}
	// A background job may never let the line stand.
	restless := time.Since(s.ActiveAt) < drawTime
	switch {
	case !s.Empty && restless && min(time.Since(w.began), time.Since(w.clearedBy.Time)) < busyGrace/2:
		return false, nil
	case w.cleared == nil && s.Empty:
		return true, nil
	case w.cleared == nil:
		if empty, err := w.mayClear(ctx); empty || err != nil {
			return empty, err
		}
		w.cleared, w.doubted = &s.Screen, false
		w.clearedBy, err = w.pane.send(ctx, stream.Input{Keys: []string{"C-c"}})
		return false, err
	case time.Since(s.Unechoed) < busyGrace:
		return false, nil
	}
	was := *w.cleared
	switch text, typed := was.Discarded(s.Screen.Before); {
	case was.Before == "" && was.NothingAfter(), restless && !s.Empty:
		w.note = "Output hid the prompt, so Ctrl-C was pressed to discard anything half typed."
	case typed:
		w.discarded(text)
	case s.Screen.TextAfterSign() && !w.pane.lineEnded(w.clearedBy):
		w.note, w.unanswered = "The shell has not answered Ctrl-C yet; anything half typed is discarded, not run.", true
		return true, nil
	}
	if !restless {
		w.pane.tell(panestate.EmptyPrompt{})
	}
	return true, nil
}

// lineEnded reports that a new line has begun since some input.
func (p *Pane) lineEnded(after Sent) (ended bool) {
	p.text(func(text *transcript.Transcript) {
		since, _ := text.Journal(nil, after.At.Pos, 4096)
		ended = strings.Contains(string(since), "\n")
	})
	return ended
}

func (w *promptWait) discarded(line string) {
	if w.note = "An unfinished command of several lines was discarded, not run."; line != "" {
		w.note = fmt.Sprintf("Half-typed input was discarded, not run: %q.", cut.First(line, 500))
	}
}

// mayClear fails unless a line that does not look empty is the caller's to discard, or turns out to be empty.
func (w *promptWait) mayClear(ctx context.Context) (empty bool, err error) {
	p, line := w.pane, w.state.Line(w.processes)
	if w.Discard || w.client.isOwnLine(p, w.state) || w.client.inheritsLine(ctx, p, w.state) {
		return false, nil
	}
	// In a pane of panewire's, what hides a prompt is an agent's background job.
	made := line != panestate.LineTyped && w.client.Made(ctx, p.Server(), p.ID())
	if !made || line != panestate.LineHidden {
		line, err = p.probeLine(ctx, sample{State: w.state, processes: w.processes}, line)
	}
	if err != nil || line == panestate.LineClear || made && line != panestate.LineTyped {
		return line == panestate.LineClear, err
	}
	return false, w.halfTyped(line)
}

func (w *promptWait) halfTyped(line panestate.Line) error {
	return fmt.Errorf("not run: %s. Use another pane or wait; if it may go, pass discard_typed: true", w.pane.describeLine(w.state, line))
}

func (w *promptWait) refusal() error {
	s, id, job := w.state, w.pane.ID(), w.pane.job(w.state.Foreground)
	doing, command := "a running command", ""
	if s.Command != "" {
		command = fmt.Sprintf(" It is still running command_id %q, which wait_for_command waits for.", s.Command)
	}
	switch foreign := shell.Foreign(s.Foreground.Name, s.Foreground.Args); {
	case foreign != "":
		return fmt.Errorf("not run: pane %s is in %s, a shell that run_command cannot drive.%s Give it commands with send_and_wait, or use another pane", id, foreign, command)
	case s.Kind == panestate.Starting:
		return fmt.Errorf("not run: pane %s has not shown a shell prompt yet and is in `%s`. If its shell is still starting, "+
			"try again; otherwise use send_keys or send_and_wait", id, job)
	case s.Kind == panestate.Prompt:
		return fmt.Errorf("not run: the prompt in pane %s keeps changing, so someone may be typing there; use another pane, or send_keys", id)
	case s.Kind == panestate.Relay && s.Occupied == "":
		return fmt.Errorf("not run: pane %s is inside `%s`, where panewire cannot see whether a shell is at its prompt.%s "+
			"If one is (capture_pane shows it), pass force: true; for anything else use send_keys or send_and_wait", id, job, command)
	case s.Kind == panestate.Relay:
		doing = s.Occupied
	case s.Kind == panestate.FullScreen:
		doing = "a full-screen program"
	case s.Password:
		doing = "a password prompt"
	case s.Kind == panestate.Asking:
		doing = "which is waiting for input"
	}
	return fmt.Errorf("not run: pane %s is not at a shell prompt but in `%s`, %s.%s Answer it with send_and_wait or send_keys, "+
		"stop it with interrupt, or use another pane, as start_process does", id, job, doing, command)
}
