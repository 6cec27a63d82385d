package e2e

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/panewire/panewire/controlmode/tmuxtest"
)

// startIn is startEnv in another directory.
func startIn(t testing.TB, tmux *tmuxtest.Server, dir string, env []string, flags ...string) *client {
	t.Helper()
	cmd := panewireCommand(tmux, env, flags...)
	cmd.Dir = dir
	c := newClient(spawnCommand(t, cmd))
	c.initialize()
	return c
}

func TestEightAgentsShareOneDaemonAndOneControlClient(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	tmux := tmuxtest.New(t, "")
	pane := tmux.Session("work")
	var agents []*client
	for range 8 {
		agents = append(agents, newClient(spawn(t, tmux, nil)))
	}
	for i, pw := range agents {
		pw.initialize()
		pw.call("run_command", args{"pane_id": pane, "command": fmt.Sprint("echo ", i)}).want("output", []string{strconv.Itoa(i)})
	}
	found := daemons(t, tmux.Dir)
	if clients := attachedClients(tmux, "client_pid"); len(found) != 1 || len(found[0].Clients) != 8 || len(clients) != 1 {
		t.Fatalf("the daemons are %+v, and tmux's clients %v", found, clients)
	}
	agents[0].call("list_commands", nil) // It has the record written, so that no file is just being made.
	home := filepath.Join(tmux.Dir, ".panewire")
	check(t, filepath.WalkDir(home, func(path string, entry fs.DirEntry, _ error) error {
		if info, err := entry.Info(); err == nil && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s is %v", path, info.Mode())
		}
		return nil
	}))
	status := runCLI(t, tmux, nil, "daemon", "status")
	wantContains(t, status.stdout, fmt.Sprint("pid ", found[0].PID, ","), fmt.Sprintf(`client "e2e", pid %d, mutating`, agents[7].pid()))

	for _, pw := range agents {
		pw.stop()
	}
	awaitGone(t, found[0].PID)
	if left, _ := os.ReadDir(home); len(left) != 1 || left[0].Name() != "history" || len(attachedClients(tmux, "client_pid")) > 0 {
		t.Errorf("%v is left, or a client of tmux", left)
	}
	runCLI(t, tmux, nil, "daemon", "status").want(1, "no daemon is running\n")
}

func TestEachClientOfADaemonKeepsItsOwnSettings(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	tmux := tmuxtest.New(t, "")
	own, other := tmux.Session("own"), tmux.Session("other")
	dir, err := filepath.EvalSymlinks(t.TempDir())
	check(t, err)
	check(t, os.Mkdir(dir+"/below", 0o700))
	inside := []string{fmt.Sprintf("TMUX=%s,%d,0", tmux.Socket, tmux.PID()), "TMUX_PANE=" + own, "WHOSE=first", "FIRST_ONLY=1", "GROQ_API_KEY=first"}
	strong := startEnv(t, tmux, append(inside, "PANEWIRE_SAFETY=destructive"), "--audit-log", "strong.log")
	weak := start(t, tmux, "--safety", "readonly", "--toolset", "core", "--max-wait", "0.1")
	third := startIn(t, tmux, dir, []string{"WHOSE=third", "GROQ_API_KEY=third", "XAI_API_KEY=third"},
		"-L", "third", "--audit-log", "third.log", "--pass-env", "GROQ_API_KEY")
	if strong.worker() != weak.worker() || weak.worker() != third.worker() {
		t.Fatalf("the daemons are %+v", daemons(t, tmux.Dir))
	}

	weak.fail("send_keys", args{"pane_id": other, "keys": "x"}, "readonly")
	third.fail("kill_pane", args{"pane_id": other}, "mutating")
	weak.call("wait_for_text", args{"pane_id": other, "patterns": "never"}).want("effective_timeout", 0.1)
	if few, many := weak.request("tools/list", nil).list("result.tools"), strong.request("tools/list", nil).list("result.tools"); len(few) >= len(many)/3 {
		t.Errorf("%d tools beside %d", len(few), len(many))
	}
	strong.call("get_pane_info", args{"pane_id": own}).want("is_caller", true)
	weak.call("get_pane_info", args{"pane_id": own}).want("is_caller", false)
	strong.fail("kill_pane", args{"pane_id": own}, "is_caller")

	made := third.call("create_session", nil).str("active_pane_id")
	third.call("run_command", args{"pane_id": made, "command": "echo $PWD $WHOSE $FIRST_ONLY $GROQ_API_KEY $XAI_API_KEY"}).want("output", []string{dir + " third third"})
	third.call("start_process", args{"command": "pwd", "start_directory": "below", "until_exit": true}).want("lines", []string{dir + "/below"})
	third.call("list_sessions", nil).want("total", 1)
	weak.call("list_sessions", nil).want("total", 2)

	for path, want := range map[string][]string{
		tmux.Dir + "/strong.log": {"get_pane_info", "kill_pane"},
		dir + "/third.log":       {"kill_pane", "create_session", "run_command", "start_process", "list_sessions"},
	} {
		text, err := os.ReadFile(path)
		check(t, err)
		var logged []string
		for line := range strings.Lines(string(text)) {
			logged = append(logged, parseValue(t, line).str("tool"))
		}
		if !slices.Equal(logged, want) {
			t.Errorf("%s has %v, want %v", path, logged, want)
		}
	}
}

