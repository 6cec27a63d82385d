package cells

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Find returns where a label starts.
// If it stands anywhere as whole words, only those places count: "No" is not in "Note".
func (g Grid) Find(label string) []Point {
	var whole, partial []Point
	for y, row := range g.Rows {
		text, offset, next := row.text(), 0, 0
		for x, cell := range row {
			if cell.Text != "" && offset >= next && strings.HasPrefix(text[offset:], label) {
				if next = offset + len(label); inWord(text, offset) || inWord(text, next) {
					partial = append(partial, Point{y, x})
				} else {
					whole = append(whole, Point{y, x})
				}
			}
			offset += len(cell.Text)
		}
	}
	if whole != nil {
		return whole
	}
	return partial
}

func inWord(text string, offset int) bool {
	before, _ := utf8.DecodeLastRuneInString(text[:offset])
	after, _ := utf8.DecodeRuneInString(text[offset:])
	return unicode.In(before, unicode.Letter, unicode.Digit) && unicode.In(after, unicode.Letter, unicode.Digit)
}
