package host

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"syscall"
	"testing"

	"github.com/panewire/panewire/controlmode/tmuxtest"
)

type pane struct {
	rig
	id, tty string
	pid     int
}

func (r rig) pane(name string, command ...string) pane {
	id := r.tmux.Session(name, command...)
	return pane{rig: r, id: id, tty: r.tmux.Show(id, "pane_tty"), pid: number(r.tmux.Show(id, "pane_pid"))}
}

// shellPane has an interactive bash.
func (r rig) shellPane(t testing.TB, name string) pane {
	p := r.pane(name, "env", "PS1=ready>", tmuxtest.Need(t, "bash"), "--norc")
	r.tmux.WaitFor(p.id, "ready>")
	return p
}

func (p pane) enter(line string) {
	p.tmux.Run("send-keys", "-t", p.id, "-l", line, ";", "send-keys", "-t", p.id, "Enter")
}

// bystander returns the background job whose id the shell has written down, and ends it with the test, as bash may not.
func (p pane) bystander(t *testing.T) int {
	pid := awaitPID(t, p.tmux.Dir+"/bystander")
	t.Cleanup(func() { _ = syscall.Kill(pid, syscall.SIGKILL) })
	return pid
}

func (p pane) await(t testing.TB, what string, cond func(State) bool) (state State) {
	t.Helper()
	var err error
	met := false
	defer func() {
		if !met {
			t.Logf("last saw %+v, %v\n%s", state, err, p.tmux.Capture(p.id))
		}
	}()
	tmuxtest.Eventually(t, what, func() bool {
		state, err = p.Inspect(t.Context(), p.pid, p.tty)
		met = err == nil && cond(state)
		return met
	})
	return state
}

// withEveryTable adds a far machine that has no /proc.
func withEveryTable(t *testing.T, test func(*testing.T, rig)) {
	onBoth(t, test)
	t.Run("ps", func(t *testing.T) {
		t.Parallel()
		tmuxtest.Need(t, "ps")
		r := sshRig(t)
		r.machine.(*remote).procDir = "/no/proc"
		test(t, r)
	})
}

func names(processes []Process) []string {
	var list []string
	for _, p := range processes {
		list = append(list, p.Name)
	}
	slices.Sort(list)
	return list
}

func TestInspect(t *testing.T) {
	withEveryTable(t, func(t *testing.T, r rig) {
		p := r.shellPane(t, "s")
		idle := p.await(t, "an idle shell", func(s State) bool { return s.Leader.PID == p.pid && len(s.Group) == 1 })
		if idle.Root.Name != "bash" || idle.Root.Parent != r.tmux.PID() || idle.Root.Args[1] != "--norc" ||
			idle.Modes != (Modes{Signals: true}) || idle.Unread || idle.Root.Started == 0 {
			t.Errorf("got %+v", idle)
		}

		p.enter("sleep 601 & echo $! >~/bystander; true | sleep 600 | cat")
		p.bystander(t)
		busy := p.await(t, "a group whose leader is gone", func(s State) bool {
			// The terminal is read before the processes, when the shell may not have taken the line yet.
			// In the middle of exec, a process has its name and no arguments.
			return slices.Equal(names(s.Group), []string{"cat", "sleep"}) && !s.Unread &&
				slices.Equal(s.Leader.Args, []string{"sleep", "600"})
		})
		if busy.Root.Started != idle.Root.Started {
			t.Errorf("got %+v", busy)
		}
		if modes, err := r.Terminal(t.Context(), p.tty); err != nil || modes != (Modes{true, true, true, true}) {
			t.Errorf("got %+v, %v", modes, err)
		}
		p.enter("typed ahead")
		p.await(t, "unread input", func(s State) bool { return s.Unread })

		other := r.shellPane(t, "other")
		for _, c := range []pane{{pid: p.pid, tty: other.tty}, {pid: 1 << 30, tty: p.tty}, {pid: p.pid, tty: "/dev/none"}, {}} {
			if _, err := r.Inspect(t.Context(), c.pid, c.tty); !errors.Is(err, ErrUnknown) {
				t.Errorf("process %d on %q: got %v, want ErrUnknown", c.pid, c.tty, err)
			}
		}
		if _, err := r.Terminal(t.Context(), "/dev/null"); !errors.Is(err, ErrUnknown) {
			t.Errorf("got %v, want ErrUnknown", err)
		}
	})
}

