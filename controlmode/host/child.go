package host

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"
)

const (
	maxOutput = 32 << 20
	// killDelay is how long a child has between SIGTERM and SIGKILL, and how long
	// its pipes may outlive it: a tmux client hands them to its server, which
	// keeps them while it is frozen.
	killDelay = time.Second
)

var errTooMuchOutput = fmt.Errorf("the program printed more than %d MiB; ask for less", maxOutput>>20)

func checkArgv(argv, env []string) error {
	if len(argv) == 0 || argv[0] == "" {
		return errors.New("no program was named")
	}
	for _, pair := range env {
		if strings.Index(pair, "=") < 1 {
			return errors.New("an environment entry is not of the form NAME=value")
		}
	}
	return checkText(slices.Concat(argv, env)...)
}

func checkText(texts ...string) error {
	for _, text := range texts {
		if strings.ContainsRune(text, 0) {
			return errors.New("a path or argument cannot hold a NUL byte; remove it")
		}
	}
	return nil
}

// newChild prepares a process that ends with ctx, and gets orphanSignal if we
// die first. It has a session of its own, so it can neither prompt on our
// terminal nor get that terminal's Ctrl-C.
func newChild(ctx context.Context, orphanSignal syscall.Signal, argv []string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.SysProcAttr = childAttributes(orphanSignal)
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = killDelay
	return cmd
}

// supervise starts cmd, calls started, and waits for cmd. Linux sends the orphan
// signal when the thread that forked ends, so that thread is kept from other
// goroutines, any of which could end it.
func supervise(cmd *exec.Cmd, started func(error)) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	err := cmd.Start()
	started(err)
	if err != nil {
		return err
	}
	return cmd.Wait()
}

// boundedText collects up to maxOutput bytes and calls overflow past that.
type boundedText struct {
	text     strings.Builder
	overflow func()
}

func (b *boundedText) Write(p []byte) (int, error) {
	if b.text.Len()+len(p) > maxOutput {
		b.overflow()
		return 0, errTooMuchOutput
	}
	return b.text.Write(p)
}

func programNotFound(name, where string) error {
	return fmt.Errorf("%w: no %q%s; install it, or give its full path", ErrNotFound, name, where)
}
