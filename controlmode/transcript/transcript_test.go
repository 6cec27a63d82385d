package transcript_test

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/panewire/panewire/controlmode/transcript"
)

var epoch = time.Unix(1_700_000_000, 0)

type pane struct{ *transcript.Transcript }

func newPane(width, height int) pane {
	return pane{transcript.New(transcript.Options{Width: width, Height: height})}
}

func (p pane) print(text string) { p.Write([]byte(text), epoch) }

func (p pane) journal(from transcript.Pos) string {
	data, _ := p.Journal(nil, from, math.MaxInt)
	return string(data)
}

// since returns the lines after c, each followed by a bar.
func (p pane) since(c transcript.Cursor) string {
	return barred(p.Read(transcript.Query{From: c}).Lines)
}

func (p pane) all() string { return p.since(transcript.Cursor{}) }

func (p pane) screen() string {
	var lines []string
	for _, l := range p.Screen() {
		lines = append(lines, l.Text)
	}
	return barred(lines)
}

func barred(lines []string) string { return strings.Join(append(slices.Clone(lines), ""), "|") }

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %#v\nwant %#v", what, got, want)
	}
}

func TestViews(t *testing.T) {
	for _, c := range []struct{ name, input, journal, lines string }{
		{"lines", "a\r\n\r\nb  \r\nc", "a\n\nb  \nc", "a||b  |c|"},
		{"backspace", "ab\bc", "ab\ra\x01c", "ac|"},
		{"carriage return", "10%\r20%\r\n", "10%\r20%\n", "20%|"},
		{"erased at once", "secret\r\x1b[Kok", "secret\rok", "ok|"},
		{"erased end", "abcdef\rxy\x1b[K\r\n", "abcdef\rxy\r\n", "xy|"},
		{"erased nothing", "ab\x1b[Kc\r\n", "abc\n", "abc|"},
		{"colour", "a\x1b[1;38:5:2mb\x1b[mc", "abc", "abc|"},
		{"wrap", "0123456789abc\r\n", "0123456789abc\n", "0123456789abc|"},
		{"full row", "0123456789\r\nx", "0123456789\nx", "0123456789|x|"},
		{"taller than the screen", strings.Repeat("x", 75) + "\r\n", strings.Repeat("x", 75) + "\n", strings.Repeat("x", 75) + "|"},
		{"context across a wrap", "0123456789ab\bc", "0123456789ab\r0123456789a\x01c", "0123456789ac|"},
		{"wide at the margin", "012345678日本", "012345678日本", "012345678日本|"},
		{"half a wide character", "日本\b\b\bx", "日本\r日\x01x", " x本|"},
		{"combining", "e\u0301x\b\bo", "e\u0301x\ro", "ox|"},
		{"tabs", "a\tb\tc\r\n", "a\tb\tc\n", "a\tb\tc|"},
		{"forward", "a\x1b[2Cb\x1b[2C", "a  b", "a  b|"},
		{"indent", "\x1b[2Ca", "  a", "  a|"},
		{"another line", "ab\r\ncd\x1b[Ax", "ab\ncd\nab\x01x", "abx|cd|"},
		{"insert and delete", "abc\r\x1b[P\x1b[2@", "abc\r\r", "  bc|"},
		{"repeat", "a\x1b[3b", "aaaa", "aaaa|"},
		{"clear", "a\r\nb\x1b[H\x1b[2J\x1b[3Jc", "a\nb\nc", "a|b|c|"},
		{"clear from home", "a\x1b[H\x1b[Jb", "a\nb", "a|b|"},
		{"reset", "a\x1bcb", "a\nb", "a|b|"},
		{"scroll region", "\x1b[4Hbar\x1b[1;2ra\r\nb\r\nc", "bar\na\nb\nc", "a|b|c|bar|"},
		{"alternate screen", "a\x1b[?1049h\x1b[Hvim\r\n\x1b[?1049lb", "a\nvim\na\x01b", "ab|"},
		{"strings", "a\x1b]0;t\ab\x1bkt\x1b\\c\x1bPq\x1b[x\x1b\\d\x1b_x\x1b\\e", "abcde", "abcde|"},
		{"C1 bytes inside UTF-8", "\x1b]0;✜x\a✝\u009dz", "✝z", "✝z|"},
		{"invalid UTF-8", "a\xffb\xe6\x97c\xe6日", "a\ufffdb\ufffdc\ufffd日", "a\ufffdb\ufffdc\ufffd日|"},
	} {
		t.Run(c.name, func(t *testing.T) {
			for _, size := range []int{1, len(c.input)} {
				p := newPane(10, 4)
				for chunk := range slices.Chunk([]byte(c.input), size) {
					p.Write(chunk, epoch)
				}
				equal(t, "journal", p.journal(0), c.journal)
				equal(t, "lines", p.all(), c.lines)
			}
		})
	}
}

