package wait

import (
	"bytes"
	"context"
	"slices"
	"time"

	"github.com/panewire/panewire/controlmode/stream"
	"github.com/panewire/panewire/controlmode/transcript"
	"github.com/panewire/panewire/tools/internal/pane"
	"github.com/panewire/panewire/tools/internal/panestate"
	"github.com/panewire/panewire/tools/internal/phrase"
	"github.com/panewire/panewire/tools/internal/screen"
)

// Group is one wait on the text of one or more panes.
type Group struct {
	agent  *pane.Agent
	expect Expect
	all    bool
	each   []*groupMember
}

type groupMember struct {
	*textWait
	oldPattern, oldStop bool // what matched text on screen from before the anchor
}

// GroupResult is about the pane that decided the wait.
type GroupResult struct {
	TextResult
	Panes                              []TextResult
	StopPaneID                         string
	SawNewOutput, AlternateScreen      bool
	MatchedAtEntry, StopMatchedAtEntry bool
	Note                               string
	Tail                               []string
}

// NewGroup returns a wait that ends with the first of its panes to decide it, or with all of them.
func NewGroup(a *pane.Agent, expect Expect, all bool) *Group {
	return &Group{agent: a, expect: expect, all: all}
}

// Add has the wait read a pane from a cursor or, if that is nil,
// from the client's anchor, which a first wait sets to now.
func (g *Group) Add(ctx context.Context, p *pane.Pane, cursor *transcript.Cursor) error {
	from := g.agent.Anchor(p)
	// After a death the pane may have been respawned, which tmux does not announce.
	if cursor == nil && (from == nil || p.Status().Dead) {
		if err := p.Sync(ctx); err != nil {
			return err
		}
	}
	var old []string
	p.Stream().View(func(v stream.View) {
		switch {
		case cursor != nil && (from == nil || from.At.Pos != cursor.Pos):
			from = &pane.Anchor{At: *cursor, Screen: screen.Until(v.Text.Screen(), cursor.Pos)}
		case from == nil:
			from = &pane.Anchor{At: v.Text.Now(), Screen: v.Screen()}
		}
		old = screen.Until(v.Text.Screen(), from.At.Pos)
	})
	if cursor == nil {
		g.agent.Advance(p, *from)
	}
	member := &groupMember{textWait: newTextWait(p, *from, g.expect)}
	member.oldPattern, member.oldStop = g.expect.Set.Matches(old)
	g.each = append(g.each, member)
	return nil
}

// Wait waits, and describes how that ended.
func (g *Group) Wait(ctx context.Context) (GroupResult, error) {
	w := pane.Waiter{Deadline: g.expect.Deadline, Check: func(final bool) (done bool, again time.Duration) {
		var pending, tmuxSilent bool
		for _, m := range g.each {
			ended, delay := m.check(ctx, final, &tmuxSilent)
			pending, again = pending || !ended, pane.Sooner(again, delay)
			done = done || g.decides(m)
		}
		return done || !pending, again
	}}
	for _, m := range g.each {
		w.Output = append(w.Output, m.pane)
	}
	if _, err := w.Wait(ctx); err != nil {
		return GroupResult{}, err
	}
	out := g.result()
	out.Note = phrase.Sentences(out.Note, w.Note())
	return out, nil
}

// decides reports whether one pane's end ends the whole wait.
// A process that succeeded does not: the others may still fail.
func (g *Group) decides(m *groupMember) bool {
	if g.all || m.outcome == "" {
		return m.outcome == panestate.Stopped
	}
	status := m.pane.Status().ExitStatus
	return m.outcome != panestate.PaneDied || status == nil || *status != 0
}

// chosen is the pane that the result is about: the first to decide the wait, or else the first that fell short.
func (g *Group) chosen() *groupMember {
	byEnd := slices.SortedStableFunc(slices.Values(g.each), func(a, b *groupMember) int {
		return a.endedAt.Compare(b.endedAt)
	})
	for _, qualifies := range []func(*groupMember) bool{
		g.decides,
		func(m *groupMember) bool { return m.outcome == "" },
		func(m *groupMember) bool {
			return m.outcome == panestate.PaneDied || (m.outcome == panestate.Quiet && m.Patterns)
		},
	} {
		if at := slices.IndexFunc(byEnd, qualifies); at >= 0 {
			return byEnd[at]
		}
	}
	return byEnd[len(byEnd)-1]
}

func (g *Group) result() GroupResult {
	chosen := g.chosen()
	out := GroupResult{
		TextResult:     textResult(g.agent, chosen.textWait),
		MatchedAtEntry: chosen.oldPattern, StopMatchedAtEntry: chosen.oldStop,
	}
	for _, m := range g.each {
		// Without all, another pane's hit is left for the next wait to find.
		if len(g.each) > 1 && (g.all || m.outcome == panestate.PaneDied) {
			out.Panes = append(out.Panes, textResult(g.agent, m.textWait))
		} else if m != chosen && out.StopLine == "" && out.Outcome != panestate.Stopped {
			if stop := m.stopHit(); stop != nil {
				out.StopLine, out.StopPaneID = stop.Line, g.agent.Name(m.pane.Server(), m.pane.ID())
			}
		}
	}
	tail := pane.FailureTail
	if out.Found {
		tail = pane.SuccessTail
	}
	chosen.pane.Stream().View(func(v stream.View) {
		// The rest of the line in which an earlier hit left the anchor does not count.
		rest, _ := v.Text.Journal(nil, chosen.from.At.Pos, 4096)
		_, nextLine, _ := bytes.Cut(rest, []byte("\n"))
		out.SawNewOutput = chosen.hit != nil || len(nextLine) > 0 || v.Status.OutputAt.After(chosen.began)
		out.AlternateScreen = v.Text.Alternate()
		if out.Outcome == panestate.PaneDied {
			out.Note = pane.LastWordsNote(v.Status)
		}
	})
	out.Tail = g.agent.Tail(chosen.pane, tail)
	out.Note = phrase.Sentences(out.Note, chosen.goneNote())
	return out
}
