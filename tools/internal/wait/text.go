// Package wait has the waits that tools offer: for commands, for text, for a reply and for a process to start.
// Each is a check that a [pane.Waiter] calls whenever its panes print or change, and then a result.
package wait

import (
	"cmp"
	"context"
	"time"

	"github.com/panewire/panewire/controlmode/stream"
	"github.com/panewire/panewire/tools/internal/match"
	"github.com/panewire/panewire/tools/internal/pane"
	"github.com/panewire/panewire/tools/internal/panestate"
	"github.com/panewire/panewire/tools/internal/phrase"
)

// Expect is what a wait on text looks for.
type Expect struct {
	Set      *match.Set
	Gone     *match.Set    // if set, the wait is for these to leave the screen, and Set has only stop patterns
	Patterns bool          // there are some, so that only a match is found
	Quiet    time.Duration // end after this long without output; 0 is never
	Deadline time.Time
}

// textWait is one wait on one pane's text.
type textWait struct {
	Expect
	pane    *pane.Pane
	from    pane.Anchor
	scanner *match.Scanner
	began   time.Time

	needs       *panestate.Wait // nil if a need for input does not end it
	ignoreReads bool            // of those needs, a read does not
	answer      *match.Scanner  // until it hits, the pane has not answered, and silence is not quiet
	outputAfter time.Time       // if set, so does output after then that prints no text
	wantsAnswer bool            // after the answer, a read is the quiet that was asked for
	prompt      string          // the prompt that means that the answer is whole
	busyQuiet   time.Duration   // the silence needed while the program is seen to be at work

	seen   bool      // Gone's patterns have been on the screen
	goneAt time.Time // since when they have not; zero while they are

	state   panestate.State   // at the last check, if needs is set
	outcome panestate.Outcome // empty until it has ended
	hit     *match.Hit
	endedAt time.Time
}

func newTextWait(p *pane.Pane, from pane.Anchor, expect Expect) *textWait {
	scanner := match.NewScanner(expect.Set, p.Stream(), from.At.Pos, from.Screen)
	return &textWait{Expect: expect, pane: p, from: from, began: time.Now(), scanner: scanner}
}

// check is a Waiter's check. The checks of one round share tmuxSilent, so that they wait out a silent tmux only once.
func (t *textWait) check(ctx context.Context, final bool, tmuxSilent *bool) (done bool, again time.Duration) {
	if t.outcome != "" {
		return true, 0
	}
	// The status and the state come first, so that what was printed before them is searched.
	status := t.pane.Status()
	var need panestate.Outcome
	var needIn time.Duration
	if t.needs != nil {
		need, needIn = t.checkState(final)
	}
	t.hit, again = t.scanner.Scan(final || status.Dead || need != "")
	switch {
	case t.hit != nil:
		return t.end(outcomeOf(t.hit), t.hit.Time)
	case status.Dead:
		return t.end(panestate.PaneDied, status.DiedAt)
	case need != "":
		return t.end(need, time.Now())
	case again > 0:
		return false, again
	}
	if t.Gone != nil {
		if left := t.checkGone(); left > 0 && (t.seen || !final) {
			return false, left
		} else if !t.goneAt.IsZero() {
			return t.confirmGone(ctx, tmuxSilent)
		}
	}
	isQuiet, left := t.checkQuiet(status, final)
	switch {
	case !isQuiet:
		return false, pane.Sooner(needIn, left)
	case needIn > 0 && t.busyQuiet > 0 && t.state.Screen.Drawn:
		return false, needIn // A sample is about to confirm a full screen, which says more.
	case t.state.SyncedAt.Sub(t.began) >= t.Quiet && t.state.SyncedAt.Sub(status.OutputAt) >= t.Quiet:
		// A sample has confirmed it already.
	case !t.caughtUp(ctx, tmuxSilent):
		return false, pane.LastSync
	}
	if fresh := t.pane.Status(); !fresh.OutputAt.Equal(status.OutputAt) || fresh.Dead {
		return false, time.Millisecond
	}
	return t.end(panestate.Quiet, time.Now())
}

func (t *textWait) caughtUp(ctx context.Context, tmuxSilent *bool) bool {
	if *tmuxSilent {
		return false
	}
	asked := time.Now()
	current := t.pane.CaughtUp(ctx)
	*tmuxSilent = !current && time.Since(asked) >= pane.LastSync
	return current
}

// checkState returns the end that the pane's state gives the wait, or how soon it may.
func (t *textWait) checkState(final bool) (panestate.Outcome, time.Duration) {
	t.state = t.pane.State()
	need, again := t.needs.Ends(t.state, time.Now(), final)
	if need != "" && need != panestate.AwaitingInput {
		return need, 0
	}
	if answered, _ := t.answered(false); t.wantsAnswer && answered {
		if t.state.IsBackAt(t.prompt) {
			return panestate.Quiet, 0
		}
		return "", again
	}
	if t.ignoreReads {
		return "", again
	}
	return need, again
}

