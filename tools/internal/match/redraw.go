package match

import (
	"bytes"
	"slices"
	"time"
	"unicode"

	"github.com/panewire/panewire/controlmode/transcript"
)

const (
	// A row that holds only a piece of the input is its redraw if the piece is all of it or this long, or comes this
	// soon. A short piece that comes later may be the very words that the input asked for.
	longPiece  = 24
	redrawTime = 500 * time.Millisecond
)

// pasteSpan names the stretch of bracketed-paste mode in which a byte was printed, or is 0.
func pasteSpan(text *transcript.Transcript, at transcript.Pos) transcript.Pos {
	if start, on := text.PasteSpan(at); on {
		return start + 1
	}
	return 0
}

func notWord(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }

// isFrame reports whether text could be the border or bullet of an input box.
func isFrame(text []byte) bool { return len(bytes.TrimFunc(text, notWord)) == 0 }

// repeat finds a line editor's repeat of type-ahead in a row, or its redraw of input that it has rendered.
func (in *input) repeat(text *transcript.Transcript, r row) (span, bool) {
	if redraw, ok := in.finalRedraw(text); ok && redraw.overlaps(r.span) {
		return redraw, true
	}
	if in.redrawsFirstRow(r) || in.redrawsPiece(text, r) {
		return span{max(r.from, in.at), r.to}, true
	}
	for i, line := range in.lines {
		found, ok := in.find(text, r, line.text, false)
		samePrompt := len(line.prompt) > 0 && bytes.Equal(found.prompt, line.prompt)
		if ok && (!line.editor ||
			(found.paste == line.paste && (samePrompt || (found.paste > 0 && isFrame(found.prompt))))) {
			return found.span, true
		}
		if in.redrawsLine(text, r, i) {
			return r.span, true
		}
	}
	return span{}, false
}

// finalRedraw finds a transient prompt: on Enter, the editor erases the line and draws it again behind another prompt.
func (in *input) finalRedraw(text *transcript.Transcript) (span, bool) {
	const longestPrompt = 2 << 10
	at, ok := text.RedrawAfter(in.at)
	if !ok || len(in.whole) == 0 || pasteSpan(text, at-1) > in.at+1 { // Then it is that of a later line.
		return span{}, false
	}
	ending, end := in.whole[max(0, len(in.whole)-leastPiece):],
		min(text.Now().Pos, at+transcript.Pos(longestPrompt+2*len(in.whole)))
	var drawn []byte
	for from := at; from < end; {
		r := readRow(text, from, longestPrompt)
		for _, v := range r.versions {
			drawn = append(drawn, v.text...)
		}
		if from = r.to + 1; len(drawn) >= len(in.whole) && bytes.Contains(drawn, ending) {
			return span{at, r.to}, true
		}
	}
	return span{}, false
}

// redrawsFirstRow recognises the prompt with the start of a wrapped input, even where the editor
// turned bracketed paste on before the pane was followed.
func (in *input) redrawsFirstRow(r row) bool {
	if modes := in.typed.Modes; len(in.prefix) == 0 || modes == nil || modes.Canonical {
		return false
	}
	return slices.ContainsFunc(r.versions, func(v version) bool {
		piece, prompted := bytes.CutPrefix(v.text, in.prefix)
		return prompted && len(piece) >= leastPiece/2 && len(piece) < len(in.whole) && bytes.HasPrefix(in.whole, piece)
	})
}

// redrawsPiece recognises a wrapped or scrolled input while the editor that it was sent to,
// or typed ahead for, has the terminal.
func (in *input) redrawsPiece(text *transcript.Transcript, r row) bool {
	paste := pasteSpan(text, r.to-1)
	if paste == 0 || (paste != in.paste &&
		!slices.ContainsFunc(in.lines, func(line sentLine) bool { return line.paste == paste || !line.editor })) {
		return false
	}
	least, began := max(leastPiece/2, min(longPiece, len(bytes.TrimFunc(in.whole, notWord)))), in.typed.Time
	if len(in.spans) > 0 { // The editor may have been slow to begin.
		began = text.TimeAt(in.spans[0].from)
	}
	if text.TimeAt(r.from).Sub(began) < redrawTime {
		least = leastPiece / 2
	}
	return slices.ContainsFunc(r.versions, func(v version) bool {
		piece := bytes.TrimFunc(bytes.TrimPrefix(v.text, in.prefix), notWord)
		return len(piece) >= least && bytes.Contains(in.whole, piece)
	})
}

// redrawsLine recognises a later line of a paste, which has no prompt, by the line above it.
// That holds even where the editor turned bracketed paste on before the pane was followed.
func (in *input) redrawsLine(text *transcript.Transcript, r row, i int) bool {
	bare := func(v version) bool { return bytes.Equal(v.text, in.lines[i].text) }
	if i == 0 || !in.lines[0].editor || r.from <= in.at || !slices.ContainsFunc(r.versions, bare) {
		return false
	}
	// fish indents them.
	if first := r.versions[0]; bare(first) && first.at[0] > r.from+1 && !in.lines[i].indented {
		return true
	}
	// Blank lines of the input lie between, as empty rows.
	for end := r.from; end > in.at; {
		start, _ := startOf(text, end-1, "\n", overlap)
		if above := readRow(text, start, overlap); len(above.versions) > 0 {
			return slices.ContainsFunc(above.versions, func(v version) bool {
				return bytes.HasSuffix(v.text, in.lines[i-1].text)
			})
		}
		end = start
	}
	return false
}
