package daemon

import "time"

const (
	// stayAfterCall is how long panes are followed for a call that may go on from the last one.
	stayAfterCall = 10 * time.Minute
	// reviewInterval is how soon the daemon acts on a job's end, an expiry or the removal of its socket.
	reviewInterval = time.Second
)

// demand is all that may keep a daemon.
type demand struct {
	fronts          int
	sinceCall       time.Duration
	running, unread int
	unreachable     bool // its socket has been removed or replaced
}

type course int

const (
	stay course = iota
	leaveTmux
	exit
)

func (d demand) course() course {
	switch {
	case d.fronts > 0:
		return stay
	case d.unreachable:
		return exit
	case d.running > 0, d.sinceCall < stayAfterCall:
		return stay
	case d.unread > 0:
		return leaveTmux
	}
	return exit
}
