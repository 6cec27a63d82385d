package e2e

import (
	"strings"
	"testing"

	"github.com/panewire/panewire/controlmode/tmuxtest"
)

func TestAMentionOfCtrlCDoesNotEndARead(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	term := openTerminal(t, "bash")
	asked := term.run(`echo 'press ^C to abort'; read -e -p 'name: ' x; echo "got $x"; (exit 3)`)
	asked.want("outcome", "awaiting_input", "command_may_still_run", true)
	term.fail("run_command", term.at(args{"command": "true"}), "command_id", asked.str("command_id"))
	term.say(args{"text": "Ada"}).want("outcome", "quiet", "lines.0", "got Ada", "exit_status", 3, "command_id", asked.str("command_id"))
	if later := term.say(args{"text": "echo more"}); later.has("exit_status") {
		t.Fatalf("a reply has the status of an earlier command: %s", later)
	}
}

func TestARefusalNamesTheCommandThatRuns(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	for _, command := range []string{"sleep 100", "while :; do :; done", "seq 99 | less"} {
		term := openTerminal(t, "bash")
		id := term.call("run_command", term.at(args{"command": command, "timeout": 0})).str("command_id")
		term.fail("run_command", term.at(args{"command": "true"}), "not run", `command_id "`+id+`"`)
	}
}

func TestCommandsThatWaitForAShellDelayNoOtherPane(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	term := openTerminal(t, "bash")
	term.run("mkfifo ~/gate")
	term.keys("sleep 100; echo not interrupted")
	term.runs("sleep")
	term.file("rc", "cat ~/gate; PS1='slow$ '\n")
	slow := term.in(term.tmux.Run("new-window", "-d", "-P", "-F", "#{pane_id}", "bash", "--rcfile", term.tmux.Dir+"/rc"))
	first := slow.async("run_command", slow.at(args{"command": "x=first"}))
	second := slow.async("run_command", slow.at(args{"command": "echo after $x"}))
	// The rc file goes on only once this has come through.
	term.call("send_keys", term.at(args{"keys": "C-c", "enter": false}))
	term.runs("bash")
	term.feedGate("")
	first.result().want("exit_status", 0)
	second.result().want("output", []string{"after first"})
}

func TestCommandsBelongToTheServiceAndNotToAClient(t *testing.T) {
	anyTmux(t)
	tmux := tmuxtest.New(t, "")
	pane := tmux.Session("work")
	s := startTokenWeb(t, tmux)
	a, session := s.caller()
	b, _ := s.caller()
	result := func(v value) value { return v.get("structuredContent") }
	busy := func() bool { return result(b("get_pane_info", args{"pane_id": pane})).is("busy") }
	stop := args{"pane_id": pane, "grace_seconds": 0.1}

	ran := result(a("run_command", args{"pane_id": pane, "command": `sh -c 'trap "" INT; exec sleep 100'; true`, "timeout": 0}))
	tmuxtest.Eventually(t, "sleep runs", func() bool { return tmux.Show(pane, "pane_current_command") == "sleep" })
	result(b("interrupt", stop)).want("stopped", true)
	result(a("wait_for_command", args{"command_id": ran.str("command_id")})).want("outcome", "interrupted")

	for tool, text := range map[string]string{"run_command": "command", "send_and_wait": "text"} {
		result(a("run_command", args{"pane_id": pane, "command": "clear"}))
		tmuxtest.Eventually(t, "the prompt", func() bool { return strings.TrimSpace(tmux.Capture(pane)) == "$" })
		if busy() {
			t.Fatal("a shell at its prompt is busy")
		}
		a(tool, args{"pane_id": pane, text: "echo go$((1+1)); while :; do :; done", "timeout": 0})
		if tmux.WaitFor(pane, "go2"); !busy() {
			t.Fatalf("a loop of builtins from %s is not busy", tool)
		}
		result(b("interrupt", args{"pane_id": pane, "grace_seconds": 10})).want("stopped_by", "ctrl_c")
	}

	job := result(a("start_process", args{"command": "echo up; read x; echo last; exit 7", "patterns": "up"}))
	s.expect(200, "DELETE", "", "Mcp-Session-Id", session)
	b("send_keys", args{"pane_id": job.str("pane_id"), "keys": "go"})
	result(b("wait_for_text", args{"pane_id": job.str("pane_id"), "patterns": "never", "timeout": 30})).want("outcome", "pane_died", "exit_status", 7)
	result(b("wait_for_command", args{"command_id": job.str("command_id")})).want("exit_status", 7, "output", []string{"up", "go", "last"})
}

