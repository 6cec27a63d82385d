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
func (s *Link) KillServer(ctx context.Context) error {
	return s.Exclusively(ctx, func(ctx context.Context) error {
		if _, err := s.socket.Probe(ctx); errors.Is(err, fault.ErrNoServer) {
			return fault.New(fault.ErrNoServer, "nothing was killed: no tmux server is running on socket %s", s.socket)
		}
		// A server lingers for as long as a control client has unread output.
		s.detach(func(*Connection) bool { return true })
		out, err := s.socket.Machine.RunBriefly(ctx, nil, s.socket.Argv("-N", "kill-serve")...)
		if err != nil {
			return s.ChangeError(err)
		}
		if !s.awaitExit(ctx) {
			return fault.New(fault.ErrOutcomeUnknown, "outcome unknown: tmux was told to exit and is still there after %s; check with get_server_info. %s",
				socket.AnswerLimit, strings.TrimSpace(out.Stderr))
		}
		s.observer.Emptied(true)
		return nil
	})
}

func (s *Link) awaitExit(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, socket.AnswerLimit)
	defer cancel()
	for pause := time.Millisecond; workers.Sleep(ctx, pause) == nil; pause = min(2*pause, ReattachDelay) {
		if _, err := s.socket.Probe(ctx); errors.Is(err, fault.ErrNoServer) {
			return true
		}
	}
	return false
}
