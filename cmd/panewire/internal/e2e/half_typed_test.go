package e2e

import (
	"strings"
	"testing"

	"github.com/panewire/panewire/controlmode/tmuxtest"
)

// personTypes types with no Enter, and waits until the screen shows it.
func (term *terminal) personTypes(text string) {
	term.t.Helper()
	term.tmux.Run("send-keys", "-t", term.pane, "-l", text)
	term.tmux.WaitFor(term.pane, strings.TrimSpace(text))
}

func TestNoInputJoinsAPersonsLine(t *testing.T) {
	anyTmux(t)
	inEachShell(t, func(t *testing.T, _ string, term *terminal) {
		term.run("echo first")
		term.promptsAfter("first")
		// A key that leaves the line empty does not make the next text ours.
		term.keys("C-u")
		term.personTypes("echo ha''lf")
		buffer := term.call("load_buffer", args{"content": "ls\n"}).str("buffer_name")
		for tool, arguments := range map[string]args{
			"send_keys": {"keys": "Enter"}, "send_and_wait": {"text": "ls"}, "paste_text": {"text": "ls"},
			"paste_buffer": {"buffer_name": buffer}, "run_command": {"command": "ls", "force": true},
		} {
			term.fail(tool, term.at(arguments), `half typed "echo ha''lf"`, term.pane)
		}
		batch := term.call("send_keys_batch", args{"operations": []args{term.at(args{"keys": "ls"})}})
		wantContains(t, batch.str("results.0.error"), `half typed "echo ha''lf"`)
		term.tmux.Run("send-keys", "-t", term.pane, "way", "Enter")
		term.promptsAfter("halfway")

		term.personTypes("echo mo''re")
		ran := term.call("run_command", term.at(args{"command": "echo ran", "discard_typed": true}))
		ran.want("output", []string{"ran"})
		wantContains(t, ran.str("note"), `"echo mo''re"`)

		term.promptsAfter("ran")
		term.personTypes("echo la''st")
		term.keys("C-c")
		term.say(args{"text": "echo af''ter", "patterns": "after"}).want("found", true)
	})
}

func TestOwnHalfSentTextGoesOn(t *testing.T) {
	anyTmux(t)
	inEachShell(t, func(t *testing.T, shell string, term *terminal) {
		term.call("send_keys", term.at(args{"keys": "echo o''urx", "enter": false}))
		term.keys("BSpace")
		term.call("paste_text", term.at(args{"text": "s"}))
		term.say(args{"keys": "Enter", "patterns": "ours"}).want("found", true)
		term.promptsAfter("ours")
		if shell != "fish" {
			term.keys("for x in lo''op; do")
			term.keys("echo $x")
			term.say(args{"text": "done", "patterns": "loop"}).want("found", true)
			term.promptsAfter("loop")
			for _, line := range []string{"cat >doc <<E", "", "x", "E", "Enter"} {
				term.keys(line)
			}
			term.holds("doc", "\nx\n")
			term.promptsAfter("E $")
			pressAsPerson(term.tmux, term.pane, "echo theirs &&", "Enter")
			tmuxtest.Eventually(t, "it continues", func() bool { return strings.HasSuffix(strings.TrimSpace(term.tmux.Capture(term.pane)), ">") })
			term.fail("send_keys", term.at(args{"keys": "ls"}), "several lines")
			term.runOver("echo on")
			term.promptsAfter("on")
		}

		term.call("send_keys", term.at(args{"keys": "echo mi''ne", "enter": false}))
		start(t, term.tmux).fail("send_keys", term.at(args{"keys": "Enter"}), "half typed")
		term.run("echo again").want("output", []string{"again"})
		term.promptsAfter("again")

		term.call("send_keys", term.at(args{"keys": "echo both", "enter": false}))
		term.personTypes("; echo theirs")
		term.fail("send_keys", term.at(args{"keys": "Enter"}), `"echo both; echo theirs"`)
	})
}

