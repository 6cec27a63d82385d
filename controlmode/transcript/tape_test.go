package transcript

import (
	"strings"
	"testing"
	"time"
)

func TestATapeHasWhatLiesBetweenMarksHoweverItIsCut(t *testing.T) {
	const (
		before = "$ make\r\n\x1b]7770;start\a"
		output = "\x1b[31mé語\x1b[0m\x1b]0;title\x1b\\\x1b(B\x1b7\r\n50%\x1bPq#0\x1b\\\x1b]52;c;AAAA\a\r\x1b[K"
		after  = "\x1b]7770;end\a\x1b[A\x1b[J$ "
		want   = "\x1b[31mé語\x1b[0m\x1b(B\x1b7\r\n50%\r\x1b[K"
	)
	for size := 1; size <= len(before+output+after); size++ {
		var text *Transcript
		var marks []Pos
		text = New(Options{OnMark: func(string) { marks = append(marks, text.Now().Pos) }})
		tape, now := text.NewTape(), time.Now()
		for rest := before + output + after; rest != ""; rest = rest[min(size, len(rest)):] {
			now = now.Add(50 * time.Millisecond)
			text.Write([]byte(rest[:min(size, len(rest))]), now)
		}
		tape.Stop(marks[1], false)
		got := ""
		for _, piece := range tape.Take(marks[0], now) {
			if got += string(piece.Data); strings.ToValidUTF8(got, "") != got {
				t.Fatalf("in writes of %d, a piece ends inside a character: %q", size, got)
			}
		}
		if got != want {
			t.Fatalf("in writes of %d: got %q, want %q", size, got, want)
		}
	}
}

func TestATapeTellsOfAGapAndLeavesOutAPrompt(t *testing.T) {
	text, now := New(Options{Width: 20, Height: 3}), time.Now()
	tape := text.NewTape()
	text.Write([]byte("one\r\n"), now)
	text.Seed(Snapshot{Lines: []string{"one", "two", ""}, Width: 20, Height: 3, CursorY: 2}, now)
	text.Write([]byte("^C\r\nprompt$ "), now)
	tape.Stop(text.Now().Pos-1, true)
	var got []string
	for _, piece := range tape.Take(0, now) {
		got = append(got, strings.ReplaceAll(string(piece.Data), "\r\x1b[K", ""))
	}
	if want := "one\r\n||two\r\n|^C\r\n"; strings.Join(got, "|") != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
