package stream

import (
	"time"
)

const (
	// wakeCost is the time that is allowed for each watcher's reading of new output. It is several times what a
	// reading takes, which leaves most of the processor to tmux and the program.
	wakeCost = 25 * time.Microsecond
	// freeWakes come without delay, so that one burst of output, which may arrive in pieces, is seen at once.
	freeWakes = 4
	// Fewer watchers than pacedFrom cost less than a timer's precision, and are never put off.
	pacedFrom = 16
)

// pace spaces out the wake-ups for one pane's output. Without it, a flood under a thousand waits
// wakes each of them for every few hundred bytes.
type pace struct {
	busyUntil time.Time // when the readings so far will have used their allowance
	pending   bool      // a timer will wake the watchers
}

// delay books a wake-up of some watchers, and says how long it must be put off.
func (p *pace) delay(now time.Time, watchers int) time.Duration {
	if watchers < pacedFrom {
		return 0
	}
	cost := time.Duration(watchers) * wakeCost
	backlog := max(p.busyUntil.Sub(now), 0)
	p.busyUntil = now.Add(backlog + cost)
	return max(backlog-(freeWakes-1)*cost, 0)
}

// notifyOutput is notify at the pace. The caller holds mu.
func (s *Stream) notifyOutput(now time.Time) {
	if s.pace.pending {
		return
	}
	delay := s.pace.delay(now, len(s.watchers))
	if delay == 0 {
		s.notify()
		return
	}
	s.pace.pending = true
	time.AfterFunc(delay, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.pace.pending = false
		s.notify()
	})
}
