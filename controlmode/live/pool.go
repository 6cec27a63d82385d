// Package live models running tmux servers over persistent control-mode connections.
//
// A [Pool] holds one [Server] per socket. A Server connects at first use and
// answers reads from tmux in one round trip, because tmux is silent about many
// changes. A pane that is asked for as a [Stream] is followed from then on: its
// output feeds a transcript and wakes whoever watches it. Every other pane is
// paused, since streaming slows a flood.
//
// tmux streams only the session that a client is attached to, so a Server opens
// one more connection for each other session with a followed pane.
package live

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/panewire/panewire/controlmode"
	"github.com/panewire/panewire/controlmode/host"
)

const (
	defaultPaneBytes  = 8 << 20
	defaultTotalBytes = 128 << 20
	defaultSocketName = "default"
	maxServers        = 1024
)

// Config says which tmux servers a Pool reaches and what it may keep.
type Config struct {
	TmuxBin        string        // default "tmux"
	SocketName     string        // the socket of calls that name none, as tmux -L
	SocketPath     string        // the same as tmux -S; it wins over SocketName
	Hosts          []string      // ssh destinations; none means this machine
	SSHConfig      string        // ssh -F
	IdleDisconnect time.Duration // 0 is never; the agents' server is never left for idleness
	PaneBytes      int           // bound of one transcript; default 8 MiB
	TotalBytes     int           // bound of all transcripts; default 128 MiB
	PauseFile      string        // while this file exists, a person has taken over every server
	Log            zerolog.Logger
	PassEnv        []string // the MCP host's variables and model providers' keys that tmux may have; it gets no others of them
	Unmask         []string // the variables whose values are not masked, although they look like credentials

	// OwnPane says that the caller has shells of its own. If it starts the agents' server, that reads no tmux.conf. If it has
	// named no socket, it only visits any other server: see [OnlyReading]; its connections there leave within seconds.
	OwnPane bool

	// Caller has the directory, the environment and the pane that count as our own. Nil is this process.
	Caller *host.Caller
}

// Pool is the set of tmux servers that one process talks to.
type Pool struct {
	config   Config
	caller   *caller
	machines []*machine
	events   controlmode.Bus[Event]
	streams  registry
	vault    vault

	ctx     context.Context
	cancel  context.CancelFunc
	workers sync.WaitGroup

	naming  sync.Mutex // taken before any Server's mu
	servers []*Server
	byName  map[serverName]*Server

	mu     sync.Mutex
	holds  int
	closed bool
}

// serverName is a socket as it was asked for: by a name, or else by a path.
type serverName struct{ host, socket, path string }

// NewPool returns a Pool. It starts no process.
func NewPool(config Config) (*Pool, error) {
	config.TmuxBin = cmp.Or(config.TmuxBin, "tmux")
	config.PaneBytes = cmp.Or(config.PaneBytes, defaultPaneBytes)
	config.TotalBytes = cmp.Or(config.TotalBytes, defaultTotalBytes)
	if err := checkSocketName(config.SocketName); err != nil {
		return nil, err
	}
	p := &Pool{config: config, caller: newCaller(config), byName: map[serverName]*Server{}}
	p.streams.limit = int64(config.TotalBytes)
	p.LearnCredentials(context.Background(), config.Caller.Environ())
	for _, destination := range config.Hosts {
		remote, err := host.SSH(destination, host.SSHOptions{ConfigFile: config.SSHConfig})
		if err != nil {
			return nil, errors.Join(err, p.closeMachines())
		}
		p.machines = append(p.machines, newMachine(remote, config))
	}
	if len(p.machines) == 0 {
		p.machines = []*machine{newMachine(host.Local(), config)}
	}
	p.ctx, p.cancel = context.WithCancel(context.Background())
	return p, nil
}

// Server returns the model of a socket, without connecting to it. An empty
// hostName is the first host, and an empty socketName the configured socket.
func (p *Pool) Server(ctx context.Context, hostName, socketName string) (*Server, error) {
	server, err := p.server(ctx, hostName, socketName)
	if err == nil {
		server.noteCaller(p.callerOf(ctx))
	}
	return server, err
}

func (p *Pool) server(ctx context.Context, hostName, socketName string) (*Server, error) {
	name := p.choose(ctx, hostName, socketName)
	p.naming.Lock()
	known := p.byName[name]
	p.naming.Unlock()
	if known != nil {
		return known, nil
	}
	m, err := p.machine(hostName)
	if err != nil {
		return nil, err
	}
	found, err := m.locate(ctx, name)
	if err != nil {
		return nil, err
	}

	p.naming.Lock()
	defer p.naming.Unlock()
	for len(p.byName) >= maxServers {
		if !p.evict() {
			return nil, invalid("%d different sockets are in use; reuse one, or end the tmux server of one", maxServers)
		}
	}
	at := slices.IndexFunc(p.servers, func(s *Server) bool { return s.machine == m && s.socket.path == found.path })
	if at < 0 {
		at = len(p.servers)
		p.servers = append(p.servers, newServer(p, m, found))
	}
	p.byName[name] = p.servers[at]
	return p.servers[at], nil
}

