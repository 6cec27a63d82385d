package transcript

import "slices"

// Resize changes the size of the pane. Like tmux, it wraps the main screen's
// lines anew and moves rows between the screen and the log. No stamp changes.
func (t *Transcript) Resize(width, height int) {
	width, height = dimension(width), dimension(height)
	g := t.screen
	if width == g.width && height == len(g.rows) {
		return
	}
	if width != g.width {
		t.modes.tabStops = nil
	}
	top, bottom, sameHeight := g.top, g.bottom, height == len(g.rows)
	if t.Alternate() {
		t.resizeAlternate(width, height)
	} else {
		t.resizeMain(width, height)
	}
	if sameHeight {
		g.top, g.bottom = top, bottom
	}
	t.trim()
}

// excessBelow is how many rows a shrinking screen loses below the cursor.
func (g *grid) excessBelow(height int) int {
	return max(min(len(g.rows)-height, len(g.rows)-1-g.y), 0)
}

func (t *Transcript) resizeAlternate(width, height int) {
	g := t.screen
	rows := g.rows[:len(g.rows)-g.excessBelow(height)]
	above := max(len(rows)-height, 0)
	for _, r := range rows {
		r.truncate(width)
	}
	rows[len(rows)-1].wrapped = false
	g.setRows(rows[above:], height)
	g.width, g.x, g.y = width, min(g.x, width), g.y-above
}

// sheet is the main screen, with rows from above it, while it is rearranged.
type sheet struct {
	rows []*row
	x, y int
}

func (s *sheet) prepend(rows []*row) {
	s.rows = append(rows, s.rows...)
	s.y += len(rows)
}

func (t *Transcript) resizeMain(width, height int) {
	g := &t.main
	following := t.pen.row == g.rows[g.y] && t.pen.x == g.x
	keep, oldHeight := len(g.rows)-g.excessBelow(height), len(g.rows)
	s := t.liftScreen()
	// tmux discards the rows below the cursor; here their lines are kept.
	t.retireLines(&s, len(s.rows)-(oldHeight-keep))
	t.pullBack(&s, g.width, height, &t.scrolled)
	for len(s.rows) < height {
		s.rows = append(s.rows, &row{})
	}
	if width != g.width {
		s = t.reflow(s, width)
		t.pullBack(&s, width, height, &t.history)
	}
	t.install(s, width, height)
	if following && t.pen.x >= 0 {
		t.pen.row, t.pen.x = g.rows[g.y], g.x
	} else {
		t.pen.x = -1
	}
}

// liftScreen returns the main screen's rows, after those of its overhang.
func (t *Transcript) liftScreen() sheet {
	g, o := &t.main, &t.overhang
	s := sheet{rows: slices.Clone(g.rows), x: g.x, y: g.y}
	if o.next == nil {
		return s
	}
	rows := layOut(string(blanksToSpaces(o.text)), g.width, o.stamp)
	rows[len(rows)-1].wrapped = true
	s.rows = slices.Insert(s.rows, slices.Index(s.rows, o.next), rows...)
	if slices.Index(g.rows, o.next) <= g.y {
		s.y += len(rows)
	}
	*o = overhang{}
	return s
}

// retireLines moves the rows from y on to the log.
func (t *Transcript) retireLines(s *sheet, y int) {
	history, scrolled := t.history, t.scrolled
	if last := s.rows[y-1]; last.wrapped {
		// The line is divided, so both parts have changed.
		t.journal.add([]byte("\r\r"))
		last.wrapped, t.pen.x = false, -1
		last.stamp, s.rows[y].stamp = t.journal.end-1, t.journal.end
	}
	for span := range t.spans(s.rows[y:]) {
		if text := t.lineText(s.rows[y+span.from : y+span.to]); len(text) > 0 {
			t.commit(text, span.stamp)
		}
	}
	s.rows = s.rows[:y]
	if t.history != history {
		// The log's last lines are no longer those above the screen.
		history, scrolled = 0, 0
	}
	t.history, t.scrolled = history, scrolled
}

// pullBack fills the sheet to height with lines from the log, while available lasts.
func (t *Transcript) pullBack(s *sheet, width, height int, available *int) {
	for len(s.rows) < height && *available > 0 {
		text, stamp, ok := t.takeBack()
		if !ok {
			return
		}
		s.prepend(layOut(text, width, stamp))
	}
}

func (t *Transcript) takeBack() (text string, stamp Pos, ok bool) {
	if text, stamp, ok = t.log.takeBack(&t.journal); ok {
		t.history, t.scrolled = max(t.history-1, 0), max(t.scrolled-1, 0)
	}
	return text, stamp, ok
}

// install makes the last rows of s the main screen, and retires the others.
func (t *Transcript) install(s sheet, width, height int) {
	g := &t.main
	above := max(len(s.rows)-height, 0)
	for y, r := range s.rows[:above] {
		t.retire(r, s.rows[y+1])
	}
	g.setRows(s.rows[above:], height)
	g.width, g.x, g.y = width, min(s.x, width), s.y-above
	if g.y < 0 {
		g.x, g.y = 0, 0
	}
}

func (t *Transcript) reflow(old sheet, width int) sheet {
	var s sheet
	for span := range t.spans(old.rows) {
		w := newWrapper(width)
		placed := false
		for y := span.from; y < span.to; y++ {
			r := old.rows[y]
			for x := 0; x < len(r.cells); {
				n := 1
				for x+n < len(r.cells) && r.cells[x+n] == cellPadding {
					n++
				}
				at := w.add(r.at(x), n)
				if y == old.y && x <= old.x && old.x < x+n {
					s.x, s.y, placed = at+old.x-x, len(s.rows)+len(w.rows)-1, true
				}
				x += n
			}
		}
		if span.has(old.y) && !placed {
			s.x, s.y = len(w.last().cells), len(s.rows)+len(w.rows)-1
		}
		w.last().stamp, w.last().edited = span.stamp, span.edited
		s.rows = append(s.rows, w.rows...)
	}
	return s
}

// wrapper lays one logical line out in rows.
type wrapper struct {
	width int
	rows  []*row
}

func newWrapper(width int) wrapper { return wrapper{width, []*row{{}}} }

func (w *wrapper) last() *row { return w.rows[len(w.rows)-1] }

// add appends a glyph and returns its column.
func (w *wrapper) add(text string, width int) int {
	width = min(width, w.width)
	if len(w.last().cells)+width > w.width {
		w.last().wrapped = true
		w.rows = append(w.rows, &row{})
	}
	x := len(w.last().cells)
	w.last().put(x, width, text)
	return x
}

// layOut wraps the text of a logical line. The stamp goes on its last row.
func layOut(text string, width int, stamp Pos) []*row {
	w := newWrapper(width)
	for _, c := range text {
		r := w.last()
		x, n := len(r.cells), glyphWidth(c)
		if c == '\t' {
			n = max(min(tabWidth-x%tabWidth, width-1-x), 0)
		}
		switch {
		case n < 0:
		case n == 0 || c > del && r.joins(x):
			if x, ok := r.before(x, len(string(c))); ok {
				r.set(x, r.at(x)+string(c))
			}
		default:
			w.add(string(c), n)
		}
	}
	w.last().stamp = stamp
	return w.rows
}
