package debugsock

import (
	"context"
	"os"
	"slices"

	"github.com/panewire/panewire/controlmode/live"
	"github.com/panewire/panewire/tools"
)

const maxClientNames = 4

// agent is a process that serves MCP clients. The Source's mutex guards it.
type agent struct {
	pid         int
	dir, safety string
	policy      string
	names       []string // of its latest clients
}

// Watch shows viewers the calls of a Service that shares the Source's panes, and if listed its process too, until
// leave. People tell clients apart by the names that noteClient is given.
func (s *Source) Watch(service *tools.Service, listed bool) (noteClient func(name string), leave func()) {
	config := service.Config()
	a := &agent{pid: os.Getpid(), safety: config.Safety.String()}
	a.dir, _ = config.Live.Caller.Getwd() // empty if it has been removed
	if config.Live.Caller != nil {
		a.pid = config.Live.Caller.PID
	}
	if config.Policy != nil {
		a.policy = config.Policy.Path
	}
	service.Inbox.Store(&s.approvals)
	forget := service.Observe(func(e tools.CallEvent) { s.calls.record(a.pid, e) })
	s.mu.Lock()
	defer s.mu.Unlock()
	s.asLatest, _ = live.Share(config.Live) // the Service has checked it
	if listed {
		s.agents = append(s.agents, a)
	}
	return func(name string) { s.note(a, name) }, func() {
		forget()
		s.mu.Lock()
		defer s.mu.Unlock()
		s.agents = slices.DeleteFunc(s.agents, func(other *agent) bool { return other == a })
	}
}

func (s *Source) note(a *agent, name string) {
	name = excerptOf(name, 100).Text
	s.mu.Lock()
	defer s.mu.Unlock()
	if !slices.Contains(a.names, name) {
		a.names = append(a.names[max(0, len(a.names)-maxClientNames+1):], name)
	}
}

// defaultServer is where the latest agent's calls go when they name no socket.
func (s *Source) defaultServer(ctx context.Context) (*live.Server, error) {
	s.mu.Lock()
	if s.asLatest != nil {
		ctx = s.asLatest(ctx)
	}
	s.mu.Unlock()
	s.pool.Beside(ctx, "") // The pool's servers are shown.
	return s.pool.Server(ctx, "", "")
}

// info describes the only agent, or else the daemon.
func (s *Source) info() *Info {
	info := &Info{
		Protocol: Protocol, Version: s.config.Version, PID: os.Getpid(), Started: s.started, Transport: "daemon",
		PIDs: []int{os.Getpid()}, TakesOrders: true,
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, a := range s.agents {
		info.Clients, info.PIDs = append(info.Clients, a.names...), append(info.PIDs, a.pid)
		if a.policy != "" {
			info.Policies = append(info.Policies, PolicyInUse{a.pid, a.policy})
		}
		if len(s.agents) == 1 {
			info.PID, info.Dir, info.Transport, info.Safety = a.pid, a.dir, s.config.Transport, a.safety
		}
	}
	return info
}
