// Package conn keeps the control-mode connections to one tmux server: it attaches, loses and leaves them without
// disturbing a person's clients, and runs queries and changes on them. What they report goes to an [Observer].
//
// tmux streams only the session that a client is attached to, so there is one connection for each session that is
// asked for. Changes, attaches and detaches exclude each other, also between processes: see [Link.Exclusively].
package conn

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/panewire/panewire/controlmode"
	"github.com/panewire/panewire/controlmode/fault"
	"github.com/panewire/panewire/controlmode/internal/workers"
	"github.com/panewire/panewire/controlmode/socket"
)

// Options are what a Link shares with the others of its process.
type Options struct {
	Workers   *workers.Group
	IdleLimit time.Duration // 0 is never; the agents' server is never left for idleness
	Held      func() bool   // reports that no server is to be left for idleness, unless it is only visited
	OnAttach  func()
}

// Observer learns what becomes of a Link's server.
type Observer interface {
	// Open returns what takes the reports of a connection that is about to start.
	Open(*Connection) Receiver
	// Identified must call record, which makes a tmux process the Link's, and reports whether it is a new one.
	Identified(record func() (replaced bool))
	// Failed says that a session could not be attached to.
	Failed(session string, err error)
	// Emptied says that no pane is left.
	Emptied(serverGone bool)
}

// Link is the connections to the tmux server on one socket. It outlives that server, and follows the next one to
// listen there.
type Link struct {
	socket   socket.Socket
	options  Options
	workers  *workers.Group
	observer Observer
	guard    chan struct{} // see Exclusively
	readers  chan struct{} // see plainClients
	flights  singleflight.Group

	roundTrip       atomic.Int64
	lost            lostClients
	connectionsMade atomic.Uint64

	mu          sync.Mutex
	connections []*Connection
	identity    identity
	lostAt      time.Time // when a connection last ended unasked
	dialling    dialling
	holds       int
	visited     bool // see NoteCaller
	usedAt      time.Time
	idle        *time.Timer
}

// NewLink returns a Link that connects at first use.
func NewLink(at socket.Socket, observer Observer, options Options) *Link {
	return &Link{
		socket: at, options: options, workers: options.Workers, observer: observer, usedAt: time.Now(),
		guard: make(chan struct{}, 1), readers: make(chan struct{}, plainClients),
	}
}

// Attempts bounds how often work that is safe to repeat is tried on a new connection.
const Attempts = 4

// identity tells one tmux process from the next on the same socket.
type identity struct {
	pid, started string
	version      controlmode.Version
}

const identityFormat = "#{pid}\t#{start_time}\t#{version}"

// readIdentity reads a row that starts with identityFormat, and returns the given number of further fields.
func readIdentity(row string, further int) (identity, []string, error) {
	fields := controlmode.SplitFields(row)
	if len(fields) != 3+further {
		return identity{}, nil, fault.Unreachable("tmux gave an unexpected answer: %q", row)
	}
	version, err := controlmode.ParseVersion(fields[2])
	return identity{pid: fields[0], started: fields[1], version: version}, fields[3:], err
}

// Share lets callers share one run of slow work, which goes on when they give
// up: a half-finished attach or seed must not be abandoned.
func (l *Link) Share(ctx context.Context, key string, work func(context.Context) error) error {
	run := func() (any, error) {
		done := make(chan error)
		if !l.workers.Go(func() { done <- work(l.workers.Context()) }) {
			return nil, workers.ErrClosed
		}
		return nil, <-done
	}
	select {
	case result := <-l.flights.DoChan(key, run):
		return result.Err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Epoch names the tmux process last connected to. Ids repeat after a restart,
// so an id means the same thing only within one epoch.
func (l *Link) Epoch() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.identity.epoch()
}

func (i identity) epoch() string { return i.pid + "@" + i.started }

// Version is the version of the tmux process last connected to.
func (l *Link) Version() controlmode.Version {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.identity.version
}

// Connections is how many control clients are attached.
func (l *Link) Connections() int { return len(l.attached()) }

func (l *Link) attached() []*Connection {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.connections)
}

// PID is the process id of the tmux last connected to.
func (l *Link) PID() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.identity.pid
}
