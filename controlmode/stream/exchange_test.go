package stream

import (
	"slices"
	"strings"
	"testing"
	"time"
)

func TestHiddenDataLeavesTheOutputHoweverThatIsSplit(t *testing.T) {
	const output = "a\x1b[1m\x1b\x1b]7771;QUJD\ab\x1b]7770;1\a\x1b]7771;,\a\x1b]7771;cut off\r\n"
	for size := 1; size <= len(output); size++ {
		for _, e := range []*Exchange{nil, {}} {
			s, shown := &Stream{exchange: e}, ""
			for piece := range slices.Chunk([]byte(output), size) {
				shown += string(s.withoutHidden(piece, time.Time{}))
			}
			const want = "a\x1b[1m\x1bb\x1b]7770;1\a\x1b]7771; off\r\n"
			if strings.ReplaceAll(shown, hiddenPrefix+"\a", "") != want || e != nil && string(e.received) != "QUJD,cut" {
				t.Fatalf("in pieces of %d it shows %q, and the exchange is %+v", size, shown, e)
			}
		}
	}
}

func TestAShellsEchoOfStrayInputIsBlanked(t *testing.T) {
	broken := time.Unix(1, 0)
	s := &Stream{exchange: &Exchange{sent: "12345..\x15QUJDREVGR0hJ.SktM\x15", brokenAt: broken}}
	const echo = "Connection closed\r\n$ \x1b[KQUJDREVGR0hJ.SktM\b"
	if got := string(s.withoutHidden([]byte(echo), broken)); got != "Connection closed\r\n$ \x1b[K.................\b" {
		t.Errorf("it shows %q", got)
	}
	if s.withoutHidden(nil, broken.Add(2*strayTime)); s.exchange != nil {
		t.Error("the broken exchange is kept for good")
	}
}
