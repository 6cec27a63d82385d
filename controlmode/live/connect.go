package live

import (
	"context"
	"errors"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/panewire/panewire/controlmode"
)

const (
	// clientTerm is the TERM of our control clients, by which any panewire tells them from people.
	clientTerm = "panewire"
	// reattachDelay passes between losing a connection and attaching again. Whatever
	// detached us may be detaching others, and that crashes tmux while we connect.
	reattachDelay = 100 * time.Millisecond
	closeLimit    = 6 * time.Second
)

// connection returns the connection attached to session, or any if session is empty, and opens it if need be.
func (s *Server) connection(ctx context.Context, session string) (*connection, error) {
	var err error
	for range attempts {
		if c := s.findConnection(session); c != nil {
			return c, nil
		}
		err = s.share(ctx, "attach "+session, func(ctx context.Context) error {
			return s.dial(func() error { return s.connect(ctx, session) })
		})
		if err != nil && !errors.Is(err, controlmode.ErrClosed) {
			return nil, err
		}
	}
	if c := s.findConnection(session); c != nil {
		return c, nil
	}
	return nil, errors.Join(fail(ErrUnreachable, "tmux on %s keeps ending the connection; look for a hook that detaches clients", s.socket.path), err)
}

func (s *Server) findConnection(session string) *connection {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, c := range s.connections {
		if !c.spare.Load() && (session == "" || c.sessionID() == session) {
			return c
		}
	}
	return nil
}

func (s *Server) connect(ctx context.Context, session string) error {
	s.mu.Lock()
	delay, connected := time.Until(s.lostAt.Add(reattachDelay)), len(s.connections) > 0
	s.mu.Unlock()
	if err := sleep(ctx, delay); err != nil {
		return err
	}
	var home string
	var err error
	if !connected {
		// Before the lock, which a stopped server would keep from the sockets beside it.
		home, err = s.expectSessions(ctx)
	}
	if err == nil {
		err = s.exclusively(ctx, func(ctx context.Context) error {
			if s.findConnection(session) != nil {
				return nil
			}
			if session == "" && home != "" {
				if err := s.attach(ctx, home); !errors.Is(err, ErrNotFound) {
					return err
				}
			}
			return s.attach(ctx, session)
		})
	}
	if err != nil && !nothingRuns(err) && !errors.Is(err, ErrNotFound) {
		s.announce(Event{Connection: Failed, Session: session, Err: err})
	}
	return err
}

// expectSessions checks that there is something to attach to, and retires the streams if not. It returns any home session.
func (s *Server) expectSessions(ctx context.Context) (home string, err error) {
	info, err := s.machine.probe(ctx, s.socket)
	if err == nil && info.Sessions == 0 {
		err = fail(errNoSessions, "the tmux server on %s has no session; create_session makes one", s.socket.path)
	}
	if errors.Is(err, ErrNoServer) && s.stillAnswers(ctx) {
		return "", fail(ErrUnreachable, "tmux still runs but its socket %s was removed, so no further session can be attached to; "+
			"SIGUSR1 makes tmux create the socket again", s.socket.path)
	}
	if nothingRuns(err) {
		for _, stream := range s.Streams() {
			stream.retire(errors.Is(err, ErrNoServer))
		}
	}
	return info.home, err
}

func (s *Server) stillAnswers(ctx context.Context) bool {
	c := s.findConnection("")
	if c == nil {
		return false
	}
	_, err := c.conn.Do(ctx)
	return err == nil
}

func (s *Server) attach(ctx context.Context, session string) (err error) {
	c, before := newConnection(s), s.current(ctx, session)
	// pause-after makes tmux tell the age of output (see fallenBehind), and drop it should we stop reading.
	cmd := s.attachCommand(session, "pause-after=60")
	defer func() {
		if err != nil {
			s.followers.publish(c.stamp(Event{Connection: Failed})) // It may have begun to report.
		}
	}()
	conn, err := controlmode.Start(ctx, cmd, controlmode.Options{OnEvent: c.route, OnTraffic: c.traffic, TraceReply: c.traceReply})
	if err != nil {
		return s.attachError(ctx, session, err)
	}
	c.conn = conn
	found, err := c.introduce(ctx)
	if err != nil {
		return errors.Join(err, conn.Close())
	}
	s.adopt(found)
	c.pauseEarly(found.version)
	c.leaveWithThePerson()

	s.mu.Lock()
	s.connections = append(s.connections, c)
	s.usedAt = time.Now()
	s.armIdle(s.idleLimit())
	s.mu.Unlock()
	s.pool.keep(s)
	if s.Connections() == 1 {
		for _, stream := range s.Streams() {
			stream.recheck() // Its pane may have closed while we were away.
		}
	}
	c.announce(Attached, nil)
	s.endLostClients(c)
	if !s.pool.spawn(c.reap) {
		_ = conn.Close() // The Pool is closing, which is the error that matters.
		c.reap()
		return errPoolClosed
	}
	s.restoreCurrent(ctx, c.sessionID(), before)
	return nil
}

