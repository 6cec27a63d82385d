package e2e

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/panewire/panewire/controlmode/tmuxtest"
)

func (term *terminal) say(arguments args) result {
	term.t.Helper()
	return term.call("send_and_wait", term.at(arguments))
}

func TestAFailingGoTestTakesOneCall(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	term := openTerminal(t, "")
	term.file("mod/go.mod", "module example\n")
	term.file("mod/a_test.go", "package a\nimport \"testing\"\nfunc TestSum(t *testing.T) { t.Fatal(\"got 3, want 4\") }\n")
	cache, err := exec.Command("go", "env", "GOCACHE").Output()
	check(t, err)
	command := fmt.Sprintf("cd ~/mod && GOCACHE=%s %s test -vet=off", strings.TrimSpace(string(cache)), tmuxtest.Need(t, "go"))
	ran := term.call("run_command", term.at(args{"command": command, "timeout": 50}))
	ran.want("exit_status", 1)
	wantContains(t, ran.text, "a_test.go:3: got 3, want 4")
}

func TestAWebServersPortTakesOneCall(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	python := tmuxtest.Need(t, "python3")
	term := openTerminal(t, "")
	focus := term.tmux.Show("work:", "window_id")
	started := term.call("start_process", args{
		"command": "exec " + python + " -m http.server 0 --bind 127.0.0.1", "name": "web #1", "patterns": `port \d+`, "regex": true,
	})
	started.want("outcome", "matched")
	response, err := http.Get("http://127.0.0.1:" + regexp.MustCompile(`port (\d+)`).FindStringSubmatch(started.str("matched_lines.0"))[1])
	check(t, err)
	check(t, response.Body.Close())
	web := term.in(started.str("pane_id"))
	web.waitFor("GET /")
	if name := term.tmux.Show(web.pane, "window_name"); name != "web #1" || term.tmux.Show("work:", "window_id") != focus {
		t.Fatalf("the window is called %q, or it took the focus", name)
	}
	web.call("interrupt", web.at(nil)).want("stopped_by", "ctrl_c")
	web.call("wait_for_text", web.at(args{"patterns": "never"})).want("outcome", "pane_died", "exit_status", 0)
}

func TestPythonTakesOneCallALine(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	term := openTerminal(t, "")
	term.say(args{"text": "PYTHON_BASIC_REPL=1 " + tmuxtest.Need(t, "python3") + " -q", "patterns": ">>> "}).want("found", true)
	for n := range 10 {
		term.say(args{"text": fmt.Sprintf("%d * 1111", n)}).want("lines", []string{fmt.Sprint(n * 1111), ">>> "}, "outcome", "quiet", "found", true)
	}
	term.say(args{"text": "import time; time.sleep(1); print('late')", "patterns": ">>> "}).want("lines", []string{"late", ">>> "})
	failed := term.say(args{"text": "1/0", "patterns": "success"})
	failed.want("outcome", "awaiting_input", "found", false)
	wantContains(t, failed.text, "ZeroDivisionError")
}

func TestGdbTakesOneCallALine(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	term := openTerminal(t, "")
	gdb := term.in(term.call("start_process", args{"command": tmuxtest.Need(t, "gdb") + " -q -nx", "patterns": "(gdb)"}).str("pane_id"))
	gdb.say(args{"text": "print 6*7"}).want("lines", []string{"$1 = 42", "(gdb) "})
	gdb.say(args{"text": "print $1+1", "patterns": "(gdb)"}).want("lines", []string{"$2 = 43", "(gdb) "})
	gdb.say(args{"text": "quit 3", "patterns": "(gdb)"}).want("outcome", "pane_died", "exit_status", 3)
}

func TestAPasswordPromptTakesThreeCalls(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	audit := t.TempDir() + "/audit"
	term := openTerminal(t, "", "--audit-log", audit, "--log-level", "debug")
	asked := term.run(`read -s -p 'Password: ' p; echo; echo "you said $p"; (exit ${#p})`)
	asked.want("outcome", "password_prompt", "command_may_still_run", true, "timed_out", false)
	wantContains(t, strings.Join(asked.strs("screen"), "\n"), "Password:")
	answered := term.say(args{"text": "hunter2", "secret": true})
	ended := term.call("wait_for_command", args{"command_id": asked.str("command_id")})
	ended.want("exit_status", 7, "output", []string{"Password: ", "you said [secret]"})

	logged, err := os.ReadFile(audit)
	check(t, err)
	everything := []string{answered.text, answered.String(), term.stderr(), string(logged)}
	for _, tool := range []string{"capture_pane", "capture_since", "snapshot_pane"} {
		everything = append(everything, term.call(tool, term.at(nil)).String())
	}
	if all := strings.Join(everything, "\n"); strings.Contains(all, "hunter2") {
		t.Fatalf("the secret shows in:\n%s", all)
	}
}

