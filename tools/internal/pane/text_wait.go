package pane

import (
	"cmp"
	"context"
	"time"

	"github.com/panewire/panewire/controlmode/stream"
	"github.com/panewire/panewire/tools/internal/match"
	"github.com/panewire/panewire/tools/internal/panestate"
	"github.com/panewire/panewire/tools/internal/phrase"
)

// Outcome says why a wait ended.
type Outcome = panestate.Outcome

// The outcomes that are not the state machine's.
const (
	Matched      Outcome = "matched"
	AnyOutput    Outcome = "any_output"
	Stopped      Outcome = "stopped"
	Gone         Outcome = "gone"
	Quiet        Outcome = "quiet"
	TimedOut     Outcome = "timeout"
	Cancelled    Outcome = "cancelled"
	Running      Outcome = "running"
	StillRunning Outcome = "still_running"
	Idle         Outcome = "idle"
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
	pane    *Pane
	from    anchor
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

	state   panestate.State // at the last check, if needs is set
	outcome Outcome         // empty until it has ended
	hit     *match.Hit
	endedAt time.Time
}

func (p *Pane) newTextWait(from anchor, expect Expect) *textWait {
	scanner := match.NewScanner(expect.Set, p.stream, from.at.Pos, from.screen)
	scanner.Sieve = &p.sieve
	return &textWait{Expect: expect, pane: p, from: from, began: time.Now(), scanner: scanner}
}

// check is a waiter's check. The checks of one round share tmuxSilent, so that they wait out a silent tmux only once.
func (t *textWait) check(ctx context.Context, final bool, tmuxSilent *bool) (done bool, again time.Duration) {
	if t.outcome != "" {
		return true, 0
	}
	// The status and the state come first, so that what was printed before them is searched.
	status := t.pane.Status()
	var need Outcome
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
		return false, sooner(needIn, left)
	case t.state.SyncedAt.Sub(t.began) >= t.Quiet && t.state.SyncedAt.Sub(status.OutputAt) >= t.Quiet:
		// A look has confirmed it already.
	case !t.caughtUp(ctx, tmuxSilent):
		return false, lastLook
	}
	if fresh := t.pane.Status(); !fresh.OutputAt.Equal(status.OutputAt) || fresh.Dead {
		return false, time.Millisecond
	}
	return t.end(Quiet, time.Now())
}

func (t *textWait) caughtUp(ctx context.Context, tmuxSilent *bool) bool {
	if *tmuxSilent {
		return false
	}
	asked := time.Now()
	current := t.pane.caughtUp(ctx)
	*tmuxSilent = !current && time.Since(asked) >= lastLook
	return current
}

// checkState returns the end that the pane's state gives the wait, or how soon it may.
func (t *textWait) checkState(final bool) (Outcome, time.Duration) {
	t.state = t.pane.State()
	need, again := t.needs.Ends(t.state, time.Now(), final)
	if need != "" && need != panestate.AwaitingInput {
		return need, 0
	}
	if answered, _ := t.answered(false); t.wantsAnswer && answered {
		if t.state.IsBackAt(t.prompt) {
			return Quiet, 0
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
	if t.busyQuiet > 0 && !final && t.state.LookedAt.Before(t.state.ActiveAt) {
		return false, 0 // The look that tells whether it is at work is still to come.
	} else if t.working() {
		needed = max(needed, t.busyQuiet)
	}
	left := needed - min(time.Since(t.began), time.Since(status.OutputAt))
	return left <= 0, left
}

func (t *textWait) working() bool { return t.state.Working && t.state.LookedAt.After(t.began) }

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

func (t *textWait) end(with Outcome, at time.Time) (bool, time.Duration) {
	t.outcome, t.endedAt = with, at
	return true, 0
}

func outcomeOf(hit *match.Hit) Outcome {
	switch {
	case hit.Stop:
		return Stopped
	case hit.Index < 0:
		return AnyOutput
	}
	return Matched
}

// wait waits for this pane alone, which a need for input ends too, and returns a note on any doubt.
func (t *textWait) wait(ctx context.Context) (note string, err error) {
	w := waiter{output: []*Pane{t.pane}, states: []*Pane{t.pane}, deadline: t.Deadline}
	w.check = func(final bool) (bool, time.Duration) { return t.check(ctx, final, new(bool)) }
	_, err = w.wait(ctx)
	return w.note(), err
}

// TextResult is the part of a result that every wait on text has.
type TextResult struct {
	Found        bool     `json:"found" usual:"*"`
	Outcome      Outcome  `json:"outcome"`
	PaneID       string   `json:"pane_id"`
	MatchedIndex *int     `json:"matched_index" terse:"true"`
	MatchedLines []string `json:"matched_lines" terse:"true"`
	StopLine     string   `json:"stop_line,omitempty" doc:"A line with a stop pattern that has followed the hit"`
	MatchAge     *float64 `json:"match_age_seconds,omitempty" usual:"*"`
	ExitStatus   *int     `json:"exit_status,omitempty"`
	Cursor       string   `json:"cursor"`
	LinesMissed  bool     `json:"lines_missed,omitempty"`
	Respawned    bool     `json:"respawned,omitempty"`
}

// result describes how a wait ended, and moves the client's anchor past a hit.
func (c *Client) result(t *textWait) TextResult {
	out := TextResult{Outcome: cmp.Or(t.outcome, TimedOut), PaneID: c.Name(t.pane.Server(), t.pane.ID())}
	out.Found = out.Outcome == Matched || out.Outcome == AnyOutput || out.Outcome == Gone || (out.Outcome == Quiet && !t.Patterns)
	next := t.from
	t.pane.view(func(v stream.View) {
		out.LinesMissed = t.scanner.Missed() || v.Text.GapSince(t.from.at.Pos)
		out.Respawned = v.Status.RespawnedAt > t.from.at.Pos
		out.ExitStatus = v.Status.ExitStatus
		if t.hit != nil {
			next = anchor{v.Text.CursorAt(t.hit.End), v.Screen()}
		}
	})
	out.Cursor = t.pane.cursor(next.at)
	if t.hit == nil {
		return out
	}
	c.advance(t.pane, next)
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

// lastWordsNote warns that tmux drops what a process prints just before its pane closes.
func lastWordsNote(status stream.Status) string {
	switch {
	case status.ServerGone:
		return serverGoneNote
	case status.Gone && status.ExitStatus == nil:
		return "The pane has closed, and tmux may have dropped its last output; start_process keeps it."
	}
	return ""
}

// guessNote owns up to a need for input that the system did not confirm.
func guessNote(need Outcome, s panestate.State) string {
	if need == panestate.AwaitingInput && !s.Reading {
		return "It is probably waiting: this system does not show reads, but the program has stood still after that text."
	}
	return ""
}
