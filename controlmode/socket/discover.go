package socket

import (
	"context"
	"errors"
	"path"
	"slices"
	"sync"
	"time"

	"github.com/panewire/panewire/controlmode/fault"
)

const (
	// ProbeLimit bounds the wait for one server among many.
	ProbeLimit    = 3 * time.Second
	discoverLimit = 8 * time.Second // bounds the search of one host
	probesAtOnce  = 8
)

// Found is a tmux server that Search came across, or a host that it could not search, which has no socket.
type Found struct {
	Host       string
	SocketName string
	SocketPath string // resolved
	Reachable  bool   // by its name, or as the configured socket
	Info       Info
	Err        error // why it cannot be spoken to; ErrNoServer only for an extra path
}

// Search asks the servers in tmux's socket directory, on the configured socket and on extraPaths about themselves.
func (m *Machine) Search(ctx context.Context, extraPaths []string) []Found {
	ctx, cancel := context.WithTimeout(ctx, discoverLimit)
	defer cancel()
	found, err := m.candidates(ctx, extraPaths)
	if err == nil {
		_, err = m.clientVersion(ctx)
	}
	if err != nil {
		if ctx.Err() != nil {
			err = fault.Unreachable("the search for tmux servers%s got no answer in %s; check the host, and try again",
				m.Where(), discoverLimit)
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
	return slices.DeleteFunc(found, func(f Found) bool { return f.Reachable && errors.Is(f.Err, fault.ErrNoServer) })
}

// candidates lists each socket once, however many names lead to it.
func (m *Machine) candidates(ctx context.Context, extraPaths []string) ([]Found, error) {
	named, err := m.Sockets(ctx)
	if err != nil {
		return nil, err
	}
	configured, err := m.Locate(ctx, m.Choose(ctx, ""))
	if err != nil {
		return nil, err
	}
	var found []Found
	for i, listed := range slices.Concat(named, []string{configured.Path}, extraPaths) {
		resolved, err := m.Resolve(ctx, listed)
		if err != nil {
			return nil, err
		}
		row := Found{Host: m.Name(), SocketName: path.Base(listed), SocketPath: resolved, Reachable: i <= len(named)}
		switch at := slices.IndexFunc(found, func(f Found) bool { return f.SocketPath == resolved }); {
		case at < 0:
			found = append(found, row)
		case i < len(named) && listed == resolved:
			found[at] = row // The socket's own name is better than a link's.
		}
	}
	return found, nil
}

func (m *Machine) probeBriefly(ctx context.Context, socketPath string) (Info, error) {
	if ctx.Err() != nil {
		return Info{}, fault.Unreachable("not asked: other sockets%s used up the %s; use get_server_info",
			m.Where(), discoverLimit)
	}
	ctx, cancel := context.WithTimeout(ctx, ProbeLimit+m.StartTime(0))
	defer cancel()
	info, err := Socket{Machine: m, Path: socketPath}.Probe(ctx)
	if err != nil && ctx.Err() != nil {
		err = fault.Unreachable("the server on %s%s did not answer in time: it may be stopped or overloaded; "+
			"get_server_info waits longer", socketPath, m.Where())
	}
	return info, err
}