func TestEditingInVimTakesThreeCalls(t *testing.T) {
	t.Parallel()
	tmuxtest.Need(t, "vim")
	term := openTerminal(t, "")
	content := "if x:\n\treturn \"é\" # !\n    done"
	// With tmux 3.2a's TERM, vim does not ask for bracketed pastes.
	term.run("vim -T xterm -u DEFAULTS -n -i NONE +startinsert +'set autoindent' file.txt").want("outcome", "full_screen")
	typed := term.say(args{"text": content, "keys": []string{"Escape"}, "enter": false})
	typed.want("alternate_screen", true, "lines.0", "if x:")
	term.say(args{"text": ":wq", "patterns": "$ "}).want("found", true)
	term.holds("file.txt", content+"\n")
}

func TestOneErrorInFiftyThousandLinesTakesTwoCalls(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	term := openTerminal(t, "")
	ran := term.run("seq -f 'INFO request %g served' 50000 | sed 's/INFO request 31337 .*/ERROR disk full/'")
	term.call("capture_since", args{"command_id": ran.str("command_id"), "grep": "ERROR", "context": 1}).
		want("lines", []string{"INFO request 31336 served", "ERROR disk full", "INFO request 31338 served"})
}

func TestTheFirstOfEightBuildsToFailTakesOneWait(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	term := openTerminal(t, "")
	var panes []string
	for n := range 8 {
		command := fmt.Sprintf("echo building; read s; [ $s = 0 ] || echo build %d FAILED; exit $s", n)
		panes = append(panes, term.call("start_process", args{"command": command, "patterns": "building"}).str("pane_id"))
	}
	wait := term.async("wait_for_text", args{"pane_ids": panes, "patterns": "FAILED", "timeout": 30})
	term.in(panes[2]).keys("0")
	term.in(panes[2]).call("wait_for_text", args{"pane_id": panes[2], "patterns": "never"}).want("exit_status", 0)
	term.in(panes[5]).keys("1")
	wait.result().want("pane_id", panes[5], "matched_lines", []string{"build 5 FAILED"})
}

func TestLastWordsAreNeverLost(t *testing.T) {
	t.Parallel()
	tmux := tmuxtest.New(t, "")
	pw := start(t, tmux)
	var pane string
	for range tmuxtest.Rounds(100) {
		ended := pw.call("start_process", args{"command": "seq 5000; echo boom; exit 3", "patterns": "ready"})
		ended.want("outcome", "exited", "exit_status", 3, "found", false, "lines.499", "boom", "truncated_lines", 4501)
		pane = ended.str("pane_id")
	}
	pw.call("start_process", args{"command": "echo first byte; exit 4"}).want("lines", []string{"first byte"}, "exit_status", 4)
	tmuxtest.Eventually(t, "the wrapper has ended", func() bool { return tmux.Show(pane, "pane_dead") != "0" })
	pw.call("wait_for_text", args{"pane_id": pane, "patterns": "boom"}).want("found", true, "exit_status", 3)
}

func TestStartProcessTakesItsArgumentsAndOutlivesPanewire(t *testing.T) {
	t.Parallel()
	term := openTerminal(t, "")
	started := term.call("start_process", args{
		"command": `echo "$PWD $V"; sleep 100`, "session_name": "jobs", "start_directory": "/usr", "environment": args{"V": "#{x} $y"}, "patterns": "usr",
	})
	started.want("lines", []string{"/usr #{x} $y"})
	pane := started.str("pane_id")
	term.call("capture_since", args{"pane_id": pane}).want("lines", []string{"/usr #{x} $y"})
	term.call("start_process", args{"command": "sleep 100"}).want("outcome", "running")
	term.call("start_process", args{"command": "printf 'Name? '; read n", "patterns": "ready"}).want("outcome", "awaiting_input")
	term.fail("start_process", args{"command": "true", "start_directory": "/missing"}, "start_directory")
	term.stop()
	if session := term.tmux.Show(pane, "session_name"); session != "jobs" {
		t.Fatalf("the process is in session %q", session)
	}
	term.tmux.Run("send-keys", "-t", pane, "C-c")
	tmuxtest.Eventually(t, "the wrapper has ended", func() bool { return term.tmux.Show(pane, "pane_dead") != "0" })
}

