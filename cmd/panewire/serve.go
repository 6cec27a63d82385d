package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"syscall"
	"time"

	"github.com/charmbracelet/x/term"

	"github.com/panewire/panewire/cmd/panewire/internal/daemon"
	"github.com/panewire/panewire/cmd/panewire/internal/debugsock"
	"github.com/panewire/panewire/server"
)

type serveCommand struct {
	httpOptions

	environmentToken string
	withoutDaemon    error // why, if one was wanted
}

// Run serves MCP until the client leaves or a signal arrives.
func (c *serveCommand) Run(ctx context.Context, o *options) error {
	// The daemon could not give a terminal back: nothing ends a read from it.
	switch {
	case c.HTTP != "":
	case term.IsTerminal(uintptr(syscall.Stdin)):
		fmt.Fprintln(os.Stderr, "panewire: serving MCP on standard input, for an MCP host to talk to. "+
			"Ctrl-C stops it; see panewire --help.")
	case !term.IsTerminal(uintptr(syscall.Stdout)):
		err := o.handOver(ctx)
		if !errors.Is(err, daemon.ErrUnavailable) {
			return err
		}
		if !o.NoDaemon && ctx.Err() == nil {
			c.withoutDaemon = err
		}
	}
	return c.serveHere(ctx, o)
}

// serveHere serves in this process, which may be the daemon.
func (c *serveCommand) serveHere(ctx context.Context, o *options) error {
	if _, err := os.Stat(o.Policy); o.Policy != "" && err != nil {
		return usageErrorf("the policy cannot be read: %w", err)
	}
	service, closeService, err := o.openService()
	if err != nil {
		return err
	}
	defer closeService()
	config := server.Config{Version: buildVersion(), Log: o.logger()}
	if c.withoutDaemon != nil {
		config.Log.Warn().Err(c.withoutDaemon).Msg("serving in this process, so results end with it; " +
			"--no-daemon silences this")
	}
	if _, err := service.Config().Policy.Rules(); err != nil {
		config.Log.Warn().Err(err).Msg("nothing will run until the policy is mended")
	}
	if o.client != nil {
		config.OnClient = o.client.SetName
	} else if !o.NoDebugSocket {
		debug := debugsock.New(service, debugsock.Config{
			Version: config.Version, Transport: c.transport(), Log: config.Log,
		})
		defer debug.Close()
		config.OnClient, _ = debug.Watch(service, true)
		debug.Listen()
	}
	mcp := server.New(service, config)
	if o.client != nil {
		return mcp.ServeStdio(ctx, o.client.In, o.client.Out)
	}
	if c.HTTP != "" {
		return c.serveHTTP(ctx, mcp, c.environmentToken)
	}
	in, restoreIn := pollable(os.Stdin)
	defer restoreIn()
	out, restoreOut := pollable(os.Stdout)
	defer restoreOut()
	return mcp.ServeStdio(ctx, in, out)
}

func (c *serveCommand) transport() string {
	if c.HTTP != "" {
		return "http"
	}
	return "stdio"
}

// pollable puts a pipe or socket under Go's network poller. One thread can then carry a call from the
// client to tmux and back, where a blocking read would have to wake a second one at each step.
func pollable(file *os.File) (polled *os.File, restore func()) {
	info, err := file.Stat()
	stderr, _ := os.Stderr.Stat()
	alreadyPolled := file.SetDeadline(time.Time{}) == nil
	// Standard error would lose lines if it shared a description that no longer blocks.
	if err != nil || alreadyPolled || os.SameFile(info, stderr) {
		return file, func() {}
	}
	block := unblock(int(file.Fd()))
	polled = os.NewFile(file.Fd(), file.Name())
	return polled, func() {
		// Whoever shares the description expects it to block again, but our own reader must not.
		_ = polled.SetDeadline(time.Now())
		block()
	}
}
