package fuzz

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/panewire/panewire/controlmode/transcript"
)

// transcriptView is all that a reader can see of a transcript.
type transcriptView struct {
	Journal string
	Page    transcript.Page
	Screen  []transcript.ScreenLine
	Marks   []transcript.Cursor
	Edit    transcript.Pos
	Size    int
}

// FuzzTranscript plays pane output whole and in chunks, with and without
// eviction. In the input, a NUL and the byte after it stand for a resize, a
// gap or a respawn.
func FuzzTranscript(f *testing.F) {
	f.Add([]byte("one\r\ntwo\x1b]7770;x\a\x00\x04three\r\n\x00\x01\xe6\x97\x00\x02\x1b[2Aa\tb"), uint8(3), uint8(2), uint8(0))
	f.Add([]byte(strings.Repeat("a line\r\n\r\nedited\bD\r\n", 90)), uint8(9), uint8(3), uint8(4))
	f.Fuzz(checkTranscript)
}

// TestTranscriptOnRandomSequences reaches states that mutating bytes finds slowly.
func TestTranscriptOnRandomSequences(t *testing.T) {
	pieces := strings.Fields("a bc defghijkl 日 本語 e\u0301 👩\u200d💻 \xe6 \x1b7 \x1b8 \x1bM \x1bc \x1b[?1049h \x1b[?1049l \x1b[?47h " +
		"\x1b[4h \x1b[4l \x1b[?7l \x1b[?7h \x1b[?6h \x1b[?6l \x1b]7770;m\a")
	pieces = append(pieces, " ", "\t", "\b", "\r", "\n", "\r\n", "\r\n", "line\r\n", "a long line of text")
	for seed := range uint64(300) {
		r := rand.New(rand.NewPCG(seed, 0))
		var data []byte
		for range r.IntN(250) {
			switch n := r.IntN(30); {
			case n == 0:
				data = append(data, 0, byte(1+r.IntN(255)))
			case n < 10:
				data = fmt.Appendf(data, "\x1b[%d;%d%c", r.IntN(4), r.IntN(7), "ABCDHHJKKLMPSTX@br"[r.IntN(18)])
			default:
				data = append(data, pieces[r.IntN(len(pieces))]...)
			}
		}
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			checkTranscript(t, data, uint8(r.IntN(12)), uint8(r.IntN(6)), uint8(r.IntN(5)))
		})
	}
}

func checkTranscript(t *testing.T, data []byte, width, height, chunk uint8) {
	for _, bound := range []int{1 << 10, 1 << 30} {
		o := transcript.Options{Width: int(width) + 1, Height: int(height) + 1, MaxBytes: bound}
		tr, whole := playTranscript(t, o, data, math.MaxInt)
		if _, chunked := playTranscript(t, o, data, int(chunk)+1); !reflect.DeepEqual(whole, chunked) {
			t.Fatalf("chunking changed the result:\n%#v\n%#v", whole, chunked)
		}
		checkTranscriptText(t, whole)
		checkTranscriptPaging(t, tr, whole.Page.Lines, int(chunk)%5+1)
		forged := transcript.Cursor{Pos: transcript.Pos(chunk), Line: uint64(width)<<40 | uint64(height)}
		tr.Read(transcript.Query{From: forged, Head: chunk%2 == 0, MaxBytes: int(width)})
	}
}

// transcriptFollower tails a transcript, and remembers what it was told of each stamp.
type transcriptFollower struct {
	cursor transcript.Cursor
	seen   map[transcript.Pos]string
}

func (f *transcriptFollower) follow(tr *transcript.Transcript) {
	tr.Scan(f.cursor, 0, func(line []byte, after transcript.Cursor) bool {
		f.seen[after.Pos] = string(line)
		return true
	})
	f.cursor = tr.Now()
}

// check requires that no line changed without coming again. A resize or a gap
// may change its white space.
func (f *transcriptFollower) check(t *testing.T, tr *transcript.Transcript) {
	f.follow(tr)
	words := func(s string) string { return strings.Join(strings.Fields(s), "") }
	tr.Scan(transcript.Cursor{}, 0, func(line []byte, after transcript.Cursor) bool {
		if seen, ok := f.seen[after.Pos]; !ok || words(seen) != words(string(line)) {
			t.Fatalf("the line stamped %d is %q, but was read as %q", after.Pos, line, seen)
		}
		return true
	})
}

