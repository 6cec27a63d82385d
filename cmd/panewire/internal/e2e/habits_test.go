package e2e

import (
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/panewire/panewire/controlmode/tmuxtest"
)

// These tests meet shells and programs as people set them up.

func TestRunCommandPressesNoKeyThatPeopleRebind(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	term := openTerminal(t, "zsh")
	term.run(`bindkey -v; mine() { touch pressed }; zle -N mine; bindkey '^e' mine`)
	term.run("echo one").want("output", []string{"one"})
	term.lacks("pressed")
}

func TestARightPromptIsToldFromIndentedText(t *testing.T) {
	t.Parallel()
	term := openTerminal(t, "zsh")
	term.run(`RPROMPT='[rig''ht]'`)
	term.tmux.WaitFor(term.pane, "[right]")
	if ran := term.run("RPROMPT=; echo cleared"); ran.has("note") {
		t.Fatalf("at a right prompt: %s", ran)
	}
	term.promptsAfter("cleared")
	pressAsPerson(term.tmux, term.pane, "   && touch half", "C-a")
	term.tmux.WaitFor(term.pane, "touch half")
	wantContains(t, term.runOver("echo one").str("note"), "discarded")
	term.lacks("half")
}

func TestAReadInsideAFunctionAwaitsInput(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	for shell, ask := range map[string]string{
		"bash": `ask() { read -e -p 'Name: ' x; echo "got $x"; }`,
		"fish": `function ask; read x; echo "got $x"; end`,
	} {
		term := openTerminal(t, shell)
		term.run(ask)
		asking := term.run("ask")
		asking.want("outcome", "awaiting_input")
		term.say(args{"text": "y", "patterns": "got y"})
		term.call("wait_for_command", args{"command_id": asking.str("command_id")}).want("outcome", "exited", "exit_status", 0)
	}
}

func TestAFileThatEndsInACommentIsNoRead(t *testing.T) {
	anyTmux(t)
	inEachShell(t, func(_ *testing.T, _ string, term *terminal) {
		term.say(args{"text": "cat " + term.file("s.sh", "# read the config\n"), "patterns": "the config"})
		term.run("echo one").want("output", []string{"one"})
	})
}

func TestAHighlightedEchoIsNoMatchAtTheFirstCall(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	const plugin = "/usr/share/zsh-syntax-highlighting/zsh-syntax-highlighting.zsh"
	if _, err := os.Stat(plugin); err != nil {
		tmuxtest.Need(t, plugin)
	}
	term := openTerminal(t, "zsh")
	term.tmux.Run("resize-window", "-t", term.pane, "-x", "80", "-y", "24")
	pressAsPerson(term.tmux, term.pane, "source "+plugin+"; PS1='user@host ~/src/project/service/api (ma''in) %% '", "Enter")
	term.tmux.WaitFor(term.pane, "(main) %")
	const line = "sleep 0.2; true READY marker that is long and more and more, see the log file in the build directory; echo o$((1+1))k"
	term.say(args{"text": line, "patterns": []string{"READY", "o2k"}}).want("matched_lines", []string{"o2k"})
}

func TestSeveralLinesForATerminalInLineMode(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	term := openTerminal(t, "dash")
	lines := term.say(args{"text": "echo $((1+1))a\necho $((1+1))b", "patterns": "2b"}).strs("lines")
	if lines[0] != "2a" || strings.Contains(strings.Join(lines, "\n"), "echo") {
		t.Fatalf("the answer is %q", lines)
	}
}

func TestInterruptLeavesADebuggerAndAREPLTheirState(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	term := openTerminal(t, "")
	term.say(args{"text": "PYTHON_BASIC_REPL=1 " + tmuxtest.Need(t, "python3") + " -q", "patterns": ">>> "})
	term.say(args{"text": `kept = 42; input("what? ")`, "patterns": "never"}).want("outcome", "awaiting_input")
	term.call("interrupt", term.at(args{"grace_seconds": 10})).want("stopped_by", "ctrl_c")
	term.say(args{"text": "kept", "patterns": "42"}).want("outcome", "matched")

	term = term.in(term.tmux.Session("debug"))
	term.say(args{"text": tmuxtest.Need(t, "gdb") + " -nx -q -ex run --args sleep 100", "patterns": "Starting program"})
	term.runs("sleep")
	term.call("interrupt", term.at(args{"grace_seconds": 15})).want("stopped_by", "ctrl_c")
	term.say(args{"text": "info program", "patterns": "SIGINT"}).want("outcome", "matched")
}

func TestACommandWhoseJobWasSignalledDidNotSucceed(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	term := openTerminal(t, "")
	call := term.async("run_command", term.at(args{"command": `sh -c 'trap "" INT; exec sleep 100'; echo after`}))
	term.runs("sleep")
	stopped := term.call("interrupt", term.at(args{"grace_seconds": 0.2}))
	stopped.want("stopped", true)
	ended := call.result()
	ended.want("outcome", "interrupted", "exit_status", 0)
	wantContains(t, ended.str("note"), "signal")
}

func TestAStartedProcessKeepsItsEnvironmentAndIsNamedIfItSurvives(t *testing.T) {
	t.Parallel()
	term := openTerminal(t, "")
	pidOf := func(heard result) string {
		pid := strings.Fields(heard.strs("matched_lines")[0])[2]
		number, err := strconv.Atoi(pid)
		check(t, err)
		t.Cleanup(func() { _ = syscall.Kill(number, syscall.SIGKILL) })
		return pid
	}
	const ready = `up bar \d+ \.`
	first := term.call("start_process", args{
		"command": `trap '' HUP; echo "up $FOO $$ ."; exec sleep 300`, "environment": args{"FOO": "bar"}, "patterns": ready, "regex": true,
	})
	job, pid := term.in(first.str("pane_id")), pidOf(first)
	wantContains(t, job.call("respawn_pane", job.at(nil)).str("note"), "has not ended", pid)
	pid = pidOf(job.call("wait_for_text", job.at(args{"patterns": ready, "regex": true, "timeout": 30})))
	wantContains(t, job.call("close_pane", job.at(nil)).text, "has not ended", pid)
}

func TestAPersonsCtrlCAtAPasswordEndsTheCommand(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	term := openTerminal(t, "bash")
	asking := term.run("read -sp 'Password: ' x")
	asking.want("outcome", "password_prompt")
	pressAsPerson(term.tmux, term.pane, "C-c")
	term.call("wait_for_command", args{"command_id": asking.str("command_id")}).want("outcome", "interrupted")
	term.run("echo one").want("output", []string{"one"})
}
