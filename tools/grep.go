package tools

import (
	"context"
	"errors"
	"fmt"
	"regexp"

	"github.com/panewire/panewire/controlmode/live"
	"github.com/panewire/panewire/controlmode/transcript"
)

// grepBatch is how much text is copied at a time, so that the pane's output never waits for the search.
const grepBatch = 256 << 10

// grep keeps the lines of a reading that match, with their context. Groups that do not touch are parted by "--".
type grep struct {
	re      *regexp.Regexp
	context int
	within  budget
	head    bool

	matches int
	page    transcript.Page
	size    int
	before  []string // the last lines that were not kept
	trail   int      // lines still to keep after a match
	apart   bool     // lines were dropped since the last that was kept
}

func newGrep(in sinceInput) (*grep, error) {
	if in.Grep == "" {
		if in.Context > 0 {
			return nil, errors.New("context counts lines around each hit of grep, which is missing; give grep, or leave context out")
		}
		return nil, nil
	}
	re, err := regexp.Compile(in.Grep)
	if err != nil {
		return nil, fmt.Errorf("grep is not a valid regular expression (RE2: no lookaround or backreferences): %w", err)
	}
	return &grep{re: re, context: in.Context, within: budget{in.MaxLines, in.MaxBytes}, head: in.Keep == "head"}, nil
}

type placedLine struct {
	text  string
	after transcript.Cursor
}

func (g *grep) search(ctx context.Context, r reading) (transcript.Page, error) {
	g.page.Next = r.query.From
	var starts []transcript.Cursor // of the latest lines
	for last := false; !last; {
		if err := ctx.Err(); err != nil {
			return transcript.Page{}, err
		}
		var batch []placedLine
		batch, last = g.next(r)
		for _, line := range batch {
			starts = append(starts[max(0, len(starts)-g.context):], g.page.Next)
			if !g.take(line.text) {
				// The next page needs the lines before its first hit.
				g.page.More, g.page.Next = true, starts[len(starts)-1-len(g.before)]
				return g.page, nil
			}
			g.page.Next = line.after
		}
	}
	for _, line := range r.after {
		if !g.take(line) {
			g.page.OmittedLines++
		}
	}
	g.page.Next = r.end
	g.trim()
	return g.page, nil
}

func (g *grep) next(r reading) (batch []placedLine, last bool) {
	size := 0
	r.stream.View(func(v live.View) {
		missed, count := v.Text.Scan(g.page.Next, r.query.To, func(line []byte, after transcript.Cursor) bool {
			batch, size = append(batch, placedLine{string(line), after}), size+len(line)+32
			return size < grepBatch
		})
		g.page.Missed, g.page.MissedLines = g.page.Missed || missed, g.page.MissedLines+count
	})
	return batch, size < grepBatch
}

// take considers one line, and reports false if it belongs on the next page.
func (g *grep) take(line string) bool {
	hit := g.re.MatchString(line)
	if !hit && g.trail == 0 {
		g.before = append(g.before, line)
		if len(g.before) > g.context {
			g.before, g.apart = g.before[1:], true
		}
		return true
	}
	group := append(g.before, line)
	if g.apart && g.context > 0 && len(g.page.Lines) > 0 {
		group = append([]string{"--"}, group...)
	}
	needed := len(group)
	if hit {
		needed += g.context // The next page would not know that its first lines follow a hit.
	}
	full := len(g.page.Lines)+needed > g.within.lines || g.size+sizeOf(group) > g.within.bytes
	if full && g.head && len(g.page.Lines) > 0 {
		return false
	}
	g.page.Lines, g.size = append(g.page.Lines, group...), g.size+sizeOf(group)
	g.before, g.apart, g.trail = nil, false, g.trail-1
	if hit {
		g.matches, g.trail = g.matches+1, g.context
	}
	if g.head || g.size > 2*g.within.bytes {
		g.trim()
	}
	return true
}

func (g *grep) trim() {
	var cut omitted
	g.page.Lines, cut = g.within.tail(g.page.Lines)
	g.size -= cut.bytes
	g.page.OmittedLines, g.page.OmittedBytes = g.page.OmittedLines+cut.lines, g.page.OmittedBytes+cut.bytes
}
