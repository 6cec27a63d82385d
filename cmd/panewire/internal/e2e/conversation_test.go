package e2e

import (
	"strings"
	"testing"

	"github.com/panewire/panewire/controlmode/tmuxtest"
)

func TestTheEchoOfAPasteIsNoMatch(t *testing.T) {
	anyTmux(t)
	inEachShell(t, func(_ *testing.T, _ string, term *terminal) {
		// The first paste goes to an editor that was there before the pane was followed.
		for range 2 {
			term.say(args{"text": "true FIRST\ntrue SECOND\n\nprintf 'do%s\\n' ne THIRD | head -n 1", "patterns": []string{"FIRST", "SECOND", "THIRD", "done"}}).
				want("matched_index", 3)
			term.run("true")
		}
	})
}

// chatProgram repaints a box that shows the end of its input, and repeats each message above the box before it answers.
const chatProgram = `
import os, sys, tty
tty.setraw(0)
text = ""
def paint(above=""):
    shown = text.replace("\n", " ")[-36:].ljust(36) if sys.argv[1] == "box" else ""
    os.write(1, ("\r\x1b[2K\x1b[A\x1b[2K" + above + "| > " + shown + " |\r\nhelp").encode())
os.write(1, b"\x1b[?2004h\n")
paint()
while True:
    keys = os.read(0, 65536).decode().replace("\x1b[200~", "").replace("\x1b[201~", "")
    text += keys.rstrip("\r")
    paint()
    if keys.endswith("\r"):
        said, text = text, ""
        if sys.argv[1] == "box":
            paint("> " + said.replace("\n", "\r\n") + "\r\n")
        paint("got: " + said.replace("\n", " ") + "\r\n")
`

func TestAChatProgramsOwnInputIsNoMatch(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	for _, style := range []string{"box", "silent"} {
		term := openTerminal(t, "")
		term.say(args{"text": tmuxtest.Need(t, "python3") + " " + term.file("chat.py", chatProgram) + " " + style, "patterns": "help"})
		for _, text := range []string{"say DONE when ready", "line one\nthen say DONE", strings.Repeat("look carefully ", 20) + "and say DONE"} {
			term.say(args{"text": text, "patterns": "DONE"}).want("matched_lines", []string{"got: " + strings.ReplaceAll(text, "\n", " ")})
		}
	}
}

func TestASecretIsWithheldAcrossAnEditorsWrap(t *testing.T) {
	t.Parallel()
	term := openTerminal(t, "zsh")
	term.tmux.Run("resize-window", "-t", term.pane, "-x", "30", "-y", "20")
	term.say(args{"text": "tok_ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789abcdefgh", "secret": true, "patterns": "not found"})
	for _, tool := range []string{"capture_since", "capture_pane"} {
		if shown := term.call(tool, term.at(nil)).text; strings.Contains(shown, "ABCDEF") || strings.Contains(shown, "abcdef") {
			t.Fatalf("%s shows:\n%s", tool, shown)
		}
	}
}

func TestTheShellsOwnReadIsNoPrompt(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	for shell, read := range map[string]string{"bash": `read -e -p "[ma"'in]> ' x`, "fish": `read -P "[ma"'in]> ' x`} {
		term := openTerminal(t, shell)
		term.tmux.Run("send-keys", "-t", term.pane, read, "Enter")
		term.tmux.WaitFor(term.pane, "[main]>")
		term.fail("run_command", term.at(args{"command": "true"}), "not run", "waiting for input")
		term.call("interrupt", term.at(nil)).want("stopped_by", "ctrl_c")

		term.run(read).want("outcome", "awaiting_input")
		term.call("interrupt", term.at(nil)).want("stopped_by", "ctrl_c")
		term.run("echo free").want("output", []string{"free"})
	}
}

func TestAREPLAtWorkIsWaitedForAndSurvivesInterrupt(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	term := openTerminal(t, "")
	term.say(args{"text": "PYTHON_BASIC_REPL=1 " + tmuxtest.Need(t, "python3") + " -q", "patterns": ">>> "})
	busy := term.say(args{"text": "import time; kept = 42; print('a'); time.sleep(100)"})
	busy.want("outcome", "quiet", "lines", []string{"a"})
	wantContains(t, busy.str("hint"), "still at work")
	term.call("interrupt", term.at(args{"grace_seconds": 10})).want("stopped_by", "ctrl_c")
	term.say(args{"text": "kept"}).want("lines.0", "42")
}

