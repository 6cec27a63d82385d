package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/panewire/panewire/controlmode/tmuxtest"
)

func TestARelayIsKnownByTheTerminalItHolds(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	python := func(t *testing.T, _ *terminal) string {
		return tmuxtest.Need(t, "python3") + ` -c 'import pty; pty.spawn(["env", "PS1=inside$ ", "bash", "--norc"])'`
	}
	for name, command := range map[string]func(*testing.T, *terminal) string{
		"python":   python,
		"over ssh": python,
		"renamed script": func(t *testing.T, term *terminal) string {
			renamed := filepath.Join(term.tmux.Dir, "recorder")
			check(t, os.Symlink(tmuxtest.Need(t, "script"), renamed))
			return renamed + ` -qc "env 'PS1=inside$ ' bash --norc" /dev/null`
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var term *terminal
			if name == "over ssh" {
				term = openFarTerminal(t).terminal
			} else {
				term = openTerminal(t, "")
			}
			term.keys("inner=yes " + command(t, term))
			term.waitFor("inside$")
			term.say(args{"text": "sh -c 'echo be''gun; exec sleep 30'", "patterns": "begun"})
			stopped := term.call("interrupt", term.at(args{"grace_seconds": 0.3}))
			wantContains(t, stopped.str("note"), "Only Ctrl-C")
			term.waitFor("inside$")
			term.fail("run_command", term.at(args{"command": "true"}), "force: true")
			term.call("run_command", term.at(args{"command": "echo $inner", "force": true})).want("output", []string{"yes"})
		})
	}
}

// holderProgram has a child on a terminal of its own, and passes no key on to it.
const holderProgram = `
import os, pty, sys, time, tty
pid, master = pty.fork()
if pid == 0:
    os.execvp(sys.argv[2], sys.argv[2:])
os.read(master, 1)
tty.setraw(0)
print("\x1b[?1049h" * (sys.argv[1] == "editor") + "holding", flush=True)
time.sleep(60)
`

func TestHoldingATerminalMakesNoRelay(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	for _, holder := range []string{"runner sh -c 'echo; sleep 60'", "editor bash --norc"} {
		term := openTerminal(t, "")
		term.keys(tmuxtest.Need(t, "python3") + " " + term.file("holder.py", holderProgram) + " " + holder)
		term.waitFor("holding")
		term.call("interrupt", term.at(args{"grace_seconds": 0.3})).want("stopped_by", "sigterm")
	}
}
