package host

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"syscall"
)

// Caller is a process of this machine on whose behalf work is done. A nil Caller is this process.
type Caller struct {
	PID int
	Dir string   // empty if it has been removed
	Env []string // NAME=value
}

type callerKey struct{}

// WithCaller returns a context in which a local Host reads relative paths, ~ and PATH as caller would,
// runs programs with its directory and environment, and refuses to signal it.
func WithCaller(ctx context.Context, caller *Caller) context.Context {
	return context.WithValue(ctx, callerKey{}, caller)
}

func callerOf(ctx context.Context) *Caller {
	caller, _ := ctx.Value(callerKey{}).(*Caller)
	return caller
}

func (c *Caller) pid() int {
	if c == nil || c.PID <= 0 {
		return os.Getpid()
	}
	return c.PID
}

// Getwd is os.Getwd for the caller.
func (c *Caller) Getwd() (string, error) {
	if c == nil {
		return os.Getwd()
	}
	if _, err := os.Stat(c.Dir); err != nil {
		return "", errors.New("the working directory has been removed")
	}
	return c.Dir, nil
}

// Environ is os.Environ for the caller.
func (c *Caller) Environ() []string {
	if c == nil {
		return os.Environ()
	}
	return slices.Clone(c.Env)
}

// Getenv is os.Getenv for the caller.
func (c *Caller) Getenv(name string) string {
	if c == nil {
		return os.Getenv(name)
	}
	for _, entry := range c.Env {
		if rest, ok := strings.CutPrefix(entry, name); ok && strings.HasPrefix(rest, "=") {
			return rest[1:]
		}
	}
	return ""
}

// Lineage lists the caller and its ancestors, nearest first.
func (c *Caller) Lineage() []int { return lineage(c.pid()) }

// Ended reports that the caller's process has gone, or only waits to be reaped.
func (c *Caller) Ended() bool {
	if errors.Is(syscall.Kill(c.pid(), 0), syscall.ESRCH) {
		return true
	}
	e, err := readEntry(c.pid())
	return err == nil && e.dead
}
