package stream

import (
	"strings"
	"time"

	"github.com/panewire/panewire/controlmode/transcript"
)

// maxMarks is how many marks a stream keeps until they are taken.
const maxMarks = 256

// Mark is a mark in a pane's output, as it was when it arrived.
type Mark struct {
	Payload   string // that of an OSC 133 or 633 starts with the number
	At        transcript.Cursor
	Time      time.Time
	Unsettled []transcript.ScreenLine // see [transcript.Transcript.Unsettled]
}

// TakeMarks returns the marks that have come since the last call. Only the pane's owner may take them.
func (v View) TakeMarks() (marks []Mark) {
	marks, v.stream.marks = v.stream.marks, nil
	return marks
}

// EndDrawn ends here the echo of each input whose Drawn is in text.
func (v View) EndDrawn(text string) {
	for _, typed := range v.Inputs {
		if typed.Drawn != "" && typed.DrawnEnd == 0 && strings.Contains(text, typed.Drawn) {
			typed.DrawnEnd = max(v.Text.Now().Pos, 1)
		}
	}
}

// keepMark runs on the reader, inside a write to the transcript.
func (s *Stream) keepMark(payload string) {
	mark := Mark{payload, s.text.Now(), time.Now(), s.view().Text.Unsettled()}
	s.marks = append(s.marks[max(0, len(s.marks)-maxMarks+1):], mark)
}

// keepOwnMark is keepMark for panewire's own, which can also end an echo.
func (s *Stream) keepOwnMark(payload string) {
	s.keepMark(payload)
	s.view().EndDrawn(payload)
}
