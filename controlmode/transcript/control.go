package transcript

import (
	"bytes"
	"math"
)

const maxParams = 23 // tmux discards a sequence with more

type modes struct {
	insert, noWrap, origin bool
	tabStops               []bool // nil until a program changes them
	saved                  savedCursor
	beforeAlternate        savedCursor
}

type savedCursor struct {
	x, y        int
	origin, set bool
}

func (m *modes) isTabStop(x int) bool {
	if m.tabStops == nil {
		return x%tabWidth == 0
	}
	return x < len(m.tabStops) && m.tabStops[x]
}

func (t *Transcript) setTabStop(on bool) {
	g, m := t.screen, &t.modes
	if m.tabStops == nil {
		m.tabStops = make([]bool, g.width)
		for x := 0; x < g.width; x += tabWidth {
			m.tabStops[x] = true
		}
	}
	if g.x < len(m.tabStops) {
		m.tabStops[g.x] = on
	}
}

func (t *Transcript) control(b byte) {
	g := t.screen
	t.scanner.last = 0
	switch b {
	case '\r':
		g.x = 0
	case '\n', '\v', '\f':
		t.lineFeed()
	case '\t':
		t.tab()
	case '\b':
		if g.x > 0 {
			g.x--
		} else if g.y > 0 && g.rows[g.y-1].wrapped {
			g.x, g.y = g.width-1, g.y-1
		}
	}
}

func (t *Transcript) escape(final byte) {
	g := t.screen
	switch final {
	case '7':
		t.saveCursor()
	case '8':
		t.restoreCursor()
	case 'D':
		t.lineFeed()
	case 'E':
		g.x = 0
		t.lineFeed()
	case 'H':
		t.setTabStop(true)
	case 'M':
		if g.y == g.top {
			t.insertRows(g.top, g.bottom+1, 1)
		} else if g.y > 0 {
			g.y--
		}
	case 'c':
		t.reset()
	}
}

// params are the numbers of a CSI sequence; a missing one is zero.
type params struct {
	values [maxParams]int
	n      int
}

// count returns parameter i where missing and zero both mean one.
func (p *params) count(i int) int { return max(p.values[i], 1) }

// parse reports whether text is only numbers and semicolons.
func (p *params) parse(text []byte) bool {
	p.n = 1
	for _, b := range text {
		value := &p.values[p.n-1]
		switch {
		case b == ';' && p.n < maxParams:
			p.n++
		case b >= '0' && b <= '9' && *value <= (math.MaxInt32-int(b-'0'))/10:
			*value = *value*10 + int(b-'0')
		default:
			return false
		}
	}
	return true
}

func (t *Transcript) csi(final byte, sequence []byte) {
	sequence, private := bytes.CutPrefix(sequence, []byte{'?'})
	var p params
	switch {
	case !p.parse(sequence):
	case final == 'h' || final == 'l':
		for _, mode := range p.values[:p.n] {
			t.setMode(mode, private, final == 'h')
		}
	case !private:
		t.moveCursor(final, &p)
		t.edit(final, &p)
	}
}

func (t *Transcript) moveCursor(final byte, p *params) {
	g, n := t.screen, min(p.count(0), maxDimension)
	switch final {
	case 'A':
		g.up(n)
	case 'B':
		g.down(n)
	case 'C':
		g.x = min(g.x+n, g.width-1)
	case 'D':
		g.x = max(g.x-n, 0)
	case 'E':
		g.x = 0
		g.down(n)
	case 'F':
		g.x = 0
		g.up(n)
	case 'G', '`':
		g.x = min(n, g.width) - 1
	case 'H', 'f':
		g.x = min(p.count(1), g.width) - 1
		t.moveToRow(n - 1)
	case 'd':
		t.moveToRow(n - 1)
	case 'Z':
		t.backTab(n)
	case 'r':
		t.setRegion(n, p.values[1])
	case 's':
		t.saveCursor()
	case 'u':
		t.restoreCursor()
	}
}

