package pane

import (
	"slices"

	"github.com/panewire/panewire/controlmode/transcript"
	"github.com/panewire/panewire/tools/internal/commands"
	"github.com/panewire/panewire/tools/internal/cut"
	"github.com/panewire/panewire/tools/internal/phrase"
	"github.com/panewire/panewire/tools/internal/screen"
)

// given is what a client has had of a pane.
type given struct {
	from, to transcript.Cursor // its latest stretch of lines without a gap
	tailAt   transcript.Pos
	screen   []string
}

// budget bounds the lines of the client's results.
func (c *Client) budget() cut.Budget {
	if c.OnlyNews {
		return cut.Brief
	}
	return cut.Default
}

// givenOf is empty unless the client wants only news.
func (c *Client) givenOf(p *Pane) given {
	if !c.OnlyNews {
		return given{}
	}
	return c.placeIn(p).given
}

// gave records that a result has the lines between two cursors, or says that it has cut them.
func (c *Client) gave(p *Pane, from, to transcript.Cursor) {
	c.move(p, func(at *place) {
		switch g := &at.given; {
		case from.Pos > g.to.Pos:
			g.from, g.to = from, to
		case to.Pos >= g.from.Pos:
			if from.Pos < g.from.Pos {
				g.from = from
			}
			if to.Pos > g.to.Pos {
				g.to = to
			}
		}
	})
}

func (g given) hasStartOf(span screen.Span) bool {
	return g.from.Pos <= span.From.Pos && span.From.Pos < g.to.Pos
}

// news is the part of a command's output, which lies in span, that has not been given.
func (g given) news(text *transcript.Transcript, cmd *commands.Command, span screen.Span) commands.Output {
	switch {
	case !g.hasStartOf(span):
		return cmd.Output(text)
	case g.to.Pos >= span.End.Pos:
		return commands.Output{}
	}
	page := cmd.Span(text, g.to, nil).Read(text, cmd.Within, false)
	omitted := cut.Omitted{Lines: page.OmittedLines + page.MissedLines, Bytes: page.OmittedBytes + page.MissedBytes}
	return commands.Output{Lines: page.Lines, Missed: page.Missed, Omitted: omitted}
}

func (g given) note(span screen.Span) string {
	if g.hasStartOf(span) {
		return "Output that you have seen is left out."
	}
	return ""
}

// newScreen drops from a result's screen what its lines hold, and all if it is the last one again, which it then adds to the note.
func (c *Client) newScreen(p *Pane, rows, lines []string, note string) ([]string, string) {
	if !c.OnlyNews {
		return rows, note
	}
	var last []string
	c.move(p, func(at *place) { last, at.given.screen = at.given.screen, slices.Clone(rows) })
	if rows = screen.Besides(rows, lines); rows != nil && slices.Equal(rows, last) {
		return nil, phrase.Sentences(note, "The screen is unchanged.")
	}
	return screen.Beyond(rows, lines), note
}

// tail is the end of the screen, short of what has been given.
func (c *Client) tail(p *Pane, within cut.Budget) (lines []string) {
	g := c.givenOf(p)
	var now transcript.Pos
	p.text(func(text *transcript.Transcript) {
		lines, now = screen.Tail(text, max(g.to.Pos, g.tailAt), within), text.Now().Pos
	})
	if c.OnlyNews {
		c.move(p, func(at *place) { at.given.tailAt = max(at.given.tailAt, now) })
	}
	return lines
}
