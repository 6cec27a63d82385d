// Package cut keeps text within bounds, and counts what it leaves out.
package cut

import (
	"fmt"
	"unicode/utf8"
)

// Budget bounds the lines of a result. Each line costs its bytes and one more.
type Budget struct {
	Lines, Bytes int
	// LongestLine, if positive, is the most that a line read from a transcript keeps whole.
	LongestLine int
}

// Default is the most that a result has unless more is asked for. Hosts warn about or cut larger ones.
var Default = Budget{Lines: 500, Bytes: 32000}

// Brief leaves room within Default for the rest of a result, and for a batch around it.
var Brief = Budget{Lines: 500, Bytes: 30000, LongestLine: 10000}

// Omitted is what a cut left out. A line that was only shortened counts in bytes alone.
type Omitted struct{ Lines, Bytes int }

// Any reports that something was left out.
func (o Omitted) Any() bool { return o != Omitted{} }

// Plus adds two cuts.
func (o Omitted) Plus(other Omitted) Omitted {
	return Omitted{o.Lines + other.Lines, o.Bytes + other.Bytes}
}

// Size is what lines cost.
func Size(lines []string) int {
	size := len(lines)
	for _, line := range lines {
		size += len(line)
	}
	return size
}

// Tail keeps the last lines that fit, or the end of the last line if that alone is too long.
func (b Budget) Tail(lines []string) ([]string, Omitted) {
	first, size := len(lines), 0
	for first > 0 && len(lines)-first < b.Lines && size+len(lines[first-1])+1 <= b.Bytes {
		first--
		size += len(lines[first]) + 1
	}
	kept := lines[first:]
	if len(kept) == 0 && len(lines) > 0 && b.Lines > 0 {
		kept = []string{Last(lines[len(lines)-1], b.Bytes-1)}
	}
	return kept, Omitted{len(lines) - len(kept), Size(lines) - Size(kept)}
}

// Head keeps the first lines that fit, or the start of the first line if that alone is too long.
func (b Budget) Head(lines []string) ([]string, Omitted) {
	end, size := 0, 0
	for end < len(lines) && end < b.Lines && size+len(lines[end])+1 <= b.Bytes {
		size += len(lines[end]) + 1
		end++
	}
	kept := lines[:end:end]
	if end == 0 && len(lines) > 0 && b.Lines > 0 {
		kept = []string{First(lines[0], b.Bytes-1)}
	}
	return kept, Omitted{len(lines) - len(kept), Size(lines) - Size(kept)}
}

// First cuts text to at most n bytes, between characters.
func First(text string, n int) string {
	if n >= len(text) {
		return text
	}
	for n > 0 && !utf8.RuneStart(text[n]) {
		n--
	}
	return text[:max(n, 0)]
}

// Last keeps at most the last n bytes of text, from the start of a character.
func Last(text string, n int) string {
	from := len(text) - min(max(n, 0), len(text))
	for from > 0 && from < len(text) && !utf8.RuneStart(text[from]) {
		from++
	}
	return text[from:]
}

// Middle cuts text to at most n bytes, and says so where it has cut. If n is very small, only that is left.
func Middle(text string, n int) string {
	const notice = 100
	if len(text) <= max(n, notice) {
		return text
	}
	head, tail := First(text, (n-notice)/2), Last(text, (n-notice)/2)
	return fmt.Sprintf("%s\n[… %d bytes did not fit here; ask for less at a time …]\n%s",
		head, len(text)-len(head)-len(tail), tail)
}
