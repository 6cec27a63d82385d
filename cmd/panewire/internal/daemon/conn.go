package daemon

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/rs/zerolog"

	"github.com/panewire/panewire/cmd/panewire/internal/daemon/sockdir"
	"github.com/panewire/panewire/controlmode/host"
	"github.com/panewire/panewire/controlmode/socket"
	"github.com/panewire/panewire/tools"
)

const (
	greetingLimit = 5 * time.Second
	// cancelLimit is longer than a daemon takes to end calls and leave a tmux that does not answer.
	cancelLimit = 15 * time.Second
)

// ErrUnavailable means that no daemon has done anything, so the front may do the work itself.
var ErrUnavailable = errors.New("no daemon")

// Conn is a front's connection to a daemon. It is good for one request.
type Conn struct {
	Status Status
	Path   string // of its socket

	conn    *net.UnixConn
	replies *gob.Decoder
}

// Connect reaches the daemon that suits config. If there is none, it starts this program with args and the socket's
// path, and with env as its environment.
func Connect(ctx context.Context, config tools.Config, args, env []string) (c *Conn, err error) {
	executable, err := os.Executable()
	if err != nil {
		return nil, unavailable(err)
	}
	key, err := keyOf(executable, config)
	if err != nil {
		return nil, unavailable(err)
	}
	dir, err := sockdir.Make()
	if err != nil {
		return nil, unavailable(err)
	}
	path := filepath.Join(dir, sockdir.MachinePrefix()+key+socketSuffix)
	// A daemon that is just leaving hangs up.
	for range 3 {
		var conn *net.UnixConn
		argv := slices.Concat([]string{executable}, args, []string{path})
		if conn, err = dialOrStart(ctx, path, argv, env); err != nil {
			break
		}
		if c, err = greet(ctx, conn, path); err == nil {
			return c, nil
		} else if errors.Is(err, os.ErrDeadlineExceeded) {
			break
		}
	}
	return nil, unavailable(err)
}

func unavailable(cause error) error { return fmt.Errorf("%w: %w", ErrUnavailable, cause) }

// dialOrStart makes the socket itself, so that there is no moment at which a daemon is starting and cannot be found.
func dialOrStart(ctx context.Context, path string, argv, env []string) (*net.UnixConn, error) {
	defer host.Local().Lock(ctx, path)()
	conn, err := sockdir.Dial(path)
	if !errors.Is(err, syscall.ECONNREFUSED) && !errors.Is(err, os.ErrNotExist) {
		return conn, err
	}
	listener, err := sockdir.Listen(path)
	if err != nil {
		return nil, err
	}
	defer listener.Close()
	if conn, err = sockdir.Dial(path); err != nil {
		return nil, err
	}
	if err := start(listener, logOf(path), argv, env); err != nil {
		return nil, errors.Join(err, conn.Close(), os.Remove(path))
	}
	return conn, nil
}

func logOf(socket string) string { return strings.TrimSuffix(socket, socketSuffix) + logSuffix }

