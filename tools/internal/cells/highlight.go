package cells

import (
	"cmp"
	"iter"
	"slices"
	"strings"
)

// Span is a stretch of one row.
type Span struct {
	Point        // of its first cell
	End   int    // its last column
	Text  string // with its blanks
	Style Style
}

// spans cuts the rows wherever the part of the style that matters changes.
func (g Grid) spans(part func(Style) Style) iter.Seq[Span] {
	return func(yield func(Span) bool) {
		for y, row := range g.Rows {
			for len(row) > g.Width && row[len(row)-1].Text == " " {
				row = row[:len(row)-1]
			}
			for from, to := 0, 0; from < len(row); from = to {
				style := part(row[from].Style)
				for to < len(row) && part(row[to].Style) == style {
					to++
				}
				if !yield(Span{Point{y, from}, to - 1, row[from:to].text(), style}) {
					return
				}
			}
		}
	}
}

func (s Span) blank() bool { return strings.TrimSpace(s.Text) == "" }

// background is the part of a style that shows behind text.
func background(s Style) Style {
	if s.Has(Reverse) {
		return Style{Attributes: Reverse}
	}
	return Style{BG: s.BG}
}

// Background names what shows behind the text: "reverse", or "bg=" and a colour.
func (s Style) Background() string {
	if s.Has(Reverse) {
		return "reverse"
	}
	return "bg=" + s.BG.String()
}

// backgrounds counts the cells of each background, and returns the commonest too.
func (g Grid) backgrounds() (count map[Style]int, backdrop Style) {
	count = map[Style]int{{}: g.Width * len(g.Rows)}
	for span := range g.spans(background) {
		count[span.Style] += span.End - span.Column + 1
		count[Style{}] -= span.End - span.Column + 1
	}
	for style, n := range count {
		if cmp.Or(n-count[backdrop], strings.Compare(style.Background(), backdrop.Background())) > 0 {
			backdrop = style
		}
	}
	return count, backdrop
}

// shared counts the columns in which a span's background goes on above or below it.
func (g Grid) shared(s Span) (n int) {
	for x := s.Column; x <= s.End; x++ {
		if background(g.Row(s.Row-1).At(x).Style) == s.Style || background(g.Row(s.Row+1).At(x).Style) == s.Style {
			n++
		}
	}
	return n
}

// Highlights returns, in reading order, up to limit stretches of text whose background stands out,
// and how many more there are.
func (g Grid) Highlights(limit int) (spans []Span, omitted int) {
	return first(limit, slices.Concat(g.standingOut()))
}

// Selections is Highlights without a framed panel's own text. It prefers those in some rows.
func (g Grid) Selections(limit int, rows []int) (spans []Span, omitted int) {
	strips, areas := g.standingOut()
	framed := func(s Span) bool {
		return strings.ContainsFunc(s.Text, func(c rune) bool { return '─' <= c && c <= '╿' })
	}
	var rest []Span
	for _, span := range append(strips, slices.DeleteFunc(areas, framed)...) {
		if slices.Contains(rows, span.Row) {
			spans = append(spans, span)
		} else {
			rest = append(rest, span)
		}
	}
	return first(limit, append(spans, rest...))
}

// standingOut parts strips from the rows of larger areas, and puts the rarest backgrounds first in each,
// since a selected row covers less than the dialog around it.
func (g Grid) standingOut() (strips, areas []Span) {
	count, backdrop := g.backgrounds()
	for span := range g.spans(background) {
		switch {
		case span.blank():
		case span.Style == backdrop:
			// A dialog's selection may have the colour of the screen behind it.
			if span.Column > 0 && span.End < min(g.Width, len(g.Rows[span.Row]))-1 && g.shared(span) == 0 {
				strips = append(strips, span)
			}
		case 2*g.shared(span) <= span.End-span.Column:
			strips = append(strips, span)
		default:
			areas = append(areas, span)
		}
	}
	for _, kind := range [][]Span{strips, areas} {
		slices.SortStableFunc(kind, func(a, b Span) int { return count[a.Style] - count[b.Style] })
	}
	return strips, areas
}

func first(limit int, spans []Span) (kept []Span, omitted int) {
	kept = spans[:min(limit, len(spans))]
	slices.SortFunc(kept, func(a, b Span) int { return cmp.Or(a.Row-b.Row, a.Column-b.Column) })
	return kept, len(spans) - len(kept)
}

// Runs returns the stretches in one style, other than the default one, without the spaces around their text.
// A blank one is kept only if it can be seen.
func (g Grid) Runs() (runs []Span) {
	_, backdrop := g.backgrounds()
	for run := range g.spans(func(s Style) Style { return s }) {
		switch behind := background(run.Style); {
		case run.Style == Style{}:
		case !run.blank():
			text := strings.TrimLeft(run.Text, " ")
			run.Column, run.Text = run.Column+len(run.Text)-len(text), strings.TrimRight(text, " ")
			run.End -= len(text) - len(run.Text)
			runs = append(runs, run)
		case behind != backdrop && behind != Style{} || run.Style.Has(Underline):
			runs = append(runs, run)
		}
	}
	return runs
}
