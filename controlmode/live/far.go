package live

import (
	"errors"
	"sync"
	"time"

	"github.com/panewire/panewire/controlmode"
	"github.com/panewire/panewire/controlmode/host"
)

const (
	// longestRoundTrip keeps a tmux that was stopped from passing for a slow link.
	longestRoundTrip = 2 * time.Second
	loginShellTime   = 2 * time.Second
)

// distance is what a Server knows of the ssh link to it. The zero value is ready.
type distance struct {
	mu        sync.Mutex
	roundTrip time.Duration
}

// RoundTrip is how long tmux has lately taken to answer over ssh. It is 0 on this machine.
func (s *Server) RoundTrip() time.Duration {
	s.distance.mu.Lock()
	defer s.distance.mu.Unlock()
	return s.distance.roundTrip
}

// timeReply notes an answer to what was asked at asked. A slower one counts at once, a faster one by degrees.
func (s *Server) timeReply(asked time.Time) {
	if !s.machine.Remote() {
		return
	}
	s.distance.mu.Lock()
	defer s.distance.mu.Unlock()
	s.distance.roundTrip = max(min(time.Since(asked), longestRoundTrip), s.distance.roundTrip/2)
}

// timeToRun is what ssh may add to running programs one after another, each in a session that must be opened first.
func (s *Server) timeToRun(programs int) time.Duration {
	if !s.machine.Remote() {
		return 0
	}
	return time.Duration(programs) * (loginShellTime + 4*s.RoundTrip())
}

// explain names ssh as the cause of a connection's end, if it was.
func (s *Server) explain(err error) error {
	if !errors.Is(err, controlmode.ErrClosed) {
		return err
	}
	if cause := s.machine.Explain(err); errors.Is(cause, host.ErrLink) {
		return failure{cause, err}
	}
	return err
}
