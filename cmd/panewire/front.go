package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/panewire/panewire/cmd/panewire/internal/daemon"
	"github.com/panewire/panewire/controlmode/host"
	"github.com/panewire/panewire/tools"
)

// connect reaches the daemon for these options, and starts it if need be.
func (o *options) connect(ctx context.Context) (*daemon.Conn, error) {
	if err := o.check(); err != nil {
		return nil, usageError{err}
	}
	if o.NoDaemon {
		return nil, fmt.Errorf("%w is wanted", daemon.ErrUnavailable)
	}
	if o.ownFile != "" {
		return nil, fmt.Errorf("%w can read %s", daemon.ErrUnavailable, o.ownFile)
	}
	// Each client brings its own of these.
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return isSetting(entry) || strings.HasPrefix(entry, "TMUX=") || strings.HasPrefix(entry, "TMUX_PANE=")
	})
	config := o.toolsConfig()
	config.Live.TmuxBin = o.tmuxProgram()
	return daemon.Connect(ctx, config, daemonArgs, env)
}

// ask has a daemon carry out a request as this process would. Streams are the descriptors to serve MCP on.
func (o *options) ask(
	ctx context.Context, conn *daemon.Conn, request daemon.Request, streams ...int,
) (tools.Result, error) {
	defer conn.Close()
	dir, _ := os.Getwd() // empty if it has been removed
	request.Args, request.Caller = os.Args[1:], host.Caller{PID: os.Getpid(), Dir: dir, Env: os.Environ()}
	if o.AuditLog != "" {
		audit, err := o.openAuditLog()
		if err != nil {
			return tools.Result{}, err
		}
		defer audit.Close()
		streams = append(streams, int(audit.Fd()))
	}
	return conn.Do(ctx, request, o.logger().GetLevel(), streams...)
}

// handOver has the daemon serve MCP on standard input and output, and waits until it has finished.
func (o *options) handOver(ctx context.Context) error {
	conn, err := o.connect(ctx)
	if err != nil {
		return err
	}
	// The daemon can then take its hands off them at any moment.
	streams := []int{syscall.Stdin, syscall.Stdout}
	for _, fd := range streams {
		defer unblock(fd)()
	}
	_, err = o.ask(ctx, conn, daemon.Request{}, streams...)
	return err
}

// call makes one call through the daemon, or else in this process.
func (o *options) call(ctx context.Context, request daemon.Request) (result tools.Result, err error) {
	conn, err := o.connect(ctx)
	if err == nil {
		result, err = o.ask(ctx, conn, request)
	}
	if !errors.Is(err, daemon.ErrUnavailable) {
		return result, err
	}
	log := o.logger()
	log.Info().Err(err).Msg("calling from this process")
	return o.callHere(ctx, request)
}

func (o *options) callHere(ctx context.Context, request daemon.Request) (tools.Result, error) {
	service, closeService, err := o.openService()
	if err != nil {
		return tools.Result{}, err
	}
	defer closeService()
	client := service.ResumeClient("panewire call", o.agent)
	defer client.Close()
	call := tools.Request{Tool: request.Tool, Arguments: request.Arguments, Notices: request.Notices}
	return client.Begin(call).Run(ctx), nil
}

// unblock keeps reads and writes of a pipe or socket from blocking, in any process, until restore.
func unblock(fd int) (restore func()) {
	var stat unix.Stat_t
	flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFL, 0)
	if err != nil || flags&unix.O_NONBLOCK != 0 || unix.Fstat(fd, &stat) != nil ||
		stat.Mode&unix.S_IFMT != unix.S_IFIFO && stat.Mode&unix.S_IFMT != unix.S_IFSOCK {
		return func() {}
	}
	_ = unix.SetNonblock(fd, true)
	return func() { _ = unix.SetNonblock(fd, false) }
}
