package tools

import (
	"cmp"
	"context"
	"time"

	"github.com/panewire/panewire/controlmode/live"
	"github.com/panewire/panewire/controlmode/transcript"
	"github.com/panewire/panewire/tools/internal/match"
	"github.com/panewire/panewire/tools/internal/shell"
)

// outcome says why a wait ended.
type outcome string

const (
	matched        outcome = "matched"
	anyOutput      outcome = "any_output"
	stopped        outcome = "stopped"
	quiet          outcome = "quiet"
	paneDied       outcome = "pane_died"
	timedOut       outcome = "timeout"
	exited         outcome = "exited"
	interrupted    outcome = "interrupted"
	running        outcome = "running"
	stillRunning   outcome = "still_running"
	idle           outcome = "idle"
	unknown        outcome = "unknown"
	passwordPrompt outcome = "password_prompt"
	awaitingInput  outcome = "awaiting_input"
	fullScreen     outcome = "full_screen"
)

// patternArgs say what a wait looks for.
type patternArgs struct {
	Patterns  []string `json:"patterns" private:"true"`
	Stop      []string `json:"stop" private:"true" doc:"failure patterns"`
	Regex     bool     `json:"regex"`
	MatchCase bool     `json:"match_case"`
}

func (a patternArgs) compile(anyOutput bool) (*match.Set, error) {
	return match.Compile(a.Patterns, a.Stop, match.Options{Regex: a.Regex, MatchCase: a.MatchCase, AnyOutput: anyOutput})
}

// listener is one wait on one pane's text.
type listener struct {
	stream  *live.Stream
	from    anchor
	scanner *match.Scanner
	began   time.Time

	quiet     time.Duration  // end after this long without output; 0 is never
	busyQuiet time.Duration  // if longer, the silence needed while the program is seen to be at work
	answer    *match.Scanner // until it hits, the pane has not answered, and silence is not quiet
	stalls    *stallWatch    // nil if stalls do not end this wait
	patterns  bool           // there are some, so that only a match is found

	outcome outcome // empty until it has ended
	hit     *match.Hit
	endedAt time.Time
}

func listen(stream *live.Stream, from anchor, set *match.Set, args patternArgs) *listener {
	return &listener{
		stream: stream, from: from, began: time.Now(), patterns: len(args.Patterns) > 0,
		scanner: match.NewScanner(set, stream, from.at.Pos, from.screen),
	}
}

// check is a waiter's check.
func (l *listener) check(ctx context.Context, final bool, sync *syncer) (done bool, again time.Duration) {
	if l.outcome != "" {
		return true, 0
	}
	// The status comes first, so that a dead pane's last words are searched.
	status := l.stream.Status()
	if l.hit, again = l.scanner.Scan(final || status.Dead); l.hit != nil {
		return l.end(outcomeOf(l.hit), l.hit.Time)
	}
	if status.Dead {
		return l.end(paneDied, status.DiedAt)
	}
	if again > 0 {
		return false, again
	}
	if l.stalls != nil {
		var stall outcome
		if stall, again = l.stalls.check(ctx, final); stall != "" {
			// What the program printed before it blocked may have been on its way.
			if l.hit, _ = l.scanner.Scan(true); l.hit != nil {
				return l.end(outcomeOf(l.hit), l.hit.Time)
			}
			return l.end(stall, time.Now())
		}
	}
	isQuiet, left := l.checkQuiet(status, final)
	switch {
	case !isQuiet:
		return false, sooner(again, left)
	case l.stalls != nil && l.stalls.syncedAt.Sub(maxTime(l.began, status.OutputAt)) >= l.quiet:
		// The look for a stall has confirmed it already.
	case !sync.caughtUp(ctx, l.stream):
		return false, lastLook
	}
	if fresh := l.stream.Status(); !fresh.OutputAt.Equal(status.OutputAt) || fresh.Dead {
		return false, time.Millisecond
	}
	return l.end(quiet, time.Now())
}

func (l *listener) checkQuiet(status live.Status, final bool) (bool, time.Duration) {
	if l.quiet == 0 {
		return false, 0
	}
	if answered, again := l.answered(final); !answered {
		return false, again
	}
	needed := l.quiet
	if l.stalls != nil && l.stalls.busy {
		needed = max(needed, l.busyQuiet)
	}
	left := needed - min(time.Since(l.began), time.Since(status.OutputAt))
	return left <= 0, left
}