// Each command reads its terminal for a moment, so that one typed too early would become its input.
func TestRacingCommandsEachGetTheirOwnOutputOrARefusal(t *testing.T) {
	t.Parallel()
	for name, flags := range map[string][][]string{
		"one daemon":     {nil, nil, nil, nil},
		"four processes": {nil, {"--no-daemon"}, {"--no-daemon"}, {"--idle-disconnect", "1h"}},
	} {
		t.Run(name, func(t *testing.T) {
			tmux := tmuxtest.New(t, "")
			pane := tmux.Session("work")
			var agents []*client
			for _, own := range flags {
				agents = append(agents, start(t, tmux, own...))
			}
			ran, races := 0, tmuxtest.Rounds(125)
			for round := range races {
				var calls []*pending
				for i, pw := range agents {
					command := fmt.Sprintf("x=; read -t 0.001 x; echo %d-%d$x", round, i)
					calls = append(calls, pw.async("run_command", args{"pane_id": pane, "command": command}))
				}
				for i, call := range calls {
					if call.failed() {
						call.failure("not run")
						continue
					}
					call.result().want("exit_status", 0, "output", []string{fmt.Sprintf("%d-%d", round, i)})
					ran++
				}
			}
			if t.Logf("%d of %d ran", ran, races*len(agents)); ran < races {
				t.Error("in some round none ran")
			}
		})
	}
}

func TestTheDaemonSurvivesEachWayOfEndingAServer(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	for name, end := range map[string]func(*testing.T, *client){
		"SIGINT, SIGTERM and SIGKILL": func(_ *testing.T, pw *client) {
			for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGKILL} {
				_ = pw.cmd.Process.Signal(signal)
			}
		},
		"SIGTERM to its group": func(t *testing.T, pw *client) { check(t, syscall.Kill(-pw.pid(), syscall.SIGTERM)) },
		"SIGTERM to all descendants": func(t *testing.T, pw *client) {
			for _, pid := range append(offspring(t, pw.pid()), pw.pid()) {
				_ = syscall.Kill(pid, syscall.SIGTERM)
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			tmux := tmuxtest.New(t, "")
			tmux.Session("work")
			// The host's standard error, and descriptors that it leaks.
			leak, leaked, err := os.Pipe()
			check(t, err)
			defer leak.Close()
			cmd := panewireCommand(tmux, nil)
			cmd.SysProcAttr, cmd.ExtraFiles = &syscall.SysProcAttr{Setpgid: true}, []*os.File{leaked, leaked, leaked}
			pw := newClient(spawnCommand(t, cmd))
			check(t, leaked.Close())
			pw.initialize()
			id, _, g := gatedJob(pw, tmux, "job", "exit 6")
			pw.async("wait_for_command", args{"command_id": id})
			end(t, pw)
			pw.wait()
			<-pw.closed
			_ = leak.SetReadDeadline(time.Now().Add(patience))
			_, err = io.ReadAll(leak)
			check(t, err)
			next := start(t, tmux) // Once the job has ended, only a client keeps the daemon.
			g.open()
			ended := next.call("wait_for_command", args{"command_id": id})
			if ended.want("exit_status", 6); ended.has("note") {
				t.Errorf("it is not the same daemon: %s", ended)
			}
		})
	}
}

