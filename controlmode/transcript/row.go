package transcript

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/mattn/go-runewidth"
)

// A cell is one byte: printable ASCII stands for itself, so that the cells of
// an ordinary row are its text.
const (
	cellBlank   = 0 // erased or skipped; a space only if text follows
	cellGlyph   = 1 // the text is in row.glyphs
	cellPadding = 2 // covered by the wide glyph or tab to its left
	cellTab     = '\t'

	maxGlyphBytes   = 32
	tabWidth        = 8
	zeroWidthJoiner = "\u200d"
)

// The locale of this process says nothing about tmux's, so it is not consulted.
var widths = runewidth.Condition{StrictEmojiNeutral: true}

type row struct {
	cells   []byte
	glyphs  []string // by column; empty in most rows
	shown   string   // what Screen last gave for a line that began here, so that equal lines share memory
	stamp   Pos      // zero if no change to the line is recorded on this row
	mixed   bool     // some cell may not be printable ASCII
	wrapped bool     // the line goes on in the next row
	edited  bool
}

func (r *row) reset() {
	r.cells = r.cells[:0]
	if len(r.glyphs) > 0 {
		r.glyphs = r.glyphs[:0]
	}
	r.stamp, r.mixed, r.wrapped, r.edited = 0, false, false, false
}

// blank reports whether the columns [from, to) hold no text.
func (r *row) blank(from, to int) bool {
	for x := from; x < min(to, len(r.cells)); x++ {
		if r.cells[x] != cellBlank {
			return false
		}
	}
	return true
}

func (r *row) empty() bool { return r.blank(0, len(r.cells)) }

func (r *row) extend(n int) {
	if n > len(r.cells) {
		r.cells = append(r.cells, make([]byte, n-len(r.cells))...)
		r.mixed = true
	}
}

// sever blanks the wide glyph or tab that straddles the left edge of column x.
func (r *row) sever(x int) {
	if x >= len(r.cells) || r.cells[x] != cellPadding {
		return
	}
	from, to := r.owner(x), x
	for to < len(r.cells) && r.cells[to] == cellPadding {
		to++
	}
	clear(r.cells[from:to])
}

// owner returns the column where whatever covers column x begins.
func (r *row) owner(x int) int {
	for x > 0 && r.cells[x] == cellPadding {
		x--
	}
	return x
}

// erase blanks the columns [from, to).
func (r *row) erase(from, to int) {
	if to = min(to, len(r.cells)); from < to {
		r.sever(from)
		r.sever(to)
		clear(r.cells[from:to])
		r.mixed = true
	}
}

func (r *row) truncate(n int) {
	r.sever(n)
	r.cells = r.cells[:min(n, len(r.cells))]
}

func (r *row) putASCII(x int, text []byte) {
	if x != len(r.cells) {
		text = r.overwrite(x, text)
	}
	r.cells = append(r.cells, text...)
}

// overwrite puts text over existing cells and returns what reaches beyond them.
func (r *row) overwrite(x int, text []byte) []byte {
	r.extend(x)
	r.sever(x)
	r.sever(x + len(text))
	return text[copy(r.cells[x:], text):]
}

// put fills width columns with one glyph or tab.
func (r *row) put(x, width int, text string) {
	r.erase(x, x+width)
	r.extend(x + width)
	r.mixed = true
	for i := 1; i < width; i++ {
		r.cells[x+i] = cellPadding
	}
	r.set(x, text)
}

func (r *row) set(x int, text string) {
	if len(text) == 1 {
		r.cells[x] = text[0]
		return
	}
	if x >= len(r.glyphs) {
		r.glyphs = append(r.glyphs, make([]string, x+1-len(r.glyphs))...)
	}
	r.cells[x], r.glyphs[x], r.mixed = cellGlyph, text, true
}

func (r *row) at(x int) string {
	if r.cells[x] == cellGlyph {
		return r.glyphs[x]
	}
	return string(r.cells[x : x+1])
}

// before returns the column of the text just left of x, if it has room for n more bytes.
func (r *row) before(x, n int) (int, bool) {
	if x == 0 || r.blank(x-1, x) {
		return 0, false
	}
	x = r.owner(x - 1)
	return x, r.cells[x] != cellGlyph || len(r.glyphs[x])+n <= maxGlyphBytes
}

// joins reports whether the glyph left of x ends in a zero width joiner.
func (r *row) joins(x int) bool {
	if len(r.glyphs) == 0 {
		return false
	}
	x, ok := r.before(x, utf8.UTFMax)
	if !ok || r.cells[x] != cellGlyph {
		return false
	}
	return strings.HasSuffix(r.glyphs[x], zeroWidthJoiner)
}

// shift moves the cells from x on by n columns: right if n is positive, else
// left, over the cells at x.
func (r *row) shift(x, n, width int) {
	if x >= len(r.cells) {
		return
	}
	r.expandTabs(x)
	r.sever(x)
	r.mixed = true
	if n > 0 {
		r.cells = slices.Insert(r.cells, x, make([]byte, n)...)
		if x < len(r.glyphs) {
			r.glyphs = slices.Insert(r.glyphs, x, make([]string, n)...)
			r.glyphs = r.glyphs[:min(len(r.glyphs), width)]
		}
		r.truncate(width)
		return
	}
	r.sever(x - n)
	r.cells = slices.Delete(r.cells, x, min(x-n, len(r.cells)))
	if x < len(r.glyphs) {
		r.glyphs = slices.Delete(r.glyphs, x, min(x-n, len(r.glyphs)))
	}
}

// expandTabs turns the tabs from x on into blanks: once moved, they would no
// longer end at a tab stop.
func (r *row) expandTabs(x int) {
	for ; x < len(r.cells); x++ {
		if r.cells[x] == cellTab {
			r.erase(x, x+1)
		}
	}
}

// appendText appends the columns [from, to), leaving blanks as cellBlank for
// settle to resolve once the whole line is known.
func (r *row) appendText(dst []byte, from, to int) []byte {
	to = min(to, len(r.cells))
	if !r.mixed || len(r.glyphs) == 0 && bytes.IndexByte(r.cells, cellPadding) < 0 {
		return append(dst, r.cells[min(from, to):to]...)
	}
	for x := from; x < to; x++ {
		switch c := r.cells[x]; c {
		case cellPadding:
		case cellGlyph:
			dst = append(dst, r.glyphs[x]...)
		default:
			dst = append(dst, c)
		}
	}
	return dst
}

func appendRows(dst []byte, rows []*row) []byte {
	for _, r := range rows {
		dst = r.appendText(dst, 0, len(r.cells))
	}
	return dst
}

// settle drops the trailing blanks of a line and turns the others into spaces.
func settle(text []byte) []byte { return blanksToSpaces(bytes.TrimRight(text, "\x00")) }

func blanksToSpaces(text []byte) []byte {
	if first := bytes.IndexByte(text, cellBlank); first >= 0 {
		for i := first; i < len(text); i++ {
			if text[i] == cellBlank {
				text[i] = ' '
			}
		}
	}
	return text
}

// glyphWidth returns the columns that c takes, or -1 for a control character.
func glyphWidth(c rune) int {
	switch {
	case c < ' ' || c >= 0x7f && c < 0xa0:
		return -1
	case c < 0x300: // includes the soft hyphen, which tmux shows
		return 1
	}
	return widths.RuneWidth(c)
}