func TestWaitsEndForTheRightReason(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	tmuxtest.Need(t, "less")
	term := openTerminal(t, "")
	term.run("printf 'Password: '; sleep 1.5; echo no").want("outcome", "exited")
	term.run("stty -echo; printf 'Continue? '; sleep 1; stty echo").want("outcome", "exited")

	asked := term.run("sleep 0.5; read answer; echo got $answer")
	asked.want("outcome", "awaiting_input")
	term.say(args{"text": "yes", "patterns": "got"}).want("lines.0", "got yes")
	term.call("wait_for_command", args{"command_id": asked.str("command_id")}).want("exit_status", 0)

	paged := term.run("seq 999 | less")
	paged.want("outcome", "full_screen", "screen.0", "1")
	term.say(args{"keys": []string{"G"}, "enter": false, "patterns": "END"}).want("lines.0", "961")
	term.call("send_keys", term.at(args{"keys": "q", "enter": false}))
	term.call("wait_for_command", args{"command_id": paged.str("command_id")}).want("exit_status", 0, "output", []string{})

	term.say(args{"text": "false", "patterns": "ready"}).want("outcome", "awaiting_input")
	term.fail("send_and_wait", term.at(args{"keys": []string{"Entr"}}), "not a key")
}

func TestLongTextGoesAsAPasteWithASeparateEnter(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	term := openTerminal(t, "")
	term.keys(`printf '\033[?2004h'; stty raw -echo; echo go$((1+1)); cat >got`)
	term.waitFor("go2")
	term.say(args{"text": "two\nlines", "timeout": 0})
	term.holds("got", "\x1b[200~two\nlines\x1b[201~\r")
}

func TestInterruptStopsAtTheFirstStepThatWorks(t *testing.T) {
	anyTmux(t)
	inEachShell(t, func(t *testing.T, _ string, term *terminal) {
		term.run("true")
		term.call("interrupt", term.at(nil)).want("outcome", "idle", "stopped", false)
		for _, c := range []struct{ script, by string }{
			{"exec sleep 100", "ctrl_c"},
			{"(trap '' INT; echo ready; sleep 100) & wait", "sigterm"},
			{`trap '' INT TERM; stty raw; printf '\033[?1049h'; sleep 100 & echo ready; wait`, "sigkill"},
		} {
			grace := 0.3
			if c.by == "ctrl_c" {
				c.script, grace = "echo ready; "+c.script, 10
			}
			term.keys("sh " + term.file("job.sh", c.script))
			term.waitFor("ready")
			term.call("interrupt", term.at(args{"grace_seconds": grace})).want("stopped", true, "stopped_by", c.by)
			tty := strings.TrimPrefix(term.tmux.Show(term.pane, "pane_tty"), "/dev/")
			if left := term.run("ps -o stat=,comm= -t " + tty + " | grep -v Z"); strings.Contains(left.text, "sleep") || left.num("exit_status") != 0 {
				t.Fatalf("after %s: %s", c.by, left.text)
			}
		}
	})
}

func TestInterruptNeverSignalsTheShell(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	term := openTerminal(t, "")
	term.keys("echo go$((1+1)); while :; do :; done")
	term.waitFor("go2")
	term.call("interrupt", term.at(args{"grace_seconds": 10})).want("stopped_by", "ctrl_c")
	term.keys("trap '' INT; echo go$((1+2)); read x")
	term.waitFor("go3")
	term.call("interrupt", term.at(args{"grace_seconds": 0.1})).want("outcome", "still_running")
	term.keys("")
	term.run("echo alive").want("output", []string{"alive"})
}

func TestInterruptSparesAShellThatItCannotDrive(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	term := openTerminal(t, "")
	term = term.in(term.tmux.Session("foreign", tmuxtest.Need(t, "tcsh"), "-f"))
	tmuxtest.Eventually(t, "its prompt", func() bool { return strings.TrimSpace(term.tmux.Capture(term.pane)) != "" })
	term.say(args{"text": "expr 6 \\* 7", "patterns": "(?m)^42$", "regex": true}).want("outcome", "matched")
	term.fail("interrupt", args{"pane_id": ""}, "pane_id")
	term.call("interrupt", term.at(args{"grace_seconds": 0})).want("outcome", "unknown", "stopped", false)
	term.say(args{"text": "expr 6 \\* 8", "patterns": "(?m)^48$", "regex": true}).want("outcome", "matched")
}

func TestRespawnRunsAStartedProcessAgain(t *testing.T) {
	t.Parallel()
	term := openTerminal(t, "")
	const command = `echo x >>~/runs; echo "run $(wc -l <~/runs)" ']7770;other;%d'; read line; exit 3`
	job := term.in(term.call("start_process", args{"command": command, "patterns": "run 1"}).str("pane_id"))
	job.call("respawn_pane", job.at(nil)).want("pane_dead", false)
	job.waitFor("run 2")
	job.keys("go")
	job.call("wait_for_text", job.at(args{"patterns": "never", "timeout": 30})).want("outcome", "pane_died", "exit_status", 3)
}
