// Package live is the model of the tmux servers that one process talks to. A [Pool] holds one [Server] per socket,
// and a Server joins that socket's connections, followed panes and commands. It connects at first use.
package live

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"github.com/panewire/panewire/controlmode/fault"
	"github.com/panewire/panewire/controlmode/host"
	"github.com/panewire/panewire/controlmode/internal/slice"
	"github.com/panewire/panewire/controlmode/internal/takeover"
	"github.com/panewire/panewire/controlmode/internal/workers"
	"github.com/panewire/panewire/controlmode/secret"
	"github.com/panewire/panewire/controlmode/socket"
	"github.com/panewire/panewire/controlmode/stream"
)

// Share lets another caller use a Pool. In a context that has passed through onBehalf, the Caller, SocketName,
// SocketPath, OwnPane and PassEnv of config stand in for the Pool's own. The rest of config is not used.
func Share(config Config) (onBehalf func(context.Context) context.Context, err error) {
	return config.caller().Bind, socket.CheckName(config.SocketName)
}

// Discover asks the servers in tmux's socket directory, on the configured socket and on
// extraPaths about themselves, on every host at once or on the one named. It keeps no connection.
func (p *Pool) Discover(ctx context.Context, hostName string, extraPaths []string) ([]socket.Found, error) {
	machines := p.machines
	if hostName != "" {
		m, err := p.machine(hostName)
		if err != nil {
			return nil, err
		}
		machines = []*socket.Machine{m}
	}
	found := make([][]socket.Found, len(machines))
	var searches sync.WaitGroup
	for i, m := range machines {
		searches.Go(func() { found[i] = m.Search(ctx, extraPaths) })
	}
	searches.Wait()
	return slices.Concat(found...), ctx.Err()
}

const (
	defaultPaneBytes  = 8 << 20
	defaultTotalBytes = 128 << 20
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
	PassEnv        []string // which of the MCP host's variables and model providers' keys tmux may have
	Unmask         []string // the variables whose values are not masked, although they look like credentials

	// OwnPane says that the caller has shells of its own. If it starts the agents' server, that reads no tmux.conf. If
	// it has named no socket, it only visits any other server: see [conn.OnlyReading]; its connections there leave
	// within seconds.
	OwnPane bool

	// Caller has the directory, the environment and the pane that count as our own. Nil is this process.
	Caller *host.Caller
}

// Environ is the caller's environment, without the variables that are withheld.
func (c Config) Environ() []string { return socket.Withhold(c.Caller.Environ(), c.PassEnv) }

func (c Config) caller() *socket.Caller {
	return socket.NewCaller(socket.Caller{
		Caller: c.Caller, SocketName: c.SocketName, SocketPath: c.SocketPath, OwnPane: c.OwnPane, PassEnv: c.PassEnv,
	})
}

// Pool is the set of tmux servers that one process talks to.
type Pool struct {
	Streams *stream.Hub   // the followed panes and the events of all servers
	Vault   *secret.Vault // what is masked

	config   Config
	machines []*socket.Machine
	workers  *workers.Group
	holds    atomic.Int64

	naming  sync.Mutex // taken before any Link's lock
	servers []*Server
	byName  map[serverName]*Server
}

type serverName struct {
	machine *socket.Machine
	socket  socket.Name
}

// NewPool returns a Pool. It starts no process.
func NewPool(config Config) (*Pool, error) {
	config.TmuxBin = cmp.Or(config.TmuxBin, "tmux")
	if err := socket.CheckName(config.SocketName); err != nil {
		return nil, err
	}
	p := &Pool{config: config, workers: workers.NewGroup(), byName: map[serverName]*Server{}}
	p.Vault = &secret.Vault{Unmask: config.Unmask}
	p.Vault.LearnCredentials(config.Caller.Environ())
	p.Streams = &stream.Hub{
		Workers: p.workers, Vault: p.Vault, PauseFile: takeover.File(config.PauseFile), Log: config.Log,
		PaneBytes:  cmp.Or(config.PaneBytes, defaultPaneBytes),
		TotalBytes: cmp.Or(config.TotalBytes, defaultTotalBytes),
	}
	own := config.caller()
	for _, destination := range config.Hosts {
		remote, err := host.SSH(destination, host.SSHOptions{ConfigFile: config.SSHConfig})
		if err != nil {
			return nil, errors.Join(err, p.closeMachines())
		}
		p.machines = append(p.machines, socket.NewMachine(remote, config.TmuxBin, own))
	}
	if len(p.machines) == 0 {
		p.machines = []*socket.Machine{socket.NewMachine(host.Local(), config.TmuxBin, own)}
	}
	return p, nil
}