func TestOnlyChangedLinesComeAgain(t *testing.T) {
	p := newPane(20, 4)
	for _, step := range []struct{ input, want string }{
		{"a 0%\r\nb 0%\r\n$ ", "a 0%|b 0%|$ |"},
		{"ls", "$ ls|"},
		{"\r\n", ""},
		{"\x1b[3Aa 9%\r\n\n\n", "a 9%|"},
		{"\x1b[2Ab 1%\r\x1b[Aa 1%\r\n\n\n", "a 1%|b 1%|"},
		{"\n\n", "||"},
		{"\x1b[H\x1b[2J", ""},
	} {
		c := p.Now()
		p.print(step.input)
		equal(t, fmt.Sprintf("after %q", step.input), p.since(c), step.want)
	}
}

func TestMarks(t *testing.T) {
	var seen []string
	var p pane
	p.Transcript = transcript.New(transcript.Options{OnMark: func(payload string) {
		seen = append(seen, payload+"="+p.all())
	}})
	p.print("a\x1b]7770;bel\ab\x1b]7770;st\x1b\\c\x1b]7770;cut\x1b[m\x1b]77700;no\a")
	p.print("\x1b]7770;" + strings.Repeat("x", 4097) + "\a")
	p.print("\x1bPqhidden\x1b]7770;in DCS\ad\x1b\\")
	equal(t, "marks", seen, []string{"bel=a|", "st=ab|", "in DCS=abc|"})
	equal(t, "journal", p.journal(0), "abcd")
}

func TestUnfinishedStringTimesOut(t *testing.T) {
	p := newPane(20, 4)
	p.print("\x1bPq")
	p.Write([]byte("hidden"), epoch.Add(4*time.Second))
	p.Write([]byte("shown"), epoch.Add(5*time.Second))
	equal(t, "lines", p.all(), "shown|")
}

func TestReadLimits(t *testing.T) {
	p := newPane(20, 3)
	p.print("one\r\ntwo\r\n")
	middle := p.Now()
	p.print("three\r\nfour\r\n日本語です\r\n")
	now := p.Now()
	equal(t, "tail", p.Read(transcript.Query{MaxLines: 2}),
		transcript.Page{Lines: []string{"four", "日本語です"}, Next: now, OmittedLines: 3, OmittedBytes: 14})
	equal(t, "tail of a long line", p.Read(transcript.Query{From: middle, MaxBytes: 8}),
		transcript.Page{Lines: []string{"です"}, Next: now, OmittedLines: 2, OmittedBytes: 20})
	equal(t, "up to", p.Read(transcript.Query{To: middle.Pos}), transcript.Page{Lines: []string{"one", "two"}, Next: middle})
	equal(t, "future", p.Read(transcript.Query{From: transcript.Cursor{Pos: math.MaxUint64, Line: math.MaxUint64}}), transcript.Page{Next: now})

	var pages []string
	for page := (transcript.Page{More: true}); page.More; {
		page = p.Read(transcript.Query{From: page.Next, Head: true, MaxBytes: 8})
		pages = append(pages, barred(page.Lines))
	}
	equal(t, "pages", pages, []string{"one|two|", "three|", "four|", "日本|", "語で|", "す|"})
}