func TestSlowShellDoesNotEscapeTheCheck(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	for name, prepare := range map[string]func(term *terminal) (finish func()){
		"busy in a key binding": func(term *terminal) func() {
			term.run(`mkfifo gate; bind -x '"\C-t": echo y >busy; read _ <gate'`)
			term.personTypes("echo half >made")
			term.tmux.Run("send-keys", "-t", term.pane, "C-t")
			term.holds("busy", "y\n")
			return func() { term.feedGate("\n") }
		},
		"busy before the echo": func(term *terminal) func() {
			term.run(`mkfifo gate; slow() { echo y >busy; read _ <gate; }; complete -F slow echo`)
			term.tmux.Run("send-keys", "-t", term.pane, "echo ", "Tab", "half >made")
			term.holds("busy", "y\n")
			return func() { term.feedGate("\n") }
		},
		"typed ahead of a command": func(term *terminal) func() {
			term.run("mkfifo gate")
			term.occupy("cat gate", "cat")
			term.personTypes("echo half >made")
			return func() { term.feedGate("") }
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			term := openTerminal(t, "bash")
			finish := prepare(term)
			term.fail("send_keys", term.at(args{"keys": "-joined"}), "nothing was sent", "half typed")
			finish()
			term.tmux.Run("send-keys", "-t", term.pane, "Enter")
			term.holds("made", "half\n")
		})
	}
}

func TestUnfamiliarPromptIsToldFromTyping(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	for _, shell := range []string{"bash", "zsh"} {
		t.Run(shell, func(t *testing.T) {
			t.Parallel()
			term := openTerminal(t, shell)
			term.tmux.Run("send-keys", "-t", term.pane, "PS1='->  src git:(ma''in) '", "Enter")
			term.tmux.WaitFor(term.pane, "git:(main)")
			term.personTypes("echo half >")
			term.fail("send_keys", term.at(args{"keys": "ls"}), "half typed", "echo half >")
			term.fail("run_command", term.at(args{"command": "ls"}), "half typed", "echo half >")
			term.tmux.Run("send-keys", "-t", term.pane, "made; PS1='at ho''me ~ '", "Enter")
			term.holds("made", "half\n")
			term.tmux.WaitFor(term.pane, "at home")
			fresh := &terminal{start(t, term.tmux, "--no-daemon"), term.tmux, term.pane}
			fresh.run("echo ran").want("output", []string{"ran"})
		})
	}
}

func TestAPersonsLineInAREPLIsSpared(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	term := openTerminal(t, "bash")
	term.occupy(tmuxtest.Need(t, "python3")+" -q", "python3")
	term.tmux.WaitFor(term.pane, ">>>")
	term.say(args{"text": "6 * 7", "patterns": "42"}).want("found", true)
	term.waitFor(">>> ")
	term.personTypes("drop(")
	term.fail("send_and_wait", term.at(args{"text": "1"}), `half typed "drop("`)
}

func TestTypingUnderOutputIsFound(t *testing.T) {
	anyTmux(t)
	inEachShell(t, func(t *testing.T, shell string, term *terminal) {
		term.run("echo first")
		term.promptsAfter("first")
		if shell != "dash" {
			term.print("news\n")
			term.tmux.WaitFor(term.pane, "news")
			term.run("echo ran").want("output", []string{"ran"})
			term.promptsAfter("ran")
		}
		term.personTypes("echo half >made")
		term.print("\nlater\n")
		term.tmux.WaitFor(term.pane, "later")
		term.fail("send_keys", term.at(args{"keys": "-joined"}), "half typed")
		term.tmux.Run("send-keys", "-t", term.pane, "Enter")
		term.holds("made", "half\n")
	})
}

func TestCallsWithNoDaemonFinishTheirLine(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	term := &terminal{client: &client{t: t}, tmux: tmuxtest.New(t, "")}
	for _, call := range [][]string{
		{"run_command", "command=true"}, {"send_keys", "keys=echo one", "enter=false"}, {"send_keys", "keys= two >made", "enter=false"},
		{"send_keys", "keys=Enter"},
	} {
		runCLI(t, term.tmux, nil, append([]string{"--no-daemon", "call"}, call...)...).says()
	}
	term.holds("made", "one two\n")
}
