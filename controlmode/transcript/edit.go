package transcript

import "bytes"

// edit applies the CSI sequences that change what is on screen.
func (t *Transcript) edit(final byte, p *params) {
	g, n := t.screen, min(p.count(0), maxDimension)
	inRegion := g.y >= g.top && g.y <= g.bottom
	switch final {
	case '@':
		t.shiftCells(min(n, g.width-g.x))
	case 'P':
		t.shiftCells(-n)
	case 'X':
		t.eraseCells(g.x, g.x+n)
	case 'K':
		t.eraseInRow(p.values[0])
	case 'J':
		t.noteErasure()
		t.eraseInScreen(p.values[0])
	case 'L':
		t.insertRows(g.y, g.lowestRow(inRegion)+1, n)
	case 'M':
		t.deleteRows(g.y, g.lowestRow(inRegion)+1, n)
	case 'S':
		for range min(n, g.bottom-g.top+1) {
			t.scrollUp(false)
		}
	case 'T':
		t.insertRows(g.top, g.bottom+1, n)
	case 'b':
		for range min(n, g.width-g.x) {
			t.printRune(t.scanner.last)
		}
	case 'g':
		t.clearTabStops(p.values[0])
	}
}

func (t *Transcript) clearTabStops(which int) {
	switch which {
	case 0:
		t.setTabStop(false)
	case 3:
		t.modes.tabStops = make([]bool, t.screen.width)
	}
}

func (t *Transcript) shiftCells(n int) {
	g := t.screen
	if -n >= g.width-g.x {
		t.eraseCells(g.x, g.width)
	} else if r := g.rows[g.y]; !r.blank(g.x, g.width) {
		r.shift(g.x, n, g.width)
		t.changed(g.y)
	}
}

// eraseCells blanks the columns [from, to) of the cursor's row.
func (t *Transcript) eraseCells(from, to int) {
	g := t.screen
	r := g.rows[g.y]
	switch {
	case from == 0 && to >= g.width:
		if len(r.cells) > 0 {
			t.wipe(g.y, g.y+1)
		}
	case !r.blank(from, to):
		r.erase(from, to)
		t.changed(g.y)
	}
}

func (t *Transcript) eraseInRow(which int) {
	switch g := t.screen; which {
	case 0:
		t.eraseCells(g.x, g.width)
	case 1:
		t.eraseCells(0, g.x+1)
	case 2:
		t.eraseCells(0, g.width)
	}
}

func (t *Transcript) eraseInScreen(which int) {
	switch g := t.screen; {
	case which == 2, which == 0 && g.x == 0 && g.y == 0:
		t.clearScreen()
	case which == 0 && g.x == 0:
		t.wipe(g.y, len(g.rows))
	case which == 0:
		t.wipe(g.y+1, len(g.rows))
		t.eraseInRow(0)
	case which == 1:
		t.wipe(0, g.y)
		t.eraseInRow(1)
	case which == 3:
		t.history, t.scrolled = 0, 0
	}
}

// fillScreen is the alignment test, DECALN.
func (t *Transcript) fillScreen() {
	g := t.screen
	t.clearScreen()
	g.top, g.bottom = 0, len(g.rows)-1
	for y := range g.rows {
		g.x, g.y = 0, y
		t.printASCII(bytes.Repeat([]byte{'E'}, g.width))
	}
	g.x, g.y = 0, 0
}