func TestBurstIsStoredOnceAndReadWhole(t *testing.T) {
	p := newPane(60, 24)
	input := numbered("%080d\r\n", 1, 100_000)
	p.Write(input, epoch)
	var got []byte
	for page := (transcript.Page{More: true}); page.More; {
		page = p.Read(transcript.Query{From: page.Next, Head: true, MaxLines: 777})
		equal(t, "missed", page.Missed, false)
		got = append(got, strings.Join(page.Lines, "\r\n")+"\r\n"...)
	}
	equal(t, "pages equal the input", bytes.Equal(got, input), true)
}

func TestEvictionIsCounted(t *testing.T) {
	p := newPane(80, 24)
	p.print("old\r\n$ ")
	c := p.Now()
	p.print("seq\r\n")
	p.Write(numbered("%d\r\n", 1, 50_000), epoch)
	p.print("$ ")
	afterPage := p.Read(transcript.Query{From: c, Head: true, MaxLines: 10}).Next
	p.SetMaxBytes(20_000)
	equal(t, "within bound", p.Size() <= 20_000, true)

	page := p.Read(transcript.Query{From: c, MaxLines: 5})
	equal(t, "missed", page.Missed, true)
	equal(t, "all lines", page.MissedLines+page.OmittedLines+len(page.Lines), 50_002)
	page = p.Read(transcript.Query{From: afterPage, Head: true, MaxLines: 1})
	equal(t, "first line left", page.Lines, []string{fmt.Sprint(10 + page.MissedLines)})
	equal(t, "missed again", p.Read(transcript.Query{From: page.Next}).Missed, false)
	page = p.Read(transcript.Query{From: p.CursorAt(100)})
	equal(t, "count from an evicted place", [2]any{page.Missed, page.MissedLines}, [2]any{true, 0})
	if _, start := p.Journal(nil, 0, 1); start == 0 {
		t.Error("the journal hides its eviction")
	}
}

func liveHeap() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func TestFloodsStayBounded(t *testing.T) {
	const bound, chunkSize = 256 << 10, 64 << 10
	noise := make([]byte, chunkSize)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	repeat := func(s string) []byte { return bytes.Repeat([]byte(s), chunkSize/len(s)) }
	for _, c := range []struct {
		name, start string
		chunk       []byte
	}{
		{"lines", "", repeat("a line of text\r\n")},
		{"edited lines", "", repeat("a line of text\bT\r\n")},
		{"no newline", "", repeat("x")},
		{"endless OSC", "\x1b]7770;", repeat("x")},
		{"endless CSI", "\x1b[", repeat("1;")},
		{"endless combining", "e", repeat("\u0301")},
		{"paste mode", "", repeat("\x1b[?2004hx\x1b[?2004l")},
		{"noise", "", noise},
	} {
		t.Run(c.name, func(t *testing.T) {
			before := liveHeap()
			p := pane{transcript.New(transcript.Options{MaxBytes: bound})}
			p.print(c.start)
			for range 64 {
				p.Write(c.chunk, epoch)
			}
			if held := liveHeap() - before; held > 5*bound || p.Size() > bound {
				t.Errorf("%d bytes on the heap and a size of %d, for a bound of %d", held, p.Size(), bound)
			}
		})
	}
}

