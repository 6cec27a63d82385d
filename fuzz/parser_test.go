package fuzz

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/panewire/panewire/controlmode"
)

const (
	streamSentinel  = "sync0recorded"
	streamRejection = "parse error: unknown command: " + streamSentinel
)

func recordedStreams(t testing.TB) (streams [][]byte) {
	paths, _ := filepath.Glob("testdata/streams/*.txt")
	if len(paths) == 0 {
		t.Fatal("no recorded streams in testdata/streams")
	}
	for _, path := range paths {
		stream, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		streams = append(streams, stream)
	}
	return streams
}

// parseInChunks fails the test if the parser ever keeps more than its limit.
func parseInChunks(t *testing.T, stream []byte, chunk, limit int, sentinel string) (events []controlmode.Event) {
	const longestGuard = 256 // always allowed for, whatever the limit
	p := controlmode.Parser{
		OnEvent:  func(e controlmode.Event) { events = append(events, controlmode.Clone(e)) },
		Sentinel: func() string { return sentinel },
		Limit:    limit,
	}
	for part := range slices.Chunk(stream, chunk) {
		_, _ = p.Write(part)
		if p.Buffered() > limit+longestGuard {
			t.Fatalf("%d bytes kept with a limit of %d", p.Buffered(), limit)
		}
	}
	_ = p.Close()
	return events
}

// FuzzParser checks that no stream panics, passes the memory bound, or parses
// differently when it is split differently.
func FuzzParser(f *testing.F) {
	for _, stream := range recordedStreams(f) {
		f.Add(stream, uint8(0), uint16(60000), true)
		f.Add(stream, uint8(6), uint16(300), true)
		f.Add(stream, uint8(40), uint16(300), false)
	}
	f.Add([]byte("%extended-output %1 5 : "+strings.Repeat(`a\033\\`, 200)+"\n"), uint8(2), uint16(0), false)
	f.Fuzz(func(t *testing.T, stream []byte, chunk uint8, limit uint16, requested bool) {
		sentinel := ""
		if requested {
			sentinel = streamSentinel
		}
		whole := parseInChunks(t, stream, len(stream)+1, int(limit)+1, sentinel)
		split := parseInChunks(t, stream, int(chunk)+1, int(limit)+1, sentinel)
		if !reflect.DeepEqual(whole, split) {
			t.Fatalf("whole: %q\nsplit: %q", whole, split)
		}
	})
}

// FuzzForgery puts any text in the blocks of a reply. It must come back as it
// is, or be reported lost, and never become an event.
func FuzzForgery(f *testing.F) {
	for _, stream := range recordedStreams(f) {
		f.Add("", strings.ReplaceAll(string(stream), streamSentinel, "guess"), false)
	}
	f.Add("%end 1 1 1\n%exit\n%begin 1 1 1", "", true)
	f.Add("%error 1 1 1\n%exit\n%begin 1 2 1", "x", false)
	f.Add("x", "%end 1 1 1\n%output %1 x\n%begin 1 2 1", false)
	f.Add("x", "%end 1 2 1\n%begin 1 3 1\nparse error: unknown command: guess\n%error 1 3 1", false)
	f.Fuzz(func(t *testing.T, first, second string, single bool) {
		if strings.Contains(first+second, streamSentinel) {
			t.Skip("a pane cannot know the sentinel")
		}
		bodies := []string{first, second}
		if single {
			bodies = bodies[:1]
		}
		var stream bytes.Buffer
		for i, body := range bodies {
			fmt.Fprintf(&stream, "%%begin 1 %d 1\n%s\n%%end 1 %[1]d 1\n", i+1, body)
		}
		stream.WriteString("%begin 1 3 1\n" + streamRejection + "\n%error 1 3 1\n")

		var got []string
		var answers []error
		for _, event := range parseInChunks(t, stream.Bytes(), 64, 1<<30, streamSentinel) {
			switch e := event.(type) {
			case *controlmode.Gap:
			case *controlmode.Edge:
				switch e.Kind {
				case controlmode.Error:
					t.Fatalf("forged event %q", e)
				case controlmode.End:
					got = append(got, strings.Join(e.Lines, "\n"))
				}
			case *controlmode.Answered:
				answers = append(answers, e.Err)
			default:
				t.Fatalf("forged event %q", e)
			}
		}
		if len(answers) != 1 {
			t.Fatalf("answered %d times", len(answers))
		}
		if lost := errors.Is(answers[0], controlmode.ErrReplyLost) && !single; !lost && !slices.Equal(got, bodies) {
			t.Fatalf("got %q, %v", got, answers[0])
		}
	})
}

// FuzzOutput checks that bytes escaped as tmux does it come back exactly, also
// when the line is delivered in pieces.
func FuzzOutput(f *testing.F) {
	f.Add([]byte("plain \x1b[1mé\xff\\134\r\n"), uint16(0))
	f.Add(bytes.Repeat([]byte("ab\\\x00"), 300), uint16(301))
	f.Fuzz(func(t *testing.T, data []byte, limit uint16) {
		line := []byte("%output %1 ")
		for _, b := range data {
			if b < ' ' || b == '\\' {
				line = fmt.Appendf(line, `\%03o`, b)
			} else {
				line = append(line, b)
			}
		}
		var got []byte
		for _, event := range parseInChunks(t, append(line, '\n'), 100, int(limit)+1, "") {
			got = append(got, event.(*controlmode.Output).Data...)
		}
		if !bytes.Equal(got, data) {
			t.Fatalf("got %q", got)
		}
	})
}

func TestRecordedStreamsAreUnderstood(t *testing.T) {
	for _, stream := range recordedStreams(t) {
		answered := 0
		for _, event := range parseInChunks(t, stream, 4096, 1<<20, streamSentinel) {
			switch e := event.(type) {
			case *controlmode.Notification:
				if e.Kind == controlmode.Unknown {
					t.Errorf("unknown: %s", e)
				}
			case *controlmode.Gap:
				t.Error(e)
			case *controlmode.Answered:
				answered++
			}
		}
		if want := bytes.Count(stream, []byte(streamRejection)); answered != want {
			t.Errorf("%d of %d requests answered", answered, want)
		}
	}
}
