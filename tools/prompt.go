package tools

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/panewire/panewire/controlmode/host"
	"github.com/panewire/panewire/controlmode/live"
	"github.com/panewire/panewire/controlmode/transcript"
	"github.com/panewire/panewire/tools/internal/shell"
)

const (
	// busyGrace is how long a command may go on before the pane counts as occupied.
	busyGrace = 500 * time.Millisecond
	// engagedGrace lets input that was just sent end a program that was waiting for it.
	engagedGrace = 150 * time.Millisecond
	// startingAge is how long a shell that has not yet shown a prompt counts as starting.
	startingAge = 30 * time.Second
	// slowPrompt is how long a shell may take to draw its prompt after one of our commands.
	slowPrompt = 10 * time.Second
	// drawTime is how long a line must stand before it is taken for more than half a prompt.
	drawTime = 40 * time.Millisecond
)

// approach waits until a command can safely be typed into a pane, or says why not.
type approach struct {
	call     *call
	stream   *live.Stream
	pane     *shellPane
	force    bool
	named    bool // the call gave pane_id, and so may discard what is half typed
	began    time.Time
	deadline time.Time

	shell       occupant
	note        string
	textAfter   bool          // it is ready although text follows the cursor
	excused     time.Duration // how long it was seen to be starting; it gets the usual grace from there
	cleared     *sight        // the line as it was before we pressed Ctrl-C
	clearedAt   time.Time
	clearedFrom transcript.Pos
	err         error
}

func (a *approach) wait(ctx context.Context) error {
	a.began = time.Now()
	least := 2*busyGrace + 4*a.stream.Server().RoundTrip()
	w := waiter{streams: []*live.Stream{a.stream}, deadline: a.began.Add(max(time.Until(a.deadline), least)), brief: true}
	var lookedAt time.Time
	w.check = func(final bool) (bool, time.Duration) {
		// A shell goes to sleep a moment after its last output, so this also looks again, less and less often.
		waited := time.Since(a.began)
		pause := min(max(waited/4, 100*time.Microsecond), 100*time.Millisecond)
		if early := pause/2 - time.Since(lookedAt); early > 0 && waited > 10*time.Millisecond && !final {
			return false, early
		}
		lookedAt = time.Now()
		if waited > busyGrace {
			a.call.release()
		}
		var ready bool
		ready, a.err = a.step(ctx, final)
		return ready || a.err != nil, pause
	}
	ready, err := w.wait(ctx)
	if !ready && err == nil {
		err = fmt.Errorf("not run: pane %s kept printing and never settled at a prompt; capture_pane shows it", a.stream.PaneID())
	}
	return errors.Join(err, a.err)
}

func (a *approach) step(ctx context.Context, final bool) (ready bool, err error) {
	// Only a look that began after the patience ran out may refuse, however long it takes to come back.
	pid, waited := a.stream.Status().PID, time.Since(a.began)
	seen := a.survey(ctx)
	if seen.behind != nil {
		return false, seen.behind
	}
	state, unseen := seen.state, seen.unseen
	s := look(a.stream)
	switch {
	case s.status.Gone:
		return false, fmt.Errorf("not run: pane %s has closed; list_panes shows what exists", a.stream.PaneID())
	case s.status.Dead:
		return false, fmt.Errorf("not run: pane %s is dead, its program has ended; respawn_pane starts it again", a.stream.PaneID())
	case s.status.PID != pid:
		return false, nil
	case unseen == nil:
		a.shell = occupantOf(state, s)
	case !errors.Is(unseen, host.ErrUnknown):
		return false, fmt.Errorf("not run: cannot tell what runs in pane %s: %w", a.stream.PaneID(), unseen)
	case waited < busyGrace && !a.force:
		return false, nil // A process that is just starting or ending cannot be seen either.
	default:
		if a.shell, err = a.unseenOccupant(ctx, s); err != nil {
			return false, err
		}
	}
	if ready, err = a.consider(ctx, s); ready || err != nil {
		return ready, err
	}
	patience := a.patience(state, s)
	if patience > 2*busyGrace && waited < patience {
		a.excused = waited
	}
	if final || waited >= patience+a.clearing() && waited-a.excused >= min(patience, busyGrace) {
		return false, a.refusal(patience > 2*busyGrace)
	}
	return false, nil
}

// survey reads the state before the round trip, so that whatever the shell printed before it slept is seen.
// A far pane is asked for both at once, and again only if its line leaves a doubt.
func (a *approach) survey(ctx context.Context) (seen survey) {
	if isFar(a.stream) {
		seen = surveyFar(ctx, a.stream)
		s := look(a.stream)
		clean := (bareLine(s) || a.knownPrompt(s)) && s.activeAt.Equal(s.status.OutputAt)
		if clean || seen.behind != nil || occupantOf(seen.state, s).kind != prompted {
			return seen
		}
	} else {
		seen.state, seen.unseen = inspect(ctx, a.stream)
	}
	seen.behind = a.stream.Sync(ctx)
	return seen
}

func (a *approach) knownPrompt(s sight) bool {
	return s.before == a.pane.prompt && s.before != "" && nothingAfter(s)
}

// clearing is the time that a link adds to discarding a half-typed line.
func (a *approach) clearing() time.Duration {
	if a.cleared == nil {
		return 0
	}
	return 4 * a.stream.Server().RoundTrip()
}

// unseenOccupant goes by tmux's name for the foreground program, where its state is hidden from us.
func (a *approach) unseenOccupant(ctx context.Context, s sight) (occupant, error) {
	pane, err := a.stream.Server().FindPane(ctx, live.Target{PaneID: a.stream.PaneID()})
	o := occupant{process: host.Process{PID: pane.PID, Name: pane.Command}, doing: "a running command"}
	dialect, isShell, _ := shell.Detect(pane.Command, nil)
	if (isShell || slices.Contains(relays, pane.Command)) && !s.alternate {
		o.kind, o.dialect = hidden, dialect
	}
	return o, err
}

