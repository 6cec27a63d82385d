package socket

import (
	"context"
	"slices"
	"strings"

	"github.com/panewire/panewire/controlmode"
	"github.com/panewire/panewire/controlmode/host"
)

// agentsConfiguration stands in for tmux.conf on the agents' server, so that nobody's plugins or hooks apply there.
var agentsConfiguration = []controlmode.Command{
	{"set-option", "-g", "history-limit", "20000"},
	{"set-option", "-g", "default-terminal", "screen-256color"}, // macOS has no tmux-256color
	{"set-option", "-g", "escape-time", "10"},
	{"set-option", "-g", "mouse", "on"},
	{"set-option", "-g", "update-environment", ""},
	{"set-option", "-gw", "allow-rename", "off"},
	{"set-option", "-g", "status", "2"},
	{"set-option", "-g", "status-left", "agents: "},
	{"set-option", "-g", "status-right", "#{=1:pane_id}a#{s/[^0-9]//:pane_id}"},
	{"set-option", "-g", "status-format[1]",
		"Next window: Ctrl-b n. Leave: Ctrl-b d. In a nested tmux, press Ctrl-b twice."},
	// An outer tmux takes the first Ctrl-b only if that is its prefix too.
	{"bind-key", "C-b", "switch-client", "-T", "prefix"},
}

// Starting returns how to run commands on a socket that has no server yet. A server outlives whoever starts it, and
// hands its environment to everybody's panes, so it gets only what any login has.
func (s Socket) Starting(ctx context.Context) (_ context.Context, argv []string, first []controlmode.Command) {
	c := s.Machine.CallerOf(ctx)
	argv = s.argv(nil)
	if c.OwnPane && s.Agents {
		argv, first = append(argv, "-f", "/dev/null"), slices.Clip(agentsConfiguration)
	}
	argv = append(argv, "start", ";")
	login := s.Machine.AsLogin(c.Caller, s.Machine.bin)
	if login == nil {
		return ctx, argv, first
	}
	ctx = host.WithCaller(ctx, login)
	usual, _ := s.Machine.clientVersion(ctx) // The probe has learnt it.
	out, _ := s.Machine.RunBriefly(ctx, nil, s.Machine.bin, "-V")
	version, err := controlmode.ParseVersion(strings.TrimSpace(out.Stdout))
	if err == nil && version.String() == usual.String() {
		return ctx, argv, first
	}
	// This tmux needs the caller's libraries, or is a script that looks on PATH. Its panes do not get them.
	first = append(first, controlmode.Cmd("set-environment", "-g", "PATH", login.Getenv("PATH")))
	login.Env = append(login.Env, "PATH="+c.Getenv("PATH"))
	for _, name := range []string{"LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH"} {
		if value := c.Getenv(name); value != "" {
			login.Env = append(login.Env, name+"="+value)
			first = append(first, controlmode.Cmd("set-environment", "-gu", name))
		}
	}
	return ctx, argv, first
}
