package panestate

import (
	"slices"

	"github.com/panewire/panewire/controlmode/host"
	"github.com/panewire/panewire/tools/internal/shell"
)

// relays pass the terminal through to something that cannot be seen from here, and need hold no terminal for that.
var relays = []string{
	"ssh", "autossh", "sshpass", "mosh-client", "et", "telnet",
	"tsh", "gcloud", "session-manager", "docker", "docker-compose",
	"podman", "podman-remote", "nerdctl", "kubectl", "oc", "lxc",
	"lxc-attach", "incus", "machinectl", "systemd-nspawn", "run0",
	"sudo", "doas", "su", "runuser", "socat", "adb", "vagrant", "limactl", "multipass", "toolbox", "distrobox-enter",
	"tmux", "tmux: client", "screen", "zellij", "dtach", "abduco",
}

// isRelay reports whether the foreground job hands every key, Ctrl-C included, to another terminal. Holding one is not
// enough: a test runner has no shell on it, and an editor fills the screen while the shell on it is idle.
func isRelay(state host.State, s Screen) bool {
	named := func(p host.Process) bool { return slices.Contains(relays, p.Name) }
	_, isShell, interactive := shell.Detect(state.Inner.Name, state.Inner.Args)
	idleShell := isShell && interactive || shell.Foreign(state.Inner.Name, state.Inner.Args) != ""
	return !state.Modes.Canonical && !state.Modes.Signals &&
		(state.InnerJob || idleShell && !s.Alternate || named(state.Inner) || slices.ContainsFunc(state.Group, named))
}