func playTranscript(t *testing.T, o transcript.Options, data []byte, chunk int) (*transcript.Transcript, transcriptView) {
	var tr *transcript.Transcript
	var v transcriptView
	o.OnMark = func(string) { v.Marks = append(v.Marks, tr.Now()) }
	tr = transcript.New(o)
	follower := transcriptFollower{seen: map[transcript.Pos]string{}}
	for i, part := range bytes.Split(data, []byte{0}) {
		if i > 0 && len(part) > 0 {
			disturbTranscript(tr, int(part[0]))
			part = part[1:]
		}
		for p := range slices.Chunk(part, chunk) {
			tr.Write(p, time.Time{})
			follower.follow(tr)
		}
		if tr.Size() > o.MaxBytes {
			t.Fatalf("size %d exceeds %d", tr.Size(), o.MaxBytes)
		}
	}
	follower.check(t, tr)
	journal, _ := tr.Journal(nil, 0, math.MaxInt)
	v.Journal, v.Page, v.Screen, v.Edit, v.Size = string(journal), tr.Read(transcript.Query{}), tr.Screen(), tr.LastEdit(), tr.Size()
	return tr, v
}

func disturbTranscript(tr *transcript.Transcript, n int) {
	switch n % 4 {
	case 0, 3:
		tr.Resize(n/4%16+1, n/64*2+n%4+1)
	case 1:
		s := transcript.Snapshot{CursorX: n / 4 % 8, CursorY: n / 32, Alternate: n&4 != 0}
		for _, l := range tr.Screen() {
			s.Lines = append(s.Lines, l.Text)
		}
		s.Lines = append(s.Lines, []string{"new", "", "$ "}[:n/8%4]...)
		s.Saved = s.Lines
		tr.Seed(s, time.Time{})
	case 2:
		tr.Restart(time.Time{})
	}
}

func checkTranscriptText(t *testing.T, v transcriptView) {
	check := func(text, controls string) {
		stray := func(c rune) bool { return (c < ' ' || c >= 0x7f && c < 0xa0) && !strings.ContainsRune(controls, c) }
		if !utf8.ValidString(text) || strings.ContainsFunc(text, stray) {
			t.Fatalf("not plain text: %q", text)
		}
	}
	check(v.Journal, "\t\n\r\x01")
	for _, line := range v.Page.Lines {
		check(line, "\t")
	}
	for _, line := range v.Screen {
		check(line.Text, "\t")
		if strings.TrimSpace(line.Text) != "" && line.Changed == 0 {
			t.Fatalf("no stamp on %q", line.Text)
		}
	}
}

// checkTranscriptPaging requires every way of reading to give each line once.
func checkTranscriptPaging(t *testing.T, tr *transcript.Transcript, want []string, pageLines int) {
	var paged, scanned []string
	for page := (transcript.Page{More: true}); page.More && len(paged) <= len(want); {
		page = tr.Read(transcript.Query{From: page.Next, Head: true, MaxLines: pageLines})
		paged = append(paged, page.Lines...)
	}
	var last transcript.Pos
	tr.Scan(transcript.Cursor{}, 0, func(line []byte, after transcript.Cursor) bool {
		if after.Pos <= last {
			t.Fatalf("stamp %d follows %d", after.Pos, last)
		}
		scanned, last = append(scanned, string(line)), after.Pos
		return true
	})
	if tail := tr.Read(transcript.Query{MaxLines: pageLines}); len(tail.Lines)+tail.OmittedLines != len(want) {
		t.Fatalf("the tail has %d lines and omits %d, of %d", len(tail.Lines), tail.OmittedLines, len(want))
	}
	want = slices.Sorted(slices.Values(want))
	for _, got := range [][]string{paged, scanned} {
		if slices.Sort(got); !slices.Equal(got, want) {
			t.Fatalf("got %q, want %q", got, want)
		}
	}
}
