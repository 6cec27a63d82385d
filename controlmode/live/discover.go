package live

import (
	"context"
	"errors"
	"path"
	"slices"
	"sync"
	"time"
)

const (
	// discoverLimit bounds the search of one host, and probeLimit the wait for one server on it.
	discoverLimit = 8 * time.Second
	probeLimit    = 3 * time.Second
	probesAtOnce  = 8
)

// Found is a tmux server that Discover came across, or a host that it could not search, which has no socket.
type Found struct {
	Host       string
	SocketName string
	SocketPath string // resolved
	Reachable  bool   // by its name, or as the configured socket
	Info       Info
	Err        error // why it cannot be spoken to; ErrNoServer only for an extra path
}

// Discover asks the servers in tmux's socket directory, on the configured socket and on
// extraPaths about themselves, on every host at once or on the one named. It keeps no connection.
func (p *Pool) Discover(ctx context.Context, hostName string, extraPaths []string) ([]Found, error) {
	machines := p.machines
	if hostName != "" {
		m, err := p.machine(hostName)
		if err != nil {
			return nil, err
		}
		machines = []*machine{m}
	}
	found := make([][]Found, len(machines))
	var searches sync.WaitGroup
	for i, m := range machines {
		searches.Go(func() { found[i] = p.search(ctx, m, extraPaths) })
	}
	searches.Wait()
	return slices.Concat(found...), ctx.Err()
}

func (p *Pool) search(ctx context.Context, m *machine, extraPaths []string) []Found {
	ctx, cancel := context.WithTimeout(ctx, discoverLimit)
	defer cancel()
	found, err := p.candidates(ctx, m, extraPaths)
	if err == nil {
		_, err = m.clientVersion(ctx)
	}
	if err != nil {
		if ctx.Err() != nil {
			err = fail(ErrUnreachable, "the search for tmux servers%s got no answer in %s; check the host, and try again", m.where(), discoverLimit)
		}
		return []Found{{Host: m.Name(), Err: err}}
	}
	var probes sync.WaitGroup
	slots := make(chan struct{}, probesAtOnce)
	for i := range found {
		slots <- struct{}{}
		probes.Go(func() {
			found[i].Info, found[i].Err = m.probeBriefly(ctx, found[i].SocketPath)
			<-slots
		})
	}
	probes.Wait()
	return slices.DeleteFunc(found, func(f Found) bool { return f.Reachable && errors.Is(f.Err, ErrNoServer) })
}

// candidates lists each socket once, however many names lead to it.
func (p *Pool) candidates(ctx context.Context, m *machine, extraPaths []string) ([]Found, error) {
	named, err := m.Sockets(ctx)
	if err != nil {
		return nil, err
	}
	configured, err := m.locate(ctx, p.choose(ctx, "", ""))
	if err != nil {
		return nil, err
	}
	var found []Found
	for i, given := range slices.Concat(named, []string{configured.path}, extraPaths) {
		resolved, err := m.Resolve(ctx, given)
		if err != nil {
			return nil, err
		}
		row := Found{Host: m.Name(), SocketName: path.Base(given), SocketPath: resolved, Reachable: i <= len(named)}
		switch at := slices.IndexFunc(found, func(f Found) bool { return f.SocketPath == resolved }); {
		case at < 0:
			found = append(found, row)
		case i < len(named) && given == resolved:
			found[at] = row // The socket's own name is better than a link's.
		}
	}
	return found, nil
}

func (m *machine) probeBriefly(ctx context.Context, socketPath string) (Info, error) {
	if ctx.Err() != nil {
		return Info{}, fail(ErrUnreachable, "not asked: other sockets%s used up the %s; use get_server_info", m.where(), discoverLimit)
	}
	ctx, cancel := context.WithTimeout(ctx, probeLimit)
	defer cancel()
	info, err := m.probe(ctx, socket{path: socketPath})
	if err != nil && ctx.Err() != nil {
		err = fail(ErrUnreachable, "the server on %s%s did not answer in time: it may be stopped or overloaded; get_server_info waits longer",
			socketPath, m.where())
	}
	return info, err
}
