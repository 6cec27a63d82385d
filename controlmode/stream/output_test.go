package stream

import (
	"slices"
	"testing"
	"time"
)

func TestPacePutsOffOnlyACrowdUnderAFlood(t *testing.T) {
	var p pace
	now := time.Unix(1, 0)
	burst := func(watchers int) (delays []time.Duration) {
		for range 6 {
			delays = append(delays, p.delay(now, watchers))
			now = now.Add(delays[len(delays)-1])
		}
		return delays
	}
	const step = 25 * time.Millisecond
	for range 2 {
		if got, want := burst(1000), []time.Duration{0, 0, 0, 0, step, step}; !slices.Equal(got, want) {
			t.Errorf("a thousand watchers were put off by %v, want %v", got, want)
		}
		if got := burst(2); slices.Max(got) > 0 {
			t.Errorf("two watchers were put off by %v", got)
		}
		now = now.Add(time.Second)
	}
}
