package conn

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/panewire/panewire/controlmode/socket"
)

// Rest attaches to home and drops the idle connections. A new session is tmux's current one, so before is given that place back.
func (s *Link) Rest(ctx context.Context, home string, before []Attachment) error {
	if _, err := s.Connect(ctx, home); err != nil {
		return err
	}
	idle := func(c *Connection) bool { return c.SessionID() != home && !c.receiver.InUse() }
	return s.Exclusively(ctx, func(ctx context.Context) error {
		if leaving := slices.DeleteFunc(s.attached(), func(c *Connection) bool { return !idle(c) }); len(leaving) > 0 {
			stepAside(ctx, leaving...)
			s.detach(idle)
		}
		if len(before) > 0 {
			s.restoreCurrent(ctx, home, before)
		}
		return nil
	})
}

// visitLinger is how long a connection stays, unused, on a server that is only visited.
const visitLinger = 5 * time.Second

// NoteCaller marks a server as only visited while all who use its connections have their shells on the agents' server.
func (s *Link) NoteCaller(c *socket.Caller) {
	visits := c.OwnPane && !c.NamesSocket() && !s.socket.Agents
	s.mu.Lock()
	defer s.mu.Unlock()
	s.visited = visits && (s.visited || len(s.connections) == 0)
}

// Visited reports that the server is to be left alone where that is possible. See [Link.NoteCaller].
func (s *Link) Visited() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.visited
}

// idleLimit is 0 for never. The caller holds mu.
func (s *Link) idleLimit() time.Duration {
	switch limit := s.options.IdleLimit; {
	case s.socket.Agents:
		return 0
	case s.visited:
		return min(limit, visitLinger)
	default:
		return limit
	}
}

// Hold keeps the server from disconnecting for idleness until release is called.
func (s *Link) Hold() (release func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.holds++
	return sync.OnceFunc(func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.holds--
		s.usedAt = time.Now()
	})
}

// armIdle starts the idle clock. Being connected at all exposes tmux to one of its crashes. The caller holds mu.
func (s *Link) armIdle(after time.Duration) {
	if s.idleLimit() <= 0 || len(s.connections) == 0 {
		return
	}
	if s.idle == nil {
		s.idle = time.AfterFunc(after, func() { s.workers.Go(s.disconnectIfIdle) })
		return
	}
	s.idle.Reset(after)
}

func (s *Link) idleLeft() time.Duration {
	held := s.options.Held()
	s.mu.Lock()
	defer s.mu.Unlock()
	limit := s.idleLimit()
	if s.holds > 0 || held && !s.visited {
		return limit
	}
	return limit - time.Since(s.usedAt)
}

// Unheld reports that nothing keeps the server from being left.
func (s *Link) Unheld() bool {
	held := s.options.Held()
	s.mu.Lock()
	defer s.mu.Unlock()
	return !held && s.holds == 0
}

// Unused reports that the Link has neither a connection nor a hold, and since when.
func (s *Link) Unused() (since time.Time, unused bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.usedAt, len(s.connections) == 0 && s.holds == 0
}

// Disconnect leaves the server if nothing holds it, as if it had been idle.
func (s *Link) Disconnect() { s.disconnectIf(s.Unheld) }

// disconnectIf asks again at each step, since a call may come at any of them. A failure to lock leaves the connections up.
func (s *Link) disconnectIf(unused func() bool) {
	if s.Connections() == 0 || !unused() {
		return
	}
	_ = s.Exclusively(s.workers.Context(), func(ctx context.Context) error {
		if unused() {
			s.prepareToLeave(ctx)
		}
		s.detach(func(*Connection) bool { return unused() })
		return nil
	})
}

func (s *Link) disconnectIfIdle() {
	s.disconnectIf(func() bool { return s.idleLeft() <= 0 })
	left := s.idleLeft()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.armIdle(max(left, time.Millisecond))
}