func (g *grid) up(n int) {
	limit := g.top
	if g.y < g.top {
		limit = 0
	}
	g.moveTo(g.x, max(g.y-n, limit))
}

func (g *grid) down(n int) { g.moveTo(g.x, min(g.y+n, g.lowestRow(g.y <= g.bottom))) }

func (g *grid) lowestRow(inRegion bool) int {
	if inRegion {
		return g.bottom
	}
	return len(g.rows) - 1
}

func (g *grid) moveTo(x, y int) {
	g.x, g.y = min(max(x, 0), g.width-1), min(max(y, 0), len(g.rows)-1)
}

func (t *Transcript) moveToRow(y int) {
	g := t.screen
	if t.modes.origin {
		y += g.top
	}
	g.y = min(y, g.lowestRow(t.modes.origin))
}

func (t *Transcript) backTab(n int) {
	g := t.screen
	for g.x = min(g.x, g.width-1); g.x > 0 && n > 0; {
		if g.x--; t.modes.isTabStop(g.x) {
			n--
		}
	}
}

// setRegion takes rows counted from one; a bottom of zero is the last row.
func (t *Transcript) setRegion(top, bottom int) {
	g := t.screen
	if bottom == 0 || bottom > len(g.rows) {
		bottom = len(g.rows)
	}
	if top < bottom {
		g.top, g.bottom, g.x, g.y = top-1, bottom-1, 0, 0
	}
}

func (t *Transcript) saveCursor() {
	t.modes.saved = savedCursor{x: t.screen.x, y: t.screen.y, origin: t.modes.origin}
}

func (t *Transcript) restoreCursor() {
	t.modes.origin = t.modes.saved.origin
	t.screen.moveTo(t.modes.saved.x, t.modes.saved.y)
}

func (t *Transcript) setMode(mode int, private, on bool) {
	if !private {
		if mode == 4 {
			t.modes.insert = on
		}
		return
	}
	switch mode {
	case 3:
		t.home()
		t.clearScreen()
	case 6:
		t.modes.origin = on
		t.home()
	case 7:
		t.modes.noWrap = !on
	case 47, 1047, 1049:
		if on {
			t.enterAlternate(mode == 1049)
		} else {
			t.leaveAlternate(mode == 1049)
		}
	case 2004:
		t.setPasteMode(on)
	}
}

func (t *Transcript) home() {
	t.screen.x = 0
	t.moveToRow(0)
}

// reset is RIS, which in tmux does not leave the alternate screen.
func (t *Transcript) reset() {
	g := t.screen
	t.modes = modes{beforeAlternate: t.modes.beforeAlternate}
	t.setPasteMode(false)
	t.clearScreen()
	g.x, g.y, g.top, g.bottom = 0, 0, 0, len(g.rows)-1
}

func (t *Transcript) enterAlternate(saveCursor bool) {
	if t.Alternate() {
		return
	}
	m := &t.main
	if saveCursor {
		t.modes.beforeAlternate = savedCursor{x: m.x, y: m.y, set: true}
	}
	g := newGrid(m.width, len(m.rows))
	g.x, g.y, g.top, g.bottom = m.x, m.y, m.top, m.bottom
	t.screen, t.pen = &g, pen{}
}

func (t *Transcript) leaveAlternate(restoreCursor bool) {
	g, m := t.screen, &t.main
	x, y := g.x, g.y
	if saved := t.modes.beforeAlternate; restoreCursor && saved.set {
		x, y = saved.x, saved.y
	}
	m.moveTo(x, y)
	if g == m {
		return
	}
	// The main screen catches up only now with any resize.
	t.screen, t.pen = m, pen{}
	t.Resize(g.width, len(g.rows))
	m.top, m.bottom = g.top, g.bottom
	m.moveTo(m.x, m.y)
}