// Server returns the model of a socket, without connecting to it. An empty
// hostName is the first host, and an empty socketName the configured socket.
func (p *Pool) Server(ctx context.Context, hostName, socketName string) (*Server, error) {
	server, err := p.server(ctx, hostName, socketName)
	if err == nil {
		server.Link.NoteCaller(server.socket.Machine.CallerOf(ctx))
	}
	return server, err
}

func (p *Pool) server(ctx context.Context, hostName, socketName string) (*Server, error) {
	m, err := p.machine(hostName)
	if err != nil {
		return nil, err
	}
	name := serverName{m, m.Choose(ctx, socketName)}
	p.naming.Lock()
	known := p.byName[name]
	p.naming.Unlock()
	if known != nil {
		return known, nil
	}
	found, err := m.Locate(ctx, name.socket)
	if err != nil {
		return nil, err
	}

	p.naming.Lock()
	defer p.naming.Unlock()
	for len(p.byName) >= maxServers {
		if !p.evict() {
			return nil, fault.Invalid("%d different sockets are in use; reuse one, or end the tmux server of one",
				maxServers)
		}
	}
	at := slices.IndexFunc(p.servers, func(s *Server) bool {
		return s.socket.Machine == m && s.socket.Path == found.Path
	})
	if at < 0 {
		at = len(p.servers)
		p.servers = append(p.servers, p.newServer(found))
	}
	p.byName[name] = p.servers[at]
	return p.servers[at], nil
}

// evict forgets the server that has gone unused for longest, of those without a connection. The caller holds naming.
func (p *Pool) evict() bool {
	var oldest *Server
	var oldestUse time.Time
	for _, s := range p.servers {
		if since, unused := s.Link.Unused(); unused && (oldest == nil || since.Before(oldestUse)) {
			oldest, oldestUse = s, since
		}
	}
	p.servers = slice.Without(p.servers, oldest)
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

// ConnectTime is the least that a call must be given to reach tmux. A Pool's hosts are all of one kind.
func (p *Pool) ConnectTime() time.Duration { return p.machines[0].ConnectTime }

// Hold keeps every server that is not only visited from disconnecting for idleness, until release is called.
func (p *Pool) Hold() (release func()) {
	p.holds.Add(1)
	return sync.OnceFunc(func() { p.holds.Add(-1) })
}

// Close detaches from every server and waits for all that the Pool started.
func (p *Pool) Close() error {
	if !p.workers.Stop() {
		return nil
	}
	var closing sync.WaitGroup
	for _, s := range p.Servers() {
		closing.Go(s.Link.Close)
	}
	closing.Wait()
	p.workers.Wait()
	p.Streams.Close()
	return p.closeMachines()
}

func (p *Pool) closeMachines() error {
	var errs []error
	for _, m := range p.machines {
		errs = append(errs, m.Close())
	}
	return errors.Join(errs...)
}

func (p *Pool) machine(hostName string) (*socket.Machine, error) {
	for _, m := range p.machines {
		if hostName == "" || m.Name() == hostName {
			return m, nil
		}
	}
	if len(p.config.Hosts) == 0 {
		return nil, fault.Invalid("host %q is not available: no host was named with --ssh; leave host out", hostName)
	}
	return nil, fault.Invalid("host %q was not named with --ssh; use one of: %s",
		hostName, strings.Join(p.config.Hosts, ", "))
}
