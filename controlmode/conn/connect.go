package conn

import (
	"context"
	"errors"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/panewire/panewire/controlmode"
	"github.com/panewire/panewire/controlmode/fault"
	"github.com/panewire/panewire/controlmode/internal/slice"
	"github.com/panewire/panewire/controlmode/internal/workers"
)

const (
	// clientTerm is the TERM of our control clients, by which any panewire tells them from people.
	ClientTerm = "panewire"
	// reattachDelay passes between losing a connection and attaching again. Whatever
	// detached us may be detaching others, and that crashes tmux while we connect.
	ReattachDelay = 100 * time.Millisecond
	closeLimit    = 6 * time.Second
)

// Connect returns the connection attached to session, or any if session is empty, and opens it if need be.
func (s *Link) Connect(ctx context.Context, session string) (*Connection, error) {
	var err error
	for range Attempts {
		if c := s.Connected(session); c != nil {
			return c, nil
		}
		err = s.Share(ctx, "attach "+session, func(ctx context.Context) error {
			return s.dial(func() error { return s.connect(ctx, session) })
		})
		if err != nil && !errors.Is(err, controlmode.ErrClosed) {
			return nil, err
		}
	}
	if c := s.Connected(session); c != nil {
		return c, nil
	}
	return nil, errors.Join(fault.New(fault.ErrUnreachable, "tmux on %s keeps ending the connection; look for a hook that detaches clients", s.socket.Path), err)
}

// Connected is Connect that opens none, and may return nil.
func (s *Link) Connected(session string) *Connection {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, c := range s.connections {
		if !c.spare.Load() && (session == "" || c.SessionID() == session) {
			return c
		}
	}
	return nil
}

func (s *Link) connect(ctx context.Context, session string) error {
	s.mu.Lock()
	delay, connected := time.Until(s.lostAt.Add(ReattachDelay)), len(s.connections) > 0
	s.mu.Unlock()
	if err := workers.Sleep(ctx, delay); err != nil {
		return err
	}
	var home string
	var err error
	if !connected {
		// Before the lock, which a stopped server would keep from the sockets beside it.
		home, err = s.expectSessions(ctx)
	}
	if err == nil {
		err = s.Exclusively(ctx, func(ctx context.Context) error {
			if s.Connected(session) != nil {
				return nil
			}
			if session == "" && home != "" {
				if err := s.attach(ctx, home); !errors.Is(err, fault.ErrNotFound) {
					return err
				}
			}
			return s.attach(ctx, session)
		})
	}
	if err != nil && !fault.NothingRuns(err) && !errors.Is(err, fault.ErrNotFound) {
		s.observer.Failed(session, err)
	}
	return err
}

// expectSessions checks that there is something to attach to, and retires the streams if not. It returns any home session.
func (s *Link) expectSessions(ctx context.Context) (home string, err error) {
	info, err := s.socket.Probe(ctx)
	if err == nil && info.Sessions == 0 {
		err = fault.New(fault.ErrNoSessions, "the tmux server on %s has no session; create_session makes one", s.socket.Path)
	}
	if errors.Is(err, fault.ErrNoServer) && s.stillAnswers(ctx) {
		return "", fault.New(fault.ErrUnreachable, "tmux still runs but its socket %s was removed, so no further session can be attached to; "+
			"SIGUSR1 makes tmux create the socket again", s.socket.Path)
	}
	if fault.NothingRuns(err) {
		s.observer.Emptied(errors.Is(err, fault.ErrNoServer))
	}
	return info.Home, err
}

func (s *Link) stillAnswers(ctx context.Context) bool {
	c := s.Connected("")
	if c == nil {
		return false
	}
	_, err := c.Do(ctx)
	return err == nil
}

