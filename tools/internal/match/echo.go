package match

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/panewire/panewire/controlmode/stream"
	"github.com/panewire/panewire/controlmode/transcript"
)

const (
	// probeBytes of a line's start identify its echo, which a line editor may break anywhere later.
	probeBytes = 48
	// leastPiece is the shortest part of a line that counts as its echo, broken by a wrap.
	leastPiece = 8
	// echoWindow is how far past the input its first rendering is looked for.
	echoWindow = 32 << 10
	rowBytes   = 1 << 20
)

// echoTracker knows where a pane has rendered the input that was sent to it.
//
// A terminal in line mode echoes input at once and exactly. A line editor
// renders it itself, after its prompt, with any number of redraws; it is known
// by bracketed-paste mode or by the prompt. Input typed ahead gets both.
// Anything else that repeats the input, as cat does, is an answer.
type echoTracker struct{ inputs []*input }

// input follows one piece of input through the journal.
type input struct {
	typed  *stream.Typed
	at     transcript.Pos // typed.At when the walk began; it moves once, when tmux confirms the input
	prefix []byte
	paste  transcript.Pos // the bracketed-paste span in which it was sent, or 0
	whole  []byte         // all its lines as one
	lines  []sentLine
	next   int            // the line whose first rendering comes next
	broken bool           // the line before it may go on in the next row
	pos    transcript.Pos // the row to read next
	spans  []span
}

type sentLine struct {
	text     []byte
	indented bool
	editor   bool           // first rendered by a line editor, so it will not be typed again
	prompt   []byte         // what stood before that rendering
	paste    transcript.Pos // the bracketed-paste span that it was in, or 0
}

// verdict says whether a stretch of the journal is an echo.
type verdict struct {
	echo     bool
	until    transcript.Pos // the end of the echo
	doubtful bool           // it may turn out to be one
}

// update takes in new input and new output.
func (e *echoTracker) update(v stream.View) {
	known := e.inputs
	e.inputs = nil
	for _, typed := range v.Inputs {
		if typed.Text == "" && typed.Drawn == "" {
			continue
		}
		var in *input
		at := slices.IndexFunc(known, func(in *input) bool { return in.typed == typed && in.at == typed.At.Pos })
		if at >= 0 {
			in = known[at]
		} else {
			in = newInput(v.Text, typed)
		}
		in.walk(v.Text)
		e.inputs = append(e.inputs, in)
	}
}

func newInput(text *transcript.Transcript, typed *stream.Typed) *input {
	in := &input{typed: typed, at: typed.At.Pos, prefix: squash(typed.Prefix), paste: pasteSpan(text, typed.At.Pos)}
	in.pos, _ = startOf(text, in.at, "\r\n", overlap)
	for line := range strings.FieldsFuncSeq(typed.Text, func(r rune) bool { return r == '\n' || r == '\r' }) {
		// Ctrl-U erases what was typed before it.
		if squashed := squash(line[strings.LastIndexByte(line, 0x15)+1:]); len(squashed) > 0 {
			in.lines, in.whole = append(in.lines, sentLine{text: squashed, indented: !visible(rune(line[0]))}),
				append(in.whole, squashed...)
		}
	}
	return in
}

// searching reports whether a first rendering is still expected.
func (in *input) searching() bool {
	window := transcript.Pos(echoWindow + 8*len(in.typed.Text))
	return (in.next < len(in.lines) || in.broken) && in.pos < in.at+window
}

// walk looks for first renderings in the rows that have been finished.
func (in *input) walk(text *transcript.Transcript) {
	for in.searching() && !in.typed.Asking {
		r := readRow(text, in.pos, rowBytes)
		if !r.closed {
			return
		}
		in.take(text, r)
		in.pos = r.to + 1
	}
}

// take records the first rendering that a row holds, if any.
func (in *input) take(text *transcript.Transcript, r row) {
	if in.broken {
		line := in.lines[in.next-1].text
		in.broken = false
		if piece := r.pieceOf(line); piece != nil {
			in.spans, in.broken = append(in.spans, r.span), !bytes.HasSuffix(line, piece)
			return
		}
	}
	if in.next == len(in.lines) {
		return
	}
	line := &in.lines[in.next]
	found, ok := in.find(text, r, line.text, true)
	if !ok {
		return
	}
	line.editor, line.prompt, line.paste = found.editor, found.prompt, found.paste
	in.spans, in.broken = append(in.spans, found.span), found.broken
	in.next++
}

// rendering is one place where a line was shown.
type rendering struct {
	span
	editor bool
	broken bool
	prompt []byte
	paste  transcript.Pos
}

// find looks for a rendering of line in a row: a line editor's or, if first is set, also the terminal's.
func (in *input) find(text *transcript.Transcript, r row, line []byte, first bool) (found rendering, ok bool) {
	probe := line[:min(len(line), probeBytes)]
	for _, v := range r.versions {
		for from := 0; from < len(v.text); from++ {
			skip, length := bytes.Index(v.text[from:], probe), len(probe)
			if skip < 0 {
				if length = v.endsWithStartOf(line); length < leastPiece || !r.closed || len(v.text)-length < from {
					break
				}
				skip = len(v.text) - length - from
			}
			from += skip
			if found, ok = in.classify(text, v, from, from+length, line, first); ok {
				return in.widen(found, r, line), true
			}
		}
	}
	return rendering{}, false
}

