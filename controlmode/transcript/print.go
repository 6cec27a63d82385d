package transcript

import (
	"slices"
	"unicode/utf8"
)

const maxContextBytes = 256

// pen is where the last print ended: printing there extends the journal's
// current segment, and printing anywhere else starts a new one.
type pen struct {
	row     *row
	x       int  // -1 after an edit
	inPlace bool // the segment rewrites a line that had text
}

// resume prepares the journal for printing at the cursor.
func (t *Transcript) resume() {
	g := t.screen
	if r := g.rows[g.y]; t.pen.row != r || t.pen.x != g.x {
		t.movePen(r)
	}
}

func (t *Transcript) movePen(r *row) {
	g := t.screen
	if t.pen.row == r && t.pen.x >= 0 && t.pen.x < g.x && r.blank(t.pen.x, g.width) {
		t.journalSpaces(g.x - t.pen.x)
		return
	}
	if t.journal.last() != '\n' {
		t.endSegment()
	}
	t.pen.inPlace = t.continues(g.y) || r.wrapped || !r.empty()
	if t.pen.inPlace {
		t.journalContext(t.textBeforeCursor(maxContextBytes))
	} else {
		t.journalSpaces(g.x)
	}
}

func (t *Transcript) endSegment() {
	g := t.screen
	from, to := lineAt(g.rows, g.y)
	if !slices.Contains(g.rows[from:to], t.pen.row) {
		t.journal.addByte('\n')
	} else if t.journal.last() != '\r' {
		t.journal.addByte('\r')
	}
	t.trim()
}

func (t *Transcript) journalSpaces(n int) {
	for range n {
		t.journal.addByte(' ')
	}
}

func (t *Transcript) journalContext(text []byte) {
	if len(text) > 0 {
		t.journal.add(lastBytes(text, maxContextBytes))
		t.journal.addByte(ContextEnd)
	}
}

// textBeforeCursor returns the cursor's line up to the cursor, or an end of it
// of at least want bytes. The result is valid until the next call.
func (t *Transcript) textBeforeCursor(want int) []byte {
	g := t.screen
	from, columns := g.y, 0
	// Even a row of tabs gives a byte for every tabWidth columns.
	for from > 0 && g.rows[from-1].wrapped && columns/tabWidth < want {
		from--
		columns += len(g.rows[from].cells)
	}
	text := t.scratch[:0]
	if g.rows[from] == t.overhang.next {
		text = append(text, lastBytes(t.overhang.text, want)...)
	}
	r := g.rows[g.y]
	text = r.appendText(appendRows(text, g.rows[from:g.y]), 0, g.x)
	t.scratch = append(text, make([]byte, max(g.x-len(r.cells), 0))...)
	return blanksToSpaces(t.scratch)
}

// lastBytes returns the longest end of text that has at most n bytes and whole characters.
func lastBytes(text []byte, n int) []byte {
	text = text[max(len(text)-n, 0):]
	for len(text) > 0 && !utf8.RuneStart(text[0]) {
		text = text[1:]
	}
	return text
}

// printed stamps r after text was added to both it and the journal.
func (t *Transcript) printed(r *row) {
	t.pen.row, t.pen.x = r, t.screen.x
	r.stamp = t.journal.end
	if t.pen.inPlace {
		r.edited, t.screen.lastEdit = true, t.journal.end
	}
}

func (t *Transcript) printASCII(text []byte) {
	if t.modes.insert || t.modes.noWrap {
		for i := range text {
			t.printGlyph(string(text[i:i+1]), 1)
		}
		return
	}
	g := t.screen
	for len(text) > 0 {
		if g.x >= g.width {
			t.wrap()
		}
		t.resume()
		r, n := g.rows[g.y], min(len(text), g.width-g.x)
		r.putASCII(g.x, text[:n])
		t.journal.add(text[:n])
		g.x += n
		t.printed(r)
		text = text[n:]
	}
}

