package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/panewire/panewire/controlmode/live"
)

type pauseCommand struct {
	Pane string `arg:"" optional:"" help:"The pane, such as %3. Without it, every pane, and no new one can be made."`
}

func (*pauseCommand) Help() string {
	return `Agents can still read and wait. The pause is kept in tmux, so it holds for every panewire that uses that tmux, until panewire resume. It prints nothing, so that a key can run it:

  bind-key P run-shell "panewire -S #{q:socket_path} pause #{pane_id}"
  bind-key R run-shell "panewire -S #{q:socket_path} resume"`
}

// Run takes over.
func (c *pauseCommand) Run(ctx context.Context, o *options) error {
	return o.onServers(ctx, c.Pane, (*live.Server).TakeOver)
}

type resumeCommand struct {
	Pane string `arg:"" optional:"" help:"The pane, such as %3. Without it, every pause ends."`
}

// Run hands back.
func (c *resumeCommand) Run(ctx context.Context, o *options) error {
	return o.onServers(ctx, c.Pane, (*live.Server).HandBack)
}

// onServers acts on a pane of the first host, or without a pane on every host. It needs no valid policy or audit log.
func (o *options) onServers(ctx context.Context, pane string, act func(*live.Server, context.Context, string) error) error {
	pool, err := live.NewPool(o.toolsConfig().Live)
	if err != nil {
		return usageError{err}
	}
	defer pool.Close()
	hosts := o.hosts()
	if pane != "" {
		hosts = hosts[:1]
	}
	var failures []error
	for _, host := range hosts {
		server, err := pool.Server(ctx, host, "")
		if err == nil {
			err = act(server, ctx, pane)
		}
		if err != nil && host != "" {
			err = fmt.Errorf("%s: %w", host, err)
		}
		failures = append(failures, err)
	}
	return errors.Join(failures...)
}
