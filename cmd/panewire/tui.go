package main

import (
	"context"
	"os"

	"github.com/charmbracelet/x/term"

	"github.com/panewire/panewire/cmd/panewire/internal/debugsock"
	"github.com/panewire/panewire/cmd/panewire/internal/tui"
)

type tuiCommand struct {
	PID int `arg:"" optional:"" name:"pid" help:"The server to attach to. Without it, the only one, or a list of several."`
}

// Help is the long description.
func (c *tuiCommand) Help() string {
	return `It also lets you answer what agents ask, and pause their input. With no server running it connects to tmux
itself, as the tmux flags say. Press ? for the keys.

Examples:

  panewire tui               watch the running server, or choose among several
  panewire tui 4242          watch the server with this pid
  panewire tui -L agents     with no server running, look at this tmux socket`
}

// Run shows the TUI until the person quits.
func (c *tuiCommand) Run(ctx context.Context, o *options) error {
	if !term.IsTerminal(os.Stdout.Fd()) {
		return usageErrorf("tui needs a terminal; for a script, use panewire events")
	}
	if err := o.check(); err != nil {
		return usageError{err}
	}
	o.LogLevel, o.AuditLog = "disabled", "" // a log line would tear the screen, and no call is made
	return tui.Run(ctx, tui.Config{PID: c.PID, Record: o.history(), Direct: o.openDirect})
}

// openDirect gives the TUI a service of its own to look at.
func (o *options) openDirect() (client *debugsock.Conn, closeAll func(), err error) {
	service, closeService, err := o.openService()
	if err != nil {
		return nil, nil, err
	}
	source := debugsock.New(service, debugsock.Config{Version: buildVersion(), Follow: true})
	source.Watch(service, true)
	closeAll = func() {
		source.Close()
		closeService()
	}
	if client, err = source.Attach(); err != nil {
		closeAll()
		return nil, nil, err
	}
	return client, closeAll, nil
}