func TestASuspendedCommandHasNotExited(t *testing.T) {
	anyTmux(t)
	inEachShell(t, func(t *testing.T, shell string, term *terminal) {
		call := term.async("run_command", term.at(args{"command": "sleep 100; true"}))
		term.runs("sleep")
		term.tmux.Run("send-keys", "-t", term.pane, "C-z")
		ended := call.result()
		ended.want("command_may_still_run", true)
		wantContains(t, ended.str("note"), "suspended")
		if shell == "bash" || shell == "zsh" {
			ended.want("outcome", "interrupted", "exit_status", nil)
		}
	})
}

func TestRunCommandBesideAPrintingBackgroundJob(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	term := openTerminal(t, "")
	// The job prints only once the prompt is drawn, or the prompt could come after its output and be in plain view.
	g := newGate(t, term.tmux, "gate")
	term.run("{ " + g.command() + "; while sleep 0.01; do echo ti''ck; done; } &")
	tmuxtest.Eventually(t, "the prompt", func() bool {
		return strings.HasSuffix(strings.TrimSpace(term.tmux.Capture(term.pane)), "\n$")
	})
	// An empty line could be proved empty between two ticks.
	pressAsPerson(term.tmux, term.pane, "touch half")
	term.tmux.WaitFor(term.pane, "touch half")
	g.open()
	term.waitFor("tick")
	term.waitFor("tick")
	term.fail("run_command", term.at(args{"command": "true"}), "half typed", "discard_typed")
	killed := term.runOver("kill %%")
	killed.want("exit_status", 0)
	wantContains(t, killed.str("note"), "discard")
}

func TestATailShowsCommandsWithoutTheirMarks(t *testing.T) {
	anyTmux(t)
	inEachShell(t, func(t *testing.T, _ string, term *terminal) {
		term.tmux.Run("resize-window", "-t", term.pane, "-x", "200", "-y", "20")
		term.run("echo shown")
		if tail := strings.Join(term.neverSees("absent").strs("tail"), "\n"); strings.Contains(tail, "printf") || !strings.Contains(tail, "echo shown") {
			t.Fatalf("the tail is:\n%s", tail)
		}
	})
}

func TestOutputDoesNotPassForAReadOrASuspension(t *testing.T) {
	anyTmux(t)
	inEachShell(t, func(_ *testing.T, _ string, term *terminal) {
		for _, line := range []string{"# read the config", "conn -> read failed", "suspend: ^Z", "^Z"} {
			term.run("echo '"+line+"'").want("outcome", "exited", "exit_status", 0, "output", []string{line})
		}
	})
}

func TestRunCommandLeavesVisCommandMode(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	for shell, vi := range map[string]string{"bash": "set -o vi", "zsh": "bindkey -v; KEYTIMEOUT=1"} {
		term := openTerminal(t, shell)
		term.run(vi)
		term.run("echo first")
		term.promptsAfter("first")
		pressAsPerson(term.tmux, term.pane, "Escape", "0")
		term.run("echo whole").want("exit_status", 0, "output", []string{"whole"})
		if shell == "bash" {
			term.run("shopt -qo vi").want("exit_status", 0)
		}
	}
}

func TestASecretStaysOutOfCommandLinesAndTitles(t *testing.T) {
	t.Parallel()
	term := openTerminal(t, "")
	token := "tok_" + strings.Repeat("s3cret", 12)
	term.file("login", "printf '\\033]2;%s\\007' \"$1\"; echo \"in as $1\"; read line")
	term.call("send_keys", term.at(args{"keys": "sh ~/login ", "enter": false}))
	term.say(args{"text": token[:10], "secret": true, "enter": false, "timeout": 0})
	term.call("send_keys", term.at(args{"keys": "C-w", "enter": false}))
	shown := []string{
		term.say(args{"text": token, "secret": true, "patterns": "in as"}).text,
		term.fail("run_command", term.at(args{"command": "true"}), "sh ", "[secret]"),
		term.call("get_pane_info", term.at(nil)).String(),
		term.call("list_panes", nil).String(),
		term.call("interrupt", term.at(args{"grace_seconds": 10})).text,
	}
	for _, text := range shown {
		if strings.Contains(text, "s3cret") || !strings.Contains(text, "[secret]") {
			t.Errorf("the secret is not withheld in %s", text)
		}
	}
}