func (l *listener) answered(final bool) (bool, time.Duration) {
	if l.answer == nil {
		return true, 0
	}
	hit, again := l.answer.Scan(final)
	if hit != nil {
		l.answer = nil
	}
	return hit != nil, again
}

func (l *listener) end(with outcome, at time.Time) (bool, time.Duration) {
	l.outcome, l.endedAt = with, at
	return true, 0
}

func outcomeOf(hit *match.Hit) outcome {
	switch {
	case hit.Stop:
		return stopped
	case hit.Index < 0:
		return anyOutput
	}
	return matched
}

// wait waits for this listener alone, and returns a note on any doubt.
func (l *listener) wait(ctx context.Context, deadline time.Time) (note string, err error) {
	w := waiter{streams: []*live.Stream{l.stream}, deadline: deadline, check: func(final bool) (bool, time.Duration) { return l.check(ctx, final, &syncer{}) }}
	_, err = w.wait(ctx)
	return w.note(), err
}

// heard is the part of a result that every wait on text has.
type heard struct {
	Found        bool     `json:"found"`
	Outcome      outcome  `json:"outcome"`
	PaneID       string   `json:"pane_id"`
	MatchedIndex *int     `json:"matched_index" terse:"true"`
	MatchedLines []string `json:"matched_lines" terse:"true"`
	StopLine     string   `json:"stop_line,omitempty" doc:"A line with a stop pattern that has followed the hit"`
	MatchAge     *float64 `json:"match_age_seconds,omitempty"`
	ExitStatus   *int     `json:"exit_status,omitempty"`
	Cursor       string   `json:"cursor"`
	LinesMissed  bool     `json:"lines_missed,omitempty"`
	Respawned    bool     `json:"respawned,omitempty"`
}

// report describes how the wait ended, and moves the client's anchor past a hit.
func (l *listener) report(t *terminalState) heard {
	h := heard{Outcome: cmp.Or(l.outcome, timedOut), PaneID: l.stream.PaneID()}
	h.Found = h.Outcome == matched || h.Outcome == anyOutput || (h.Outcome == quiet && !l.patterns)
	next := l.from
	l.stream.View(func(v live.View) {
		h.LinesMissed = l.scanner.Missed() || v.Text.GapSince(l.from.at.Pos)
		h.Respawned = v.Status.RespawnedAt > l.from.at.Pos
		h.ExitStatus = v.Status.ExitStatus
		if l.hit != nil {
			next = anchor{v.Text.CursorAt(l.hit.End), v.Screen()}
		}
	})
	h.Cursor = cursorFor(l.stream, next.at)
	if l.hit != nil {
		t.advance(l.stream, next)
		h.MatchedLines = []string{l.hit.Line}
		if stop := l.stopHit(); stop != nil && stop != l.hit {
			h.StopLine = stop.Line
		}
		h.MatchAge = new(seconds(time.Since(l.hit.Time)))
		if l.hit.Index >= 0 {
			h.MatchedIndex = &l.hit.Index
		}
	}
	return h
}

// stopHit is the first hit of a stop pattern so far, also behind the hit that ended the wait. It may be nil.
func (l *listener) stopHit() *match.Hit {
	if l.hit == nil || l.hit.Stop {
		return l.hit
	}
	return l.scanner.StopAfter(l.hit)
}

// now is an anchor at the end of what a pane has printed.
func now(stream *live.Stream) (here anchor) {
	stream.View(func(v live.View) { here = anchor{v.Text.Now(), v.Screen()} })
	return here
}

// screenSince is the rows of the screen that changed after pos, without the blank ones at either end.
func screenSince(v live.View, pos transcript.Pos) []string {
	var lines []string
	for _, row := range v.Text.Screen() {
		if (row.Changed > pos || pos == 0) && (row.Text != "" || lines != nil) {
			lines = append(lines, row.Text)
		}
	}
	for len(lines) > 0 && lines[len(lines)-1] == "" {
		lines = lines[:len(lines)-1]
	}
	return lines
}

// lastRows is the end of a pane's screen, for a result that must show why a wait ended.
func lastRows(stream *live.Stream, within budget) (lines []string) {
	stream.View(func(v live.View) { lines = screenSince(v, 0) })
	for i, line := range lines {
		lines[i] = shell.WithoutMarks(line)
	}
	lines, _ = within.tail(lines)
	return lines
}
