package debugsock

import (
	"context"
	"crypto/rand"
	"net"
	"os"
	"runtime/debug"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/panewire/panewire/cmd/panewire/internal/daemon/sockdir"
	"github.com/panewire/panewire/controlmode/live"
	"github.com/panewire/panewire/controlmode/stream"
	"github.com/panewire/panewire/tools"
)

const maxViewers = 32

// Config configures a Source.
type Config struct {
	Version   string
	Transport string // how the process serves MCP, for people to read
	// Follow lets viewers start following the panes they look at. It is for a Service with no agent,
	// since following changes what tools see.
	Follow bool
	Log    zerolog.Logger
}

// Source shows one tools.Service to viewers. It does not own the Service, and must be closed first.
type Source struct {
	config    Config
	pool      *live.Pool
	doing     func(*stream.Stream) string
	obey      func(context.Context, tools.Order) tools.Activity
	started   time.Time
	calls     recorder
	approvals tools.Inbox
	marker    func() string // see query

	ctx     context.Context
	cancel  context.CancelFunc
	workers sync.WaitGroup
	seats   chan struct{}

	listening sync.Once

	mu       sync.Mutex
	agents   []*agent
	asLatest func(context.Context) context.Context
}

// New returns a Source of the Service's panes. It shows no call before [Source.Watch].
func New(service *tools.Service, config Config) *Source {
	s := &Source{
		config: config, pool: service.Pool(), doing: service.PaneState, obey: service.Obey, started: time.Now(),
		marker: sync.OnceValue(rand.Text), seats: make(chan struct{}, maxViewers),
	}
	s.ctx, s.cancel = context.WithCancel(context.Background())
	return s
}

// Listen opens the debug socket in the background, unless it has done so. A failure is logged and costs only the
// socket.
func (s *Source) Listen() { s.listening.Do(func() { s.spawn(&s.workers, s.accept) }) }

// Attach returns a viewer's end of a connection within this process.
func (s *Source) Attach() (*Conn, error) {
	clientEnd, serverEnd := net.Pipe()
	s.admit(serverEnd)
	return greet(clientEnd)
}

// Close removes the socket, and waits until the viewers have been sent their last frame or dropped.
func (s *Source) Close() {
	s.cancel()
	s.workers.Wait()
}

func (s *Source) accept() {
	listener, path, err := listen()
	if err != nil {
		s.config.Log.Warn().Err(err).Msg("no debug socket, so panewire tui cannot attach; " +
			"--no-debug-socket silences this")
		return
	}
	defer func() { _ = os.Remove(path) }()
	context.AfterFunc(s.ctx, func() { _ = listener.Close() })
	s.spawn(&s.workers, func() {
		// Not at once: it would compete with the answer to the client's first request.
		if pause(s.ctx, 100*time.Millisecond, nil) {
			sockdir.Sweep(socketSuffix)
		}
	})
	for conn := sockdir.Accept(listener); conn != nil; conn = sockdir.Accept(listener) {
		s.admit(conn)
	}
}

func (s *Source) admit(conn net.Conn) {
	select {
	case s.seats <- struct{}{}:
		s.spawn(&s.workers, func() {
			defer func() { <-s.seats }()
			s.serve(conn)
		})
	default:
		_ = conn.Close()
	}
}

// spawn runs work in a group. A fault in watching a server must not end it.
func (s *Source) spawn(group *sync.WaitGroup, work func()) {
	group.Go(func() {
		defer func() {
			if cause := recover(); cause != nil {
				s.config.Log.Error().Any("cause", cause).Bytes("stack", debug.Stack()).Msg("the debug socket panicked")
			}
		}()
		work()
	})
}

// pause waits for a duration or a wake-up, and reports false once ctx has ended.
func pause(ctx context.Context, limit time.Duration, wake <-chan struct{}) bool {
	select {
	case <-time.After(limit):
	case <-wake:
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// nudge leaves a wake-up in a channel of capacity one.
func nudge(wake chan<- struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}
