package match

import (
	"bytes"
	"slices"
	"strings"

	"github.com/panewire/panewire/controlmode/transcript"
)

// span is a stretch of the journal, without its end.
type span struct{ from, to transcript.Pos }

func (s span) overlaps(other span) bool { return s.from < other.to && other.from < s.to }

// row is one line of the journal with all its rewritings.
type row struct {
	span
	closed   bool
	versions []version
}

// version is one rewriting of a row. Blanks are left out, because line editors pad and wrap with them.
type version struct {
	text []byte
	at   []transcript.Pos // where each byte of text is in the journal
}

// readRow reads from start to the end of its line, or limit bytes of it.
func readRow(text *transcript.Transcript, start transcript.Pos, limit int) row {
	var data []byte
	r := row{}
	for size := 256; ; size *= 8 {
		size = min(size, limit)
		data, r.from = text.RawJournal(data[:0], start, size)
		if end := bytes.IndexByte(data, '\n'); end >= 0 {
			data, r.closed = data[:end], true
		}
		if r.closed || len(data) < size || size == limit {
			r.closed = r.closed || len(data) == limit
			break
		}
	}
	r.to = r.from + transcript.Pos(len(data))
	all := version{text: make([]byte, 0, len(data)), at: make([]transcript.Pos, 0, len(data))}
	begin := 0
	for i, b := range append(data, '\r') {
		switch {
		case b == '\r' && len(all.text) > begin:
			r.versions = append(r.versions, version{all.text[begin:], all.at[begin:]})
			begin = len(all.text)
		case visible(rune(b)):
			all.text, all.at = append(all.text, b), append(all.at, r.from+transcript.Pos(i))
		}
	}
	return r
}

// pieceOf returns the last version that is part of line, or nil.
func (r row) pieceOf(line []byte) []byte {
	for _, v := range slices.Backward(r.versions) {
		if bytes.Contains(line, v.text) {
			return v.text
		}
	}
	return nil
}

func visible(r rune) bool { return r > ' ' && r != 0x7f }

// squash leaves out blanks and control characters, as a version does.
func squash(text string) []byte {
	return []byte(strings.Map(func(r rune) rune {
		if visible(r) {
			return r
		}
		return -1
	}, text))
}

// gapBefore is how many blanks precede byte i; at either end of the text it is as good as many.
func (v version) gapBefore(i int) int {
	if i == 0 || i >= len(v.text) {
		return 2
	}
	return int(v.at[i]-v.at[i-1]) - 1
}

// promptBefore reports whether the text before byte i ends as prompts do.
func (v version) promptBefore(i int) bool {
	before := v.text[:i]
	return i > 0 && v.gapBefore(i) > 0 &&
		(bytes.ContainsAny(before[i-1:], "$#%>") || bytes.HasSuffix(before, []byte("...")) ||
			bytes.HasSuffix(before, []byte("❯")))
}

// endsWithStartOf is the length of the longest start of line that the text ends with.
func (v version) endsWithStartOf(line []byte) int {
	for n := min(len(line), len(v.text), probeBytes); n > 0; n-- {
		if bytes.HasSuffix(v.text, line[:n]) {
			return n
		}
	}
	return 0
}
