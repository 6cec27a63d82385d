package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/panewire/panewire/cmd/panewire/internal/daemon/sockdir"
	"github.com/panewire/panewire/controlmode"
	"github.com/panewire/panewire/controlmode/live"
	tmuxparse "github.com/panewire/panewire/controlmode/parse"
	"github.com/panewire/panewire/controlmode/socket"
	"github.com/panewire/panewire/controlmode/tmux"
)

type pauseCommand struct {
	Pane string `arg:"" optional:"" help:"The pane, such as %3 or %a3. Without it, every pane, and no new one can be made."`
}

func (*pauseCommand) Help() string {
	return `Agents can still read and wait. With no pane and no socket, it stops every agent of yours on every tmux
server, also one that starts later. A pause lasts until panewire resume. It prints nothing, so that a key can run it:

  bind-key P run-shell "panewire -S #{q:socket_path} pause #{pane_id}"
  bind-key R run-shell "panewire resume"`
}

// Run takes over.
func (c *pauseCommand) Run(ctx context.Context, o *options) error {
	return o.onServers(ctx, c.Pane, (*tmux.Commands).TakeOver, (*live.Pool).TakeOverAll)
}

type resumeCommand struct {
	Pane string `arg:"" optional:"" help:"The pane, such as %3 or %a3. Without it, every pause ends."`
}

// Run hands back.
func (c *resumeCommand) Run(ctx context.Context, o *options) error {
	return o.onServers(ctx, c.Pane, (*tmux.Commands).HandBack, (*live.Pool).HandBackAll)
}

// pause is a pane that takes no input from agents.
type pause struct {
	Host   string `json:"host,omitempty"`
	Socket string `json:"socket_path"`
	PaneID string `json:"pane_id"`
}

// pausesOn asks with a plain client, which also a server that cannot speak control mode answers.
func (o *options) pausesOn(ctx context.Context, pool *live.Pool, at socket.Found) (pauses []pause) {
	server, err := pool.Server(ctx, at.Host, "")
	if err != nil || at.Err != nil {
		return nil
	}
	out, _ := server.Host().Run(ctx, nil, o.tmuxProgram(), "-N", "-S", at.SocketPath,
		"list-pane", "-a", "-F", "#{?@panewire-paused,paused #{pane_id},}") // One that has just ended has no pause.
	for _, id := range tmuxparse.Tagged(out.Stdout, "paused ") {
		if at.SocketName == socket.Agents && at.SocketPath != server.SocketPath() {
			id = live.AgentsID(id)
		}
		pauses = append(pauses, pause{at.Host, at.SocketPath, id})
	}
	return pauses
}

// pauseFile is empty without a home.
func pauseFile() string {
	dir, err := sockdir.Path()
	if err != nil {
		return ""
	}
	return filepath.Join(dir, "paused")
}

// onServers acts on a pane of the first host, on a named socket of every host, or else on all.
// It needs no valid policy or audit log.
func (o *options) onServers(ctx context.Context, pane string,
	act func(*tmux.Commands, context.Context, string) error, actOnAll func(*live.Pool, context.Context) error,
) error {
	pool, err := live.NewPool(o.toolsConfig().Live)
	if err != nil {
		return usageError{err}
	}
	defer pool.Close()
	hosts, sock := o.hosts(), ""
	if pane != "" {
		hosts = hosts[:1]
	} else if !o.namesSocket() {
		return actOnAll(pool, ctx)
	}
	plain, onAgents := live.SplitID(pane)
	if onAgents {
		sock = socket.Agents
	}
	var failures []error
	for _, host := range hosts {
		server, err := pool.Server(ctx, host, sock)
		if err == nil {
			err = act(server.Tmux, ctx, plain)
		}
		if _, refused := errors.AsType[*controlmode.CommandError](err); refused && pane != "" {
			err = fmt.Errorf("pane %s was not reached (%w); panewire call list_panes shows what exists", pane, err)
		}
		if err != nil && host != "" {
			err = fmt.Errorf("%s: %w", host, err)
		}
		failures = append(failures, err)
	}
	return errors.Join(failures...)
}
