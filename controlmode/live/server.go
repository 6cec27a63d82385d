package live

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/panewire/panewire/controlmode"
	"github.com/panewire/panewire/controlmode/host"
)

// attempts bounds how often work that is safe to repeat is tried on a new connection.
const attempts = 4

// Server is the model of the tmux server on one socket. It outlives that
// server, and follows the next one to listen there.
type Server struct {
	pool    *Pool
	machine *machine
	socket  socket
	guard   chan struct{} // see exclusively
	readers chan struct{} // see plainClients
	flights singleflight.Group

	followers       followers
	channels        channels
	latency         latency
	lost            lostClients
	survey          survey
	connectionsMade atomic.Uint64

	mu          sync.Mutex
	connections []*connection
	streams     map[string]*Stream
	identity    identity
	lostAt      time.Time // when a connection last ended unasked
	dialling    dialling
	holds       int
	visited     bool // see noteCaller
	usedAt      time.Time
	idle        *time.Timer
}

// identity tells one tmux process from the next on the same socket.
type identity struct {
	pid, started string
	version      controlmode.Version
}

func newServer(p *Pool, m *machine, at socket) *Server {
	return &Server{
		pool: p, machine: m, socket: at, usedAt: time.Now(), survey: survey{turn: make(chan struct{}, 1)},
		guard: make(chan struct{}, 1), readers: make(chan struct{}, plainClients), streams: map[string]*Stream{},
	}
}

// share lets callers share one run of slow work, which goes on when they give
// up: a half-finished attach or seed must not be abandoned.
func (s *Server) share(ctx context.Context, key string, work func(context.Context) error) error {
	run := func() (any, error) {
		done := make(chan error)
		if !s.pool.spawn(func() { done <- work(s.pool.ctx) }) {
			return nil, errPoolClosed
		}
		return nil, <-done
	}
	select {
	case result := <-s.flights.DoChan(key, run):
		return result.Err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Host is the machine that the server runs on.
func (s *Server) Host() *host.Host { return s.machine.Host }

// SocketName is the socket's name, as for tmux -L, or the last part of its path.
func (s *Server) SocketName() string { return s.socket.name }

// SocketPath is the socket's resolved path.
func (s *Server) SocketPath() string { return s.socket.path }

// Epoch names the tmux process last connected to. Ids repeat after a restart,
// so an id means the same thing only within one epoch.
func (s *Server) Epoch() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.identity.epoch()
}

func (i identity) epoch() string { return i.pid + "@" + i.started }

// Version is the version of the tmux process last connected to.
func (s *Server) Version() controlmode.Version {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.identity.version
}

// Connections is how many control clients are attached for this Server.
func (s *Server) Connections() int { return len(s.attached()) }

func (s *Server) attached() []*connection {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.connections)
}

// Info asks the server about itself, without opening a lasting connection.
func (s *Server) Info(ctx context.Context) (Info, error) {
	if c := s.findConnection(""); c != nil {
		reply, err := c.conn.Do(ctx, controlmode.Cmd("list-sessions", "-F", "#{session_id}"))
		if !errors.Is(err, controlmode.ErrClosed) {
			return Info{Version: s.Version(), Sessions: len(reply.Lines())}, err
		}
	}
	return s.machine.probe(ctx, s.socket)
}

// Query runs commands that change nothing, as one line. It repeats them when
// the connection ends under them. At most one of them may print text that a
// pane controls. On a server with no session, the reply is a single block.
func (s *Server) Query(ctx context.Context, cmds ...controlmode.Command) (controlmode.Reply, error) {
	reply, err := s.query(ctx, cmds...)
	if errors.Is(err, errNoSessions) {
		reply, err = s.machine.script(ctx, s.machine.argv(s.socket, "-N"), cmds...)
		return reply, refusal(err)
	}
	return reply, err
}