func (t *Transcript) printRune(c rune) {
	g := t.screen
	switch width := glyphWidth(c); {
	case width < 0:
	case width == 0 || c >= utf8.RuneSelf && g.rows[g.y].joins(g.x):
		t.combine(string(c))
	default:
		t.printGlyph(string(c), width)
	}
}

func (t *Transcript) printGlyph(text string, width int) {
	g := t.screen
	if width > g.width || t.modes.noWrap && g.x+width > g.width {
		return
	}
	if g.x+width > g.width {
		t.wrap()
	} else if t.modes.insert {
		g.rows[g.y].shift(g.x, width, g.width)
	}
	t.resume()
	r := g.rows[g.y]
	r.put(g.x, width, text)
	t.journal.add([]byte(text))
	g.x += width
	if t.modes.noWrap {
		g.x = min(g.x, g.width-1)
	}
	t.printed(r)
}

// combine adds text that takes no column to the character left of the cursor.
func (t *Transcript) combine(text string) {
	r := t.screen.rows[t.screen.y]
	if x, ok := r.before(t.screen.x, len(text)); ok {
		t.resume()
		r.set(x, r.at(x)+text)
		t.journal.add([]byte(text))
		t.printed(r)
	}
}

// tab prints a tab at the end of a row's text, and elsewhere only moves the cursor.
func (t *Transcript) tab() {
	g := t.screen
	r := g.rows[g.y]
	atEnd := r.blank(g.x, g.width)
	if g.x >= g.width-1 {
		// tmux ignores a tab at the margin, but it still separates two fields.
		if atEnd {
			t.combine("\t")
		}
		return
	}
	stop := g.x + 1
	for stop < g.width-1 && !t.modes.isTabStop(stop) {
		stop++
	}
	if !atEnd {
		g.x = stop
		return
	}
	t.resume()
	r.put(g.x, stop-g.x, "\t")
	t.journal.addByte('\t')
	g.x = stop
	t.printed(r)
}

// wrap carries the line on in the next row, without a trace in the journal.
func (t *Transcript) wrap() {
	g := t.screen
	r := g.rows[g.y]
	following := t.pen.row == r && t.pen.x == g.x
	switch {
	case g.y == g.bottom:
		t.scrollUp(true)
	case g.y < len(g.rows)-1:
		if g.rows[g.y+1] == t.overhang.next {
			t.cut(g.y + 1)
		}
		r.wrapped = true
		g.y++
	default:
		following = false
	}
	g.x = 0
	if next := g.rows[g.y]; following && t.pen.x >= 0 {
		t.pen = pen{row: next, inPlace: t.pen.inPlace || next.wrapped || !next.empty()}
	}
}

func (t *Transcript) lineFeed() {
	g := t.screen
	r := g.rows[g.y]
	if r.wrapped {
		t.undoForcedWrap(r)
	}
	if r.stamp == 0 && !r.wrapped && r.empty() && !t.continues(g.y) {
		// The blank line's stamp is its newline, which must not also end other text.
		if last := t.journal.last(); last != '\n' && last != '\r' {
			t.endSegment()
		}
		r.stamp = t.journal.end + 1
	}
	t.journal.addByte('\n')
	t.pen.row, t.timeline.leaving = nil, false
	if g.y == g.bottom {
		t.scrollUp(false)
	} else if g.y < len(g.rows)-1 {
		g.y++
	}
}

// undoForcedWrap ends a line that fills its last row exactly. Readline forces
// the wrap with a space, goes back to print the last column and then feeds a
// line, after which tmux would join the program's output to the input.
func (t *Transcript) undoForcedWrap(r *row) {
	g := t.screen
	if t.pen.row != r || t.pen.x != g.width || g.y+1 >= len(g.rows) {
		return
	}
	if next := g.rows[g.y+1]; !next.wrapped && string(next.cells) == " " {
		r.wrapped = false
		next.reset()
	}
}
