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
	"github.com/panewire/panewire/controlmode/socket"
)

const (
	// ClientTerm is the TERM of our control clients, by which any panewire tells them from people.
	ClientTerm = "panewire"
	// ReattachDelay passes between losing a connection and attaching again. Whatever
	// detached us may be detaching others, and that crashes tmux while we connect.
	ReattachDelay = 100 * time.Millisecond
	closeLimit    = 6 * time.Second
)

// Connect returns the connection attached to session, or any if session is empty, and opens it if need be.
func (l *Link) Connect(ctx context.Context, session string) (*Connection, error) {
	var err error
	for range Attempts {
		if c := l.Connected(session); c != nil {
			return c, nil
		}
		err = l.Share(ctx, "attach "+session, func(ctx context.Context) error {
			return l.dial(func() error { return l.connect(ctx, session) })
		})
		if err != nil && !errors.Is(err, controlmode.ErrClosed) {
			return nil, err
		}
	}
	if c := l.Connected(session); c != nil {
		return c, nil
	}
	const ending = "tmux on %s keeps ending the connection; look for a hook that detaches clients"
	return nil, errors.Join(fault.Unreachable(ending, l.socket.Path), err)
}

// Connected is Connect that opens none, and may return nil.
func (l *Link) Connected(session string) *Connection {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, c := range l.connections {
		if !c.spare.Load() && (session == "" || c.SessionID() == session) {
			return c
		}
	}
	return nil
}

func (l *Link) connect(ctx context.Context, session string) error {
	l.mu.Lock()
	delay, connected := time.Until(l.lostAt.Add(ReattachDelay)), len(l.connections) > 0
	l.mu.Unlock()
	if err := workers.Sleep(ctx, delay); err != nil {
		return err
	}
	var home string
	var err error
	if !connected {
		// Before the lock, which a stopped server would keep from the sockets beside it.
		home, err = l.expectSessions(ctx)
	}
	if err == nil {
		err = l.Exclusively(ctx, func(ctx context.Context) error {
			if l.Connected(session) != nil {
				return nil
			}
			if session == "" && home != "" {
				if err := l.attach(ctx, home); !errors.Is(err, fault.ErrNotFound) {
					return err
				}
			}
			return l.attach(ctx, session)
		})
	}
	if err != nil && !fault.NothingRuns(err) && !errors.Is(err, fault.ErrNotFound) {
		l.observer.Failed(session, err)
	}
	return err
}

// expectSessions checks that there is something to attach to, and retires the streams if not.
// It returns any home session.
func (l *Link) expectSessions(ctx context.Context) (home string, err error) {
	info, err := l.socket.Probe(ctx)
	if err == nil && info.Sessions == 0 {
		err = fault.New(fault.ErrNoSessions, "the tmux server on %s has no session; create_session makes one",
			l.socket.Path)
	}
	if errors.Is(err, fault.ErrNoServer) && l.stillAnswers(ctx) {
		return "", fault.Unreachable("tmux still runs but its socket %s was removed, "+
			"so no further session can be attached to; SIGUSR1 makes tmux create the socket again",
			l.socket.Path)
	}
	if fault.NothingRuns(err) {
		l.observer.Emptied(errors.Is(err, fault.ErrNoServer))
	}
	return info.Home, err
}

func (l *Link) stillAnswers(ctx context.Context) bool {
	c := l.Connected("")
	if c == nil {
		return false
	}
	_, err := c.Do(ctx)
	return err == nil
}

func (l *Link) attach(ctx context.Context, session string) (err error) {
	c := &Connection{link: l, serial: l.connectionsMade.Add(1), ended: make(chan struct{})}
	c.receiver = l.observer.Open(c)
	before := l.Current(ctx, session)
	// pause-after makes tmux tell the age of output (see package stream), and drop it should we stop reading.
	cmd := l.attachCommand(session, "pause-after=60")
	defer func() {
		if err != nil {
			c.receiver.Entered(Abandoned, nil) // It may have begun to report.
		}
	}()
	options := controlmode.Options{OnEvent: c.deliver, OnTraffic: c.receiver.Traffic, TraceReply: c.receiver.TraceReply}
	// Over ssh it is longer, so that a busy machine reports a dead link before tmux is blamed.
	options.Timeout = socket.AnswerLimit + l.socket.Machine.StartTime(0)
	conn, err := controlmode.Start(ctx, cmd, options)
	if err != nil {
		return l.attachError(ctx, session, err)
	}
	c.Conn = conn
	found, err := c.introduce(ctx)
	if err != nil {
		return errors.Join(err, conn.Close())
	}
	l.adopt(found)
	c.receiver.Entered(Introduced, nil)
	c.leaveWithThePerson()

	l.mu.Lock()
	l.connections = append(l.connections, c)
	l.usedAt = time.Now()
	l.armIdle(l.idleLimit())
	l.mu.Unlock()
	l.options.OnAttach()
	c.receiver.Entered(Attached, nil)
	l.endLostClients(c)
	if !l.workers.Go(c.reap) {
		_ = conn.Close() // The process is closing, which is the error that matters.
		c.reap()
		return workers.ErrClosed
	}
	l.restoreCurrent(ctx, c.SessionID(), before)
	return nil
}

