package tools

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/panewire/panewire/controlmode/live"
	"github.com/panewire/panewire/controlmode/transcript"
	"github.com/panewire/panewire/tools/internal/match"
)

var waitForText = define(spec{
	name: "wait_for_text", tier: Readonly, core: true, ordered: true, openWorld: true,
	description: "Wait until a pane prints a pattern (any output if none). Looks from your last input or hit there, " +
		"so nothing is missed between calls; the echo never matches.",
}, handleWaitForText)

type waitInput struct {
	patternArgs
	Timeout  float64  `json:"timeout" default:"8" min:"0"`
	QuietMS  int      `json:"quiet_ms" min:"0" max:"3600000" doc:"also end after this much silence"`
	Cursor   string   `json:"cursor" target:"true"`
	PaneIDs  []string `json:"pane_ids" target:"true" max:"1000" doc:"wait on several; the first hit wins"`
	All      bool     `json:"all" doc:"wait for each of pane_ids"`
	Interval float64  `json:"interval" default:"0.05" doc:"ignored"`
	paneArgs
}

type waitResult struct {
	heard
	StopPaneID         string   `json:"stop_pane_id,omitempty" doc:"Where stop_line is, if in another pane"`
	SawNewOutput       bool     `json:"saw_new_output"`
	MatchedAtEntry     bool     `json:"matched_at_entry" terse:"true"`
	StopMatchedAtEntry bool     `json:"stop_matched_at_entry" terse:"true"`
	AlternateScreen    bool     `json:"alternate_screen" terse:"true"`
	ElapsedSeconds     float64  `json:"elapsed_seconds"`
	EffectiveTimeout   float64  `json:"effective_timeout"`
	Note               string   `json:"note,omitempty"`
	Tail               []string `json:"tail" terse:"true"`
	Panes              []heard  `json:"panes,omitempty"`
}

// The tail explains a failure, and only gives a match some context.
var (
	matchTail   = budget{5, 1000}
	failureTail = budget{20, 4000}
)

func handleWaitForText(ctx context.Context, c *call, in waitInput) (waitResult, error) {
	set, err := in.compile(in.QuietMS == 0)
	if err != nil {
		return waitResult{}, err
	}
	limit := c.limit(in.Timeout)
	group := listeners{all: in.All, atEntry: map[*listener]older{}}
	if err := c.within(ctx, limit, func(ctx context.Context) error { return group.open(ctx, c, in, set) }); err != nil {
		return waitResult{}, err
	}
	c.release()
	c.waiting(limit, in.Patterns)

	w := waiter{deadline: c.started.Add(limit), check: func(final bool) (bool, time.Duration) { return group.check(ctx, final) }}
	for _, l := range group.each {
		w.streams = append(w.streams, l.stream)
	}
	if _, err := w.wait(ctx); err != nil {
		return waitResult{}, err
	}
	out := group.report(c.client.terminal)
	out.ElapsedSeconds, out.EffectiveTimeout, out.Note = seconds(time.Since(c.started)), seconds(limit), sentences(out.Note, w.note())
	return out, nil
}

// listeners is one wait on one or more panes.
type listeners struct {
	each    []*listener
	all     bool
	atEntry map[*listener]older
}

// older says what matched text on screen from before the anchor.
type older struct{ pattern, stop bool }

func (g *listeners) open(ctx context.Context, c *call, in waitInput, set *match.Set) error {
	if in.Cursor != "" {
		if len(in.PaneIDs) > 0 {
			return errors.New("a cursor belongs to one pane, so it cannot go with pane_ids; leave one of them out")
		}
		stream, at, err := c.openCursor(in.Cursor)
		if err == nil {
			err = c.resume(ctx, "the cursor", stream, in.paneArgs)
		}
		if err == nil {
			g.add(stream, c.anchorAt(stream, at), in, set)
		}
		return err
	}
	ids := slices.Clone(in.PaneIDs)
	if in.PaneID != "" || len(ids) == 0 {
		ids = append(ids, in.PaneID)
	}
	for i, id := range ids {
		if slices.Contains(ids[:i], id) {
			continue
		}
		if id == "" && len(in.PaneIDs) > 0 {
			return errors.New(`pane_ids holds an empty id; each looks like "%3"`)
		}
		args := in.paneArgs
		args.PaneID = id
		stream, from, err := c.anchored(ctx, args)
		if err != nil {
			return err
		}
		g.add(stream, from, in, set)
	}
	return nil
}

// anchored returns a pane with the client's anchor in it, which a first wait sets to now.
func (c *call) anchored(ctx context.Context, args paneArgs) (*live.Stream, anchor, error) {
	stream, err := c.stream(ctx, args)
	if err != nil {
		return nil, anchor{}, err
	}
	// After a death the pane may have been respawned, which tmux does not announce.
	known := c.client.terminal.placeIn(stream).anchor
	if known == nil || stream.Status().Dead {
		if err := stream.Sync(ctx); err != nil {
			return nil, anchor{}, err
		}
	}
	if known == nil {
		known = new(now(stream))
		c.client.terminal.advance(stream, *known)
	}
	return stream, *known, nil
}

