package transcript

import "slices"

// maxLineBytes is where a logical line is split, so that output with no
// newline is evicted like any other.
const maxLineBytes = 256 << 10

// grid is a screen and its cursor. As in tmux, x equals width after a
// character is printed in the last column.
type grid struct {
	rows        []*row // a window on store, so that scrolling moves no rows
	store       []*row
	width       int
	x, y        int
	top, bottom int // the scroll region, inclusive
	lastEdit    Pos
}

type overhang struct {
	text   []byte // blanks not yet settled
	stamp  Pos
	edited bool
	next   *row // where the line goes on; nil if there is no overhang
}

func newGrid(width, height int) grid {
	g := grid{width: width}
	g.setRows(nil, height)
	return g
}

// setRows installs rows, followed by blank ones up to height.
func (g *grid) setRows(rows []*row, height int) {
	g.store = make([]*row, 2*height)
	g.rows = g.store[:height]
	blanks := make([]row, height-copy(g.rows, rows))
	for i := range blanks {
		g.rows[len(rows)+i] = &blanks[i]
	}
	g.rows[height-1].wrapped = false
	g.top, g.bottom = 0, height-1
}

// rotateUp moves the top row of the scroll region to its bottom.
func (g *grid) rotateUp() {
	r := g.rows[g.top]
	if g.top > 0 || g.bottom < len(g.rows)-1 {
		copy(g.rows[g.top:g.bottom], g.rows[g.top+1:])
		g.rows[g.bottom] = r
		return
	}
	if len(g.rows) == cap(g.rows) {
		g.rows = g.store[:copy(g.store, g.rows)]
	}
	g.rows = g.rows[1 : len(g.rows)+1]
	g.rows[g.bottom] = r
}

// lineAt returns the rows [from, to) of the logical line that includes row y.
func lineAt(rows []*row, y int) (from, to int) {
	from, to = y, y+1
	for from > 0 && rows[from-1].wrapped {
		from--
	}
	for to < len(rows) && rows[to-1].wrapped {
		to++
	}
	return from, to
}

func hasText(rows []*row) bool {
	return slices.ContainsFunc(rows, func(r *row) bool { return !r.empty() })
}

// continues reports whether row y carries on a line that began above it.
func (t *Transcript) continues(y int) bool {
	rows := t.screen.rows
	return rows[y] == t.overhang.next || y > 0 && rows[y-1].wrapped
}

// cut makes row y begin a logical line. If that divides one, both parts have changed.
func (t *Transcript) cut(y int) {
	rows := t.screen.rows
	if y >= len(rows) || !t.continues(y) {
		return
	}
	if rows[y] == t.overhang.next {
		t.dropOverhang()
	} else {
		rows[y-1].wrapped = false
		t.changed(y - 1)
	}
	t.changed(y)
}

// changed records an edit, which printed nothing, to the line of row y.
func (t *Transcript) changed(y int) {
	g := t.screen
	from, to := lineAt(g.rows, y)
	t.pen.x = -1
	if !hasText(g.rows[from:to]) && g.rows[from] != t.overhang.next {
		for _, r := range g.rows[from:to] {
			r.stamp, r.edited = 0, false
		}
		return
	}
	t.journal.addByte('\r')
	g.rows[y].stamp, g.rows[y].edited, g.lastEdit = t.journal.end, true, t.journal.end
}

// wipe empties the rows [from, to), which then are no longer lines.
func (t *Transcript) wipe(from, to int) {
	if from >= to {
		return
	}
	rows := t.screen.rows
	goesOn := rows[to-1].wrapped
	for y := from; y < to; y++ {
		r := rows[y]
		if y > from && r == t.overhang.next {
			t.dropOverhang()
		}
		if r == t.pen.row && !r.empty() {
			t.pen.x = -1
		}
		r.reset()
	}
	t.cut(from)
	if goesOn && to < len(rows) {
		t.changed(to)
	}
}

// retire moves a row that leaves the main screen to the log, or to the
// overhang if its line goes on in next.
func (t *Transcript) retire(r, next *row) {
	o := &t.overhang
	if o.next == nil && !r.wrapped && !r.mixed {
		t.commit(r.cells, r.stamp)
		return
	}
	o.text = r.appendText(o.text, 0, len(r.cells))
	o.stamp, o.edited, o.next = max(o.stamp, r.stamp), o.edited || r.edited, next
	if !r.wrapped || len(o.text) >= maxLineBytes && o.stamp != 0 {
		t.commitOverhang()
	}
}

// cutOverhangUnlessAt frees the overhang for row y, which is about to retire.
func (t *Transcript) cutOverhangUnlessAt(y int) {
	if at := slices.Index(t.screen.rows, t.overhang.next); at >= 0 && at != y {
		t.cut(at)
	}
}

// dropOverhang ends the overhang's line where it is, away from its last rows.
func (t *Transcript) dropOverhang() {
	o := &t.overhang
	// Rows that were laid out again carry their line's stamp on one row only,
	// and each part needs a stamp of its own.
	t.pen.x = -1
	t.journal.addByte('\r')
	o.stamp = t.journal.end
	t.commitOverhang()
}

func (t *Transcript) commitOverhang() {
	o := &t.overhang
	t.commit(settle(o.text), o.stamp)
	*o = overhang{text: o.text[:0]}
	if cap(o.text) > maxRunBytes {
		o.text, t.scratch = nil, nil // one long line must not cost memory for ever
	}
}

func (t *Transcript) commit(text []byte, stamp Pos) {
	if stamp == 0 {
		return
	}
	t.trim()
	t.log.add(text, stamp, &t.journal)
	t.history++
	t.scrolled++
	t.trim()
}

func (t *Transcript) recycle(r *row) {
	if t.pen.row == r {
		t.pen.row = nil
	}
	r.reset()
}

// scrollUp scrolls the region by one row. With wrap, its bottom row goes on in the new one.
func (t *Transcript) scrollUp(wrap bool) {
	g := t.screen
	if g.top > 0 && g.rows[g.top-1].wrapped {
		t.cut(g.top)
	}
	if g.bottom+1 < len(g.rows) {
		t.cut(g.bottom + 1)
	}
	if t.overhang.next != nil {
		t.cutOverhangUnlessAt(g.top)
	}
	g.rows[g.bottom].wrapped = wrap
	r := g.rows[g.top]
	g.rotateUp()
	if g == &t.main {
		t.retire(r, g.rows[g.top])
	}
	t.recycle(r)
}

// insertRows opens n blank rows at y; as many fall off before end.
func (t *Transcript) insertRows(y, end, n int) {
	n = min(n, end-y)
	t.wipe(end-n, end)
	t.cut(y)
	t.rotate(y, end, end-y-n)
}

// deleteRows removes n rows at y; blank ones come in before end.
func (t *Transcript) deleteRows(y, end, n int) {
	n = min(n, end-y)
	t.wipe(y, y+n)
	t.cut(end)
	t.rotate(y, end, n)
}

// rotate moves the first n of the rows [from, to) behind the others.
func (t *Transcript) rotate(from, to, n int) {
	rows := t.screen.rows[from:to]
	slices.Reverse(rows[:n])
	slices.Reverse(rows[n:])
	slices.Reverse(rows)
}

// clearScreen empties the screen. The main screen's lines go to the log.
func (t *Transcript) clearScreen() {
	g := t.screen
	if g == &t.main {
		t.cutOverhangUnlessAt(0)
		for y, r := range g.rows {
			t.retire(r, g.rows[min(y+1, len(g.rows)-1)])
		}
		t.scrolled = 0
	}
	for _, r := range g.rows {
		t.recycle(r)
	}
}
