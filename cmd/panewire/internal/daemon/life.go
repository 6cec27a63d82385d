package daemon

import "time"

const (
	// stayAfterCall is how long panes are followed for a call that may go on from the last one.
	stayAfterCall = 10 * time.Minute
	// reviewInterval is how soon the daemon acts on a job's end or the removal of its socket.
	reviewInterval = time.Second
)

// demand is all that may keep a daemon.
type demand struct {
	fronts      int
	sinceCall   time.Duration
	running     int
	unreachable bool // its socket has been removed or replaced
}

func (d demand) needsDaemon() bool {
	return d.fronts > 0 || !d.unreachable && (d.running > 0 || d.sinceCall < stayAfterCall)
}
