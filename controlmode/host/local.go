package host

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"time"

	"github.com/panewire/panewire/controlmode/internal/workers"
)

// local is this machine.
type local struct {
	children *workers.Group // lets Close wait for the processes that are still being reaped
	dir      cache
}

func (l *local) Close() error {
	l.children.Stop()
	l.children.Wait()
	return nil
}

func (l *local) command(env, argv []string) *exec.Cmd {
	cmd := newChild(l.children.Context(), syscall.SIGKILL, argv)
	cmd.Env = append(os.Environ(), env...)
	return cmd
}

func (l *local) explain(err error) error                 { return err }
func (l *local) Where() string                           { return "" }
func (l *local) Qualify(path string) string              { return path }
func (l *local) IsLinux(context.Context) bool            { return runtime.GOOS == "linux" }
func (l *local) NetworkTime(time.Duration) time.Duration { return 0 }
func (l *local) StartTime(time.Duration) time.Duration   { return 0 }

func (l *local) AtTerminal(argv []string, _ func([]string) string) []string { return argv }

func (l *local) run(ctx context.Context, stdin []byte, argv []string) (Output, error) {
	done, open := l.children.Add()
	if !open {
		return Output{}, errClosed
	}
	defer done()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	defer context.AfterFunc(l.children.Context(), func() { stop(errClosed) })()

	overflow := func() { stop(errTooMuchOutput) }
	stdout, stderr := boundedText{overflow: overflow}, boundedText{overflow: overflow}
	cmd := newChild(ctx, syscall.SIGKILL, argv)
	if caller := callerOf(ctx); caller != nil {
		cmd.Env = append([]string{}, caller.Env...) // nil would mean ours
		cmd.Dir, _ = caller.Getwd()
	}
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if len(stdin) > 0 {
		cmd.Stdin = bytes.NewReader(stdin)
	}
	err := supervise(cmd, func(error) {})
	switch {
	case err != nil && ctx.Err() != nil:
		return Output{}, interrupted(ctx)
	case errors.Is(err, exec.ErrNotFound), errors.Is(err, fs.ErrNotExist):
		return Output{}, programNotFound(argv[0], "")
	case cmd.ProcessState == nil:
		return Output{}, fmt.Errorf("cannot start %q: %w", argv[0], err)
	}
	return Output{Stdout: stdout.text.String(), Stderr: stderr.text.String(), Status: exitStatus(cmd.ProcessState)}, nil
}

// interrupted says why ctx ended: for a reason of this package's, or the caller's.
func interrupted(ctx context.Context) error {
	if cause := context.Cause(ctx); errors.Is(cause, errClosed) || errors.Is(cause, errTooMuchOutput) {
		return cause
	}
	return ctx.Err()
}

func exitStatus(state *os.ProcessState) int {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return state.ExitCode()
}

func (*local) both(first, second func()) {
	first()
	second()
}

func (*local) processes(context.Context) ([]entry, error) { return readTable() }

func (l *local) signal(_ context.Context, targets []entry, sig syscall.Signal) error {
	var failures []error
	for _, target := range targets {
		if err := signalEntry(target, sig); err != nil && !isGone(err) {
			failures = append(failures, fmt.Errorf("cannot signal %s (%d): %w", target.Name, target.PID, err))
		}
	}
	return errors.Join(failures...)
}

func isGone(err error) bool { return errors.Is(err, syscall.ENOENT) || errors.Is(err, syscall.ESRCH) }