func (g *listeners) add(stream *live.Stream, from anchor, in waitInput, set *match.Set) {
	l := listen(stream, from, set, in.patternArgs)
	l.quiet = time.Duration(in.QuietMS) * time.Millisecond
	var old older
	old.pattern, old.stop = set.Matches(unchangedRows(stream, from.at))
	g.each, g.atEntry[l] = append(g.each, l), old
}

// anchorAt gives a cursor the screen as it was there: all of it if the client's anchor has it, or else what is left of it.
func (c *call) anchorAt(stream *live.Stream, at transcript.Cursor) anchor {
	if known := c.client.terminal.placeIn(stream).anchor; known != nil && known.at.Pos == at.Pos {
		return *known
	}
	return anchor{at, unchangedRows(stream, at)}
}

func unchangedRows(stream *live.Stream, since transcript.Cursor) (rows []string) {
	stream.View(func(v live.View) {
		for _, row := range v.Text.Screen() {
			if row.Changed <= since.Pos {
				rows = append(rows, row.Text)
			}
		}
	})
	return rows
}

func (g *listeners) check(ctx context.Context, final bool) (done bool, again time.Duration) {
	pending := false
	sync := syncer{}
	for _, l := range g.each {
		ended, delay := l.check(ctx, final, &sync)
		pending, again = pending || !ended, sooner(again, delay)
		done = done || g.decides(l)
	}
	return done || !pending, again
}

// decides reports whether one pane's end ends the whole wait. A process that succeeded does not: the others may still fail.
func (g *listeners) decides(l *listener) bool {
	if g.all || l.outcome == "" {
		return l.outcome == stopped
	}
	status := l.stream.Status().ExitStatus
	return l.outcome != paneDied || status == nil || *status != 0
}

// chosen is the pane that the result is about: the first to decide the wait, or else the first that fell short.
func (g *listeners) chosen() *listener {
	byEnd := slices.SortedStableFunc(slices.Values(g.each), func(a, b *listener) int { return a.endedAt.Compare(b.endedAt) })
	for _, qualifies := range []func(*listener) bool{
		g.decides,
		func(l *listener) bool { return l.outcome == "" },
		func(l *listener) bool { return l.outcome == paneDied || (l.outcome == quiet && l.patterns) },
	} {
		if at := slices.IndexFunc(byEnd, qualifies); at >= 0 {
			return byEnd[at]
		}
	}
	return byEnd[len(byEnd)-1]
}

func (g *listeners) report(t *terminalState) (out waitResult) {
	chosen := g.chosen()
	out.heard = chosen.report(t)
	for _, l := range g.each {
		// Without all, another pane's hit is left for the next wait to find.
		if len(g.each) > 1 && (g.all || l.outcome == paneDied) {
			out.Panes = append(out.Panes, l.report(t))
		} else if stop := l.stopHit(); l != chosen && stop != nil && out.StopLine == "" && out.Outcome != stopped {
			out.StopLine, out.StopPaneID = stop.Line, l.stream.PaneID()
		}
	}
	out.MatchedAtEntry, out.StopMatchedAtEntry = g.atEntry[chosen].pattern, g.atEntry[chosen].stop
	chosen.stream.View(func(v live.View) {
		out.SawNewOutput, out.AlternateScreen = chosen.sawOutput(v), v.Text.Alternate()
		out.Note = lastWordsNote(v.Status, out.Outcome == paneDied)
	})
	if out.Found {
		out.Tail = lastRows(chosen.stream, matchTail)
	} else {
		out.Tail = lastRows(chosen.stream, failureTail)
	}
	return out
}

// sawOutput does not count the rest of the line in which an earlier hit left the anchor.
func (l *listener) sawOutput(v live.View) bool {
	rest, _ := v.Text.Journal(nil, l.from.at.Pos, 4096)
	_, nextLine, _ := bytes.Cut(rest, []byte("\n"))
	return l.hit != nil || len(nextLine) > 0 || v.Status.OutputAt.After(l.began)
}

const serverGoneNote = "Its tmux server has ended, and took any last output with it. A new server gives the same ids to other panes."

// lastWordsNote warns that tmux drops what a process prints just before its pane closes.
func lastWordsNote(status live.Status, relevant bool) string {
	if relevant && status.ServerGone {
		return serverGoneNote
	}
	if relevant && status.Gone && status.ExitStatus == nil {
		return "The pane has closed, and tmux may have dropped its last output; start_process keeps it."
	}
	return ""
}
