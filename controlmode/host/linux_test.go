//go:build linux

package host

import (
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/panewire/panewire/controlmode/tmuxtest"
)

// Each program prints shows when it is about to wait.
var occupants = []struct {
	name, needs, line, shows string
	want                     Reading
	readSize                 int
}{
	{"bash", "bash", "echo $((6*7))", "42\nready>", ReadingTerminal, 0},
	{"zsh", "zsh", "PS1=z%% zsh -f", "\nz%", ReadingTerminal, 0},
	{"fish", "fish", `fish -N -C 'function fish_prompt; math 6 x 7; end'`, "42", ReadingTerminal, 0},
	{"dash", "dash", "ENV= PS1=$((6*7)) dash", "42", ReadingTerminal, 8192},
	{"read", "dash", "dash -c 'echo $((6*7)); read x'", "42", ReadingTerminal, 1},
	{"cat", "cat", "echo $((6*7)) >answer; cat answer -", "42", ReadingTerminal, 0},
	{"input", "python3", "python3 -c 'input(6*7)'", "42", ReadingTerminal, 0},
	{"repl", "python3", "python3", ">>>", ReadingTerminal, 0},
	{"getpass", "python3", "python3 -c 'import getpass; getpass.getpass(str(6*7))' </dev/null", "42", ReadingTerminal, 0},
	{"thread", "python3", "python3 -c 'import threading; threading.Thread(target=input, args=[6*7]).start()'", "42", ReadingTerminal, 0},
	{"gdb", "gdb", "gdb -q -nx", "(gdb)", ReadingTerminal, 0},
	{"less", "less", "seq 100 | less", "39\n", ReadingTerminal, 0},
	{"vim", "vim", "vim -u NONE -i NONE", "IMproved", ReadingTerminal, 0},
	{"node", "node", "node", "Welcome", ReadingTerminal, 0},
	{"sleep", "sleep", "sh -c 'echo $((6*7)); exec sleep 600'", "42", NotReading, 0},
	{"pipe", "cat", "(echo $((6*7)); exec sleep 600) | cat", "42", NotReading, 0},
	{"select", "python3", "python3 -c 'import os, select; print(6*7); select.select([os.pipe()[0]], [], [0])'", "42", NotReading, 0},
	{"socket", "python3", "python3 -c 'import socket; a, b = socket.socketpair(socket.AF_UNIX, socket.SOCK_DGRAM); print(6*7); a.recv(1)'", "42", NotReading, 0},
	{"http", "python3", "python3 -m http.server -b 127.0.0.1 0", "Serving", NotReading, 0},
	{"go", "sh", `HOST_TEST_PID_FILE=pid ./self & echo $((6*7)); fg`, "42", NotReading, 0},
	{"epoll", "node", `node -e 'net.createServer().listen(0, "127.0.0.1", () => console.log(6*7))'`, "42", NotReading, 0},
}

func asleep(s State) bool {
	return len(s.Group) > 0 && !slices.ContainsFunc(s.Group, func(p Process) bool { return p.Running })
}

// underYama hides what a ptrace scope of 1 hides from a process that is no ancestor.
type underYama struct{ evidence }

func (underYama) call(int) string                   { return "" }
func (underYama) memory(uint64, int) ([]byte, bool) { return nil, false }

// withoutRights hides what a setuid program hides.
type withoutRights struct{ underYama }

func (withoutRights) channel(int) string { return "" }

func (p pane) readingWith(t *testing.T, hide func(evidence) evidence) Reading {
	tty, err := openTerminal(p.tty)
	must(t, err)
	defer tty.close()
	root, err := readEntry(p.pid)
	must(t, err)
	d := localDetective(root, tty)
	open := d.about
	d.about = func(e entry) evidence { return hide(open(e)) }
	var state State
	d.examine(&state, foregroundOf(root, readTree(root)))
	return state.Reading
}