// evict forgets the server that has gone unused for longest, of those without a connection. The caller holds naming.
func (p *Pool) evict() bool {
	var oldest *Server
	var oldestUse time.Time
	for _, s := range p.servers {
		s.mu.Lock()
		if len(s.connections) == 0 && s.holds == 0 && (oldest == nil || s.usedAt.Before(oldestUse)) {
			oldest, oldestUse = s, s.usedAt
		}
		s.mu.Unlock()
	}
	p.servers = without(p.servers, oldest)
	maps.DeleteFunc(p.byName, func(_ serverName, s *Server) bool { return s == oldest })
	return oldest != nil
}

// keep takes back an evicted server that has connected again, so that Close detaches from it.
func (p *Pool) keep(s *Server) {
	p.naming.Lock()
	defer p.naming.Unlock()
	if !slices.Contains(p.servers, s) {
		p.servers = append(p.servers, s)
	}
}

// Servers returns the servers that have been named so far. Beyond 1,024 names, those longest out of use are forgotten.
func (p *Pool) Servers() []*Server {
	p.naming.Lock()
	defer p.naming.Unlock()
	return slices.Clone(p.servers)
}

// Hold keeps every server that is not only visited from disconnecting for idleness, until release is called.
func (p *Pool) Hold() (release func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.holds++
	return sync.OnceFunc(func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.holds--
	})
}

func (p *Pool) held() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.holds > 0
}

// Close detaches from every server and waits for all that the Pool started.
func (p *Pool) Close() error {
	p.mu.Lock()
	already := p.closed
	p.closed = true
	p.mu.Unlock()
	if already {
		return nil
	}
	p.cancel()
	var closing sync.WaitGroup
	for _, s := range p.Servers() {
		closing.Go(s.close)
	}
	closing.Wait()
	p.workers.Wait()
	p.events.Close()
	return p.closeMachines()
}

// spawn runs work on a goroutine that Close waits for. It reports false once the Pool is closed.
func (p *Pool) spawn(work func()) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.closed {
		p.workers.Go(work)
	}
	return !p.closed
}

func (p *Pool) closeMachines() error {
	var errs []error
	for _, m := range p.machines {
		errs = append(errs, m.Close())
	}
	return errors.Join(errs...)
}

func (p *Pool) machine(hostName string) (*machine, error) {
	for _, m := range p.machines {
		if hostName == "" || m.Name() == hostName {
			return m, nil
		}
	}
	if len(p.config.Hosts) == 0 {
		return nil, invalid("host %q is not available: no host was named with --ssh; leave host out", hostName)
	}
	return nil, invalid("host %q was not named with --ssh; use one of: %s", hostName, strings.Join(p.config.Hosts, ", "))
}

// socket is where a tmux server listens.
type socket struct {
	name   string
	path   string
	named  bool // reached with -L, which also makes tmux create the directory
	agents bool // it is AgentsSocket, however it was reached
}

func (s socket) flags() []string {
	if s.named {
		return []string{"-L", s.name}
	}
	return []string{"-S", s.path}
}

// choose picks a socket as the caller's own tmux command would.
func (p *Pool) choose(ctx context.Context, hostName, socketName string) serverName {
	if socketName != "" {
		return serverName{host: hostName, socket: socketName}
	}
	c, local := p.callerOf(ctx), len(p.config.Hosts) == 0
	name := serverName{hostName, c.socketName, c.socketPath}
	if local && name.socket+name.path == "" {
		name.path, _ = c.enclosingServer()
	}
	if local && c.Caller != nil && name.path != "" && !path.IsAbs(name.path) {
		name.path = c.Dir + "/" + name.path
	}
	return name
}

// locate resolves a socket, so that one server has one path.
func (m *machine) locate(ctx context.Context, chosen serverName) (socket, error) {
	if err := checkSocketName(chosen.socket); err != nil {
		return socket{}, err
	}
	if chosen.path != "" {
		resolved, err := m.Resolve(ctx, chosen.path)
		found := socket{name: path.Base(chosen.path), path: resolved}
		if err == nil && found.name == AgentsSocket {
			byName, _ := m.locate(ctx, serverName{socket: AgentsSocket}) // One that cannot be found is another.
			found.agents = byName.path == resolved
		}
		return found, err
	}
	name := cmp.Or(chosen.socket, defaultSocketName)
	dir, err := m.SocketDir(ctx)
	if err != nil {
		if !errors.Is(err, host.ErrLink) {
			err = fmt.Errorf("finding tmux's socket directory: %w", err)
		}
		return socket{}, err
	}
	resolved, err := m.Resolve(ctx, path.Join(dir, name))
	return socket{name: name, path: resolved, named: true, agents: name == AgentsSocket}, err
}

func checkSocketName(name string) error {
	if strings.ContainsAny(name, "/\x00") || name == "." || name == ".." {
		return invalid("socket name %q is a path; give a plain name as for tmux -L, or start panewire with --socket-path", name)
	}
	return nil
}
