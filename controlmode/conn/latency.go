package conn

import (
	"errors"
	"time"

	"github.com/panewire/panewire/controlmode"
	"github.com/panewire/panewire/controlmode/fault"
	"github.com/panewire/panewire/controlmode/host"
)

// RoundTrip is how long tmux has lately taken to answer over ssh. It is 0 on this machine.
func (l *Link) RoundTrip() time.Duration { return time.Duration(l.roundTrip.Load()) }

// TimeReply notes an answer to what was asked at asked. A slower one counts at once, a faster one by degrees.
func (l *Link) TimeReply(asked time.Time) {
	l.roundTrip.Store(int64(max(l.socket.Machine.NetworkTime(time.Since(asked)), l.RoundTrip()/2)))
}

// explain names ssh as the cause of a connection's end, if it was.
func (l *Link) explain(err error) error {
	if !errors.Is(err, controlmode.ErrClosed) {
		return err
	}
	if cause := l.socket.Machine.Explain(err); errors.Is(cause, host.ErrLink) {
		return fault.Mark(cause, err)
	}
	return err
}
