package e2e

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/panewire/panewire/controlmode/tmuxtest"
)

// logged is panewire log --json, as a list.
func logged(t *testing.T, tmux *tmuxtest.Server, arguments ...string) value {
	t.Helper()
	out := runCLI(t, tmux, nil, append([]string{"log", "--json"}, arguments...)...)
	out.want(0, out.stdout)
	return parseValue(t, "["+strings.ReplaceAll(strings.TrimSpace(out.stdout), "\n", ",")+"]")
}

func wantLogged(t *testing.T, tmux *tmuxtest.Server, want []string, arguments ...string) {
	t.Helper()
	if got := logged(t, tmux, arguments...).pluck("", "command_id"); fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("log %v: got %v, want %v", arguments, got, want)
	}
}

func TestTheRecordOutlivesTheDaemonAndTmux(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	const token, inFile = "ghp_A1b2C3d4E5f6G7h8I9j0", "sk_Z9y8X7w6V5u4T3s2R1q0"
	w := newWorkspace(t, "bash")
	tmux, audit, rules := w.tmux, filepath.Join(w.tmux.Dir, "audit"), w.file("rules.toml", `default = "allow"`)
	w.file("dotenv", "export FILE_TOKEN="+inFile)
	a := w.agentIn("shop", nil, "--transcript-bytes", "16KiB", "--audit-log", audit, "--policy", rules)
	run := func(command string) string {
		return a.call("run_command", args{"command": command, "description": "Try\x1b[2J"}).str("command_id")
	}
	failed := run("mkdir api; cd api; printf '\\033[31mred\\033[0m\\033]0;title\\a\\n9%%\\r\\033[Kdone\\n'; (exit 3) # \u009b2J")
	secrets := run(". ~/dotenv; echo $FILE_TOKEN; MY_TOKEN=" + token + " printenv MY_TOKEN")
	long := run("echo FIRST ERROR; seq 20000")
	a.call("capture_since", args{"command_id": long, "grep": "ERROR"}).want("lines", []string{"FIRST ERROR"}, "lines_missed", false)
	other := w.agentIn("blog", nil, "--transcript-bytes", "16KiB")
	elsewhere := other.call("run_command", args{"command": "true"}).str("command_id")
	pane := a.call("run_command", args{"command": "true"})
	w.agents.Run("send-keys", "-t", strings.Replace(pane.str("pane_id"), "a", "", 1), "echo per''sonal", "Enter")
	a.call("wait_for_text", args{"pane_id": pane.str("pane_id"), "patterns": "personal"}).want("found", true)
	a.call("list_commands", nil)
	worker := a.worker()
	other.stop()
	a.stop()
	runCLI(t, tmux, nil, "daemon", "stop")
	awaitGone(t, worker)
	killTmux(t, w.agents)

	content, err := os.ReadFile(audit)
	check(t, err)
	first, _, _ := strings.Cut(string(content), "\n")
	parseValue(t, first).want("outcome", "ok", "command_id", failed, "command_outcome", "exited", "exit_status", 3)

	next := w.agentIn("shop", nil)
	next.call("list_commands", nil).want("total", 4, "result.3.command_id", failed, "result.3.exit_status", 3)
	next.call("wait_for_command", args{"command_id": failed}).want("exit_status", 3, "output", []string{"red", "done"})
	next.call("wait_for_command", args{"command_id": long}).want("output.0", "FIRST ERROR", "output_truncated_lines", 19501)
	page := next.call("capture_since", args{"command_id": long, "keep": "head", "max_lines": 2})
	next.call("capture_since", args{"cursor": page.str("cursor"), "keep": "head", "max_lines": 2}).want("lines", sequence(2, 3), "more", true)
	next.fail("capture_since", args{"cursor": page.str("cursor") + "0"}, "malformed")
	next.call("interrupt", args{"command_id": failed}).want("outcome", "idle", "exit_status", 3)

	all := []string{failed, secrets, long, elsewhere, pane.str("command_id")}
	wantLogged(t, tmux, all, "--since", "2h")
	wantLogged(t, tmux, all[:1], "--failed")
	wantLogged(t, tmux, all[2:3], "--grep", "19999")
	wantLogged(t, tmux, all[3:], "-n", "2")
	shop, err := filepath.EvalSymlinks(a.dir)
	check(t, err)
	logged(t, tmux).want("0.client", "e2e", "0.directory", shop, "0.decision", "allow", "1.directory", shop+"/api", "1.project", shop)
	here, _ := spawnCommand(t, w.command("blog", nil, "log", "--here")).output()
	if !regexp.MustCompile(`^ID.*\n` + elsewhere + ` .* exited 0 +~/blog +true\n$`).MatchString(here) {
		t.Errorf("got %q", here)
	}
	for _, form := range [][]string{{"log"}, {"log", "--json"}} {
		if text := runCLI(t, tmux, nil, form...).stdout; strings.ContainsAny(text, "\x1b\u009b") || !strings.Contains(text, failed) {
			t.Errorf("got %q", text)
		}
	}
	runCLI(t, tmux, nil, "log", failed).want(0, "red\ndone\n")
	runCLI(t, tmux, nil, "log", secrets).want(0, "[secret:FILE_TOKEN]\n[secret:MY_TOKEN]\n")
	runCLI(t, tmux, nil, "log", "nonsense").want(1, "", "no command")
	runCLI(t, tmux, nil, "log", "--clear", "--failed").want(2, "", "takes no id and no filter")
	history := filepath.Join(tmux.Dir, ".panewire", "history")
	if info, err := os.Stat(history); err != nil || info.Mode().Perm() != 0o700 {
		t.Errorf("the directory is %v (%v)", info, err)
	}
	files, _ := filepath.Glob(history + "/*/*")
	plain, err := exec.Command("gzip", append([]string{"-cdf"}, files...)...).Output()
	if check(t, err); regexp.MustCompile(token+"|"+inFile+"|sonal").Match(plain) || !strings.Contains(string(plain), "19999") {
		t.Error("the record has a secret or a person's command, or lacks output")
	}

	tui := openTUI(t, tmux, nil)
	tui.shows("4 Log")
	tui.press("4")
	tui.shows("exited 3")
	tui.press("g")
	tui.shows(`✗ .*exited 3 .*│ red`, "│ done", `✓ .*true`)

	t.Run("in a player", func(t *testing.T) {
		cast := w.file("failed.cast", runCLI(t, tmux, nil, "log", failed, "--cast").stdout)
		player := tmux.Session("player", "sh", "-c", `LC_ALL=C.UTF-8 "$0" play "$1"; echo played $?; exec cat`, tmuxtest.Need(t, "asciinema"), cast)
		tmux.WaitFor(player, "played")
		wantContains(t, tmux.Run("capture-pane", "-ep", "-t", player), "\x1b[31mred", "done\nplayed 0")
	})
	runCLI(t, tmux, nil, "log", "--clear").want(0, "")
	wantLogged(t, tmux, nil)
	next.fail("wait_for_command", args{"command_id": failed}, "unknown")
}