// Many panes share the total bound, so what Size leaves out is paid many times.
func TestShrunkTranscriptsHoldLittleBeyondTheirSize(t *testing.T) {
	const allowed = 40 << 10
	panes, size := make([]*transcript.Transcript, 25), 0
	before := liveHeap()
	for i := range panes {
		panes[i] = transcript.New(transcript.Options{})
		panes[i].Write(numbered("%d\r\n", 1, 20_000+400*i), epoch)
		panes[i].SetMaxBytes(40 << 10)
		size += panes[i].Size()
	}
	if extra := (liveHeap() - before - size) / len(panes); extra > allowed {
		t.Errorf("each holds %d bytes beyond its size, and %d are allowed", extra, allowed)
	}
	runtime.KeepAlive(panes)
}

func TestScreenAndCursorLine(t *testing.T) {
	p := newPane(10, 4)
	p.print("done\r\n$ echo hello\x1b[D")
	equal(t, "edit before any", p.LastEdit(), 0)
	p.print("O\x1b[D")
	end := p.Now().Pos
	equal(t, "screen", p.Screen(), []transcript.ScreenLine{{Text: "done", Changed: 4}, {Text: "$ echo hellO", Changed: end, Edited: true}, {}})
	equal(t, "last edit", p.LastEdit(), end)
	before, after := p.CursorLine()
	equal(t, "cursor line", before+"^"+after, "$ echo hell^O")
	p.print("\r\n$\x1b[C")
	before, after = p.CursorLine()
	equal(t, "cursor past the text", before+"^"+after, "$ ^")
}

func TestTimesAndPasteSpans(t *testing.T) {
	p := newPane(80, 24)
	p.print("ab\x1b[?2004h$ \x1b[?2004l")
	for i := range 10_000 {
		p.Write([]byte("x"), epoch.Add(time.Hour+time.Duration(i)*20*time.Millisecond))
	}
	equal(t, "first byte", p.TimeAt(0), epoch)
	equal(t, "after the pause", p.TimeAt(4), epoch.Add(time.Hour))
	equal(t, "recent byte", p.TimeAt(4+9_500), epoch.Add(time.Hour+190*time.Second))
	for pos, want := range []string{"0 false", "0 false", "2 true", "2 true", "0 false"} {
		equal(t, fmt.Sprint("paste span at ", pos), fmt.Sprint(p.PasteSpan(transcript.Pos(pos))), want)
	}
}

func TestTimesAreEvictedWithTheirText(t *testing.T) {
	p := newPane(80, 24)
	at := func(i int) time.Time { return epoch.Add(time.Duration(i) * time.Second) }
	for i := range 1000 {
		p.Write([]byte("123456789\r\n"), at(i))
	}
	p.SetMaxBytes(2000)
	_, start := p.RawJournal(nil, 0, 0)
	equal(t, "the oldest byte that is held", p.TimeAt(start), at(int(start/10)))
	equal(t, "an evicted byte", p.TimeAt(0), p.TimeAt(start))
	equal(t, "the last byte", p.TimeAt(9999), at(999))
}

func TestResizeKeepsLinesAndStamps(t *testing.T) {
	p := newPane(10, 3)
	p.print("one\r\n0123456789abc\r\ntwo\r\n$ ")
	c := p.Now()
	for _, size := range [][2]int{{4, 3}, {30, 2}, {1, 1}, {20, 5}} {
		p.Resize(size[0], size[1])
		equal(t, "lines", p.all(), "one|0123456789abc|two|$ |")
		equal(t, "cursor", p.Now(), c)
	}
	p.print("x")
	equal(t, "journal", p.journal(c.Pos), "x")
	equal(t, "lines", p.since(c), "$ x|")
}

func TestRestart(t *testing.T) {
	p := newPane(10, 3)
	p.print("old\x1b[?2004h\x1b[?1049h\x1b]0;")
	c := p.Now()
	p.Restart(epoch)
	equal(t, "advanced, gap, alternate, paste", []bool{p.Now().Pos > c.Pos, p.GapSince(c.Pos), p.Alternate(), p.PasteMode()}, []bool{true, false, false, false})
	p.print("new")
	equal(t, "lines", p.all(), "old|new|")
	equal(t, "screen", p.screen(), "new|||")
}
