// Package shells owns what a client's panes start from: its variables, its context, and its own shells.
//
// A context is a directory, variables and functions, as the client's commands have left them. Shells are replaceable:
// each is brought into the context before a command, and reports after it what has changed.
//
// A workspace's lock is never held across I/O, or while a pane's is taken.
package shells

import (
	"context"
	"fmt"
	"os"
	"slices"
	"sync"

	"github.com/panewire/panewire/controlmode/host"
	"github.com/panewire/panewire/controlmode/live"
	"github.com/panewire/panewire/controlmode/secret"
	"github.com/panewire/panewire/tools/internal/commands"
	"github.com/panewire/panewire/tools/internal/fifo"
	"github.com/panewire/panewire/tools/internal/pane"
	"github.com/panewire/panewire/tools/internal/shell"
)

// mostNamed bounds the named contexts that a process remembers.
const mostNamed = 256

// Service is what all clients share.
type Service struct {
	tmux    string // the program
	ctx     context.Context
	cancel  context.CancelFunc
	workers sync.WaitGroup
	opening fifo.Queues[*live.Server] // for finding or making the agents' session
	sweeps  fifo.Queues[*live.Server]

	mu      sync.Mutex
	hooks   map[*host.Host]string
	named   []*workspace   // longest unused first
	present map[string]int // by owner: how many of its clients are connected
}

// NewService returns a Service for a tmux program.
func NewService(tmux string) *Service {
	s := &Service{tmux: tmux, hooks: map[*host.Host]string{}, present: map[string]int{}}
	s.ctx, s.cancel = context.WithCancel(context.Background())
	return s
}

// Close waits for the clients that have left to be tidied after. Close the clients first, and the panes afterwards.
func (s *Service) Close() {
	s.cancel()
	s.workers.Wait()
}

// workspace is the state of one client, or of all those that give one name.
type workspace struct {
	owner string // as its shells' panes name it
	named bool

	mu       sync.Mutex
	base     shell.Variables // the client's own
	contexts map[*host.Host]*clientContext
	groups   map[*live.Server]*group
	chosen   map[string][]string // the own shell, by the host and the person's shell

	sharing sync.Mutex // comes before a stream's lock
	secrets secret.Typed
}

// Origin is where a client comes from.
type Origin struct {
	Name    string          // of a context that outlives it; empty for a fresh one
	Environ func() []string // without the variables that are withheld
	Shell   string          // $SHELL
	Own     bool            // it has shells of its own
}

// Owner is one client, as the owner of the shells in its workspace.
type Owner struct {
	*workspace
	service *Service
	panes   *pane.Agent
	from    Origin
}

// NewOwner returns an Owner, which must leave.
func (s *Service) NewOwner(panes *pane.Agent, from Origin) *Owner {
	w := &workspace{
		owner:    fmt.Sprintf("%s-%d-%s-%d", thisProcessTable(), os.Getpid(), commands.ProcessTag(), panes.ID),
		named:    from.Name != "",
		contexts: map[*host.Host]*clientContext{}, groups: map[*live.Server]*group{}, chosen: map[string][]string{},
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if w.named {
		w.owner = namedOwner + pane.Digest(host.MachineID(), from.Name)
		if at := slices.IndexFunc(s.named, func(earlier *workspace) bool { return earlier.owner == w.owner }); at >= 0 {
			w = s.named[at]
			w.rebase(from.Environ)
			s.named = slices.Delete(s.named, at, at+1)
		}
		s.named = append(s.named[max(0, len(s.named)-mostNamed+1):], w)
	}
	s.present[w.owner]++
	return &Owner{w, s, panes, from}
}

// rebase takes over what differs in the environment of a later caller of the same name.
func (w *workspace) rebase(environ func() []string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.base == nil {
		return
	}
	base := shell.VariablesOf(environ())
	for machine, c := range w.contexts {
		c.set(host.Own(machine, base.Since(w.base)), c.next())
	}
	w.base = base
}

// variables returns the client's own. It is called with mu held, and not at start-up, which it would lengthen.
func (c *Owner) variables() shell.Variables {
	if c.base == nil {
		c.base = shell.VariablesOf(c.from.Environ())
	}
	return c.base
}

// Export gives a variable to all the client's panes from now on.
func (c *Owner) Export(server *live.Server, name, value string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(host.Own(server.Host(), c.variables()), name) // tmux's value then shows.
	if context := c.contextOn(server.Host()); shell.Portable(name) {
		context.set(shell.Changes{name: &value}, context.next())
	}
}

// contextOn is called with mu held.
func (w *workspace) contextOn(machine *host.Host) *clientContext {
	if w.contexts[machine] == nil {
		w.contexts[machine] = &clientContext{variables: map[string]variable{}}
	}
	return w.contexts[machine]
}

// thisProcessTable stands for the machine and the namespace in which a process id means what it does here.
var thisProcessTable = sync.OnceValue(func() string {
	namespace, _ := os.Readlink("/proc/self/ns/pid") // Other systems have only one.
	return pane.Digest(host.MachineID(), namespace)
})