// classify decides whether bytes from..to of a version, which start line, render it.
func (in *input) classify(
	text *transcript.Transcript, v version, from, to int, line []byte, first bool,
) (rendering, bool) {
	if v.at[to-1] < in.at {
		return rendering{}, false
	}
	if bytes.HasPrefix(v.text[from:], line) {
		to = from + len(line)
	}
	found := rendering{span: span{v.at[from], v.at[to-1] + 1}, prompt: v.text[:from], broken: to-from < len(line)}
	found.paste = pasteSpan(text, v.at[to-1])
	atCursor := first && (bytes.Equal(found.prompt, in.prefix) || (from == 0 && v.gapBefore(to) > 1))
	alone := v.gapBefore(from) > 0 && (found.broken || v.gapBefore(to) > 1 || isFrame(v.text[to:]))
	// A program that keeps bracketed paste on answers in the same span,
	// so there new words before the line make it an answer.
	framed := found.paste != in.paste || isFrame(found.prompt) || bytes.Equal(found.prompt, in.prefix)
	found.editor = alone && (v.promptBefore(from) || (found.paste > 0 && framed))
	modes := in.typed.Modes
	switch {
	case modes != nil && modes.Canonical && !modes.Echo:
		return found, found.editor // Only a line editor that reads it later shows it.
	case found.editor:
		return found, true
	case first && modes != nil && modes.Echo:
		return found, v.at[from] >= in.at
	}
	found.editor = found.paste > 0
	return found, atCursor
}

// widen extends a line editor's rendering over its prompt and redraws.
func (in *input) widen(found rendering, r row, line []byte) rendering {
	if found.editor || len(r.versions) > 1 && in.typed.Modes != nil && !in.typed.Modes.Canonical {
		found.from = r.from
	}
	found.from = max(found.from, in.at)
	if found.editor || found.broken {
		found.to = r.to
	}
	ending := line[len(line)-min(len(line), leastPiece):]
	found.broken = found.broken && !slices.ContainsFunc(r.versions, func(v version) bool {
		return bytes.HasSuffix(v.text, ending)
	})
	return found
}

// spansIn returns the echoes of this input that may touch a row.
func (in *input) spansIn(text *transcript.Transcript, r row) []span {
	if in.typed.Drawn != "" {
		return []span{{in.at, cmp.Or(in.typed.DrawnEnd, text.Now().Pos)}}
	}
	spans := slices.Clip(in.spans)
	if !r.closed && in.searching() {
		trial := *in
		trial.lines, trial.spans = slices.Clone(in.lines), spans
		trial.take(text, r)
		spans = trial.spans
	}
	if again, ok := in.repeat(text, r); ok {
		spans = append(spans, again)
	}
	return spans
}

// mayBeRendering reports whether an unfinished row ends with the start of a line whose echo may still come.
func (in *input) mayBeRendering(text *transcript.Transcript, r row, hit span) bool {
	if r.closed || len(r.versions) == 0 {
		return false
	}
	v := r.versions[len(r.versions)-1]
	_, paste := text.PasteSpan(r.to - 1)
	silent := in.typed.Modes != nil && in.typed.Modes.Canonical && !in.typed.Modes.Echo
	for i, line := range in.lines {
		n := v.endsWithStartOf(line.text)
		if n == 0 || n == len(line.text) || line.editor {
			continue
		}
		from := len(v.text) - n
		if (paste || v.promptBefore(from)) || (i == in.next && !silent && hit.to > v.at[from]) {
			return true
		}
	}
	return false
}

// judge tells whether a match is an echo.
func (e *echoTracker) judge(v stream.View, hit span) (result verdict) {
	e.update(v)
	if len(e.inputs) == 0 {
		return result
	}
	start, _ := startOf(v.Text, hit.from, "\n", echoWindow)
	r := readRow(v.Text, start, 2*echoWindow)
	for _, in := range e.inputs {
		if in.at >= hit.to {
			continue
		}
		if in.typed.Asking {
			result.doubtful = true
			continue
		}
		for _, echo := range in.spansIn(v.Text, r) {
			// A match may start in an echo and end in the answer.
			if echo.overlaps(hit) && !r.printsBetween(echo.to, hit.to) {
				return verdict{echo: true, until: echo.to}
			}
		}
		result.doubtful = result.doubtful || in.mayBeRendering(v.Text, r, hit)
	}
	return result
}

// printsBetween reports whether the row has anything but blanks from one position to another.
func (r row) printsBetween(from, to transcript.Pos) bool {
	return slices.ContainsFunc(r.versions, func(v version) bool {
		i, _ := slices.BinarySearch(v.at, from)
		return i < len(v.at) && v.at[i] < to
	})
}

// mention reports whether a row of the screen shows recent input, or a piece of it.
func (e *echoTracker) mention(text string) bool {
	v := version{text: squash(text)}
	for _, in := range e.inputs {
		for _, line := range in.lines {
			whole := bytes.HasSuffix(v.text, line.text) ||
				(len(line.text) > 2 && bytes.Contains(v.text, line.text[:min(len(line.text), probeBytes)]))
			if whole || v.endsWithStartOf(line.text) > 2 ||
				(len(v.text) >= leastPiece && bytes.Contains(line.text, v.text)) {
				return true
			}
		}
	}
	return false
}