func TestSignalFollowsAJob(t *testing.T) {
	withEveryTable(t, func(t *testing.T, r rig) {
		// One child leaves the session and ignores SIGTERM; it is born after Job.
		script := r.tmux.Dir + "/job.py"
		must(t, os.WriteFile(script, []byte(`import os, signal, time
input("born? ")
if os.fork() == 0:
    os.setsid(); signal.signal(signal.SIGTERM, signal.SIG_IGN)
    open("child", "w").write(str(os.getpid()))
time.sleep(600)
`), 0o600))
		p := r.shellPane(t, "s")
		p.enter(fmt.Sprintf("cd; sleep 600 & echo $! >bystander; %s job.py", tmuxtest.Need(t, "python3")))
		bystander := p.bystander(t)
		r.tmux.WaitFor(p.id, "born?")
		state := p.await(t, "the job", func(s State) bool { return s.Leader.PID != p.pid })
		job, err := r.Job(t.Context(), state)
		must(t, err)
		p.enter("yes")
		child := awaitPID(t, r.tmux.Dir+"/child")

		must(t, r.Signal(t.Context(), job, syscall.SIGTERM))
		awaitEnd(t, state.Leader.PID)
		if alive, err := r.Alive(t.Context(), job); err != nil || len(alive) != 1 || alive[0].PID != child {
			t.Errorf("got %+v, %v; want only %d", alive, err, child)
		}
		must(t, r.Signal(t.Context(), job, syscall.SIGKILL))
		awaitEnd(t, child)
		if alive, err := r.Alive(t.Context(), job); err != nil || len(alive) > 0 {
			t.Errorf("got %+v, %v; want none", alive, err)
		}
		if ended(p.pid) || ended(bystander) {
			t.Error("a process outside the job was ended")
		}
	})
}

func TestSignalSparesARecycledID(t *testing.T) {
	withEveryTable(t, func(t *testing.T, r rig) {
		p := r.pane("s", "cat", "-")
		state := p.await(t, "cat", func(s State) bool { return s.Leader.Name == "cat" })
		state.Group[0].Started--
		job, err := r.Job(t.Context(), state)
		must(t, err)
		must(t, r.Signal(t.Context(), job, syscall.SIGKILL))
		// The id may also change hands after the table was read.
		must(t, r.signal(t.Context(), []entry{{Process: state.Group[0]}}, syscall.SIGKILL))
		p.enter("alive")
		r.tmux.WaitFor(p.id, "alive\nalive")
	})
}

func TestJobRefusesOurOwnProcess(t *testing.T) {
	t.Parallel()
	parent, err := readEntry(os.Getppid())
	must(t, err)
	if _, err := Local().Job(t.Context(), State{Group: []Process{parent.Process}}); !errors.Is(err, errOwnJob) {
		t.Errorf("got %v, want errOwnJob", err)
	}
}

func TestMembersAdoptOrphansUntilTheGroupEmpties(t *testing.T) {
	row := func(pid, parent, group int, started uint64) entry {
		return entry{Process: Process{PID: pid, Parent: parent, Group: group, Started: started}, session: 5}
	}
	job := func() *members { return &members{started: map[int]uint64{10: 1}, group: 10, session: 5} }
	orphan := []entry{row(11, 1, 10, 2)}
	if alive := job().update(orphan); len(alive) != 1 {
		t.Errorf("lost an orphan: %v", alive)
	}
	if alive := job().update([]entry{row(10, 5, 10, 9), row(12, 10, 10, 9)}); len(alive) > 0 {
		t.Errorf("took a recycled group: %v", alive)
	}
	emptied := job()
	emptied.update(nil)
	if alive := emptied.update(orphan); len(alive) > 0 {
		t.Errorf("took a group that had emptied: %v", alive)
	}
}

func TestParseStatWithAnAwkwardName(t *testing.T) {
	stats := byFile("7/stat:7 (a) Z\n7/stat:8 (b) R 1 7 5 34816 9 0 0 0 0 0 0 0 0 0 20 0 1 0 300 0 0")
	got := parseStats(answer{"uptime": {"5.00 1.00"}}, stats)
	if len(got) != 1 || got[0].PID != 7 || got[0].Name != "a) Z\n8 (b" || got[0].foreground != 9 || got[0].Age.Seconds() != 2 || !got[0].Running {
		t.Errorf("got %+v", got)
	}
}

func BenchmarkInspectIdleShell(b *testing.B) {
	for name, r := range map[string]rig{"local": localRig(b), "ssh": sshRig(b)} {
		p := r.shellPane(b, "s")
		p.await(b, "a first answer", func(State) bool { return true })
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				_, err := r.Inspect(b.Context(), p.pid, p.tty)
				must(b, err)
			}
		})
	}
}

func BenchmarkTerminal(b *testing.B) {
	p := localRig(b).shellPane(b, "s")
	for b.Loop() {
		_, err := p.Terminal(b.Context(), p.tty)
		must(b, err)
	}
}
