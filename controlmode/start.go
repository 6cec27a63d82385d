package controlmode

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"syscall"
	"time"
)

const (
	termGrace   = 500 * time.Millisecond
	stderrGrace = 200 * time.Millisecond
	maxStderr   = 4 << 10
)

// Start runs cmd, which is `tmux -u -C attach ...` or something that runs it,
// such as ssh, and returns once tmux has carried out that command. On failure
// the error holds tmux's own words, and the process is gone.
//
// The Conn owns the process: Start sets its standard streams and gives it a
// process group, out of reach of the terminal's Ctrl-C. It is ended if this
// process dies.
//
// ctx bounds only the start. Killing a client that is still connecting can
// crash tmux before 3.7, so a cancelled Start gives it a second to leave.
func Start(ctx context.Context, cmd *exec.Cmd, opts Options) (*Conn, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	c, err := spawn(cmd, opts)
	if err != nil {
		return nil, fmt.Errorf("starting the tmux client: %w", err)
	}
	go c.run()
	if err := c.awaitGreeting(ctx); err != nil {
		_ = c.Close()
		return nil, err
	}
	return c, nil
}

func (c *Conn) awaitGreeting(ctx context.Context) error {
	timer := time.NewTimer(c.opts.Timeout)
	defer timer.Stop()
	select {
	case <-c.greeted:
		return c.greetingErr
	case <-c.done:
		if c.hasGreeted {
			return c.greetingErr
		}
		return c.err
	case <-ctx.Done():
		return ctx.Err()
	case <-timer.C:
		return fmt.Errorf("%w in %v while connecting; the server may be stopped, or of another version than the client",
			ErrTimeout, c.opts.Timeout)
	}
}

// spawn starts the client on pipes of our own: exec's would be closed by Wait
// before they are read to the end.
func spawn(cmd *exec.Cmd, opts Options) (*Conn, error) {
	stdin, w, inErr := os.Pipe()
	r, stdout, outErr := os.Pipe()
	errR, stderr, errErr := os.Pipe()
	defer closeFiles(stdin, stdout, stderr)
	c := newConn(r, w, opts)
	err := errors.Join(inErr, outErr, errErr)
	if err == nil {
		c.pipe, err = w.SyscallConn()
	}
	if err == nil {
		cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, stdout, stderr
		c.client, err = startClient(cmd, errR)
	}
	if err != nil {
		closeFiles(w, r, errR)
		return nil, err
	}
	return c, nil
}

func closeFiles(files ...*os.File) {
	for _, file := range files {
		_ = file.Close()
	}
}

// client is the process at the other end of the pipes.
type client struct {
	process *os.Process
	exited  chan struct{}
	err     error // set before exited

	stderrPipe *os.File
	stderrRead chan struct{}
	stderr     []byte // its last bytes; complete once stop returns
}

func startClient(cmd *exec.Cmd, stderr *os.File) (*client, error) {
	var attr syscall.SysProcAttr
	if cmd.SysProcAttr != nil {
		attr = *cmd.SysProcAttr
	}
	attr.Setpgid = !attr.Setsid
	needsGuardian := !dieWithParent(&attr)
	cmd.SysProcAttr = &attr
	cmd.Cancel, cmd.WaitDelay = nil, 0 // exec.CommandContext would kill at any moment

	c := &client{exited: make(chan struct{}), stderrPipe: stderr, stderrRead: make(chan struct{})}
	started := make(chan error)
	go func() {
		// The parent-death signal fires when the starting thread ends, and Go
		// may end any thread that is not kept.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := cmd.Start()
		dismiss := func() {}
		if err == nil && needsGuardian {
			dismiss = startGuardian(cmd.Process.Pid)
		}
		started <- err
		if err == nil {
			c.err = cmd.Wait()
			dismiss()
			close(c.exited)
		}
	}()
	if err := <-started; err != nil {
		return nil, err
	}
	c.process = cmd.Process
	go c.readStderr()
	return c, nil
}

// startGuardian stands in for the parent-death signal: a shell that sends SIGTERM to pid if our pipe to it closes
// without a word. A client that was left behind with output queued would freeze the pane's program.
func startGuardian(pid int) (dismiss func()) {
	guardian := exec.CommandContext(context.Background(), "/bin/sh", "-c", `read -r _ || kill "$0"`, strconv.Itoa(pid))
	guardian.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	pipe, err := guardian.StdinPipe()
	if err != nil || guardian.Start() != nil {
		return func() {}
	}
	return func() {
		_, _ = io.WriteString(pipe, "\n")
		_ = guardian.Wait()
	}
}

func (c *client) readStderr() {
	defer close(c.stderrRead)
	_, _ = io.Copy(c, c.stderrPipe)
}

// Write keeps the end of the client's standard error.
func (c *client) Write(data []byte) (int, error) {
	c.stderr = append(c.stderr, data...)
	c.stderr = c.stderr[max(len(c.stderr)-maxStderr, 0):]
	return len(data), nil
}

// stop returns once the process has been reaped. os.Process refuses to signal
// after that, so a recycled id is never hit.
func (c *client) stop(grace time.Duration) {
	if !closedWithin(c.exited, grace) {
		_ = c.process.Signal(syscall.SIGTERM)
		if !closedWithin(c.exited, termGrace) {
			_ = c.process.Kill()
			<-c.exited
		}
	}
	closedWithin(c.stderrRead, stderrGrace) // an ssh master may keep it open
	closeFiles(c.stderrPipe)
	<-c.stderrRead
}
