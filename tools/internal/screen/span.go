package screen

import (
	"slices"

	"github.com/panewire/panewire/controlmode/transcript"
	"github.com/panewire/panewire/tools/internal/cut"
)

// Span is a stretch of a pane's lines.
type Span struct {
	From transcript.Cursor
	To   transcript.Pos
	// Rest follows the transcript's lines: rows of a full-screen program, or those that a prompt has since changed.
	Rest []string
	End  transcript.Cursor // the cursor once everything has been read
}

// After is all that has been printed since a cursor.
func After(text *transcript.Transcript, from transcript.Cursor) Span {
	span := Span{From: from, To: text.Now().Pos, End: text.Now()}
	if text.Alternate() {
		span.Rest = Unpadded(text, Since(text.Screen(), from.Pos))
	}
	return span
}

// Visible is what the screen shows.
func Visible(text *transcript.Transcript) Span {
	span := After(text, transcript.Cursor{})
	span.From = span.End
	for _, row := range text.Screen() {
		if row.Changed > 0 && row.Changed <= span.From.Pos && !text.Alternate() {
			span.From = text.CursorAt(row.Changed - 1)
		}
	}
	return span
}

// Read returns the last lines that fit, or with head the first.
func (s Span) Read(text *transcript.Transcript, within cut.Budget, head bool) transcript.Page {
	page := text.Read(transcript.Query{
		From: s.From, To: s.To, Head: head, MaxLines: within.Lines, MaxBytes: within.Bytes,
		LongestLine: within.LongestLine,
	})
	if page.More {
		return page
	}
	if head && len(page.Lines) > 0 && len(s.Rest) > 0 {
		if _, omitted := within.Head(append(page.Lines, s.Rest...)); omitted.Any() {
			page.More = true
			return page
		}
	}
	page.Next = s.End
	if len(s.Rest) > 0 {
		keep := within.Tail
		if head {
			keep = within.Head
		}
		for _, line := range text.Secrets().RedactLines("", slices.Clone(s.Rest), "") {
			short := transcript.Shorten([]byte(line), within.LongestLine)
			page.Lines, page.OmittedBytes = append(page.Lines, string(short)), page.OmittedBytes+len(line)-len(short)
		}
		var omitted cut.Omitted
		page.Lines, omitted = keep(page.Lines)
		page.OmittedLines, page.OmittedBytes = page.OmittedLines+omitted.Lines, page.OmittedBytes+omitted.Bytes
	}
	return page
}
