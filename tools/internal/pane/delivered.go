package pane

import (
	"slices"

	"github.com/panewire/panewire/controlmode/transcript"
	"github.com/panewire/panewire/tools/internal/commands"
	"github.com/panewire/panewire/tools/internal/cut"
	"github.com/panewire/panewire/tools/internal/phrase"
	"github.com/panewire/panewire/tools/internal/screen"
)

// A tail explains a failure, and only gives a success some context.
var (
	SuccessTail = cut.Budget{Lines: 5, Bytes: 1000}
	FailureTail = cut.Budget{Lines: 20, Bytes: 4000}
)

// delivered is what a client has had of a pane.
type delivered struct {
	from, to transcript.Cursor // its latest stretch of lines without a gap
	tailAt   transcript.Pos
	screen   []string
}

// Budget bounds the lines of the client's results.
func (a *Agent) Budget() cut.Budget {
	if a.OnlyNew {
		return cut.Brief
	}
	return cut.Default
}

// deliveredOf is empty unless the client wants only what is new.
func (a *Agent) deliveredOf(p *Pane) delivered {
	if !a.OnlyNew {
		return delivered{}
	}
	return a.positionIn(p).delivered
}

// MarkDelivered records that a result has the lines between two cursors, or says that it has cut them.
func (a *Agent) MarkDelivered(p *Pane, from, to transcript.Cursor) {
	a.update(p, func(at *position) {
		switch g := &at.delivered; {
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

func (g delivered) hasStartOf(span screen.Span) bool {
	return g.from.Pos <= span.From.Pos && span.From.Pos < g.to.Pos
}

// rest is the part of a command's output, which lies in span, that has not been given.
func (g delivered) rest(text *transcript.Transcript, cmd *commands.Command, span screen.Span) commands.Output {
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

func (g delivered) note(span screen.Span) string {
	if g.hasStartOf(span) {
		return "Output that you have seen is left out."
	}
	return ""
}

// NewScreen drops from a result's screen what its lines hold,
// and all if it is the last one again, which it then adds to the note.
func (a *Agent) NewScreen(p *Pane, rows, lines []string, note string) ([]string, string) {
	if !a.OnlyNew {
		return rows, note
	}
	var last []string
	a.update(p, func(at *position) { last, at.delivered.screen = at.delivered.screen, slices.Clone(rows) })
	if rows = screen.Besides(rows, lines); rows != nil && slices.Equal(rows, last) {
		return nil, phrase.Sentences(note, "The screen is unchanged.")
	}
	return screen.Beyond(rows, lines), note
}

// Tail is the end of the screen, short of what has been given.
func (a *Agent) Tail(p *Pane, within cut.Budget) (lines []string) {
	g := a.deliveredOf(p)
	var now transcript.Pos
	p.text(func(text *transcript.Transcript) {
		lines, now = screen.Tail(text, max(g.to.Pos, g.tailAt), within), text.Now().Pos
	})
	if a.OnlyNew {
		a.update(p, func(at *position) { at.delivered.tailAt = max(at.delivered.tailAt, now) })
	}
	return lines
}
