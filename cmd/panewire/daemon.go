package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/panewire/panewire/cmd/panewire/internal/daemon"
	"github.com/panewire/panewire/tools"
)

type daemonCommand struct {
	Status daemonStatusCommand `cmd:"" help:"Describe this user's daemons and their clients. The exit status is 1 if none runs."`
	Stop   daemonStopCommand   `cmd:"" help:"Stop this user's daemons, and with them their MCP clients. Commands run on in tmux."`
}

type daemonStatusCommand struct{}

// Run prints a paragraph for each daemon.
func (daemonStatusCommand) Run(ctx context.Context) error {
	found, err := eachDaemon(ctx, func(conn *daemon.Conn) error {
		s := conn.Status
		text := fmt.Sprintf("pid %d, panewire %s, up %s\n  commands running: %d\n",
			s.PID, s.Version, time.Since(s.Started).Round(time.Second), s.Running)
		for _, c := range s.Clients {
			text += fmt.Sprintf("  client %q, pid %d, %s, in %q\n", c.Name, c.PID, c.Safety, c.Dir)
		}
		_, err := fmt.Print(text)
		return err
	})
	if found == 0 && err == nil {
		fmt.Println("no daemon is running")
		return exitStatus(1)
	}
	return err
}

type daemonStopCommand struct{}

// Run stops each daemon, and waits until it has gone.
func (daemonStopCommand) Run(ctx context.Context) error {
	found, err := eachDaemon(ctx, func(conn *daemon.Conn) error {
		err := conn.Stop(ctx)
		if s := conn.Status; err == nil {
			fmt.Printf("stopped pid %d (clients: %d, commands left running: %d)\n", s.PID,
				len(s.Clients), s.Running)
		}
		return err
	})
	if found == 0 && err == nil {
		fmt.Println("no daemon is running")
	}
	return err
}

// eachDaemon visits this user's daemons, whatever their settings. One that fails does not keep it from the rest.
func eachDaemon(ctx context.Context, visit func(*daemon.Conn) error) (found int, err error) {
	for _, path := range daemon.Sockets() {
		conn, failure := daemon.Dial(ctx, path)
		if conn != nil {
			found, failure = found+1, visit(conn)
			conn.Close()
		}
		err = errors.Join(err, failure)
	}
	return found, err
}

// daemonArgs start the daemon, with its socket's path after them. They go round the parser, which would add a tenth to
// the first start.
var daemonArgs = []string{"daemon", "serve"}

// serveClient reads a front's command line again, so that every flag means in the daemon what it means without one.
func serveClient(ctx context.Context, client *daemon.Front) (tools.Result, error) {
	line, err := parseFor(client)
	if err != nil {
		return tools.Result{}, err
	}
	if client.Tool == orderTool {
		return line.obey(ctx, client.Arguments)
	} else if client.Tool != "" {
		return line.callHere(ctx, client.Request)
	}
	return tools.Result{}, line.Serve.serveHere(ctx, &line.options)
}

var parsing sync.Mutex

// parseFor lends the client's settings to this process while it parses, since kong looks for them nowhere else.
func parseFor(client *daemon.Front) (*commandLine, error) {
	parsing.Lock()
	defer parsing.Unlock()
	for _, entry := range client.Caller.Env {
		if name, value, _ := strings.Cut(entry, "="); isSetting(name) {
			_ = os.Setenv(name, value)
			defer func() { _ = os.Unsetenv(name) }()
		}
	}
	line, _, err := parse(client.Args, cmp.Or(client.Caller.Dir, os.DevNull))
	if err == nil {
		line.client, client.Hidden = client, line.NoDebugSocket || client.Tool == orderTool
	}
	return line, err
}