func TestJobsAreKnownAfterAnUpgradeAndAKill(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	tmux := tmuxtest.New(t, "")
	shell := tmux.Session("work")
	old := start(t, tmux)
	server, _, _ := gatedJob(old, tmux, "server", "true")
	build, buildPane, buildGate := gatedJob(old, tmux, "build", "echo last words; exit 5")
	testsGate := newGate(t, tmux, "tests")
	tests := old.call("run_command", args{"pane_id": shell, "command": "echo early; " + testsGate.command() + "; echo late", "run_in_background": true}).str("command_id")
	tmuxtest.Eventually(t, "the output to be recorded", func() bool { return runCLI(t, tmux, nil, "log", tests).stdout == "early\n" })
	follow := spawn(t, tmux, nil, "log", "-f", tests)
	followed := bufio.NewReader(follow.stdout)
	if line, _ := followed.ReadString('\n'); line != "early\n" {
		t.Fatalf("got %q", line)
	}

	// Other settings give another daemon, as another release does.
	upgraded := start(t, tmux, "--idle-disconnect", "1h")
	wantContains(t, upgraded.call("capture_pane", args{"command_id": "server"}).text, "begun")
	upgraded.call("list_commands", args{"running": true}).want("total", 3, "result.0.pane_id", shell, "result.2.command_id", server)
	upgraded.call("interrupt", args{"command_id": "server"}).want("outcome", "stopped")
	wait := upgraded.async("wait_for_command", args{"command_id": tests})
	testsGate.open()
	wait.result().want("exit_status", 0, "output", []string{"early", "late"})
	if rest, _ := followed.ReadString(0); rest != "late\n" || follow.wait() != 0 {
		t.Errorf("got %q", rest)
	}
	upgraded.stop()

	cutOff := old.call("run_command", args{"pane_id": shell, "command": "echo so far; sleep 100", "run_in_background": true}).str("command_id")
	tmuxtest.Eventually(t, "the output to be recorded", func() bool { return runCLI(t, tmux, nil, "log", cutOff).stdout == "so far\n" })
	tmuxtest.Eventually(t, "tmux to know the job", func() bool { return tmux.Show(buildPane, "@panewire-job") != "" })
	worker := old.worker()
	old.signalWorker(syscall.SIGKILL)
	awaitGone(t, worker)
	<-old.closed
	old.wait()
	runCLI(t, tmux, nil, "log", cutOff).want(0, "so far\n", "incomplete")
	buildGate.open()
	tmuxtest.Eventually(t, "the job's status", func() bool { return logged(t, tmux, build).str("0.outcome") == "exited" })

	next := start(t, tmux)
	wantContains(t, strings.Join(next.call("list_sessions", nil).strs("notices"), "\n"), `job "build" (command_id `+build+`) exited with status 5`)
	next.call("wait_for_command", args{"command_id": cutOff}).want("outcome", "unknown", "command_may_still_run", true, "lines_missed", true)
	next.call("wait_for_command", args{"command_id": "build"}).want("exit_status", 5, "output", []string{"begun", "last words"})
	runCLI(t, tmux, nil, "log", "build").want(0, "begun\nlast words\n")
	logged(t, tmux, build).want("0.exit_status", 5, "0.incomplete", false, "0.client", "e2e")
	tmuxtest.Eventually(t, "the job's pane to close", func() bool {
		return strings.TrimSpace(tmux.Run("list-panes", "-a", "-F", "#{?pane_dead,,#{pane_id}}")) == shell
	})
}