func TestReading(t *testing.T) {
	t.Parallel()
	for _, c := range occupants {
		t.Run(c.name, func(t *testing.T) {
			tmuxtest.Need(t, c.needs)
			t.Parallel()
			far := sshRig(t)
			near := rig{Host: Local(), tmux: far.tmux}
			p := near.shellPane(t, c.name)
			self, err := os.Executable()
			must(t, err)
			must(t, os.Symlink(self, p.tmux.Dir+"/self"))
			p.enter("cd; " + c.line)
			p.tmux.WaitFor(p.id, c.shows)
			_, hidden := readRecord(taskPath(p.pid, p.pid, "syscall"))
			for _, p.rig = range []rig{near, far} {
				state := p.await(t, "the right reading", func(s State) bool {
					return asleep(s) && (s.Reading == c.want || hidden != nil && s.Reading == ReadingUnknown)
				})
				if (state.Reading == ReadingTerminal) != (state.Reader.PID != 0) ||
					hidden == nil && c.readSize != 0 && min(state.ReadSize, 2) != min(c.readSize, 2) {
					t.Errorf("got %+v", state)
				}
			}
			for _, hide := range []func(evidence) evidence{
				func(e evidence) evidence { return underYama{e} },
				func(e evidence) evidence { return withoutRights{underYama{e}} },
			} {
				var got Reading
				tmuxtest.Eventually(t, "the right reading or none, with evidence hidden", func() bool {
					got = p.readingWith(t, hide)
					return got == c.want || got == ReadingUnknown && c.readSize == 0
				})
				t.Logf("%T: %d", hide(nil), got)
			}
		})
	}
}

// The probe for a hidden reader must leave input alone, and not mistake a writer.
func TestHiddenReader(t *testing.T) {
	t.Parallel()
	p := localRig(t).shellPane(t, "s")
	yama := func(e evidence) evidence { return underYama{e} }
	p.enter("yes")
	p.await(t, "a flood", func(s State) bool { return s.Leader.Name == "yes" })
	for range 500 {
		if p.readingWith(t, yama) == ReadingTerminal {
			t.Fatal("took a blocked writer for a reader")
		}
	}
	p.tmux.Run("send-keys", "-t", p.id, "C-c")
	p.await(t, "the shell", func(s State) bool { return s.Leader.PID == p.pid })

	// A process that is not dumpable is as hidden as a setuid one, except from root.
	p.enter(tmuxtest.Need(t, "python3") + ` -c 'import ctypes; ctypes.CDLL(None).prctl(4, 0); print(6*7); print(repr(open(0).readline()))'`)
	p.tmux.WaitFor(p.id, "42")
	p.tmux.Run("send-keys", "-t", p.id, "half")
	p.await(t, "a reader", func(s State) bool { return s.Reading == ReadingTerminal && s.Reader.PID != p.pid })
	if got := p.readingWith(t, yama); got != ReadingTerminal {
		t.Errorf("got %v", got)
	}
	p.enter(" a line")
	p.tmux.WaitFor(p.id, `'half a line\n'`)
}

func TestNothingOutlivesOurSIGKILL(t *testing.T) {
	onBoth(t, func(t *testing.T, r rig) {
		pidFile := r.tmux.Dir + "/pid"
		self, err := os.Executable()
		must(t, err)
		holder := exec.Command(self)
		holder.Env = append(os.Environ(), "HOST_TEST_PID_FILE="+pidFile, "TMPDIR="+r.tmux.Dir)
		if r.Name() != "" {
			holder.Env = append(holder.Env, "HOST_TEST_SSH_CONFIG="+r.sshd.ConfigFile, "HOST_TEST_DESTINATION="+r.Name())
		}
		must(t, holder.Start())
		defer func() { _, _ = holder.Process.Kill(), holder.Wait() }()
		pids := []int{awaitPID(t, pidFile)}
		table, err := readTable()
		must(t, err)
		for _, e := range table {
			if e.Parent == holder.Process.Pid {
				pids = append(pids, e.PID)
			}
		}
		if len(pids) < 2 {
			t.Fatalf("found no child: %v", pids)
		}
		must(t, holder.Process.Kill())
		for _, pid := range pids {
			awaitEnd(t, pid)
		}
	})
}

func TestInspectFindsAnOrphanedForegroundGroup(t *testing.T) {
	onBoth(t, func(t *testing.T, r rig) {
		p := r.pane("s", tmuxtest.Need(t, "python3"), "-c", `import os, time
leader = os.fork()
if leader == 0:
    os.setpgid(0, 0)
    if os.fork() == 0:
        print("orphan", os.getpid(), flush=True); time.sleep(20)
    os._exit(0)
os.wait(); os.tcsetpgrp(0, leader); time.sleep(600)`)
		r.tmux.WaitFor(p.id, "orphan")
		p.await(t, "the orphan", func(s State) bool {
			return strings.Contains(r.tmux.Capture(p.id), "orphan "+strconv.Itoa(s.Leader.PID))
		})
	})
}
