package conn

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/panewire/panewire/controlmode"
	"github.com/panewire/panewire/controlmode/socket"
)

// lockLease is how long a silent tmux may keep the lock that it shares with the other sockets of its directory.
const lockLease = 2 * time.Second

// Exclusively runs work with no other change, attach or detach under way, also in other panewire
// processes. tmux up to 3.6a crashes when it announces something to all clients while a control
// client is connecting, and every version crashes when a session changes its current window and
// ends in one pass of its event loop.
//
// Once begun, work outlasts its caller's cancellation, so that the lock is not released while tmux is still at it.
func (l *Link) Exclusively(ctx context.Context, work func(context.Context) error) error {
	began := time.Now()
	if err := l.takeGuard(ctx); err != nil {
		return err
	}
	defer l.dropGuard()
	if silent, c := l.silence(); c != nil {
		if err := l.awaitAnswer(ctx, min(silent, time.Since(began)), silent, c); err != nil {
			return err
		}
	}
	defer l.lockSocket(ctx)()
	if err := l.dropDeparted(ctx); err != nil {
		return err
	}
	return work(l.workers.Context())
}

// dropDeparted ends the connections whose clients have exited before their pipes tell us so, as when the lock's
// last holder has just killed their session. A change written to one would have an unknown outcome.
func (l *Link) dropDeparted(ctx context.Context) error {
	for _, c := range l.attached() {
		if !l.socket.Machine.Exited(c.pid) {
			continue
		}
		// A round trip decides, since --tmux-bin may run tmux where process ids mean other processes.
		switch _, err := c.Do(ctx); {
		case errors.Is(err, controlmode.ErrClosed):
			c.AwaitEnd(ctx)
		case errors.Is(err, controlmode.ErrTimeout):
			return l.SilentError()
		}
	}
	return ctx.Err()
}

// takeGuard excludes this process's other callers.
func (l *Link) takeGuard(ctx context.Context) error {
	select {
	case l.guard <- struct{}{}:
		return nil
	case <-time.After(socket.AnswerLimit):
		return l.SilentError()
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (l *Link) dropGuard() { <-l.guard }

// lockSocket excludes other processes.
func (l *Link) lockSocket(ctx context.Context) (unlock func()) {
	unlockOnce := sync.OnceFunc(l.socket.Machine.Lock(ctx, l.socket.Path))
	lease := time.AfterFunc(lockLease, func() {
		if silent, c := l.silence(); c != nil && silent >= suspectAfter {
			unlockOnce()
		}
	})
	return func() {
		lease.Stop()
		unlockOnce()
	}
}

// Busy reports that a change, an attach or a detach is under way, or waits for another process.
func (l *Link) Busy() bool { return len(l.guard) > 0 }
