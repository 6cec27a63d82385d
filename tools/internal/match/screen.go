package match

import (
	"time"

	"github.com/panewire/panewire/controlmode/stream"
	"github.com/panewire/panewire/controlmode/transcript"
)

// scanScreen finds text that was never printed in one piece, because a program
// changed only part of a row. It waits for the screen to settle: half a redraw
// can spell what no program meant.
func (s *Scanner) scanScreen(final bool) (hit *Hit, again time.Duration) {
	s.pane.View(func(v stream.View) {
		edit := v.Text.LastEdit()
		if edit <= s.edits {
			return
		}
		if quiet := quietFor(v, final); quiet < settleTime {
			again = settleTime - quiet
			return
		}
		s.edits = edit
		s.echoes.update(v)
		hit = s.editedRow(v)
	})
	return hit, again
}

func (s *Scanner) editedRow(v stream.View) *Hit {
	var rows []transcript.ScreenLine
	var texts []string
	for _, row := range v.Text.Screen() {
		if row.Changed <= s.anchor || !s.echoes.mention(row.Text) {
			rows, texts = append(rows, row), append(texts, row.Text)
		}
	}
	for _, p := range s.set.patterns {
		// An edit elsewhere in a row does not make its old text new.
		if p.index < 0 || p.count(texts) <= p.count(s.baseline) {
			continue
		}
		for _, row := range rows {
			if row.Edited && row.Changed > s.anchor && p.count([]string{row.Text}) > 0 {
				return &Hit{
					Index: p.index, Stop: p.stop, Line: excerpt([]byte(row.Text), 0, transcript.Marks{}),
					End: row.Changed, Time: v.Text.TimeAt(row.Changed - 1),
				}
			}
		}
	}
	return nil
}
