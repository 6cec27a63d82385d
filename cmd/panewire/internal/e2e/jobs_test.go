package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/panewire/panewire/controlmode/tmuxtest"
)

// gate holds a command back until the test opens it.
type gate struct {
	t    testing.TB
	file *os.File
}

func newGate(t testing.TB, tmux *tmuxtest.Server, name string) gate {
	t.Helper()
	path := filepath.Join(tmux.Dir, name)
	check(t, syscall.Mkfifo(path, 0o600))
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	check(t, err)
	t.Cleanup(func() { _ = file.Close() })
	return gate{t, file}
}

func (g gate) command() string { return "head -n1 " + g.file.Name() + " >/dev/null" }

func (g gate) open() {
	_, err := g.file.WriteString("\n")
	check(g.t, err)
}

// gatedJob starts a job that prints "begun", and goes on with rest once its gate opens.
func gatedJob(pw *client, tmux *tmuxtest.Server, name, rest string) (id, pane string, g gate) {
	pw.t.Helper()
	g = newGate(pw.t, tmux, name)
	started := pw.call("start_process", args{"name": name, "command": "echo begun; " + g.command() + "; " + rest, "patterns": "begun"})
	return started.str("command_id"), started.str("pane_id"), g
}

// inEachRestart gives the test a way in which a host ends its server.
func inEachRestart(t *testing.T, test func(t *testing.T, end func(*client))) {
	t.Helper()
	for name, end := range map[string]func(*client){
		"clean exit": func(pw *client) { pw.stop() },
		"SIGKILL":    func(pw *client) { pw.signal(syscall.SIGKILL); pw.wait(); <-pw.closed },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, end)
		})
	}
}

func TestACommandOutlivesARestart(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	inEachRestart(t, func(t *testing.T, end func(*client)) {
		term := openTerminal(t, "")
		g := newGate(t, term.tmux, "gate")
		cursor := term.call("capture_since", term.at(nil)).str("cursor")
		id := term.call("run_command", term.at(args{"command": "echo ea''rly; " + g.command() + "; echo la''te; (exit 4)", "run_in_background": true})).str("command_id")
		end(term.client)

		next := start(t, term.tmux)
		wait := next.async("wait_for_command", args{"command_id": id})
		g.open()
		wait.result().want("exit_status", 4, "output", []string{"early", "late"})
		page := next.call("capture_since", args{"cursor": cursor, "grep": "^(early|late)$"})
		page.want("match_count", 2, "lines_missed", false)
	})
}

func TestAJobThatEndedUnseenIsReadWhole(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	inEachRestart(t, func(t *testing.T, end func(*client)) {
		tmux := tmuxtest.New(t, "")
		tmux.Session("work")
		first := start(t, tmux)
		id, _, g := gatedJob(first, tmux, "build", "seq 100000; exit 3")
		end(first)
		g.open()
		awaitClients(t, tmux, 0)

		next := start(t, tmux)
		next.call("list_commands", nil).want("result.0.command_id", id, "result.0.name", "build", "result.0.exit_status", 3)
		var lines []string
		for query := (args{"command_id": id, "keep": "head", "max_lines": 50000, "max_bytes": 1 << 20}); ; {
			page := next.call("capture_since", query)
			page.want("lines_missed", false)
			if lines, query["cursor"] = append(lines, page.strs("lines")...), page.str("cursor"); !page.is("more") {
				break
			}
		}
		if !slices.Equal(lines, append([]string{"begun"}, sequence(1, 100000)...)) {
			t.Fatalf("%d lines came, from %q to %q", len(lines), lines[0], lines[len(lines)-1])
		}
		next.call("wait_for_command", args{"command_id": id}).want("outcome", "exited", "exit_status", 3)
		worker := next.worker()
		next.stop()
		awaitGone(t, worker)
	})
}

func TestAJobThatEndsInAGapKeepsItsStatus(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	term := gapTerminal(t, "")
	id, pane, g := gatedJob(term.client, term.tmux, "build", "echo done; exit 3")
	term.inGap(func() {
		g.open()
		term.tmux.WaitFor(pane, "done")
		awaitLinger(t, term.tmux, pane)
	})
	term.call("wait_for_command", args{"command_id": id}).
		want("outcome", "exited", "exit_status", 3, "output", []string{"begun", "done"})
}