func (t *textWait) checkQuiet(status stream.Status, final bool) (bool, time.Duration) {
	if t.Quiet == 0 {
		return false, 0
	}
	if answered, again := t.answered(final); !answered {
		return false, again
	}
	needed := t.Quiet
	if t.busyQuiet > 0 && !final && t.state.SampledAt.Before(t.state.ActiveAt) {
		return false, 0 // The sample that tells whether it is at work is still to come.
	} else if t.state.Starved && !final {
		needed += panestate.StarvedLimit
	} else if t.working() {
		needed = max(needed, t.busyQuiet)
	}
	left := needed - min(time.Since(t.began), time.Since(status.OutputAt))
	return left <= 0, left
}

func (t *textWait) working() bool { return t.state.Working && t.state.SampledAt.After(t.began) }

func (t *textWait) answered(final bool) (bool, time.Duration) {
	if t.answer == nil || !t.outputAfter.IsZero() && t.pane.Status().OutputAt.After(t.outputAfter) {
		return true, 0
	}
	hit, again := t.answer.Scan(final)
	if hit != nil {
		t.answer = nil
	}
	return hit != nil, again
}

func (t *textWait) end(with panestate.Outcome, at time.Time) (bool, time.Duration) {
	t.outcome, t.endedAt = with, at
	return true, 0
}

func outcomeOf(hit *match.Hit) panestate.Outcome {
	switch {
	case hit.Stop:
		return panestate.Stopped
	case hit.Index < 0:
		return panestate.AnyOutput
	}
	return panestate.Matched
}

// wait waits for this pane alone, which a need for input ends too, and returns a note on any doubt.
func (t *textWait) wait(ctx context.Context) (note string, err error) {
	w := pane.Waiter{Output: []*pane.Pane{t.pane}, States: []*pane.Pane{t.pane}, Deadline: t.Deadline}
	w.Check = func(final bool) (bool, time.Duration) { return t.check(ctx, final, new(bool)) }
	_, err = w.Wait(ctx)
	return w.Note(), err
}

// TextResult is the part of a result that every wait on text has.
type TextResult struct {
	Found        bool              `json:"found" usual:"*"`
	Outcome      panestate.Outcome `json:"outcome"`
	On           string            `json:"on,omitempty"`
	PaneID       string            `json:"pane_id"`
	MatchedIndex *int              `json:"matched_index" terse:"true"`
	MatchedLines []string          `json:"matched_lines" terse:"true"`
	StopLine     string            `json:"stop_line,omitempty" doc:"A line with a stop pattern that has followed the hit"`
	MatchAge     *float64          `json:"match_age_seconds,omitempty" usual:"*"`
	ExitStatus   *int              `json:"exit_status,omitempty"`
	Cursor       string            `json:"cursor"`
	LinesMissed  bool              `json:"lines_missed,omitempty"`
	Respawned    bool              `json:"respawned,omitempty"`
}

// textResult describes how a wait ended, and moves the client's anchor past a hit.
func textResult(a *pane.Agent, t *textWait) TextResult {
	out := TextResult{Outcome: cmp.Or(t.outcome, panestate.TimedOut), PaneID: a.Name(t.pane.Server(), t.pane.ID())}
	out.Found = out.Outcome == panestate.Matched || out.Outcome == panestate.AnyOutput ||
		out.Outcome == panestate.Gone || (out.Outcome == panestate.Quiet && !t.Patterns)
	out.On = t.pane.State().Far.Host
	next := t.from
	t.pane.View(func(v stream.View) {
		out.LinesMissed = t.scanner.Missed() || v.Text.GapSince(t.from.At.Pos)
		out.Respawned = v.Status.RespawnedAt > t.from.At.Pos
		out.ExitStatus = v.Status.ExitStatus
		if t.hit != nil {
			next = pane.Anchor{At: v.Text.CursorAt(t.hit.End), Screen: v.Screen()}
		}
	})
	if out.Cursor = t.pane.Cursor(next.At); out.ExitStatus != nil || out.Outcome == panestate.PaneDied {
		t.pane.MarkEndRead()
	}
	if t.hit == nil {
		return out
	}
	a.Advance(t.pane, next)
	out.MatchedLines, out.MatchAge = []string{t.hit.Line}, new(phrase.Seconds(time.Since(t.hit.Time)))
	if stop := t.stopHit(); stop != nil && stop != t.hit {
		out.StopLine = stop.Line
	}
	if t.hit.Index >= 0 {
		out.MatchedIndex = &t.hit.Index
	}
	return out
}

// stopHit is the first hit of a stop pattern so far, also behind the hit that ended the wait. It may be nil.
func (t *textWait) stopHit() *match.Hit {
	if t.hit == nil || t.hit.Stop {
		return t.hit
	}
	return t.scanner.StopAfter(t.hit)
}