// query is Query on a connection, so it fails on a server with no session.
func (s *Server) query(ctx context.Context, cmds ...controlmode.Command) (reply controlmode.Reply, err error) {
	var plain plainQuery
	unattached := s.readsUnattached(ctx)
	if unattached {
		plain, unattached = newPlainQuery(cmds)
	}
	if !unattached { // What needs no connection does not keep one.
		s.enter()
		defer s.leave()
	}
	for range attempts {
		var c *connection
		if unattached && s.findConnection("") == nil {
			return s.queryUnattached(ctx, plain)
		}
		if c, err = s.connection(ctx, ""); err != nil {
			return reply, err
		}
		if reply, err = c.ask(ctx, cmds); !errors.Is(err, controlmode.ErrClosed) {
			break
		}
		c.awaitEnd(ctx)
	}
	return reply, refusal(err)
}

// Change runs commands that change tmux, as one line, with no other change and
// no attach or detach under way. The line must not both change a session's
// current window and end that session: tmux crashes on that. A change whose
// reply is lost fails with [ErrOutcomeUnknown].
func (s *Server) Change(ctx context.Context, cmds ...controlmode.Command) (controlmode.Reply, error) {
	return s.change(ctx, false, cmds)
}

// create is Change that starts a server when there is none.
func (s *Server) create(ctx context.Context, cmds ...controlmode.Command) (controlmode.Reply, error) {
	return s.change(ctx, true, cmds)
}

func (s *Server) change(ctx context.Context, mayStart bool, cmds []controlmode.Command) (reply controlmode.Reply, err error) {
	s.enter()
	defer s.leave()
	choose := func() (*connection, error) { return s.connection(ctx, "") }
	err = s.exclusivelyOn(ctx, choose, func(ctx context.Context, c *connection) (err error) {
		reply, err = s.changeOn(ctx, c, cmds)
		return err
	})
	if errors.Is(err, errNoSessions) || (mayStart && errors.Is(err, ErrNoServer)) {
		return s.changeUnattached(ctx, mayStart, cmds)
	}
	return reply, err
}

// exclusivelyOn runs work under the lock on the chosen connection, and chooses again if that had ended before the work was sent.
func (s *Server) exclusivelyOn(ctx context.Context, choose func() (*connection, error), work func(context.Context, *connection) error) (err error) {
	for range attempts {
		var c *connection
		if c, err = choose(); err != nil {
			return err
		}
		if err = s.exclusively(ctx, func(ctx context.Context) error { return work(ctx, c) }); !neverSent(err) {
			break
		}
		c.awaitEnd(ctx)
	}
	return err
}

// neverSent reports that the connection had ended before a request left, so that it may be sent on the next.
func neverSent(err error) bool {
	return errors.Is(err, controlmode.ErrClosed) && errors.Is(err, controlmode.ErrNotSent)
}

func (s *Server) changeOn(ctx context.Context, c *connection, cmds []controlmode.Command) (controlmode.Reply, error) {
	for _, cmd := range cmds {
		if err := c.checkFloating(ctx, cmd); err != nil {
			return controlmode.Reply{}, refusal(err)
		}
	}
	if slices.ContainsFunc(cmds, mayEndSession) {
		return s.endSessions(ctx, c, cmds)
	}
	reply, err := c.conn.Do(ctx, cmds...)
	return reply, s.changeError(err)
}

func mayEndSession(cmd controlmode.Command) bool {
	return len(cmd) > 0 && (strings.HasPrefix(cmd[0], "kill-") || cmd[0] == "move-window")
}

func (s *Server) changeUnattached(ctx context.Context, start bool, cmds []controlmode.Command) (reply controlmode.Reply, err error) {
	c := s.pool.callerOf(ctx)
	argv := s.machine.argvWithout(c.withheld(), s.socket, "-N")
	err = s.exclusively(ctx, func(ctx context.Context) (err error) {
		var first []controlmode.Command
		if ctx = c.bind(ctx); start {
			ctx, argv, first = s.starting(ctx)
		}
		reply, err = s.machine.script(ctx, argv, append(first, cmds...)...)
		return s.changeError(err)
	})
	return reply, err
}