// awaitLinger waits until a job's wrapper has printed its last mark, after which it adds the time to its status file.
func awaitLinger(t testing.TB, tmux *tmuxtest.Server, pane string) {
	t.Helper()
	files := regexp.MustCompile(` job "?([^ "]+)`).FindStringSubmatch(tmux.Show(pane, "pane_start_command"))
	if files == nil {
		t.Fatalf("pane %s has no job", pane)
	}
	tmuxtest.Eventually(t, "the wrapper to linger", func() bool {
		status, _ := os.ReadFile(files[1] + ".end")
		return len(strings.Fields(string(status))) == 2
	})
}

func TestARunningJobIsManagedAfterARestart(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	inEachRestart(t, func(t *testing.T, end func(*client)) {
		tmux := tmuxtest.New(t, "")
		tmux.Session("work")
		first := start(t, tmux)
		job := args{"command": "echo ERROR; seq 5000; echo ready; sleep 100; true", "patterns": "ready"}
		stopped, closed := first.call("start_process", job).str("pane_id"), first.call("start_process", job).str("pane_id")
		end(first)

		next := start(t, tmux)
		next.call("capture_since", args{"pane_id": stopped, "grep": "ERROR"}).want("match_count", 1, "lines_missed", false)
		manageJobs(next, stopped, closed)
	})
}

// manageJobs lists, interrupts and closes jobs that run sleep 100.
func manageJobs(pw *client, stopped, closed string) {
	pw.t.Helper()
	pw.call("list_panes", args{"filters": args{"pane_id": stopped}}).want("result.0.busy", true)
	interrupted := pw.call("interrupt", args{"pane_id": stopped})
	if interrupted.want("outcome", "stopped"); strings.Contains(interrupted.text, "pw_") {
		pw.t.Errorf("the wrapper shows in %s", interrupted.text)
	}
	wantContains(pw.t, pw.call("close_pane", args{"pane_id": closed}).text, "Pane closed")
}

func TestJobsOutliveAKilledDaemon(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	tmux := tmuxtest.New(t, "")
	shell := tmux.Session("work")
	first := start(t, tmux)
	finished := first.call("run_command", args{"pane_id": shell, "command": "true"}).str("command_id")
	job := args{"command": "echo ERROR; seq 5000; echo ready; sleep 100; true", "patterns": "ready"}
	long := first.call("start_process", job)
	stopped, closed := long.str("pane_id"), first.call("start_process", job).str("pane_id")
	id, pane, g := gatedJob(first, tmux, "build", "echo done; exit 5")
	tmuxtest.Eventually(t, "tmux to know the job", func() bool { return tmux.Show(pane, "@panewire-job") != "" })
	first.call("list_commands", nil) // It has the record written.
	first.async("wait_for_command", args{"command_id": id})
	worker := first.worker()
	first.signalWorker(syscall.SIGKILL)
	if <-first.closed; first.wait() != 1 {
		t.Errorf("the front's status is %d", first.wait())
	}
	wantContains(t, first.stderr(), "was killed", "are lost")
	awaitGone(t, worker)

	next := start(t, tmux)
	next.call("wait_for_command", args{"command_id": finished}).want("exit_status", 0)
	next.call("list_commands", nil).want("total", 4, "result.0.command_id", id, "result.0.name", "build", "result.0.outcome", "running")
	next.call("capture_since", args{"pane_id": stopped, "grep": "ERROR"}).want("match_count", 0, "lines_missed", true)
	next.call("capture_since", args{"command_id": long.str("command_id"), "grep": "^(ERROR|5000|ready)$"}).
		want("lines", []string{"ERROR", "5000", "ready"}, "lines_missed", false)
	next.call("wait_for_command", args{"command_id": long.str("command_id"), "timeout": 0}).want("lines_missed", true)
	manageJobs(next, stopped, closed)
	g.open()
	ended := next.call("wait_for_command", args{"command_id": id})
	ended.want("exit_status", 5, "output", []string{"begun", "done"})
	wantContains(t, ended.str("note"), "tmux's history")
}

