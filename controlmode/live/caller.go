package live

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/panewire/panewire/controlmode/host"
)

// caller is the part of a Config that differs between the users of one Pool.
type caller struct {
	*host.Caller
	socketName, socketPath string
	ownPane                bool
	withheld               func() []string
	lineage                func() []int
}

func newCaller(config Config) *caller {
	return &caller{
		Caller: config.Caller, socketName: config.SocketName, socketPath: config.SocketPath, ownPane: config.OwnPane,
		withheld: sync.OnceValue(func() []string { return withheldNames(config.Caller.Environ(), config.PassEnv) }),
		lineage:  sync.OnceValue(config.Caller.Lineage),
	}
}

type callerKey struct{}

// Share lets another caller use a Pool. In a context that has passed through onBehalf, the Caller, SocketName,
// SocketPath, OwnPane and PassEnv of config stand in for the Pool's own. The rest of config is not used.
func Share(config Config) (onBehalf func(context.Context) context.Context, err error) {
	return newCaller(config).bind, checkSocketName(config.SocketName)
}

func (c *caller) bind(ctx context.Context) context.Context {
	return host.WithCaller(context.WithValue(ctx, callerKey{}, c), c.Caller)
}

func (p *Pool) callerOf(ctx context.Context) *caller {
	if c, ok := ctx.Value(callerKey{}).(*caller); ok {
		return c
	}
	return p.caller
}

// enclosingServer reads $TMUX, which is "path,pid,session" inside a pane.
func (c *caller) enclosingServer() (socketPath, pid string) {
	parts := strings.Split(c.Getenv("TMUX"), ",")
	if len(parts) < 3 {
		return parts[0], ""
	}
	return strings.Join(parts[:len(parts)-2], ","), parts[len(parts)-2]
}

// callerTest knows the caller's own pane by the environment or, where a host has stripped that, by ancestry.
// The processes of shared may have started it too.
func (s *Server) callerTest(ctx context.Context) (seemsOurs func(paneID string, panePID int) bool, shared func() []int) {
	if s.machine.Remote() {
		return func(string, int) bool { return false }, func() []int { return nil }
	}
	s.mu.Lock()
	serverPID := s.identity.pid
	s.mu.Unlock()
	c, own := s.pool.callerOf(ctx), ""
	if _, pid := c.enclosingServer(); pid == serverPID {
		own = c.Getenv("TMUX_PANE")
	}
	return func(paneID string, panePID int) bool { return paneID == own || slices.Contains(c.lineage(), panePID) }, c.SharedLauncher
}

// IsCaller reports whether the Pool's own caller is known to run inside the pane.
func (s *Stream) IsCaller() bool {
	return s.server.complete(context.Background(), Pane{ID: s.id, PID: s.Status().PID})[0].Caller
}

// SpareCaller refuses an action that would end one of panes, if the caller or the program that started it may run there.
func (s *Server) SpareCaller(ctx context.Context, action string, panes ...Pane) error {
	seemsOurs, sharedLauncher := s.callerTest(ctx)
	shared := sharedLauncher()
	for _, pane := range panes {
		if slices.Contains(shared, pane.PID) {
			return invalid("refusing to %s: pane %s runs the same program as panewire's host, and may be the caller's own; "+
				"if that is meant, the person can do it in tmux", action, pane.ID)
		}
		if seemsOurs(pane.ID, pane.PID) {
			return invalid("refusing to %s: panewire itself runs in pane %s (is_caller); if that is meant, the person can do it in tmux", action, pane.ID)
		}
	}
	return nil
}
