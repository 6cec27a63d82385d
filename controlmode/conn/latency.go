package conn

import (
	"errors"
	"sync"
	"time"

	"github.com/panewire/panewire/controlmode"
	"github.com/panewire/panewire/controlmode/fault"
	"github.com/panewire/panewire/controlmode/host"
)

const (
	// longestRoundTrip keeps a tmux that was stopped from passing for a slow network.
	longestRoundTrip = 2 * time.Second
	loginShellTime   = 2 * time.Second
)

// latency is what a Server knows of the way to it over ssh. The zero value is ready.
type latency struct {
	mu        sync.Mutex
	roundTrip time.Duration
}

// RoundTrip is how long tmux has lately taken to answer over ssh. It is 0 on this machine.
func (s *Link) RoundTrip() time.Duration {
	s.latency.mu.Lock()
	defer s.latency.mu.Unlock()
	return s.latency.roundTrip
}

// TimeReply notes an answer to what was asked at asked. A slower one counts at once, a faster one by degrees.
func (s *Link) TimeReply(asked time.Time) {
	if !s.socket.Machine.Remote() {
		return
	}
	s.latency.mu.Lock()
	defer s.latency.mu.Unlock()
	s.latency.roundTrip = max(min(time.Since(asked), longestRoundTrip), s.latency.roundTrip/2)
}

// TimeToRun is what ssh may add to running programs one after another, each in a session that must be opened first.
func (s *Link) TimeToRun(programs int) time.Duration {
	if !s.socket.Machine.Remote() {
		return 0
	}
	return time.Duration(programs) * (loginShellTime + 4*s.RoundTrip())
}

// explain names ssh as the cause of a connection's end, if it was.
func (s *Link) explain(err error) error {
	if !errors.Is(err, controlmode.ErrClosed) {
		return err
	}
	if cause := s.socket.Machine.Explain(err); errors.Is(cause, host.ErrLink) {
		return fault.Mark(cause, err)
	}
	return err
}