func TestAPanePassesToItsMakersDirectory(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	tmux := tmuxtest.New(t, "")
	persons := tmux.Session("work")
	maker, neighbour := start(t, tmux), start(t, tmux)
	stranger := startIn(t, tmux, t.TempDir(), nil)
	pane := args{"pane_id": maker.call("create_window", args{"session_name": "work"}).str("active_pane_id")}
	tmuxtest.Eventually(t, "tmux to know the maker", func() bool { return tmux.Show(pane["pane_id"].(string), "@panewire-maker") != "" })
	neighbour.fail("close_pane", pane, "did not create it")
	start(t, tmux, "--no-daemon").fail("close_pane", pane, "did not create it")
	maker.stop()
	stranger.fail("close_pane", pane, "did not create it")
	startIn(t, tmux, t.TempDir(), nil, "--no-daemon").fail("close_pane", pane, "did not create it")
	neighbour.fail("close_pane", args{"pane_id": persons}, "did not create it")
	wantContains(t, neighbour.call("close_pane", pane).text, "Pane closed")
}

func TestStartProcessWaitsUntilExit(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	term := openTerminal(t, "")
	built := term.call("start_process", args{"command": "sleep 0.8; seq 10", "until_exit": true, "max_lines": 4})
	built.want("outcome", "exited", "found", true, "exit_status", 0, "lines", sequence(7, 10), "truncated_lines", 6)
	term.call("wait_for_command", args{"command_id": built.str("command_id")}).want("output", []string{"1", "2", "9", "10"})
	slow := term.call("start_process", args{"command": "sleep 100", "until_exit": true, "timeout": 0.2})
	slow.want("outcome", "timeout", "found", false)
	wantContains(t, slow.str("hint"), "wait_for_command")
	term.fail("start_process", args{"command": "true", "max_lines": 0}, "max_lines")
}

func TestWaitingForSeveralCommands(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	term := openTerminal(t, "")
	a, _, gateA := gatedJob(term.client, term.tmux, "a", "echo fine")
	b, _, gateB := gatedJob(term.client, term.tmux, "b", "echo broken; exit 2")
	c, _, gateC := gatedJob(term.client, term.tmux, "c", "true")
	ids := []string{a, b, c}
	term.call("wait_for_command", args{"command_ids": ids, "timeout": 0}).want("outcome", "timeout", "commands.1.outcome", "running")

	first := term.async("wait_for_command", args{"command_ids": ids})
	gateB.open()
	first.result().want("command_id", b, "exit_status", 2, "output", []string{"begun", "broken"}, "commands.0.outcome", "running", "commands.1.name", "b")
	gateA.open()
	term.call("wait_for_command", args{"command_id": a})
	term.call("wait_for_command", args{"command_ids": ids, "all": true, "timeout": 0}).want("command_id", c, "timed_out", true, "commands.0.exit_status", 0)
	all := term.async("wait_for_command", args{"command_ids": ids, "all": true})
	gateC.open()
	all.result().want("command_id", b, "exit_status", 2, "commands.2.outcome", "exited")
	wantContains(t, all.result().text, "broken", c)

	start(t, term.tmux).fail("wait_for_command", args{"command_ids": []string{}}, "command_id", "no command")
	term.fail("wait_for_command", args{"command_ids": []string{a, "nonsense"}}, "nonsense")
}

func TestAResumedWaitGivesOnlyNewOutput(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	term := openTerminal(t, "")
	id, _, g := gatedJob(term.client, term.tmux, "job", "echo late")
	term.call("wait_for_command", args{"command_id": id, "only_new": true, "timeout": 0}).want("output", []string{})
	g.open()
	term.call("wait_for_command", args{"command_id": id, "only_new": true}).want("exit_status", 0, "output", []string{"late"})
	term.call("wait_for_command", args{"command_id": id}).want("output", []string{"begun", "late"})
	start(t, term.tmux).call("wait_for_command", args{"command_id": id, "only_new": true}).want("output", []string{"begun", "late"})
}