func (s *Link) attach(ctx context.Context, session string) (err error) {
	c := &Connection{link: s, serial: s.connectionsMade.Add(1), ended: make(chan struct{})}
	c.receiver = s.observer.Open(c)
	before := s.Current(ctx, session)
	// pause-after makes tmux tell the age of output (see package stream), and drop it should we stop reading.
	cmd := s.attachCommand(session, "pause-after=60")
	defer func() {
		if err != nil {
			c.receiver.Entered(Abandoned, nil) // It may have begun to report.
		}
	}()
	options := controlmode.Options{OnEvent: c.deliver, OnTraffic: c.receiver.Traffic, TraceReply: c.receiver.TraceReply}
	conn, err := controlmode.Start(ctx, cmd, options)
	if err != nil {
		return s.attachError(ctx, session, err)
	}
	c.Conn = conn
	found, err := c.introduce(ctx)
	if err != nil {
		return errors.Join(err, conn.Close())
	}
	s.adopt(found)
	c.receiver.Entered(Introduced, nil)
	c.leaveWithThePerson()

	s.mu.Lock()
	s.connections = append(s.connections, c)
	s.usedAt = time.Now()
	s.armIdle(s.idleLimit())
	s.mu.Unlock()
	s.options.OnAttach()
	c.receiver.Entered(Attached, nil)
	s.endLostClients(c)
	if !s.workers.Go(c.reap) {
		_ = conn.Close() // The process is closing, which is the error that matters.
		c.reap()
		return workers.ErrClosed
	}
	s.restoreCurrent(ctx, c.SessionID(), before)
	return nil
}

func (s *Link) attachCommand(session, flag string) *exec.Cmd {
	// -N starts no server, -E leaves the session's environment alone, and ignore-size its windows.
	args := []string{"-N", "-C", "attach-sessio", "-E", "-f", "ignore-size," + flag}
	if session != "" {
		args = append(args, "-t", session)
	}
	return s.socket.Machine.Command([]string{"TERM=" + ClientTerm, "TMUX=", "TMUX_PANE="}, s.socket.Argv(args...)...)
}

func (s *Link) attachError(ctx context.Context, session string, err error) error {
	if strings.Contains(err.Error(), "can't find session") {
		return fault.New(fault.ErrNotFound, "session %s has ended", session)
	}
	if !errors.Is(err, controlmode.ErrTimeout) {
		if _, gone := s.expectSessions(ctx); gone != nil {
			return gone
		}
	}
	return fault.New(fault.ErrUnreachable, "cannot attach to tmux on %s: %w", s.socket.Path, s.socket.Machine.Explain(err))
}

// adopt records which tmux process answers, and drops what was known of an earlier one. The caller holds the lock.
func (s *Link) adopt(found identity) {
	replaced := found.epoch() != s.Epoch()
	s.observer.Identified(func() bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.identity = found
		return replaced
	})
	if replaced {
		// The earlier server may live on without its socket, and its ids mean other things.
		s.detach(func(*Connection) bool { return true })
	}
}

// moved follows tmux's moving a connection, and sees it off if another connection serves that session already. It never blocks.
func (s *Link) moved(c *Connection) {
	s.mu.Lock()
	spare := slices.ContainsFunc(s.connections, func(other *Connection) bool {
		return other != c && !other.spare.Load() && other.SessionID() == c.SessionID()
	})
	c.spare.Store(spare)
	s.mu.Unlock()
	s.workers.Go(func() {
		// Whatever ended the session may be announcing more. A connection that stays is only idle.
		if workers.Sleep(s.workers.Context(), ReattachDelay) == nil {
			_ = s.Exclusively(s.workers.Context(), func(ctx context.Context) error {
				s.detach(func(other *Connection) bool { return other.spare.Load() })
				if !c.steppedAside.Swap(false) {
					s.restoreCurrent(ctx, c.SessionID(), nil)
				}
				return nil
			})
		}
	})
}

// detach closes the chosen connections. The caller holds the lock.
func (s *Link) detach(chosen func(*Connection) bool) {
	var closing sync.WaitGroup
	for _, c := range slices.DeleteFunc(s.attached(), func(c *Connection) bool { return !chosen(c) }) {
		c.asked.Store(true)
		s.forget(c)
		closing.Go(func() {
			c.receiver.Entered(Closing, nil)
			_ = c.Conn.Close() // The client is gone either way.
			<-c.ended
		})
	}
	closing.Wait()
}

func (s *Link) forget(c *Connection) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.connections = slice.Without(s.connections, c)
	if !c.asked.Load() {
		s.lostAt = time.Now()
	}
}

// Close detaches for good. Stop the workers first.
func (s *Link) Close() {
	s.mu.Lock()
	if s.idle != nil {
		s.idle.Stop()
	}
	s.mu.Unlock()
	// An attach under way holds the guard, and sees itself off when it finds the workers stopped.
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
	s.detach(func(*Connection) bool { return true })
}