func (a *approach) consider(ctx context.Context, s sight) (ready bool, err error) {
	if a.pane.commandIn(a.shell.process) != nil || a.echoPending() {
		return false, nil
	}
	switch a.shell.kind {
	case hidden:
		if ready = a.considerHidden(s); ready && !a.named && !bareLine(s) {
			return false, a.mayBeTyping()
		}
		return ready, nil
	case prompted:
		if s.alternate {
			return false, fmt.Errorf("not run: a program left pane %s on the alternate screen, where output cannot be followed; "+
				"send_keys `reset` mends that", a.stream.PaneID())
		}
		if askedByRead(a.stream, s, a.pane.last) {
			a.shell.kind, a.shell.doing = engaged, "whose read is waiting for input"
			return false, nil
		}
		return a.considerLine(ctx, s)
	}
	return false, nil
}

// echoPending reports that input was just sent and the pane has not reacted yet.
func (a *approach) echoPending() (pending bool) {
	limit := drawTime
	if a.shell.kind == hidden {
		limit = 2 * busyGrace // The echo comes from the far end of a link whose delay is not known.
	}
	a.stream.View(func(v live.View) {
		if n := len(v.Inputs); n > 0 {
			last := v.Inputs[n-1]
			pending = v.Status.OutputAt.Before(last.Time) && time.Since(last.Time) < limit
		}
	})
	return pending
}

// considerHidden lets force settle the doubt, unless the screen itself shows that this is no shell's prompt.
func (a *approach) considerHidden(s sight) bool {
	switch lower := strings.ToLower(s.before); {
	case s.before == "":
		a.shell.doing = "where no prompt shows, so a command is running"
	case replPrompt().MatchString(s.before):
		a.shell.doing = "at the prompt of a REPL"
	case strings.HasSuffix(strings.TrimSpace(lower), ":") && strings.Contains(lower, "pass"):
		a.shell.doing = "at a password prompt"
	case continuation().MatchString(s.before):
		a.shell.doing = "in a half-typed command"
	default:
		t := a.call.client.terminal
		if a.force {
			t.vouch(a.stream, a.shell.process)
		}
		a.textAfter = !nothingAfter(s)
		if !bareLine(s) && promptEnd().MatchString(s.before) {
			a.discard(s.before + s.after)
		}
		return a.force || (sameProcess(t.placeIn(a.stream).vouched, a.shell.process) && (bareLine(s) || s.paste))
	}
	a.shell.kind = working
	return false
}

// patience is how long to wait for a prompt before refusing.
func (a *approach) patience(state host.State, s sight) time.Duration {
	switch {
	case a.shell.kind == prompted, a.shell.kind == hidden && a.echoPending():
		return 2 * busyGrace
	case a.shell.kind == hidden && (a.force || sameProcess(a.call.client.terminal.placeIn(a.stream).vouched, a.shell.process)):
		return busyGrace
	case a.shell.kind != working:
		return engagedGrace
	case a.starting(state, s):
		return startingAge
	case a.drawingPrompt():
		return slowPrompt
	}
	return busyGrace
}

// drawingPrompt reports that our last command has just ended, and that no prompt has come since.
func (a *approach) drawingPrompt() (drawing bool) {
	cmd := a.pane.last
	if cmd == nil || !cmd.finished() || a.pane.commandIn(a.shell.process) != nil {
		return false
	}
	a.stream.View(func(v live.View) {
		typedSince := len(v.Inputs) > 0 && v.Inputs[len(v.Inputs)-1].Time.After(cmd.endedAt)
		drawing = time.Since(cmd.endedAt) < slowPrompt && !typedSince &&
			!slices.ContainsFunc(screenSince(v, cmd.end.at.Pos), usedPrompt().MatchString)
	})
	return drawing
}

// starting reports whether a young shell has yet to show its first prompt.
func (a *approach) starting(state host.State, s sight) (starting bool) {
	if a.pane.commandIn(a.shell.process) != nil {
		return false
	}
	if a.shell.isShell && state.Leader.PID != state.Root.PID {
		return state.Leader.Age < startingAge && s.before == ""
	}
	_, isShell, _ := shell.Detect(state.Root.Name, state.Root.Args)
	if state.Root.Age >= startingAge || s.status.Wrapped || (!isShell && !strings.HasPrefix(state.Root.Name, "tmux")) {
		return false
	}
	a.stream.View(func(v live.View) { starting = !slices.ContainsFunc(v.Screen(), usedPrompt().MatchString) })
	return starting
}

func (a *approach) refusal(starting bool) error {
	id := a.stream.PaneID()
	if cmd := a.pane.commandIn(a.shell.process); cmd != nil {
		return fmt.Errorf("not run: pane %s is still running command %s in %s. Wait with wait_for_command, answer it with "+
			"send_and_wait or send_keys, stop it with interrupt, or use another pane", id, cmd.id, a.shell.name(a.stream))
	}
	switch {
	case starting:
		return fmt.Errorf("not run: pane %s has not shown a shell prompt yet and is in %s. If its shell is still starting, "+
			"try again; otherwise use send_keys or send_and_wait", id, a.shell.name(a.stream))
	case a.shell.kind == prompted:
		return fmt.Errorf("not run: the prompt in pane %s keeps changing, so someone may be typing there; use another pane, or send_keys", id)
	}
	return a.shell.refusal(a.stream)
}
