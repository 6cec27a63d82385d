package match

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/panewire/panewire/controlmode/stream"
	"github.com/panewire/panewire/controlmode/transcript"
)

type printedPane struct{ text *transcript.Transcript }

func (p printedPane) View(read func(stream.View)) { read(stream.View{Text: p.text}) }

func TestASieveChangesNoHit(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pane, sieve := printedPane{transcript.New(transcript.Options{})}, new(Sieve)
	var output []byte
	for n := range 30000 {
		output = fmt.Appendf(output, "Step %d done%s", n, []string{"\r\n", " ", ", "}[random.IntN(3)])
	}
	type pair struct{ shared, alone *Scanner }
	waiting := map[string]pair{}
	for range 60 {
		source := fmt.Sprintf("step %d DONE", random.IntN(30000))
		set, err := Compile([]string{source}, nil, Options{})
		if err != nil {
			t.Fatal(err)
		}
		waiting[source] = pair{NewScanner(set, pane, 0, nil), NewScanner(set, pane, 0, nil)}
		waiting[source].shared.Sieve = sieve
	}
	for len(output) > 0 {
		piece := min(len(output), 1+random.IntN(3*leastSieved))
		pane.text.Write(output[:piece], time.Time{})
		output = output[piece:]
		for source, p := range waiting {
			if len(output) > 0 && random.IntN(3) == 0 {
				continue
			}
			got, _ := p.shared.Scan(true)
			want, _ := p.alone.Scan(true)
			if (got == nil) != (want == nil) || got != nil && got.End != want.End {
				t.Fatalf("%q hits %+v with the sieve, and %+v without", source, got, want)
			}
			if got != nil {
				delete(waiting, source)
			}
		}
	}
	if len(waiting) > 0 || len(sieve.digests) == 0 {
		t.Errorf("%d patterns were not found, with %d digests", len(waiting), len(sieve.digests))
	}
}
