package transcript_test

import (
	"testing"

	"github.com/panewire/panewire/controlmode/transcript"
)

func snapshot(width, height, x, y int, lines ...string) transcript.Snapshot {
	return transcript.Snapshot{Lines: lines, Width: width, Height: height, CursorX: x, CursorY: y}
}

func TestFirstSeed(t *testing.T) {
	p := newPane(80, 24)
	s := snapshot(10, 4, 2, 2, "old  ", "", "0123456789abc", "$    ", "")
	s.Pending = "\x1b[3"
	p.Seed(s, epoch)
	equal(t, "lines", p.all(), "old||0123456789abc|$ |")
	equal(t, "gap", p.GapSince(0), false)
	c := p.Now()
	p.print("1mls")
	equal(t, "journal", p.journal(0), "old\n\n0123456789abc\n$ ls")
	equal(t, "new lines", p.since(c), "$ ls|")
}

func TestSeedAfterGap(t *testing.T) {
	const known = "a\tb\r\n\r\nc\r\nd\r\n$ "
	for _, c := range []struct {
		name                string
		snapshot            transcript.Snapshot
		journal, fresh, all string
	}{
		{"nothing happened", snapshot(20, 3, 2, 2, "a       b", "", "c", "d", "$ "), "\r", "", "a\tb||c|d|$ |"},
		{"more history", snapshot(20, 3, 2, 2, "older", "a       b", "", "c", "d", "$ "), "\r", "", "a\tb||c|d|$ |"},
		{"a command ran", snapshot(20, 3, 2, 2, "c", "d", "$ ls", "", "e", "$ "), "\r$ \x01ls\n\ne\n$ ", "$ ls||e|$ |", "a\tb||c|d|$ ls||e|$ |"},
		{"a row was rewritten", snapshot(20, 3, 2, 2, "a       b", "", "C", "d", "$ "), "\r\nC\n", "C|", "a\tb||C|d|$ |"},
		{"no overlap", snapshot(20, 3, 0, 2, "x", "y", ""), "\r\nx\ny\n", "x|y|", "a\tb||c|d|$ |x|y|"},
		{"only the prompt in common", snapshot(20, 3, 2, 2, "x", "y", "$ "), "\r\nx\ny\n$ ", "x|y|$ |", "a\tb||c|d|$ |x|y|$ |"},
		{"resized", snapshot(30, 6, 2, 4, "a       b", "", "c", "d", "$ ", ""), "\r", "", "a\tb||c|d|$ |"},
	} {
		t.Run(c.name, func(t *testing.T) {
			p := newPane(20, 3)
			p.print("\x1b[?2004h" + known)
			before := p.Now()
			p.Seed(c.snapshot, epoch)
			equal(t, "journal", p.journal(before.Pos), c.journal)
			equal(t, "new lines", p.since(before), c.fresh)
			equal(t, "all lines", p.all(), c.all)
			equal(t, "paste mode", p.PasteMode(), false)
			equal(t, "missed before", p.Read(transcript.Query{From: before}).Missed, true)
			equal(t, "gap after", p.GapSince(p.Now().Pos), false)
		})
	}
}

func TestSeedKeepsAFloodThatEndsInTheKnownPrompt(t *testing.T) {
	p := newPane(20, 3)
	p.print("$ ")
	c := p.Now()
	p.Seed(snapshot(20, 3, 2, 2, "98", "99", "100", "$ "), epoch)
	equal(t, "new lines", p.since(c), "98|99|100|$ |")
}

func TestSeedOnAlternateScreen(t *testing.T) {
	p := newPane(20, 3)
	s := snapshot(20, 3, 0, 0, "history", "text", "~", "~")
	s.Alternate, s.Saved, s.SavedY = true, []string{"$ vim", "", ""}, 1
	p.Seed(s, epoch)
	equal(t, "screen", p.screen(), "text|~|~|")
	c := p.Now()
	s.Lines[2] = "more"
	p.Seed(s, epoch)
	equal(t, "journal", p.journal(c.Pos), "\r\nmore")
	p.print("\x1b[?1049l$ ")
	equal(t, "lines", p.all(), "history|$ vim|$ |")
	equal(t, "main screen", p.screen(), "$ vim|$ ||")
}