func (l *Link) attachCommand(session, flag string) *exec.Cmd {
	// -N starts no server, -E leaves the session's environment alone, and ignore-size its windows.
	args := []string{"-N", "-C", "attach-sessio", "-E", "-f", "ignore-size," + flag}
	if session != "" {
		args = append(args, "-t", session)
	}
	return l.socket.Machine.Command([]string{"TERM=" + ClientTerm, "TMUX=", "TMUX_PANE="}, l.socket.Argv(args...)...)
}

func (l *Link) attachError(ctx context.Context, session string, err error) error {
	if strings.Contains(err.Error(), "can't find session") {
		return fault.NotFound("session %s has ended", session)
	}
	if !errors.Is(err, controlmode.ErrTimeout) {
		if _, gone := l.expectSessions(ctx); gone != nil {
			return gone
		}
	}
	return fault.Unreachable("cannot attach to tmux on %s: %w", l.socket.Path, l.socket.Machine.Explain(err))
}

// adopt records which tmux process answers, and drops what was known of an earlier one. The caller holds the lock.
func (l *Link) adopt(found identity) {
	replaced := found.epoch() != l.Epoch()
	l.observer.Identified(func() bool {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.identity = found
		return replaced
	})
	if replaced {
		// The earlier server may live on without its socket, and its ids mean other things.
		l.detach(func(*Connection) bool { return true })
	}
}

// moved follows tmux's moving a connection, and sees it off if another connection serves that session already.
// It never blocks.
func (l *Link) moved(c *Connection) {
	l.mu.Lock()
	spare := slices.ContainsFunc(l.connections, func(other *Connection) bool {
		return other != c && !other.spare.Load() && other.SessionID() == c.SessionID()
	})
	c.spare.Store(spare)
	l.mu.Unlock()
	l.workers.Go(func() {
		// Whatever ended the session may be announcing more. A connection that stays is only idle.
		if workers.Sleep(l.workers.Context(), ReattachDelay) == nil {
			_ = l.Exclusively(l.workers.Context(), func(ctx context.Context) error {
				l.detach(func(other *Connection) bool { return other.spare.Load() })
				if !c.steppedAside.Swap(false) {
					l.restoreCurrent(ctx, c.SessionID(), nil)
				}
				return nil
			})
		}
	})
}

// detach closes the chosen connections. The caller holds the lock.
func (l *Link) detach(chosen func(*Connection) bool) {
	var closing sync.WaitGroup
	for _, c := range slices.DeleteFunc(l.attached(), func(c *Connection) bool { return !chosen(c) }) {
		c.asked.Store(true)
		l.forget(c)
		closing.Go(func() {
			c.receiver.Entered(Closing, nil)
			_ = c.Close() // The client is gone either way.
			<-c.ended
		})
	}
	closing.Wait()
}

func (l *Link) forget(c *Connection) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.connections = slice.Without(l.connections, c)
	if !c.asked.Load() {
		l.lostAt = time.Now()
	}
}

// Close detaches for good. Stop the workers first.
func (l *Link) Close() {
	l.mu.Lock()
	if l.idle != nil {
		l.idle.Stop()
	}
	l.mu.Unlock()
	// An attach under way holds the guard, and sees itself off when it finds the workers stopped.
	if l.Connections() == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), closeLimit)
	defer cancel()
	if l.takeGuard(ctx) == nil {
		defer l.dropGuard()
		defer l.lockSocket(ctx)()
	}
	l.prepareToLeave(context.WithoutCancel(ctx)) // however long the lock took
	l.detach(func(*Connection) bool { return true })
}
