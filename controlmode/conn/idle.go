package conn

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/panewire/panewire/controlmode/socket"
)

// Rest attaches to home and drops the idle connections.
// A new session is tmux's current one, so that role goes back to before.
func (l *Link) Rest(ctx context.Context, home string, before []Attachment) error {
	if _, err := l.Connect(ctx, home); err != nil {
		return err
	}
	idle := func(c *Connection) bool { return c.SessionID() != home && !c.receiver.InUse() }
	return l.Exclusively(ctx, func(ctx context.Context) error {
		if leaving := slices.DeleteFunc(l.attached(), func(c *Connection) bool { return !idle(c) }); len(leaving) > 0 {
			stepAside(ctx, leaving...)
			l.detach(idle)
		}
		if len(before) > 0 {
			l.restoreCurrent(ctx, home, before)
		}
		return nil
	})
}

// visitLinger is how long a connection stays, unused, on a server that is only visited.
const visitLinger = 5 * time.Second

// NoteCaller marks a server as only visited while all who use its connections have their shells on the agents' server.
func (l *Link) NoteCaller(c *socket.Caller) {
	visits := c.OwnPane && !c.NamesSocket() && !l.socket.Agents
	l.mu.Lock()
	defer l.mu.Unlock()
	l.visited = visits && (l.visited || len(l.connections) == 0)
}

// Visited reports that the server is to be left alone where that is possible. See [Link.NoteCaller].
func (l *Link) Visited() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.visited
}

// idleLimit is 0 for never. The caller holds mu.
func (l *Link) idleLimit() time.Duration {
	switch limit := l.options.IdleLimit; {
	case l.socket.Agents:
		return 0
	case l.visited:
		return min(limit, visitLinger)
	default:
		return limit
	}
}

// Hold keeps the server from disconnecting for idleness until release is called.
func (l *Link) Hold() (release func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.holds++
	return sync.OnceFunc(func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.holds--
		l.usedAt = time.Now()
	})
}

// armIdle starts the idle clock. Being connected at all exposes tmux to one of its crashes. The caller holds mu.
func (l *Link) armIdle(after time.Duration) {
	if l.idleLimit() <= 0 || len(l.connections) == 0 {
		return
	}
	if l.idle == nil {
		l.idle = time.AfterFunc(after, func() { l.workers.Go(l.disconnectIfIdle) })
		return
	}
	l.idle.Reset(after)
}

func (l *Link) idleLeft() time.Duration {
	held := l.options.Held()
	l.mu.Lock()
	defer l.mu.Unlock()
	limit := l.idleLimit()
	if l.holds > 0 || held && !l.visited {
		return limit
	}
	return limit - time.Since(l.usedAt)
}

// Unused reports that the Link has neither a connection nor a hold, and since when.
func (l *Link) Unused() (since time.Time, unused bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.usedAt, len(l.connections) == 0 && l.holds == 0
}

// disconnectIf asks again at each step, since a call may come at any of them.
// A failure to lock leaves the connections up.
func (l *Link) disconnectIf(unused func() bool) {
	if l.Connections() == 0 || !unused() {
		return
	}
	_ = l.Exclusively(l.workers.Context(), func(ctx context.Context) error {
		if unused() {
			l.prepareToLeave(ctx)
		}
		l.detach(func(*Connection) bool { return unused() })
		return nil
	})
}

func (l *Link) disconnectIfIdle() {
	l.disconnectIf(func() bool { return l.idleLeft() <= 0 })
	left := l.idleLeft()
	l.mu.Lock()
	defer l.mu.Unlock()
	l.armIdle(max(left, time.Millisecond))
}
