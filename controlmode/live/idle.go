package live

import (
	"context"
	"sync"
	"time"
)

// visitLinger is how long a connection stays, unused, on a server that is only visited.
const visitLinger = 5 * time.Second

// noteCaller marks a server as only visited while all who use its connections have their shells on the agents' server.
func (s *Server) noteCaller(c *caller) {
	visits := c.ownPane && c.socketName+c.socketPath == "" && !s.IsAgents()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.visited = visits && (s.visited || len(s.connections) == 0)
}

// Visited reports that the server is to be left alone where that is possible. See [Config.OwnPane].
func (s *Server) Visited() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.visited
}

// Behind reports that the stream stopped when a visit to its server ended. It catches up at its next use.
func (s *Stream) Behind() bool { return s.server.Visited() && s.connected() == nil }

// idleLimit is 0 for never. The caller holds mu.
func (s *Server) idleLimit() time.Duration {
	switch limit := s.pool.config.IdleDisconnect; {
	case s.IsAgents():
		return 0
	case s.visited:
		return min(limit, visitLinger)
	default:
		return limit
	}
}

// Hold keeps the server from disconnecting for idleness until release is called.
func (s *Server) Hold() (release func()) {
	s.enter()
	return sync.OnceFunc(s.leave)
}

func (s *Server) enter() {
	s.mu.Lock()
	s.holds++
	s.mu.Unlock()
}

func (s *Server) leave() {
	s.mu.Lock()
	s.holds--
	s.usedAt = time.Now()
	s.mu.Unlock()
}

// armIdle starts the idle clock. Being connected at all exposes tmux to one of its crashes. The caller holds mu.
func (s *Server) armIdle(after time.Duration) {
	if s.idleLimit() <= 0 || len(s.connections) == 0 {
		return
	}
	if s.idle == nil {
		s.idle = time.AfterFunc(after, func() { s.pool.spawn(s.disconnectIfIdle) })
		return
	}
	s.idle.Reset(after)
}

func (s *Server) idleLeft() time.Duration {
	held := s.pool.held()
	s.mu.Lock()
	defer s.mu.Unlock()
	limit := s.idleLimit()
	if s.holds > 0 || held && !s.visited {
		return limit
	}
	return limit - time.Since(s.usedAt)
}

// Disconnect leaves each server that nothing holds, as if it had been idle. The transcripts stay, and the next use connects again.
func (p *Pool) Disconnect() {
	var leaving sync.WaitGroup
	for _, s := range p.Servers() {
		if s.unheld() {
			s.channels.dismissUnwanted()
			leaving.Go(func() { s.disconnectIf(s.unheld) })
		}
	}
	leaving.Wait()
}

func (s *Server) unheld() bool {
	held := s.pool.held()
	s.mu.Lock()
	defer s.mu.Unlock()
	return !held && s.holds == 0
}

// disconnectIf asks again at each step, since a call may come at any of them. A failure to lock leaves the connections up.
func (s *Server) disconnectIf(unused func() bool) {
	if s.Connections() == 0 || !unused() {
		return
	}
	_ = s.exclusively(s.pool.ctx, func(ctx context.Context) error {
		if unused() {
			s.prepareToLeave(ctx)
		}
		s.detach(func(*connection) bool { return unused() })
		return nil
	})
}

func (s *Server) disconnectIfIdle() {
	s.disconnectIf(func() bool { return s.idleLeft() <= 0 })
	left := s.idleLeft()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.armIdle(max(left, time.Millisecond))
}
