// Package highlight finds what stands out on a screen that tmux captured with its escape sequences.
package highlight

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

const tabStop = 8

// Span is a stretch of one row in one style. Rows and columns count from 0.
type Span struct {
	Row        int
	Start, End int // its first and last columns
	Text       string
	Style      string // "reverse", or "bg=" and a colour
}

// Screen is a capture without its escape sequences.
type Screen struct {
	Rows []string
	// Spans are the stretches with text whose background is not the screen's commonest, in reading order.
	Spans []Span

	cells map[string]int // how many each style covers
}

// Read reads the rows of a screen that is width columns wide.
func Read(styled []string, width int) Screen {
	screen := Screen{Rows: make([]string, len(styled)), cells: map[string]int{}}
	var current pen // tmux carries it from row to row
	for i, row := range styled {
		spans, column := current.split(row), 0
		for _, span := range spans {
			span.Row, span.Start = i, column
			column = advance(column, span.Text)
			span.End = column - 1
			screen.Rows[i] += span.Text
			screen.cells[span.Style] += column - span.Start
			screen.Spans = append(screen.Spans, span)
		}
		screen.cells[plain] += max(0, width-column)
	}
	backdrop := screen.commonest()
	screen.Spans = slices.DeleteFunc(screen.Spans, func(s Span) bool { return s.Style == backdrop || strings.TrimSpace(s.Text) == "" })
	return screen
}

func (s Screen) commonest() string {
	best := plain
	for style, cells := range s.cells {
		if cmp.Or(cells-s.cells[best], strings.Compare(style, best)) > 0 {
			best = style
		}
	}
	return best
}

// Rarest returns up to n spans in reading order. It prefers the rarest styles, since a selected row
// covers less than the dialog around it.
func (s Screen) Rarest(n int) []Span {
	spans := slices.Clone(s.Spans)
	slices.SortStableFunc(spans, func(a, b Span) int { return s.cells[a.Style] - s.cells[b.Style] })
	spans = spans[:min(n, len(spans))]
	slices.SortFunc(spans, func(a, b Span) int { return cmp.Or(a.Row-b.Row, a.Start-b.Start) })
	return spans
}

func advance(column int, text string) int {
	for {
		before, after, tab := strings.Cut(text, "\t")
		if column += ansi.StringWidth(before); !tab {
			return column
		}
		column, text = column+tabStop-column%tabStop, after
	}
}

const plain = "bg=default"

var colours = [...]string{"black", "red", "green", "yellow", "blue", "magenta", "cyan", "white"}

// pen is the part of the graphic state that shows behind text.
type pen struct {
	reverse    bool
	background string
}

func (p *pen) style() string {
	if p.reverse {
		return "reverse"
	}
	return cmp.Or(p.background, plain)
}

// split cuts a row where its style changes. tmux writes only SGR, hyperlinks, and shifts to and from
// the line-drawing characters.
func (p *pen) split(row string) (spans []Span) {
	for row != "" {
		switch end := strings.IndexAny(row, "\x1b\x0e\x0f"); {
		case strings.HasPrefix(row, "\x1b["):
			var parameters string
			parameters, row, _ = strings.Cut(row[2:], "m")
			p.apply(strings.Split(parameters, ";"))
		case strings.HasPrefix(row, "\x1b]"):
			_, row, _ = strings.Cut(row, "\x1b\\")
		case end == 0:
			row = row[1:]
		default:
			if end < 0 {
				end = len(row)
			}
			if len(spans) == 0 || spans[len(spans)-1].Style != p.style() {
				spans = append(spans, Span{Style: p.style()})
			}
			spans[len(spans)-1].Text += row[:end]
			row = row[end:]
		}
	}
	return spans
}

func (p *pen) apply(parameters []string) {
	for len(parameters) > 0 {
		code, err := strconv.Atoi(cmp.Or(parameters[0], "0"))
		parameters = parameters[1:]
		switch {
		case err != nil: // a kind of underline, such as 4:3
		case code == 0:
			*p = pen{}
		case code == 7, code == 27:
			p.reverse = code == 7
		case code == 49:
			p.background = ""
		case 40 <= code && code <= 47:
			p.background = "bg=" + colours[code-40]
		case 100 <= code && code <= 107:
			p.background = "bg=bright" + colours[code-100]
		case code == 38, code == 48, code == 58:
			var colour string
			if colour, parameters = extendedColour(parameters); code == 48 {
				p.background = "bg=" + colour
			}
		}
	}
}

// extendedColour reads "5;N" or "2;R;G;B".
func extendedColour(parameters []string) (name string, rest []string) {
	switch {
	case len(parameters) >= 2 && parameters[0] == "5":
		return "colour" + parameters[1], parameters[2:]
	case len(parameters) >= 4 && parameters[0] == "2":
		return "rgb(" + strings.Join(parameters[1:4], ",") + ")", parameters[4:]
	}
	return "default", nil
}