// buildWithASideThread reads its input on another thread, and ends when a file appears.
const buildWithASideThread = `
import os, sys, threading, time
threading.Thread(target=sys.stdin.read, daemon=True).start()
print(end=sys.argv[1], flush=True)
while not os.path.exists("done"):
    time.sleep(0.05)
`

func TestASideThreadsReadCountsOnlyAfterAQuestion(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	for line, outcome := range map[string]string{"": "timeout", "building... ": "timeout", "Overwrite? [y/N] ": "awaiting_input"} {
		t.Run(line, func(t *testing.T) {
			t.Parallel()
			term := openTerminal(t, "")
			command := tmuxtest.Need(t, "python3") + " " + term.file("build.py", buildWithASideThread) + " '" + line + "'"
			ran := term.call("run_command", term.at(args{"command": "cd; " + command, "timeout": map[string]int{"timeout": 2, "awaiting_input": 30}[outcome]}))
			ran.want("outcome", outcome)
			term.file("done", "")
			term.call("wait_for_command", args{"command_id": ran.str("command_id")}).want("exit_status", 0)
		})
	}
}

func TestACommandThatLeavesTheAlternateScreenOnIsHeard(t *testing.T) {
	inEachShell(t, func(_ *testing.T, _ string, term *terminal) {
		term.run(`echo before; printf '\033[?1049h'; echo 'fatal: no config'; false`).want("output", []string{"before", "fatal: no config"}, "exit_status", 1)
		term.run("echo next").want("output", []string{"next"})
	})
}

func TestOutputThatThePromptWritesOverIsKept(t *testing.T) {
	anyTmux(t)
	inEachShell(t, func(_ *testing.T, _ string, term *terminal) {
		ran := term.run(`printf 'one\ntwo\nthree\n\033[2A'`)
		ran.want("output", []string{"one", "two", "three"})
		term.runOver("true")
		term.call("capture_since", args{"command_id": ran.str("command_id")}).want("lines", []string{"one", "two", "three"})
	})
}

// Not parallel, since it changes the binary under test.
func TestWhereTheSystemTellsAsLittleAsMacOS(t *testing.T) {
	anyTmux(t)
	usual := binary
	defer func() { binary = usual }()
	binary = t.TempDir() + "/panewire"
	check(t, buildBinary(binary, "-X github.com/panewire/panewire/controlmode/host.likeMacOS=1 -X github.com/panewire/panewire/controlmode.likeMacOS=1"))
	t.Run("a killed daemon freezes no pane", killDaemonDuringAFlood)

	term := openTerminal(t, "bash")
	term.run("sleep 0.8").want("outcome", "exited")
	asked := term.run("printf 'Your name'; head -n 1")
	asked.want("outcome", "awaiting_input")
	wantContains(t, asked.str("note"), "probably")
	term.say(args{"text": "Ada", "patterns": "$ "}).want("exit_status", 0)

	term.say(args{"text": "PYTHON_BASIC_REPL=1 " + tmuxtest.Need(t, "python3") + " -q", "patterns": ">>> "})
	term.say(args{"text": "import time; kept = 42; print('a' * 3); time.sleep(100)", "patterns": "aaa"})
	term.call("interrupt", term.at(args{"grace_seconds": 10})).want("stopped_by", "ctrl_c")
	term.say(args{"text": "kept", "patterns": "42"}).want("outcome", "matched")

	// Apple's bash has no bracketed paste.
	rc := term.file("rc", "bind 'set enable-bracketed-paste off'; set +m; sleep 60 & set -m; PS1='$ '\n")
	helped := term.in(term.tmux.Session("helped", "bash", "--rcfile", rc))
	helped.run("echo hi").want("output", []string{"hi"})
	helped.promptsAfter("hi")
	helped.call("interrupt", helped.at(nil)).want("outcome", "idle")
}
