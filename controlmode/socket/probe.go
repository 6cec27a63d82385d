package socket

import (
	"context"
	"strings"
	"time"

	"github.com/panewire/panewire/controlmode"
	"github.com/panewire/panewire/controlmode/fault"
	"github.com/panewire/panewire/controlmode/host"
	"github.com/panewire/panewire/controlmode/internal/workers"
	"github.com/panewire/panewire/controlmode/parse"
)

// HomeOption marks the home session, which holds the agents' own panes.
const HomeOption = "@panewire"

// exitTime lets a server that is just exiting do so.
const exitTime = 100 * time.Millisecond

const (
	oldestTmux = "3.2a"
	// Clients and servers on different sides of this version cannot speak control mode to each other.
	protocolBreak = "3.6"
	// AnswerLimit is how long tmux may take to answer.
	AnswerLimit   = 10 * time.Second
	installAdvice = "install tmux " + oldestTmux + " or later " +
		"(apt install tmux, dnf install tmux, brew install tmux) or point --tmux-bin at it"
)

// Info is what a server says of itself.
type Info struct {
	Version  controlmode.Version
	Sessions int

	Home string // the id of the agents' session, if there is one
}

// Probe asks a socket with a plain client, which never starts a server. It comes
// before every first attach, because a mismatched control client hangs silently.
func (s Socket) Probe(ctx context.Context) (Info, error) {
	client, err := s.Machine.clientVersion(ctx)
	if err != nil {
		return Info{}, err
	}
	noServer := fault.New(fault.ErrNoServer, "no tmux server is running on socket %s; create_session starts one", s)
	if s.Machine.Absent(s.Path) {
		return Info{}, noServer
	}
	out, err := s.askVersion(ctx)
	if err != nil {
		return Info{}, err
	}
	complaint := strings.TrimSpace(out.Stderr)
	switch {
	case out.Status == 0:
		return s.readProbe(client, out.Stdout)
	case strings.HasPrefix(complaint, "no server running"), strings.HasSuffix(complaint, "(No such file or directory)"):
		return Info{}, noServer
	case HungUp(complaint):
		return Info{}, fault.Unreachable("the tmux server on %s hangs up on this tmux %s client (%s), as a server of "+
			"another version does; point --tmux-bin at the tmux that started it", s, client, complaint)
	}
	return Info{}, fault.Unreachable("cannot reach the tmux server on %s: %s; check the socket's path and permissions",
		s, complaint)
}

// askVersion asks twice when the server hangs up, which one that is just exiting also does.
func (s Socket) askVersion(ctx context.Context) (host.Output, error) {
	argv := s.Argv("-N", "display-messag", "-p", "#{version}", ";",
		"list-session", "-F", "#{session_id} #{"+HomeOption+"}")
	out, err := s.Machine.RunBriefly(ctx, nil, argv...)
	if err == nil && HungUp(out.Stderr) && workers.Sleep(ctx, exitTime) == nil {
		return s.Machine.RunBriefly(ctx, nil, argv...)
	}
	return out, err
}

// HungUp reports that a client's complaint is of a server that closed the connection.
func HungUp(complaint string) bool {
	return strings.Contains(complaint, "server exited") || strings.Contains(complaint, "protocol version mismatch")
}

func (s Socket) readProbe(client controlmode.Version, stdout string) (Info, error) {
	first, rest, _ := strings.Cut(stdout, "\n")
	version, err := controlmode.ParseVersion(first)
	if err != nil {
		return Info{}, fault.Unreachable("the server on %s gave %q as its version; is it tmux?", s, first)
	}
	info := Info{Version: version}
	for line := range strings.Lines(rest) {
		if id, mark, _ := strings.Cut(strings.TrimSpace(line), " "); parse.IsID(id, '$') {
			if info.Sessions++; mark == "1" {
				info.Home = id
			}
		}
	}
	switch {
	case !version.AtLeast(oldestTmux):
		return info, fault.Unreachable("the tmux server on %s is version %s, which is too old: %s, "+
			"and restart the server", s, version, installAdvice)
	case version.AtLeast(protocolBreak) != client.AtLeast(protocolBreak):
		return info, fault.Unreachable("version mismatch: the tmux server on %s is %s and the tmux client is %s, "+
			"which cannot speak control mode to each other; point --tmux-bin at tmux %s", s, version, client, version)
	}
	return info, nil
}