func TestAProcessThatLacksAJobsCredentialsRecordsNoneOfItsOutput(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	tmux, env := tmuxtest.New(t, ""), []string{"MY_API_TOKEN=tok9Xq7Lm2Vb8Rt4Zp"}
	shell := tmux.Session("work")
	first := startEnv(t, tmux, env)
	asks := first.call("run_command", args{"pane_id": shell, "command": `read -rsp 'Password: ' p; echo "got $p"`})
	asks.want("outcome", "password_prompt")
	first.call("send_and_wait", args{"pane_id": shell, "text": "hunter2222", "patterns": "got"})
	runCLI(t, tmux, nil, "log", "-f", asks.str("command_id")).want(0, "Password: got [secret]\n")

	const rest = "echo $MY_API_TOKEN; exit 3"
	early, earlyPane, earlyGate := gatedJob(first, tmux, "early", rest)
	late, _, lateGate := gatedJob(first, tmux, "late", rest)
	wantContains(t, first.call("start_process", args{"name": "late", "command": "true"}).str("note"), "still runs", late)
	first.stop()
	runCLI(t, tmux, nil, "daemon", "stop")
	earlyGate.open()
	tmux.WaitFor(earlyPane, "tok9")

	stranger := start(t, tmux)
	stranger.call("wait_for_command", args{"command_id": early}).want("exit_status", 3)
	runCLI(t, tmux, nil, "log", early).want(0, "begun\n", "may be missing")
	logged(t, tmux, early).want("0.exit_status", 3, "0.incomplete", true)
	startEnv(t, tmux, env).call("list_sessions", nil)
	lateGate.open()
	runCLI(t, tmux, nil, "log", "-f", late).want(0, "begun\n[secret:MY_API_TOKEN]\n")
}

func TestWhatARunningCommandHasSourcedIsMaskedInTheRecord(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	tmux, dir := tmuxtest.New(t, ""), t.TempDir()
	putFile(t, dir+"/.env", "export MY_API_TOKEN=tok9Xq7Lm2Vb8Rt4Zp\n")
	c := start(t, tmux)
	job := c.call("start_process", args{
		"command": `. ./.env; echo "got $MY_API_TOKEN."; read line`, "start_directory": dir,
		"patterns": "got .*\\.", "regex": true, "timeout": 50,
	})
	c.call("list_commands", nil) // It has the record written.
	runCLI(t, tmux, nil, "log", job.str("command_id")).want(0, "got [secret:MY_API_TOKEN].\n")
}

func TestCommandsRunWithoutTheRecord(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	term := openTerminal(t, "", "--no-history")
	term.run("true")
	term.stop()
	history := filepath.Join(term.tmux.Dir, ".panewire", "history")
	if _, err := os.Stat(history); err == nil {
		t.Fatal("--no-history has made a record")
	}

	runCLI(t, term.tmux, nil, "run", "--", "echo alone").want(0, "alone\n")
	runCLI(t, term.tmux, nil, "log", logged(t, term.tmux).str("0.command_id")).want(0, "alone\n")
	indexes, _ := filepath.Glob(history + "/*/index.db")
	damage := strings.Repeat("damaged ", 100)
	check(t, os.WriteFile(indexes[0], []byte(damage), 0o600))
	term.client = start(t, term.tmux, "--log-level", "error")
	answers := term.run("true").text
	wantContains(t, term.call("list_commands", nil).str("note"), "is damaged")
	for range 2 {
		answers += term.run("echo works").text
	}
	if wantContains(t, answers, "works", indexes[0]); strings.Count(answers, "is damaged") != 1 {
		t.Errorf("got %s", answers)
	}
	wantContains(t, runCLI(t, term.tmux, nil, "doctor").stdout, "warn  history", "is damaged", "log --clear")
	if now, _ := os.ReadFile(indexes[0]); string(now) != damage {
		t.Error("the damaged file was changed")
	}
	runCLI(t, term.tmux, nil, "log", "--clear").want(0, "")
	wantLogged(t, term.tmux, []string{term.run("true").str("command_id")}, "-n", "1")
}
