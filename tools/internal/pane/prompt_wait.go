package pane

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/panewire/panewire/controlmode/host"
	"github.com/panewire/panewire/controlmode/stream"
	"github.com/panewire/panewire/tools/internal/panestate"
)

// promptWait observes and acts for a [panestate.PromptWait].
type promptWait struct {
	panestate.PromptWait
	agent *Agent
	pane  *Pane

	last     panestate.Sampled
	hosted   bool // the shell takes a handover
	recalled bool // tmux has told of hooks that were loaded before we followed the pane
	ctrlC    *Sent
}

// awaitShell waits until a command can safely be given to the pane's shell, or says why not.
func (a *Agent) awaitShell(ctx context.Context, p *Pane, r Request) (promptWait, error) {
	w := promptWait{agent: a, pane: p, hosted: p.announcedReady(ctx)}
	if w.hosted {
		return w, nil
	}
	w.PromptWait = panestate.PromptWait{
		Began: time.Now(), Force: r.Force, Discard: r.Discard, Opened: r.Opened, Forced: a.positionIn(p).forced,
	}
	var refusal error
	done, err := p.poll(ctx, max(time.Until(r.Deadline), p.promptLimit()), func(final bool) (done bool) {
		waited := time.Since(w.Began)
		if waited > panestate.DrawTime {
			r.Yield()
		}
		done, refusal = w.step(ctx, waited, final)
		return done || refusal != nil
	})
	if !done && err == nil {
		err = fmt.Errorf("not run: pane %s kept printing and never settled at a prompt; capture_pane shows it", p.ID())
	}
	if w.Force {
		a.update(p, func(at *position) { at.forced = w.Forced })
	}
	return w, errors.Join(err, refusal)
}

// promptLimit is the least time in which a shell can be expected to answer a key.
func (p *Pane) promptLimit() time.Duration {
	return panestate.PromptGrace + 4*p.Server().Link.RoundTrip()
}

func (w *promptWait) step(ctx context.Context, waited time.Duration, final bool) (ready bool, err error) {
	a, p := w.agent, w.pane
	s := p.sample(ctx, sampleOptions{sync: true, name: w.GoesByName(waited)})
	if err := p.checkRunnable(s); err != nil {
		return false, err
	}
	p.Introduce(ctx)
	if s.Fresh && s.Kind == panestate.Prompt && p.recallHooks(ctx, s.State) {
		w.recalled = true
		return false, nil
	}
	w.last, w.RoundTrip = s, p.Server().Link.RoundTrip()
	action := w.Step(panestate.PromptObservation{
		Sampled: s, Waited: waited, Final: final, OwnLine: a.isOwnLine(p, s.State), LineEnded: p.lineEnded(w.ctrlC),
	})
	for err == nil {
		switch action {
		case panestate.CheckOrigin:
			action = w.Origin(a.Made(ctx, p.Server(), p.ID()), a.inheritsLine(ctx, p, s.State))
		case panestate.ProbeLine:
			w.Line, err = p.probeLine(ctx, s, w.Line)
			action = w.Probed(w.Line)
		case panestate.ClearLine:
			var sent Sent
			sent, err = p.send(ctx, stream.Input{Keys: []string{"C-c"}})
			w.ctrlC, action = &sent, w.Cleared(sent.Time)
		case panestate.RefuseBusy:
			err = s.BusyError(p.ID(), p.job(s.Foreground))
		case panestate.RefuseTyped:
			next := "if it may go, pass discard_typed: true"
			if w.Unanswered {
				next = "its shell does not answer Ctrl-C"
			}
			err = fmt.Errorf("not run: %s. Use another pane or wait; %s", p.describeLine(s.State, w.Line), next)
		case panestate.SampleAgain:
			return false, nil
		default:
			if w.hosted = action == panestate.HandOver; w.EmptyPrompt {
				p.tell(panestate.EmptyPrompt{})
			}
			return true, nil
		}
	}
	return false, err
}

// checkRunnable fails if no waiting could make the pane take a command.
func (p *Pane) checkRunnable(s panestate.Sampled) error {
	switch status := p.Status(); {
	case s.SyncErr != nil:
		return s.SyncErr
	case status.Gone:
		return fmt.Errorf("not run: pane %s has closed; list_panes shows what exists", p.ID())
	case status.Dead:
		return fmt.Errorf("not run: pane %s is dead, its program has ended; respawn_pane starts it again", p.ID())
	case s.Unseen != nil && !errors.Is(s.Unseen, host.ErrUnknown):
		return fmt.Errorf("not run: cannot tell what runs in pane %s: %w", p.ID(), s.Unseen)
	}
	return nil
}
