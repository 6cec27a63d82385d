package tools

import "unicode/utf8"

// Hosts warn about or cut larger results.
const (
	defaultMaxBytes = 32000
	defaultMaxLines = 500
)

// budget bounds the lines of a result. Each line costs its bytes and one more.
type budget struct{ lines, bytes int }

var defaultBudget = budget{defaultMaxLines, defaultMaxBytes}

// omitted is what a cut left out. A line that was only shortened counts in bytes alone.
type omitted struct{ lines, bytes int }

func (o omitted) any() bool { return o != omitted{} }

func (o omitted) plus(other omitted) omitted {
	return omitted{o.lines + other.lines, o.bytes + other.bytes}
}

func sizeOf(lines []string) int {
	size := len(lines)
	for _, line := range lines {
		size += len(line)
	}
	return size
}

// tail keeps the last lines that fit, or the end of the last line if that alone is too long.
func (b budget) tail(lines []string) ([]string, omitted) {
	first, size := len(lines), 0
	for first > 0 && len(lines)-first < b.lines && size+len(lines[first-1])+1 <= b.bytes {
		first--
		size += len(lines[first]) + 1
	}
	kept := lines[first:]
	if len(kept) == 0 && len(lines) > 0 && b.lines > 0 {
		kept = []string{lastBytes(lines[len(lines)-1], b.bytes-1)}
	}
	return kept, omitted{len(lines) - len(kept), sizeOf(lines) - sizeOf(kept)}
}

// head keeps the first lines that fit, or the start of the first line if that alone is too long.
func (b budget) head(lines []string) ([]string, omitted) {
	end, size := 0, 0
	for end < len(lines) && end < b.lines && size+len(lines[end])+1 <= b.bytes {
		size += len(lines[end]) + 1
		end++
	}
	kept := lines[:end:end]
	if end == 0 && len(lines) > 0 && b.lines > 0 {
		kept = []string{firstBytes(lines[0], b.bytes-1)}
	}
	return kept, omitted{len(lines) - len(kept), sizeOf(lines) - sizeOf(kept)}
}

// firstBytes cuts text to at most n bytes, between characters.
func firstBytes(text string, n int) string {
	if n >= len(text) {
		return text
	}
	for n > 0 && !utf8.RuneStart(text[n]) {
		n--
	}
	return text[:max(n, 0)]
}

// lastBytes keeps at most the last n bytes of text, from the start of a character.
func lastBytes(text string, n int) string {
	from := len(text) - min(max(n, 0), len(text))
	for from > 0 && from < len(text) && !utf8.RuneStart(text[from]) {
		from++
	}
	return text[from:]
}
