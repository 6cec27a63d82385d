package screen

import (
	"context"
	"regexp"

	"github.com/panewire/panewire/controlmode/transcript"
	"github.com/panewire/panewire/tools/internal/cut"
)

// grepBatch is how much text is copied at a time, so that the pane's output never waits for the search.
const grepBatch = 256 << 10

// Grep keeps the lines of a span that match, with their context. Groups that do not touch are parted by "--".
type Grep struct {
	Pattern *regexp.Regexp
	Context int
	Within  cut.Budget
	Head    bool

	Matches int // counted by Search
	page    transcript.Page
	size    int
	before  []string // the last lines that were not kept
	trail   int      // lines still to keep after a match
	apart   bool     // lines were dropped since the last that was kept
}

type lineWithCursor struct {
	text  string
	after transcript.Cursor
}

// Search reads the span in parts, each inside a call of view.
func (g *Grep) Search(
	ctx context.Context, span Span, view func(func(*transcript.Transcript)),
) (transcript.Page, error) {
	g.page.Next = span.From
	var starts []transcript.Cursor // of the latest lines
	for last := false; !last; {
		if err := ctx.Err(); err != nil {
			return transcript.Page{}, err
		}
		var batch []lineWithCursor
		view(func(text *transcript.Transcript) { batch, last = g.next(text, span.To) })
		for _, line := range batch {
			starts = append(starts[max(0, len(starts)-g.Context):], g.page.Next)
			if !g.take(line.text) {
				// The next page needs the lines before its first hit.
				g.page.More, g.page.Next = true, starts[len(starts)-1-len(g.before)]
				return g.page, nil
			}
			g.page.Next = line.after
		}
	}
	for _, line := range span.Rest {
		if !g.take(line) {
			g.page.OmittedLines++
		}
	}
	g.page.Next = span.End
	g.trim()
	return g.page, nil
}

func (g *Grep) next(text *transcript.Transcript, to transcript.Pos) (batch []lineWithCursor, last bool) {
	size := 0
	missed, count := text.Scan(g.page.Next, to, func(line []byte, after transcript.Cursor) bool {
		batch, size = append(batch, lineWithCursor{string(line), after}), size+len(line)+32
		return size < grepBatch
	})
	g.page.Missed, g.page.MissedLines = g.page.Missed || missed, g.page.MissedLines+count
	return batch, size < grepBatch
}

// take considers one line, and reports false if it belongs on the next page.
func (g *Grep) take(line string) bool {
	hit := g.Pattern.MatchString(line)
	if !hit && g.trail == 0 {
		g.before = append(g.before, line)
		if len(g.before) > g.Context {
			g.before, g.apart = g.before[1:], true
		}
		return true
	}
	group := append(g.before, line)
	if g.apart && g.Context > 0 && len(g.page.Lines) > 0 {
		group = append([]string{"--"}, group...)
	}
	needed := len(group)
	if hit {
		needed += g.Context // The next page would not know that its first lines follow a hit.
	}
	full := len(g.page.Lines)+needed > g.Within.Lines || g.size+cut.Size(group) > g.Within.Bytes
	if full && g.Head && len(g.page.Lines) > 0 {
		return false
	}
	g.page.Lines, g.size = append(g.page.Lines, group...), g.size+cut.Size(group)
	g.before, g.apart, g.trail = nil, false, g.trail-1
	if hit {
		g.Matches, g.trail = g.Matches+1, g.Context
	}
	if g.Head || g.size > 2*g.Within.Bytes {
		g.trim()
	}
	return true
}

func (g *Grep) trim() {
	var omitted cut.Omitted
	g.page.Lines, omitted = g.Within.Tail(g.page.Lines)
	g.size -= omitted.Bytes
	g.page.OmittedLines, g.page.OmittedBytes = g.page.OmittedLines+omitted.Lines, g.page.OmittedBytes+omitted.Bytes
}
