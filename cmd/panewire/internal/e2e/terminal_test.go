package e2e

import (
	"maps"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/panewire/panewire/controlmode/tmuxtest"
)

// terminal is one pane with a client, for the tests of commands, input and waits.
type terminal struct {
	*client
	tmux *tmuxtest.Server
	pane string
}

// openTerminal starts a shell at its prompt, or the default one if shell is empty.
func openTerminal(t testing.TB, shell string, flags ...string) *terminal {
	t.Helper()
	tmux := tmuxtest.New(t, "")
	term := &terminal{tmux: tmux}
	if shell == "" {
		term.pane = tmux.Session("work")
	} else {
		term.pane = tmux.Session("work", tmuxtest.Need(t, shell), "-i")
		tmux.WaitFor(term.pane, "$")
	}
	term.client = start(t, tmux, flags...)
	return term
}

func inEachShell(t *testing.T, test func(t *testing.T, shell string, term *terminal)) {
	t.Parallel()
	for _, shell := range []string{"bash", "zsh", "dash", "fish"} {
		t.Run(shell, func(t *testing.T) {
			t.Parallel()
			test(t, shell, openTerminal(t, shell))
		})
	}
}

// at adds the pane to arguments.
func (term *terminal) at(arguments args) args {
	all := args{"pane_id": term.pane}
	maps.Copy(all, arguments)
	return all
}

// in is the same client in another pane.
func (term *terminal) in(pane string) *terminal { return &terminal{term.client, term.tmux, pane} }

func (term *terminal) run(command string) result {
	term.t.Helper()
	return term.call("run_command", term.at(args{"command": command}))
}

func (term *terminal) keys(keys string) {
	term.t.Helper()
	term.call("send_keys", term.at(args{"keys": keys}))
}

func (term *terminal) waitFor(pattern string) result {
	term.t.Helper()
	found := term.call("wait_for_text", term.at(args{"patterns": pattern, "timeout": 30}))
	found.want("outcome", "matched")
	return found
}

// neverSees checks that a pattern is not found in what the pane has printed so far.
func (term *terminal) neverSees(pattern string) result {
	term.t.Helper()
	missed := term.call("wait_for_text", term.at(args{"patterns": pattern, "timeout": 0.05}))
	missed.want("outcome", "timeout", "found", false)
	return missed
}

// arm starts a wait, and returns once it has its anchor: the next ordered call starts only then.
func (term *terminal) arm(arguments args) *pending {
	term.t.Helper()
	all := term.at(args{"timeout": 30})
	maps.Copy(all, arguments)
	wait := term.async("wait_for_text", all)
	term.call("send_keys", term.at(args{"keys": "", "enter": false}))
	return wait
}

// print writes to the pane's terminal, as a program there would.
func (term *terminal) print(text string) {
	term.t.Helper()
	tty, err := os.OpenFile(term.tmux.Show(term.pane, "pane_tty"), os.O_WRONLY|syscall.O_NOCTTY, 0)
	check(term.t, err)
	defer tty.Close()
	_, err = tty.WriteString(text)
	check(term.t, err)
}

// printWhole prints, and returns once panewire has all of it. Nothing else on the screen may read as its end.
func (term *terminal) printWhole(text, end string) {
	term.t.Helper()
	term.print(text)
	term.tmux.WaitFor(term.pane, end)
	term.call("capture_since", term.at(nil))
}

// prompts waits for a prompt of any shape, after a command whose output has ended its line.
func (term *terminal) prompts() {
	term.t.Helper()
	tmuxtest.Eventually(term.t, "a prompt", func() bool { return term.tmux.Show(term.pane, "cursor_x") != "0" })
}

// occupy starts a program as a person would, and waits until it has the terminal.
func (term *terminal) occupy(command, program string) {
	term.t.Helper()
	term.tmux.Run("send-keys", "-t", term.pane, command, "Enter")
	term.runs(program)
}

func (term *terminal) runs(program string) {
	term.t.Helper()
	tmuxtest.Eventually(term.t, program+" runs", func() bool { return term.tmux.Show(term.pane, "pane_current_command") == program })
}

// file writes a file in the pane's home and returns its path.
func (term *terminal) file(name, content string) string {
	term.t.Helper()
	path := filepath.Join(term.tmux.Dir, name)
	check(term.t, os.MkdirAll(filepath.Dir(path), 0o700))
	syscall.ForkLock.RLock() // as in standIn
	defer syscall.ForkLock.RUnlock()
	check(term.t, os.WriteFile(path, []byte(content), 0o700))
	return path
}

// feedGate writes to the FIFO "gate", once something reads it.
func (term *terminal) feedGate(content string) {
	term.t.Helper()
	check(term.t, os.WriteFile(filepath.Join(term.tmux.Dir, "gate"), []byte(content), 0o600))
}

func (term *terminal) holds(name, want string) {
	term.t.Helper()
	var got []byte
	defer func() {
		if string(got) != want {
			term.t.Logf("it holds %.500q, want %.500q", got, want)
		}
	}()
	tmuxtest.Eventually(term.t, name+" holds what was sent", func() bool {
		got, _ = os.ReadFile(filepath.Join(term.tmux.Dir, name))
		return string(got) == want
	})
}

func (term *terminal) lacks(name string) {
	term.t.Helper()
	if _, err := os.Stat(filepath.Join(term.tmux.Dir, name)); err == nil {
		term.t.Fatalf("%s exists", name)
	}
}

// sequence is what seq prints.
func sequence(from, to int) []string {
	var lines []string
	for n := from; n <= to; n++ {
		lines = append(lines, strconv.Itoa(n))
	}
	return lines
}

// allMade is configuration by which every pane passes for one that panewire made, so that calls need no target.
const allMade = "set -g @panewire-maker test\n"

// takeAsMade does the same for a server that runs.
func (term *terminal) takeAsMade() { term.tmux.Run(strings.Fields(allMade)...) }

// runOver is run with leave to discard what is half typed.
func (term *terminal) runOver(command string) result {
	term.t.Helper()
	return term.call("run_command", term.at(args{"command": command, "discard_typed": true}))
}
