package live

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/panewire/panewire/controlmode"
	"github.com/panewire/panewire/controlmode/host"
)

const (
	oldestTmux = "3.2a"
	// Clients and servers on different sides of this version cannot speak control mode to each other.
	protocolBreak = "3.6"
	answerLimit   = 10 * time.Second
	installAdvice = "install tmux " + oldestTmux + " or later (apt install tmux, dnf install tmux, brew install tmux) or point --tmux-bin at it"
)

// machine is a host with its tmux program.
type machine struct {
	*host.Host
	bin      string
	withheld func() []string
	version  atomic.Pointer[controlmode.Version]
}

func newMachine(h *host.Host, config Config) *machine {
	names := sync.OnceValue(func() []string { return withheldNames(os.Environ(), config.PassEnv) })
	return &machine{Host: h, bin: config.TmuxBin, withheld: names}
}

func (m *machine) where() string {
	if m.Remote() {
		return " on " + m.Name()
	}
	return ""
}

// run runs one short-lived tmux process.
func (m *machine) run(ctx context.Context, stdin []byte, argv ...string) (host.Output, error) {
	limited, cancel := context.WithTimeout(ctx, answerLimit)
	defer cancel()
	out, err := m.Run(limited, stdin, argv...)
	switch {
	case err == nil:
		return out, nil
	case ctx.Err() != nil:
		return out, ctx.Err()
	case limited.Err() != nil && !errors.Is(err, host.ErrLink):
		return out, fail(ErrUnreachable, "tmux%s did not answer in %s (%w): it may be stopped or overloaded; try again once it runs",
			m.where(), answerLimit, context.DeadlineExceeded)
	case errors.Is(err, host.ErrNotFound):
		return out, fail(ErrUnreachable, "tmux was not found%s (looked for %q): %s", m.where(), m.bin, installAdvice)
	}
	return out, failure{err, ErrUnreachable}
}

// clientVersion is the version of the tmux program. Only a usable one is remembered.
func (m *machine) clientVersion(ctx context.Context) (controlmode.Version, error) {
	if known := m.version.Load(); known != nil {
		return *known, nil
	}
	out, err := m.run(ctx, nil, m.bin, "-V")
	if err != nil {
		return controlmode.Version{}, err
	}
	version, err := controlmode.ParseVersion(strings.TrimSpace(out.Stdout))
	if err != nil {
		return version, fail(ErrUnreachable, "%q -V%s printed %q, which is no tmux version: %s",
			m.bin, m.where(), strings.TrimSpace(out.Stdout+out.Stderr), installAdvice)
	}
	if !version.AtLeast(oldestTmux) {
		return version, fail(ErrUnreachable, "tmux %s%s is too old: %s", version, m.where(), installAdvice)
	}
	m.version.Store(&version)
	return version, nil
}

func (m *machine) argv(at socket, args ...string) []string {
	return m.argvWithout(m.withheld(), at, args...)
}

func (m *machine) argvWithout(variables []string, at socket, args ...string) []string {
	return slices.Concat(withholding(variables), []string{m.bin, "-u"}, at.flags(), args)
}

// script runs commands through a process of their own, where no connection is
// possible. They go through standard input, so the one encoder serves here too.
func (m *machine) script(ctx context.Context, argv []string, cmds ...controlmode.Command) (controlmode.Reply, error) {
	line, err := controlmode.Line(cmds...)
	if err != nil {
		return controlmode.Reply{}, failure{err, ErrInvalid}
	}
	out, err := m.run(ctx, []byte(line+"\n"), append(argv, "source", "-")...)
	if err != nil {
		return controlmode.Reply{}, err
	}
	// tmux exits with 0 when it cannot create the socket.
	if complaint := strings.TrimSpace(out.Stderr); out.Status != 0 || (complaint != "" && out.Stdout == "") {
		return controlmode.Reply{}, &controlmode.CommandError{Message: complaint}
	}
	var block controlmode.Block
	if out.Stdout != "" {
		block.Lines = strings.Split(strings.TrimSuffix(out.Stdout, "\n"), "\n")
	}
	return controlmode.Reply{Blocks: []controlmode.Block{block}}, nil
}

// Info is what a server says of itself.
type Info struct {
	Version  controlmode.Version
	Sessions int

	home string // the id of the agents' session, if there is one
}

// probe asks a socket with a plain client, which never starts a server. It comes
// before every first attach, because a mismatched control client hangs silently.
func (m *machine) probe(ctx context.Context, at socket) (Info, error) {
	client, err := m.clientVersion(ctx)
	if err != nil {
		return Info{}, err
	}
	noServer := fail(ErrNoServer, "no tmux server is running on socket %s%s; create_session starts one", at.path, m.where())
	if m.Absent(at.path) {
		return Info{}, noServer
	}
	out, err := m.askVersion(ctx, at)
	if err != nil {
		return Info{}, err
	}
	complaint := strings.TrimSpace(out.Stderr)
	switch {
	case out.Status == 0:
		return m.readProbe(client, at, out.Stdout)
	case strings.HasPrefix(complaint, "no server running"), strings.HasSuffix(complaint, "(No such file or directory)"):
		return Info{}, noServer
	case hungUp(complaint):
		return Info{}, fail(ErrUnreachable, "the tmux server on %s%s hangs up on this tmux %s client (%s), as a server of "+
			"another version does; point --tmux-bin at the tmux that started it", at.path, m.where(), client, complaint)
	}
	return Info{}, fail(ErrUnreachable, "cannot reach the tmux server on %s%s: %s; check the socket's path and permissions",
		at.path, m.where(), complaint)
}

// askVersion asks twice when the server hangs up, which one that is just exiting also does.
func (m *machine) askVersion(ctx context.Context, at socket) (host.Output, error) {
	argv := m.argv(at, "-N", "display-messag", "-p", "#{version}", ";", "list-session", "-F", "#{session_id} #{"+homeOption+"}")
	out, err := m.run(ctx, nil, argv...)
	if err == nil && hungUp(out.Stderr) && sleep(ctx, reattachDelay) == nil {
		return m.run(ctx, nil, argv...)
	}
	return out, err
}

func hungUp(complaint string) bool {
	return strings.Contains(complaint, "server exited") || strings.Contains(complaint, "protocol version mismatch")
}

func (m *machine) readProbe(client controlmode.Version, at socket, stdout string) (Info, error) {
	first, rest, _ := strings.Cut(stdout, "\n")
	version, err := controlmode.ParseVersion(first)
	if err != nil {
		return Info{}, fail(ErrUnreachable, "the server on %s%s gave %q as its version; is it tmux?", at.path, m.where(), first)
	}
	info := Info{Version: version}
	for line := range strings.Lines(rest) {
		if id, mark, _ := strings.Cut(strings.TrimSpace(line), " "); isID(id, '$') {
			if info.Sessions++; mark == "1" {
				info.home = id
			}
		}
	}
	switch {
	case !version.AtLeast(oldestTmux):
		return info, fail(ErrUnreachable, "the tmux server on %s%s is version %s, which is too old: %s, and restart the server",
			at.path, m.where(), version, installAdvice)
	case version.AtLeast(protocolBreak) != client.AtLeast(protocolBreak):
		return info, fail(ErrUnreachable, "version mismatch: the tmux server on %s%s is %s and the tmux client is %s, which cannot "+
			"speak control mode to each other; point --tmux-bin at tmux %s", at.path, m.where(), version, client, version)
	}
	return info, nil
}

// sleep waits for d, or fails when ctx ends first.
func sleep(ctx context.Context, d time.Duration) error {
	if d <= 0 {
		return nil
	}
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
