package e2e

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/panewire/panewire/controlmode/tmuxtest"
)

// standIn writes a script for --tmux-bin.
func standIn(t testing.TB, tmux *tmuxtest.Server, script string) string {
	t.Helper()
	path := filepath.Join(tmux.Dir, "stand-in")
	// A script that is still open for writing in a child forked meanwhile could not be run.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	check(t, os.WriteFile(path, []byte("#!/bin/sh\n"+script+"\n"), 0o700))
	return path
}

// gapTerminal is a shell whose panewire can be kept from connecting, by inGap.
func gapTerminal(t *testing.T, conf string, flags ...string) *terminal {
	t.Helper()
	tmux := tmuxtest.New(t, conf)
	pane := tmux.Session("work")
	bin := standIn(t, tmux, `while [ -e "$HOME/gap" ]; do sleep 0.02; done; exec tmux "$@"`)
	return &terminal{start(t, tmux, append(flags, "--tmux-bin", bin)...), tmux, pane}
}

// inGap detaches every client, as a person can, and lets none connect until during has returned.
func (term *terminal) inGap(during func()) {
	term.t.Helper()
	gap := term.file("gap", "")
	for _, name := range attachedClients(term.tmux, "client_name") {
		term.tmux.Run("detach-client", "-t", name)
	}
	awaitClients(term.t, term.tmux, 0)
	during()
	check(term.t, os.Remove(gap))
}

func attachedClients(tmux *tmuxtest.Server, variable string) []string {
	return strings.Fields(tmux.Run("list-clients", "-F", "#{"+variable+"}"))
}

func awaitClients(t testing.TB, tmux *tmuxtest.Server, want int) {
	t.Helper()
	tmuxtest.Eventually(t, strconv.Itoa(want)+" clients", func() bool { return len(attachedClients(tmux, "client_name")) == want })
}

// personsPane runs a command that makes a pane, and returns its id once its shell prompts.
func personsPane(tmux *tmuxtest.Server, command ...string) string {
	id, _, _ := strings.Cut(tmux.Run(append(command, "-d", "-P", "-F", "#{pane_id}")...), "\n")
	tmux.WaitFor(id, "$")
	return id
}

// heldCommand is a run_command that has printed "begun", and prints "ended" and gives status 3 once it is let go.
type heldCommand struct {
	*pending
	term *terminal
	gate *os.File
}

func (term *terminal) hold() heldCommand {
	term.t.Helper()
	path := filepath.Join(term.tmux.Dir, "gate"+term.pane[1:])
	check(term.t, syscall.Mkfifo(path, 0o600))
	gate, err := os.OpenFile(path, os.O_RDWR, 0)
	check(term.t, err)
	term.t.Cleanup(func() { _ = gate.Close() })
	command := "echo be''gun; head -n1 " + path + " >/dev/null; echo en''ded; (exit 3)"
	call := term.async("run_command", term.at(args{"command": command, "timeout": 50}))
	term.tmux.WaitFor(term.pane, "begun")
	term.call("capture_since", term.at(nil)) // Now panewire has seen it too.
	return heldCommand{call, term, gate}
}

func (h heldCommand) letGo() {
	_, err := h.gate.WriteString("\n")
	check(h.term.t, err)
}

// finish lets the command go once its pane is followed, and wants its whole result.
func (h heldCommand) finish() result {
	h.term.t.Helper()
	h.term.call("capture_since", h.term.at(nil))
	h.letGo()
	ran := h.result()
	ran.want("outcome", "exited", "exit_status", 3, "output", []string{"begun", "ended"})
	return ran
}

func (term *terminal) promptsAfter(text string) {
	term.t.Helper()
	tmuxtest.Eventually(term.t, "a prompt after "+text, func() bool {
		return strings.HasSuffix(strings.Join(strings.Fields(term.tmux.Capture(term.pane)), " "), text+" $")
	})
}

// keepBusy has the pane print what shows nothing until stop is called, so that a wait for quiet cannot end before.
func (term *terminal) keepBusy() (stop func()) {
	term.t.Helper()
	tty, err := os.OpenFile(term.tmux.Show(term.pane, "pane_tty"), os.O_WRONLY|syscall.O_NOCTTY, 0)
	check(term.t, err)
	go func() {
		for ; ; time.Sleep(50 * time.Millisecond) {
			if _, err := tty.WriteString("\x1b[m"); err != nil {
				return
			}
		}
	}()
	stop = func() { _ = tty.Close() }
	term.t.Cleanup(stop)
	return stop
}

// works checks that the next call does.
func (term *terminal) works() {
	term.t.Helper()
	term.run("echo al''ive").want("exit_status", 0, "output", []string{"alive"})
}

// freeze stops a process until thaw is called, or the test ends.
func freeze(t testing.TB, pid int) (thaw func()) {
	t.Helper()
	check(t, syscall.Kill(pid, syscall.SIGSTOP))
	thaw = sync.OnceFunc(func() { check(t, syscall.Kill(pid, syscall.SIGCONT)) })
	t.Cleanup(thaw)
	return thaw
}

// processState is ps's state of a process, and empty if there is none.
func processState(pid int) string {
	if errors.Is(syscall.Kill(pid, 0), syscall.ESRCH) {
		return "" // which spares a process
	}
	state, _ := exec.Command("ps", "-o", "stat=", "-p", strconv.Itoa(pid)).Output()
	return strings.TrimSpace(string(state))
}

func awaitGone(t testing.TB, pids ...int) {
	t.Helper()
	tmuxtest.Eventually(t, "the processes to end", func() bool {
		return !slices.ContainsFunc(pids, func(pid int) bool {
			state := processState(pid)
			return state != "" && state[0] != 'Z'
		})
	})
}

// offspring lists a process's children, and theirs.
func offspring(t testing.TB, parent int) (pids []int) {
	t.Helper()
	table, err := exec.Command(tmuxtest.Need(t, "ps"), "-A", "-o", "pid=", "-o", "ppid=").Output()
	check(t, err)
	children := map[int][]int{}
	for row := range strings.Lines(string(table)) {
		var pid, ppid int
		_, err := fmt.Sscan(row, &pid, &ppid)
		check(t, err)
		children[ppid] = append(children[ppid], pid)
	}
	pids = children[parent]
	for i := 0; i < len(pids); i++ {
		pids = append(pids, children[pids[i]]...)
	}
	return pids
}

// killTmux ends the server as a crash would.
func killTmux(t testing.TB, tmux *tmuxtest.Server) {
	t.Helper()
	pid := tmux.PID()
	check(t, syscall.Kill(pid, syscall.SIGKILL))
	awaitGone(t, pid)
}