func TestListCommandsNeverBuriesAJob(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	term := openTerminal(t, "")
	id, _, _ := gatedJob(term.client, term.tmux, "server", "true")
	var newest []string
	for range 21 {
		newest = slices.Insert(newest, 0, term.run("true").str("command_id"))
	}
	if listed := term.call("list_commands", nil); !slices.Equal(listed.pluck("result", "command_id"), append(newest[:20:20], id)) {
		t.Errorf("got %s", listed)
	}
	if listed := term.call("list_commands", args{"limit": 2}); !slices.Equal(listed.pluck("result", "command_id"), newest[:2]) {
		t.Errorf("got %s", listed)
	}
	term.call("list_commands", args{"jobs_only": true}).want("total", 1, "result.0.name", "server")
}

func TestCLIJobsAndWait(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	tmux := tmuxtest.New(t, "")
	// A shell has none of the settings that a host gives its agent.
	agent := start(t, tmux, "-L", "agents", "--idle-disconnect", "1h")
	id, pane, g := gatedJob(agent, tmux, "build", "seq 1000; exit 7")
	agent.stop()

	row := fmt.Sprintf(`(?m)^%s +build +%%a%s +running +\d+s +echo begun`, id, pane[1:])
	if listed := runCLI(t, tmux, nil, "jobs"); listed.status != 0 || !regexp.MustCompile(row).MatchString(listed.stdout) {
		t.Fatalf("got %+v", listed)
	}
	waiting := spawn(t, tmux, []string{"PANEWIRE_PROFILE=agent"}, "--max-wait", "0.1", "wait", "-n", "3", id)
	abandoned := spawn(t, tmux, nil, "--audit-log", "audit", "wait", id)
	tmuxtest.Eventually(t, "the wait", func() bool { text, _ := os.ReadFile(tmux.Dir + "/audit"); return len(text) > 0 })
	if abandoned.signal(syscall.SIGTERM); abandoned.wait() != 143 {
		t.Errorf("after SIGTERM the status is %d", abandoned.wait())
	}
	g.open()
	stdout, status := waiting.output()
	finishedCLI{t, stdout, waiting.stderr(), status}.want(7, "998\n999\n1000\n", "left out: 998")
	parseValue(t, runCLI(t, tmux, nil, "jobs", "--json").stdout).want("command_id", id, "outcome", "exited", "exit_status", 7)
	runCLI(t, tmux, nil, "wait", "nonsense").want(125, "", "unknown")
}

func TestAnchorsCarryFromCallToCall(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	tmux := tmuxtest.New(t, "")
	pane := tmux.Session("work")
	call := func(tool string, arguments args) value {
		return parseValue(t, runCLI(t, tmux, nil, "call", tool, toJSON(t, arguments)).stdout)
	}
	call("send_keys", args{"pane_id": pane, "keys": "echo do''ne"})
	tmux.WaitFor(pane, "done")
	call("wait_for_text", args{"pane_id": pane, "patterns": "done"}).want("found", true)
	call("wait_for_text", args{"pane_id": pane, "patterns": "done", "timeout": 0}).want("found", false)
	made := call("create_window", args{"session_name": "work"}).str("active_pane_id")
	wantContains(t, call("close_pane", args{"pane_id": made}).str("result"), "Pane closed")
}

func TestAFinishedJobIsFoundByItsNameAndItsPane(t *testing.T) {
	t.Parallel()
	term := openTerminal(t, "")
	term.tmux.Run("set-option", "-g", "remain-on-exit", "off")
	build := args{"command": "echo built", "name": "build", "until_exit": true}
	job := term.call("start_process", build)
	term.call("wait_for_command", args{"command_id": "build"}).want("command_id", job.str("command_id"), "output", []string{"built"})
	tmuxtest.Eventually(t, "its pane to close", func() bool { return term.tmux.Run("list-panes", "-a", "-F", "#{pane_id}") == term.pane })
	term.fail("capture_pane", args{"pane_id": job.str("pane_id")}, "does not exist", job.str("command_id"))
	term.fail("send_keys", args{"command_id": "build", "keys": "x"}, "not known to run")
	again := term.call("start_process", build)
	elsewhere := startIn(t, term.tmux, t.TempDir(), nil)
	elsewhere.fail("wait_for_command", args{"command_id": "build"}, "unknown", "your project")
	elsewhere.call("start_process", build)
	term.call("wait_for_command", args{"command_id": "build"}).want("command_id", again.str("command_id"))
	term.call("list_commands", nil).want("total", 2)
	term.call("list_commands", args{"all_projects": true}).want("total", 3)
}