func TestWhatEndsADaemon(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	for name, end := range map[string]func(*testing.T, *tmuxtest.Server, gate){
		"its job ends": func(_ *testing.T, _ *tmuxtest.Server, g gate) { g.open() },
		"its socket is removed": func(t *testing.T, tmux *tmuxtest.Server, _ gate) {
			check(t, os.Rename(tmux.Dir+"/.panewire", tmux.Dir+"/moved"))
		},
		"daemon stop": func(t *testing.T, tmux *tmuxtest.Server, _ gate) {
			attached := start(t, tmux)
			stopped := runCLI(t, tmux, nil, "daemon", "stop")
			wantContains(t, stopped.stdout, "clients: 1, commands left running: 1")
			if attached.wait() != 1 || stopped.status != 0 {
				t.Errorf("the client's status is %d, and that of stop %d", attached.wait(), stopped.status)
			}
			wantContains(t, attached.stderr(), "was stopped")
			runCLI(t, tmux, nil, "daemon", "stop").want(0, "no daemon is running\n")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			tmux := tmuxtest.New(t, "")
			tmux.Session("work")
			pw := start(t, tmux)
			_, pane, g := gatedJob(pw, tmux, "job", "true")
			worker, job := pw.worker(), tmux.Show(pane, "pane_pid")
			pw.stop()
			end(t, tmux, g)
			awaitGone(t, worker)
			awaitClients(t, tmux, 0)
			if name != "its job ends" && tmux.Show(pane, "pane_pid") != job {
				t.Error("the job has ended")
			}
		})
	}
}

func TestClientsThatCannotShareGetTheirOwnDaemon(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	tmux := tmuxtest.New(t, "")
	tmux.Session("work")
	wrapper := "./" + filepath.Base(standIn(t, tmux, `exec tmux "$@"`))
	check(t, exec.Command("cp", binary, tmux.Dir+"/rebuilt").Run())
	rebuilt := panewireCommand(tmux, nil)
	rebuilt.Path = tmux.Dir + "/rebuilt"
	usual, wrapped, another := start(t, tmux), start(t, tmux, "--tmux-bin", wrapper), newClient(spawnCommand(t, rebuilt))
	another.initialize()
	alone := start(t, tmux, "--no-daemon")
	for _, pw := range []*client{usual, wrapped, another, alone} {
		pw.call("list_sessions", nil).want("total", 1)
	}
	if found := daemons(t, tmux.Dir); len(found) != 3 || alone.worker() != alone.pid() || alone.stderr() != "" {
		t.Errorf("the daemons are %+v; --no-daemon logged %q", found, alone.stderr())
	}
}

func TestAStoppedDaemonHangsNoNewClient(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	tmux := tmuxtest.New(t, "")
	tmux.Session("work")
	defer freeze(t, start(t, tmux).worker())()
	next := start(t, tmux)
	next.call("list_sessions", nil).want("total", 1)
	tmuxtest.Eventually(t, "the warning", func() bool { return strings.Contains(next.stderr(), "does not answer") })
}

func TestTUIShowsAllAgentsOfADaemon(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	tmux := tmuxtest.New(t, "")
	tmux.Session("work")
	one, two, hidden := start(t, tmux), start(t, tmux), start(t, tmux, "--no-debug-socket")
	one.call("list_sessions", nil)
	two.call("list_windows", nil)
	hidden.call("list_panes", nil)
	awaitDebugSockets(t, tmux.Dir, 1)
	openTUI(t, tmux, nil, strconv.Itoa(two.pid())).shows(fmt.Sprint("e2e, e2e · pid ", one.worker()),
		fmt.Sprint(one.pid(), " list_sessions"), fmt.Sprint(two.pid(), " list_windows"), "-list_panes")
}

// killDaemonDuringAFlood stops the daemon first, so that tmux has output queued for its client.
func killDaemonDuringAFlood(t *testing.T) {
	term := openTerminal(t, "")
	g := newGate(t, term.tmux, "gate")
	term.keys("echo wai''ting; " + g.command() + "; seq 200000; echo flood$((1+1))")
	term.waitFor("waiting")
	worker := term.worker()
	started := offspring(t, worker)
	check(t, syscall.Kill(worker, syscall.SIGSTOP))
	g.open()
	tmuxtest.Eventually(t, "the flood", func() bool { return term.tmux.Show(term.pane, "history_size") != "0" })
	// Until the pipe to the daemon is full, tmux may still be writing to it as its client leaves, and crash.
	var shown string
	tmuxtest.Eventually(t, "the flood to be held up", func() bool {
		before := shown
		shown = term.tmux.Capture(term.pane)
		return shown == before
	})
	thaw := freeze(t, term.tmux.PID()) // so that it finds both pipes closed at once
	check(t, syscall.Kill(worker, syscall.SIGKILL))
	awaitGone(t, worker)
	thaw()
	term.tmux.WaitFor(term.pane, "flood2")
	awaitGone(t, started...)
	awaitClients(t, term.tmux, 0)
}
