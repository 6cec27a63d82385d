package conn

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/panewire/panewire/controlmode/fault"
	"github.com/panewire/panewire/controlmode/internal/workers"
	"github.com/panewire/panewire/controlmode/socket"
)

// KillServer ends the tmux server and waits until it has gone.
func (l *Link) KillServer(ctx context.Context) error {
	return l.Exclusively(ctx, func(ctx context.Context) error {
		if _, err := l.socket.Probe(ctx); errors.Is(err, fault.ErrNoServer) {
			return fault.New(fault.ErrNoServer, "nothing was killed: no tmux server is running on socket %s", l.socket)
		}
		// A server lingers for as long as a control client has unread output.
		l.detach(func(*Connection) bool { return true })
		out, err := l.socket.Machine.RunBriefly(ctx, nil, l.socket.Argv("-N", "kill-serve")...)
		if err != nil {
			return l.ChangeError(err)
		}
		if !l.awaitExit(ctx) {
			return fault.New(fault.ErrOutcomeUnknown, "outcome unknown: "+
				"tmux was told to exit and is still there after %s; check with get_server_info. %s",
				socket.AnswerLimit, strings.TrimSpace(out.Stderr))
		}
		l.observer.Emptied(true)
		return nil
	})
}

func (l *Link) awaitExit(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, socket.AnswerLimit)
	defer cancel()
	for pause := time.Millisecond; workers.Sleep(ctx, pause) == nil; pause = min(2*pause, ReattachDelay) {
		if _, err := l.socket.Probe(ctx); errors.Is(err, fault.ErrNoServer) {
			return true
		}
	}
	return false
}
