package tools

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/panewire/panewire/controlmode/host"
	"github.com/panewire/panewire/controlmode/live"
	"github.com/panewire/panewire/tools/internal/shell"
)

// relays pass the terminal through to something that cannot be seen from here, and need hold no terminal for that.
var relays = []string{
	"ssh", "autossh", "sshpass", "mosh-client", "et", "telnet", "tsh", "gcloud", "session-manager", "docker", "docker-compose",
	"podman", "podman-remote", "nerdctl", "kubectl", "oc", "lxc", "lxc-attach", "incus", "machinectl", "systemd-nspawn", "run0",
	"sudo", "doas", "su", "runuser", "socat", "adb", "vagrant", "limactl", "multipass", "toolbox", "distrobox-enter",
	"tmux", "tmux: client", "screen", "zellij", "dtach", "abduco",
}

// isRelay reports whether the foreground job hands every key, Ctrl-C included, to another terminal. Holding one is not
// enough: a test runner has no shell on it, and an editor fills the screen while the shell on it is idle.
func isRelay(state host.State, s sight) bool {
	named := func(p host.Process) bool { return slices.Contains(relays, p.Name) }
	_, isShell, interactive := shell.Detect(state.Inner.Name, state.Inner.Args)
	idleShell := isShell && interactive || shell.IsForeign(state.Inner.Name)
	return !state.Modes.Canonical && !state.Modes.Signals &&
		(state.InnerJob || idleShell && !s.alternate || named(state.Inner) || slices.ContainsFunc(state.Group, named))
}

type occupantKind int

const (
	working  occupantKind = iota // a running command, or a shell on its way to a prompt
	prompted                     // a shell that waits for a command
	engaged                      // a program that waits for input of its own
	hidden                       // whatever is behind a relay, or on a machine that does not tell
)

// occupant is what has a pane's terminal.
type occupant struct {
	kind    occupantKind
	process host.Process
	dialect shell.Dialect
	isShell bool   // the process is an interactive shell, at its prompt or not
	doing   string // for a refusal
}

func occupantOf(state host.State, s sight) occupant {
	o := occupant{process: state.Leader, doing: "a running command"}
	var isShell, interactive bool
	o.dialect, isShell, interactive = shell.Detect(state.Leader.Name, state.Leader.Args)
	o.isShell = isShell && interactive && state.Leader.PID != 0
	reading := state.Reading == host.ReadingTerminal && !state.Unread
	switch {
	case o.isShell && atPrompt(state, o.dialect, s):
		o.kind = prompted
	case s.alternate:
		o.kind, o.doing = engaged, "a full-screen program"
	case state.Modes.Canonical && !state.Modes.Echo && (reading || (state.Reading == host.ReadingUnknown && s.before != "")):
		o.kind, o.doing = engaged, "a password prompt"
	case isRelay(state, s):
		o.kind, o.dialect = hidden, shell.Unknown
	case reading:
		o.kind, o.doing = engaged, "a program that is waiting for input"
		if o.isShell && state.Reader.PID != 0 && state.Reader.PID != state.Leader.PID {
			o.process = state.Reader
		}
	}
	return o
}

// atPrompt reports whether a shell that has the terminal is waiting for a command, and not running a builtin.
func atPrompt(state host.State, dialect shell.Dialect, s sight) bool {
	if state.Unread || state.Leader.Running || state.Reading == host.NotReading {
		return false
	}
	known := state.Reading == host.ReadingTerminal
	if (known && state.Reader.PID != state.Leader.PID) || (!known && len(state.Group) > 1 && !s.paste) {
		return false
	}
	switch modes := state.Modes; {
	case !modes.Canonical:
		// A line editor. Unlike bash's `read -sn1`, readline takes carriage returns as they come.
		return !modes.Echo && (dialect != shell.Bash || !modes.MapCR)
	case dialect == shell.Dash && known && state.ReadSize > 0:
		// The read builtin takes one byte at a time.
		return state.ReadSize > 1
	case dialect == shell.Dash || slices.Contains(state.Leader.Args, "--noediting"):
		return modes.Echo && bareLine(s)
	}
	return false
}

// name is the occupant's command line, marked off for a sentence.
func (o occupant) name(pane *live.Stream) string { return "`" + o.commandLine(pane) + "`" }

// commandLine withholds the pane's secrets while they are still whole.
func (o occupant) commandLine(pane *live.Stream) string {
	if len(o.process.Args) == 0 {
		return cmp.Or(o.process.Name, "a program")
	}
	line := pane.Redact(strings.Join(o.process.Args, " "))
	if rest, ok := strings.CutPrefix(line, o.process.Args[0]); ok {
		line = path.Base(o.process.Args[0]) + rest
	}
	if short := firstBytes(line, 60); short != line {
		line = short + "…"
	}
	return line
}

func (o occupant) refusal(pane *live.Stream) error {
	if o.kind == hidden {
		return fmt.Errorf("not run: pane %s is inside %s, where panewire cannot see whether a shell is at its prompt. "+
			"If one is (capture_pane shows it), pass force: true; for anything else use send_keys or send_and_wait", pane.PaneID(), o.name(pane))
	}
	return fmt.Errorf("not run: pane %s is not at a shell prompt but in %s, %s. Answer it with send_and_wait or send_keys, "+
		"stop it with interrupt, or use another pane", pane.PaneID(), o.name(pane), o.doing)
}
