package socket

import (
	"context"
	"errors"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/panewire/panewire/controlmode"
	"github.com/panewire/panewire/controlmode/fault"
	"github.com/panewire/panewire/controlmode/host"
)

// Machine is a host with its tmux program.
type Machine struct {
	*host.Host
	bin      string
	own      *Caller
	withheld func() []string
	version  atomic.Pointer[controlmode.Version]
}

// NewMachine returns a host whose tmux program is bin. own is the caller where a context names none.
func NewMachine(h *host.Host, bin string, own *Caller) *Machine {
	names := sync.OnceValue(func() []string { return withheldNames(os.Environ(), own.PassEnv) })
	return &Machine{Host: h, bin: bin, own: own, withheld: names}
}

// RunBriefly runs one short-lived tmux process.
func (m *Machine) RunBriefly(ctx context.Context, stdin []byte, argv ...string) (host.Output, error) {
	// A far shell reads large input slowly.
	const bytesPerSecond, longest = 32 << 10, 45 * time.Second
	limit := min(AnswerLimit+time.Duration(len(stdin)/bytesPerSecond)*time.Second, longest)
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	out, err := m.Run(limited, stdin, argv...)
	switch {
	case err == nil:
		return out, Sandboxed(out.Stderr)
	case ctx.Err() != nil:
		return out, ctx.Err()
	case limited.Err() != nil && !errors.Is(err, host.ErrLink):
		return out, fault.Unreachable("tmux%s did not answer in %s (%w): it may be stopped or overloaded; "+
			"try again once it runs", m.Where(), limit, context.DeadlineExceeded)
	case errors.Is(err, host.ErrNotFound):
		return out, fault.Unreachable("tmux was not found%s (looked for %q): %s", m.Where(), m.bin, installAdvice)
	}
	return out, fault.Mark(err, fault.ErrUnreachable)
}

// clientVersion is the version of the tmux program. Only a usable one is remembered.
func (m *Machine) clientVersion(ctx context.Context) (controlmode.Version, error) {
	if known := m.version.Load(); known != nil {
		return *known, nil
	}
	out, err := m.RunBriefly(ctx, nil, m.bin, "-V")
	if err != nil {
		return controlmode.Version{}, err
	}
	version, err := controlmode.ParseVersion(strings.TrimSpace(out.Stdout))
	if err != nil {
		return version, fault.Unreachable("%q -V%s printed %q, which is no tmux version: %s",
			m.bin, m.Where(), strings.TrimSpace(out.Stdout+out.Stderr), installAdvice)
	}
	if !version.AtLeast(oldestTmux) {
		return version, fault.Unreachable("tmux %s%s is too old: %s", version, m.Where(), installAdvice)
	}
	m.version.Store(&version)
	return version, nil
}