// start runs a daemon that is in no group or session of ours and is not our descendant, since hosts signal all three.
func start(listener *net.UnixListener, logPath string, argv, env []string) error {
	socket, err := listener.File()
	if err != nil {
		return err
	}
	defer socket.Close()
	log, err := os.OpenFile(logPath, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	closeOnExec()
	cmd := exec.Command("/bin/sh", append([]string{"-c", `"$0" "$@" &`}, argv...)...)
	cmd.Dir, cmd.Env, cmd.Stderr, cmd.ExtraFiles = "/", env, log, []*os.File{socket}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return cmd.Run()
}

// closeOnExec keeps the descriptors that we inherited from our children, but for the standard three. It reads only
// their names: on macOS os.ReadDir asks for each one's type, and gives up at one with none, such as a kqueue.
func closeOnExec() {
	dir, err := os.Open("/dev/fd")
	if err != nil {
		return
	}
	defer dir.Close()
	names, _ := dir.Readdirnames(0)
	for _, name := range names {
		if fd, _ := strconv.Atoi(name); fd > syscall.Stderr {
			syscall.CloseOnExec(fd)
		}
	}
}

func greet(ctx context.Context, conn *net.UnixConn, path string) (*Conn, error) {
	c := &Conn{conn: conn, replies: gob.NewDecoder(conn), Path: path}
	_ = conn.SetReadDeadline(time.Now().Add(greetingLimit))
	stop := context.AfterFunc(ctx, func() { _ = conn.SetReadDeadline(time.Now()) })
	err := c.replies.Decode(&c.Status)
	if stop(); err != nil {
		c.Close()
		return nil, fmt.Errorf("the daemon on %s does not answer: %w", path, err)
	}
	return c, conn.SetReadDeadline(time.Time{})
}

// Sockets lists where this user's daemons listen, or did until they were killed.
func Sockets() []string { return sockdir.List(socketSuffix) }

// Dial connects to the daemon on a socket. It returns nil and no error if that has ended.
func Dial(ctx context.Context, path string) (*Conn, error) {
	conn, err := sockdir.Dial(path)
	if err != nil {
		if errors.Is(err, syscall.ECONNREFUSED) || errors.Is(err, os.ErrNotExist) {
			err = nil
		} else if errors.Is(err, syscall.EPERM) {
			err = fmt.Errorf("%w. %s", err, socket.SandboxAdvice)
		}
		return nil, err
	}
	c, err := greet(ctx, conn, path)
	if !errors.Is(err, os.ErrDeadlineExceeded) {
		err = nil // it hung up on its way out
	}
	return c, err
}

// Close hangs up.
func (c *Conn) Close() { _ = c.conn.Close() }

// Do sends a request with descriptors, and closes the connection once the daemon has finished with both.
// They are standard input and output if it is to serve MCP, and then the audit log if there is one.
// Log lines of the level or above go to standard error.
func (c *Conn) Do(ctx context.Context, request Request, level zerolog.Level, fds ...int) (tools.Result, error) {
	defer c.Close()
	if err := send(c.conn, request, fds); err != nil {
		return tools.Result{}, unavailable(err)
	}
	defer context.AfterFunc(ctx, func() {
		_ = c.conn.CloseWrite()
		_ = c.conn.SetReadDeadline(time.Now().Add(cancelLimit))
	})()
	for {
		var r reply
		switch err := c.replies.Decode(&r); {
		case err != nil:
			return tools.Result{}, c.lost()
		case r.Log != nil && r.Level >= level:
			_, _ = os.Stderr.Write(r.Log)
		case r.Log != nil:
		case r.Refused:
			return tools.Result{}, unavailable(errors.New(r.Error))
		case r.Error != "":
			return tools.Result{}, errors.New(r.Error)
		default:
			return r.Result, nil
		}
	}
}

func (c *Conn) lost() error {
	crash := ""
	if log, err := os.Stat(logOf(c.Path)); err == nil && log.Size() > 0 {
		crash = "; see " + logOf(c.Path)
	}
	return fmt.Errorf("the daemon (pid %d) was killed or stopped answering%s. Commands run on in tmux, "+
		"but the outcome of calls in flight and cursors are lost. Start panewire again; "+
		"list_commands finds the jobs that still run, and what the record keeps", c.Status.PID, crash)
}

// Flush has the daemon write all that it knows to the record. One that cannot is left to do so in its own time.
func (c *Conn) Flush(ctx context.Context) {
	defer context.AfterFunc(ctx, c.Close)()
	_, _ = c.Do(ctx, Request{Flush: true}, zerolog.Disabled)
}

// Stop ends the daemon, and returns once its process has gone.
func (c *Conn) Stop(ctx context.Context) error {
	defer c.Close()
	if send(c.conn, Request{Stop: true}, nil) != nil {
		return nil // It has ended already.
	}
	ctx, cancel := context.WithTimeout(ctx, cancelLimit)
	defer cancel()
	defer context.AfterFunc(ctx, c.Close)()
	if _ = c.replies.Decode(new(reply)); ctx.Err() != nil {
		return fmt.Errorf("the daemon has not ended; kill -9 %d ends it, and commands run on", c.Status.PID)
	}
	return nil
}
