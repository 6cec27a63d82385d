package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/panewire/panewire/controlmode/sshtest"
	"github.com/panewire/panewire/controlmode/tmuxtest"
)

// slowLink is the delay each way, so a round trip takes twice as long.
const slowLink = 100 * time.Millisecond

// farTerminal is a pane on a host that panewire reaches only through ssh.
type farTerminal struct {
	*terminal
	sshd *sshtest.Server
}

// farHost returns a tmux, not yet running, and the sshd whose sessions see it.
func farHost(t testing.TB, conf string, env ...string) (*tmuxtest.Server, *sshtest.Server) {
	t.Helper()
	// Whatever the configuration under test says, since tmux 3.2a cannot follow a pane that remains.
	tmux := tmuxtest.New(t, "set -g remain-on-exit off\n"+conf)
	return tmux, sshtest.Start(t, append(tmux.Env(), env...))
}

// startOverSSH runs panewire in an environment of its own, where no tmux may appear.
func startOverSSH(t testing.TB, config string, flags ...string) *client {
	t.Helper()
	near := tmuxtest.New(t, "")
	t.Cleanup(func() {
		if _, err := os.Stat(near.Socket); err == nil {
			t.Error("a tmux server was started on the near side")
		}
	})
	return startEnv(t, near, []string{"TMPDIR=" + near.Dir}, append([]string{"--ssh-config", config}, flags...)...)
}

func openFarTerminal(t testing.TB) farTerminal {
	t.Helper()
	tmux, sshd := farHost(t, "")
	pane := tmux.Session("work")
	pw := startOverSSH(t, sshd.ConfigFile, "--ssh", sshd.Destination)
	return farTerminal{&terminal{pw, tmux, pane}, sshd}
}

// openSlowTerminal connects at full speed, and then slows the link.
func openSlowTerminal(t testing.TB) farTerminal {
	t.Helper()
	term := openFarTerminal(t)
	term.run("true")
	term.sshd.SetDelay(slowLink)
	return term
}

// joinedConfig writes an ssh configuration in which each alias leads to its sshd.
func joinedConfig(t testing.TB, hosts map[string]*sshtest.Server) string {
	t.Helper()
	var config strings.Builder
	for alias, sshd := range hosts {
		config.WriteString("Host " + alias + "\n  Include " + sshd.ConfigFile + "\n")
	}
	path := filepath.Join(t.TempDir(), "config")
	check(t, os.WriteFile(path, []byte(config.String()), 0o600))
	return path
}

// farClients lists the process ids of the clients of the far tmux.
func (term farTerminal) farClients() []string {
	term.t.Helper()
	return strings.Fields(term.tmux.Run("list-client", "-F", "#{client_pid}"))
}

// awaitLink returns once panewire reaches the far tmux again.
func (term farTerminal) awaitLink() {
	term.t.Helper()
	tmuxtest.Eventually(term.t, "the link to be back", func() bool { return !term.async("capture_pane", term.at(nil)).failed() })
}