func (s *Server) attachCommand(session, flag string) *exec.Cmd {
	// -N starts no server, -E leaves the session's environment alone, and ignore-size its windows.
	args := []string{"-N", "-C", "attach-sessio", "-E", "-f", "ignore-size," + flag}
	if session != "" {
		args = append(args, "-t", session)
	}
	return s.machine.Command([]string{"TERM=" + clientTerm, "TMUX=", "TMUX_PANE="}, s.machine.argv(s.socket, args...)...)
}

func (s *Server) attachError(ctx context.Context, session string, err error) error {
	if strings.Contains(err.Error(), "can't find session") {
		return fail(ErrNotFound, "session %s has ended", session)
	}
	if !errors.Is(err, controlmode.ErrTimeout) {
		if _, gone := s.expectSessions(ctx); gone != nil {
			return gone
		}
	}
	return fail(ErrUnreachable, "cannot attach to tmux on %s: %w", s.socket.path, s.machine.Explain(err))
}

// adopt records which tmux process answers, and drops what was known of an earlier one. The caller holds the lock.
func (s *Server) adopt(found identity) {
	s.mu.Lock()
	var stale map[string]*Stream
	replaced := found.epoch() != s.identity.epoch()
	if replaced {
		stale, s.streams = s.streams, map[string]*Stream{}
	}
	s.identity = found
	s.mu.Unlock()
	for _, stream := range stale {
		stream.retire(true)
	}
	// A server whose socket was removed passed for gone, and its panes with it.
	for _, stream := range s.Streams() {
		if stream.Status().ServerGone {
			s.mu.Lock()
			delete(s.streams, stream.id)
			s.mu.Unlock()
		}
	}
	if replaced {
		// The earlier server may live on without its socket, and its ids mean other things.
		s.detach(func(*connection) bool { return true })
	}
}

// moved follows tmux's moving a connection, and sees it off if another connection serves that session already. It never blocks.
func (s *Server) moved(c *connection) {
	s.mu.Lock()
	spare := slices.ContainsFunc(s.connections, func(other *connection) bool {
		return other != c && !other.spare.Load() && other.sessionID() == c.sessionID()
	})
	c.spare.Store(spare)
	s.mu.Unlock()
	s.pool.spawn(func() {
		// Whatever ended the session may be announcing more. A connection that stays is only idle.
		if sleep(s.pool.ctx, reattachDelay) == nil {
			_ = s.exclusively(s.pool.ctx, func(ctx context.Context) error {
				s.detach(func(other *connection) bool { return other.spare.Load() })
				if !c.steppedAside.Swap(false) {
					s.restoreCurrent(ctx, c.sessionID(), nil)
				}
				return nil
			})
		}
	})
}

// detach closes the chosen connections. The caller holds the lock.
func (s *Server) detach(chosen func(*connection) bool) {
	var closing sync.WaitGroup
	for _, c := range slices.DeleteFunc(s.attached(), func(c *connection) bool { return !chosen(c) }) {
		c.asked.Store(true)
		s.forget(c)
		closing.Go(func() {
			c.pauseAll()
			_ = c.conn.Close() // The client is gone either way.
			<-c.ended
		})
	}
	closing.Wait()
}

func (s *Server) forget(c *connection) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.connections = without(s.connections, c)
	if !c.asked.Load() {
		s.lostAt = time.Now()
	}
}

func (s *Server) close() {
	s.mu.Lock()
	if s.idle != nil {
		s.idle.Stop()
	}
	s.mu.Unlock()
	// An attach under way holds the guard, and sees itself off when it finds the Pool closed.
	if s.Connections() == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), closeLimit)
	defer cancel()
	if s.takeGuard(ctx) == nil {
		defer s.dropGuard()
		defer s.lockSocket(ctx)()
	}
	s.prepareToLeave(ctx)
	s.detach(func(*connection) bool { return true })
}
