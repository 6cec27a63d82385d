package socket

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/panewire/panewire/controlmode/host"
)

// Caller is the process on whose behalf tmux is used.
type Caller struct {
	*host.Caller
	SocketName, SocketPath string   // the socket of its calls that name none
	OwnPane                bool     // it has shells of its own
	PassEnv                []string // the variables that tmux may have, although they are of a withheld kind

	withheld func() []string
	lineage  func() []int
}

// NewCaller returns c, ready for use.
func NewCaller(c Caller) *Caller {
	c.withheld = sync.OnceValue(func() []string { return withheldNames(c.Environ(), c.PassEnv) })
	c.lineage = sync.OnceValue(c.Lineage)
	return &c
}

type callerKey struct{}

// Bind returns a context in which c is the caller.
func (c *Caller) Bind(ctx context.Context) context.Context {
	return host.WithCaller(context.WithValue(ctx, callerKey{}, c), c.Caller)
}

// CallerOf returns the caller that a context is bound to, or else the machine's own.
func (m *Machine) CallerOf(ctx context.Context) *Caller {
	if c, ok := ctx.Value(callerKey{}).(*Caller); ok {
		return c
	}
	return m.own
}

// NamesSocket reports that the caller has chosen its default socket itself.
func (c *Caller) NamesSocket() bool { return c.SocketName+c.SocketPath != "" }

// RunsIn knows the caller's own pane by the environment or, where a host has stripped that, by ancestry.
func (c *Caller) RunsIn(serverPID, paneID string, panePID int) bool {
	_, pid := c.enclosingServer()
	return pid == serverPID && paneID == c.Getenv("TMUX_PANE") || slices.Contains(c.lineage(), panePID)
}

// enclosingServer reads $TMUX, which is "path,pid,session" inside a pane.
func (c *Caller) enclosingServer() (socketPath, pid string) {
	parts := strings.Split(c.Getenv("TMUX"), ",")
	if len(parts) < 3 {
		return parts[0], ""
	}
	return strings.Join(parts[:len(parts)-2], ","), parts[len(parts)-2]
}
