package transcript

import (
	"iter"
	"math"
	"slices"
)

// ScreenLine is a logical line on the active screen.
type ScreenLine struct {
	Text string
	// Changed is the line's stamp; zero for a blank row that is not a line.
	Changed Pos
	// Edited says that the line was changed in place, so the journal may not
	// hold it in one piece.
	Edited bool
}

// rowSpan is a logical line on a screen: the rows [from, to).
type rowSpan struct {
	from, to int
	stamp    Pos
	edited   bool
}

func (t *Transcript) spans(rows []*row) iter.Seq[rowSpan] {
	return func(yield func(rowSpan) bool) {
		for y := 0; y < len(rows); {
			var s rowSpan
			s.from, s.to = lineAt(rows, y)
			if rows[y] == t.overhang.next {
				s.stamp, s.edited = t.overhang.stamp, t.overhang.edited
			}
			for _, r := range rows[s.from:s.to] {
				s.stamp, s.edited = max(s.stamp, r.stamp), s.edited || r.edited
			}
			if !yield(s) {
				return
			}
			y = s.to
		}
	}
}

func (s rowSpan) has(y int) bool { return s.from <= y && y < s.to }

// lineText renders the rows of one logical line, after its overhang if it has one.
func (t *Transcript) lineText(rows []*row) []byte { return t.renderLine(nil, rows) }

func (t *Transcript) renderLine(buffer []byte, rows []*row) []byte {
	text := buffer[:0]
	if rows[0] == t.overhang.next {
		text = append(text, t.overhang.text...)
	}
	return settle(appendRows(text, rows))
}

// Screen returns the logical lines of the active screen from top to bottom,
// blank rows included. A line that has partly scrolled away is given whole.
func (t *Transcript) Screen() []ScreenLine {
	lines := t.rawScreen()
	if t.HasSecrets() {
		texts := make([]string, len(lines))
		for i, line := range lines {
			texts[i] = line.Text
		}
		for i, text := range t.secrets.RedactLines(t.above(), texts, "") {
			lines[i].Text = text
		}
	}
	return lines
}

func (t *Transcript) rawScreen() []ScreenLine {
	rows := t.screen.rows
	lines := make([]ScreenLine, 0, len(rows))
	text := make([]byte, 0, 512)
	for s := range t.spans(rows) {
		first := rows[s.from]
		if text = t.renderLine(text, rows[s.from:s.to]); first.shown != string(text) {
			first.shown = string(text)
		}
		lines = append(lines, ScreenLine{first.shown, s.stamp, s.edited})
	}
	return lines
}

// Unsettled returns the lines that a prompt at the cursor would write over, with those changed after them.
// On the alternate screen that is all of them.
func (t *Transcript) Unsettled() []ScreenLine {
	least := Pos(math.MaxUint64)
	for s := range t.spans(t.screen.rows) {
		if s.stamp > 0 && (t.Alternate() || s.to > t.screen.y && len(t.lineText(t.screen.rows[s.from:s.to])) > 0) {
			least = min(least, s.stamp)
		}
	}
	if least == math.MaxUint64 {
		return nil
	}
	return slices.Clone(slices.DeleteFunc(t.Screen(), func(line ScreenLine) bool { return line.Changed < least }))
}

// Drawn reports that a program draws the screen rather than prints lines: it is on the
// alternate screen, or has put text below the cursor's line.
func (t *Transcript) Drawn() bool {
	g := t.screen
	_, below := lineAt(g.rows, g.y)
	return t.Alternate() || slices.ContainsFunc(g.rows[below:], func(r *row) bool {
		return slices.ContainsFunc(r.cells, func(cell byte) bool { return cell != cellBlank && cell != ' ' })
	})
}

// RowsSince counts the rows right above the cursor's whose lines have all changed after a position.
func (t *Transcript) RowsSince(p Pos) int {
	top := 0
	for s := range t.spans(t.screen.rows) {
		if s.from < t.screen.y && s.stamp <= p {
			top = min(s.to, t.screen.y)
		}
	}
	return t.screen.y - top
}

// LastEdit returns the stamp of the last in-place edit on the active screen.
func (t *Transcript) LastEdit() Pos { return t.screen.lastEdit }

// CursorLine returns the cursor's logical line, split at the cursor. The part
// before reaches the cursor, with spaces if need be.
func (t *Transcript) CursorLine() (before, after string) {
	g := t.screen
	from, to := lineAt(g.rows, g.y)
	rest := appendRows(g.rows[g.y].appendText(nil, g.x, g.width), g.rows[g.y+1:to])
	halves := []string{string(t.textBeforeCursor(math.MaxInt)), string(settle(rest))}
	if t.HasSecrets() && t.secrets.mayTouch(halves[0]+halves[1]) {
		above, below := t.above()+string(appendRows(nil, g.rows[:from])), string(appendRows(nil, g.rows[to:]))
		t.secrets.RedactLines(above, halves, below)
	}
	return halves[0], halves[1]
}
