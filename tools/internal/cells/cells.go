// Package cells reads a screen that tmux captured with its escape sequences, and answers questions about it.
// It does no I/O.
package cells

import (
	"strings"
	"unicode/utf8"

	"github.com/mattn/go-runewidth"
)

const tabStop = 8

// Cell is one column of one row. Those that a wide character or a tab goes on to cover have no text.
type Cell struct {
	Text string
	Style
}

// Row is indexed by column. It may end before the screen's edge, or after it.
type Row []Cell

// Point is a cell's place, from 0.
type Point struct{ Row, Column int }

// Grid is a screen.
type Grid struct {
	Width int
	Rows  []Row
}

// Joining is how much of an emoji sequence a version of tmux draws as one character.
type Joining int

// Each includes those before it.
const (
	JoinsMarks     Joining = iota // characters without width
	JoinsSequences                // what follows a zero-width joiner
	JoinsModifiers                // skin tones
	// The emoji selector makes a character wide; tmux 3.4 captures its second column as a space.
	WidensEmoji
)

// Parse reads the rows of capture-pane -e.
// tmux writes only SGR, hyperlinks, and shifts to and from the line-drawing characters.
func Parse(styled []string, width int, joining Joining) Grid {
	grid := Grid{width, make([]Row, len(styled))}
	// tmux carries both from row to row.
	var style Style
	var drawing bool
	for y, rest := range styled {
		row := make(Row, 0, min(len(rest), width))
		for rest != "" {
			c, size := utf8.DecodeRuneInString(rest)
			text := rest[:size]
			switch rest = rest[size:]; {
			case c == '\x1b' && strings.HasPrefix(rest, "["):
				text, rest, _ = strings.Cut(rest[1:], "m")
				style.apply(strings.Split(text, ";"))
			case c == '\x1b' && strings.HasPrefix(rest, "]"):
				_, rest, _ = strings.Cut(rest, "\x1b\\")
			case c == '\t':
				row = row.add(text, tabStop-len(row)%tabStop, style)
			case c < ' ':
				drawing = c == '\x0e' || drawing && c != '\x0f'
			case drawing && '`' <= c && c <= '~':
				row = row.add(string([]rune(lineDrawing)[c-'`']), 1, style)
			case c < '\u0300':
				row = row.add(text, 1, style)
			default:
				row = row.join(c, style, joining)
			}
		}
		grid.Rows[y] = row
	}
	return grid
}

const lineDrawing = "◆▒␉␌␍␊°±␤␋┘┐┌└┼⎺⎻─⎼⎽├┤┴┬│≤≥π≠£·"

func (r Row) add(text string, width int, style Style) Row {
	for ; width > 0; width, text = width-1, "" {
		r = append(r, Cell{text, style})
	}
	return r
}

// join adds a character that may be part of the one before it.
func (r Row) join(c rune, style Style, joining Joining) Row {
	const zeroWidthJoiner, emojiSelector = "\u200d", '\ufe0f'
	width := (&runewidth.Condition{StrictEmojiNeutral: true}).RuneWidth(c)
	last := len(r) - 1
	for last > 0 && r[last].Text == "" {
		last--
	}
	wide, skinTone := last < len(r)-1, '\U0001f3fb' <= c && c <= '\U0001f3ff'
	switch {
	case last < 0:
	case width == 0, joining >= JoinsSequences && strings.HasSuffix(r[last].Text, zeroWidthJoiner),
		joining >= JoinsModifiers && skinTone && wide:
		if r[last].Text += string(c); joining >= WidensEmoji && c == emojiSelector && !wide {
			return r.add("", 1, r[last].Style)
		}
		return r
	}
	return r.add(string(c), width, style)
}

// At is the cell at a column, or a blank one outside the row.
func (r Row) At(column int) Cell {
	if column < 0 || column >= len(r) {
		return Cell{Text: " "}
	}
	return r[column]
}

// Row is the row with a number, or an empty one outside the grid.
func (g Grid) Row(y int) Row {
	if y < 0 || y >= len(g.Rows) {
		return nil
	}
	return g.Rows[y]
}

func (r Row) text() string {
	var text strings.Builder
	text.Grow(len(r))
	for _, cell := range r {
		text.WriteString(cell.Text)
	}
	return text.String()
}

// String is the row's text without its padding.
func (r Row) String() string { return strings.TrimRight(r.text(), " ") }

// Lines is the text of each row.
func (g Grid) Lines() []string {
	lines := make([]string, len(g.Rows))
	for y, row := range g.Rows {
		lines[y] = row.String()
	}
	return lines
}

// ChangedSince numbers the rows whose text differs from an earlier grid's, or the look of whose text does.
func (g Grid) ChangedSince(before Grid) (changed []int) {
	for y, row := range g.Rows {
		old := before.Row(y)
		for x := range max(len(row), len(old)) {
			if is, was := row.At(x), old.At(x); is != was && (is.Text != " " || was.Text != " ") {
				changed = append(changed, y)
				break
			}
		}
	}
	return changed
}
