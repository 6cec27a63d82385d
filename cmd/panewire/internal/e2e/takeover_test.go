package e2e

import (
	"strings"
	"testing"

	"github.com/panewire/panewire/controlmode/tmuxtest"
)

const takenOver = "a person has taken over"

func TestPauseStopsEveryInputAndNoReading(t *testing.T) {
	t.Parallel()
	term := openTerminal(t, "", "--safety", "destructive")
	other := term.in(term.tmux.Session("other"))
	buffer := term.call("load_buffer", args{"content": "touch leaked\n"}).str("buffer_name")
	term.run("true")
	term.occupy("sleep 999", "sleep")
	runCLI(t, term.tmux, nil, "pause", term.pane).want(0, "")

	for _, c := range []struct {
		tool      string
		arguments args
	}{
		{"run_command", args{"command": "touch leaked"}},
		{"send_keys", args{"keys": "touch leaked"}},
		{"send_keys", args{"keys": "C-c"}},
		{"send_keys", args{"keys": "a\x00b"}},
		{"send_and_wait", args{"text": "touch leaked"}},
		{"paste_text", args{"text": "touch leaked\n"}},
		{"paste_buffer", args{"buffer_name": buffer}},
		{"interrupt", nil}, {"respawn_pane", nil}, {"kill_pane", nil}, {"clear_pane", nil}, {"enter_copy_mode", nil},
	} {
		term.fail(c.tool, term.at(c.arguments), takenOver, term.pane)
	}
	term.fail("kill_session", args{"session_name": "work"}, takenOver)
	term.fail("kill_server", nil, takenOver)
	term.fail("set_option", args{"option": "@panewire-paused", "value": "0", "scope": "pane", "target": term.pane}, "the person's")
	// It is kept in tmux, so a process that starts later obeys it too.
	start(t, term.tmux).fail("send_keys", term.at(args{"keys": "touch leaked"}), takenOver)
	term.call("get_pane_info", term.at(nil)).want("taken_over", true, "pane_current_command", "sleep")
	wantContains(t, term.call("list_panes", nil).text, " taken_over")
	other.run("echo free").want("output", []string{"free"})

	wait := term.async("wait_for_text", term.at(args{"patterns": "mine42", "timeout": 30}))
	term.tmux.Run("send-keys", "-t", term.pane, "C-c")
	term.tmux.Run("send-keys", "-t", term.pane, "echo mine$((6*7))", "Enter")
	wait.result().want("found", true)
	term.fail("run_command", term.at(args{"command": "touch leaked"}), takenOver)

	runCLI(t, term.tmux, nil, "resume", term.pane).want(0, "")
	term.run("echo back").want("output", []string{"back"})
	term.lacks("leaked")
	runCLI(t, term.tmux, nil, "pause", "%99").want(1, "", "%99")
	runCLI(t, term.tmux, nil, "pause", "%a99").want(1, "", "pane %a99 was not reached", "list_panes")
}

func TestAKeyPausesAllAndAnotherResumes(t *testing.T) {
	t.Parallel()
	term := openTerminal(t, "")
	term.takeAsMade()
	paused := func(want string) {
		tmuxtest.Eventually(t, "the pause is "+want, func() bool { return term.tmux.Show(term.pane, "@panewire-paused") == want })
	}
	// The lines are those that the help gives.
	var bindings string
	for line := range strings.Lines(runCLI(t, term.tmux, nil, "pause", "--help").stdout) {
		if strings.Contains(line, "bind-key") {
			bindings += strings.Replace(line, `"panewire`, `"`+binary, 1)
		}
	}
	term.tmux.Run("source-file", term.file("keys.conf", bindings+"set -g assume-paste-time 0\n"))
	person := takeSeat(t, term.tmux, "work")
	person.press("C-b", "P")
	paused("1")
	term.fail("run_command", term.at(args{"command": "true"}), takenOver)

	runCLI(t, term.tmux, nil, "pause").want(0, "")
	for _, tool := range []string{"create_session", "create_window", "split_window"} {
		term.fail(tool, nil, takenOver)
	}
	term.fail("start_process", args{"command": "touch leaked"}, takenOver)
	runCLI(t, term.tmux, nil, "run", "touch leaked").want(125, "", takenOver)
	if panes := term.call("list_panes", nil).list("result"); len(panes) != 1 {
		t.Fatalf("there are %d panes", len(panes))
	}
	person.press("C-b", "R")
	paused("")
	term.run("true").want("exit_status", 0)

	runCLI(t, term.tmux, nil, "pause").want(0, "")
	runCLI(t, term.tmux, nil, "resume", term.pane).want(1, "", "still paused")
}

func TestAPauseInTheMiddleOfAnInterruptSparesTheJob(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	term := openTerminal(t, "")
	// The job itself takes over when Ctrl-C reaches it, which is between two steps.
	term.occupy(`sh -c 'trap "tmux set-option -p -t $TMUX_PANE @panewire-paused 1" INT; echo set$((1+1)); while :; do sleep 0.1; done'`, "sh")
	term.tmux.WaitFor(term.pane, "set2")
	term.fail("interrupt", term.at(args{"grace_seconds": 4}), takenOver, "sigterm")
	term.runs("sh")
}

const login = `#!/bin/sh
while stty -echo && printf 'Password: ' && read -r word && stty echo && echo && [ "$word" != hunter2 ]; do echo Sorry; done
echo Welcome
[ -z "$1" ] || { printf 'Go on? '; read -r _; }
exit 7
`

func TestThePersonTypesThePassword(t *testing.T) {
	t.Parallel()
	term := openTerminal(t, "")
	script := term.file("login", login)
	asking := term.run(script)
	asking.want("outcome", "password_prompt")
	wantContains(t, asking.str("hint"), "ask_person")

	ask := term.at(args{"message": "#[fg=red]#(touch leaked) #{pane_id} %Y\x1b"})
	alone := term.call("ask_person", ask)
	alone.want("outcome", "nobody_attached", "attach_command", "tmux -S "+term.tmux.Socket+" attach -t "+term.pane)

	// The person comes by that command, from another window. An alias that detaches us would have their keys race our reconnecting, which can crash tmux.
	term.tmux.Run("set-option", "-su", "command-alias")
	term.tmux.Run("new-window", "-t", "work:")
	desk := tmuxtest.New(t, "")
	person := seat{desk: desk, pane: desk.Session("desk", "sh", "-c", "unset TMUX; stty cols 200; exec "+alone.str("attach_command"))}
	person.sees("[work]")
	term.tmux.Run("copy-mode", "-q", "-t", term.pane) // as in takeSeat
	person.sees("Password:")
	person.press("hun")
	ask["timeout"] = 0.1
	term.call("ask_person", ask).want("outcome", "timeout", "command_id", asking.str("command_id"))
	person.sees("needs you")

	delete(ask, "timeout")
	waiting := term.async("ask_person", ask)
	person.press("gry", "Enter")
	term.tmux.WaitFor(term.pane, "Sorry\nPassword:")
	person.press("hunter2", "Enter")
	done := waiting.result()
	done.want("outcome", "exited", "exit_status", 7)
	wantContains(t, done.text, "Sorry", "Welcome")
	if strings.Contains(done.text, "hun") {
		t.Fatalf("the password shows in %s", done.text)
	}
}

func TestAskPersonShowsItsMessageAsText(t *testing.T) {
	t.Parallel()
	term := openTerminal(t, "")
	term.run("echo rea''dy")
	term.promptsAfter("ready")
	person := takeSeat(t, term.tmux, "work") // After us, since tmux 3.2a tells only the latest client.
	waiting := term.async("ask_person", term.at(args{"message": "#[x]#(id)#S%Y\x1b;"}))
	person.sees("(:switchc -t " + term.pane + "): #[x]#(id)#S%Y<U+001B>;")
	// At a shell's prompt, what is wanted is a command.
	person.press("echo did$((1+1))", "Enter")
	done := waiting.result()
	done.want("outcome", "answered")
	wantContains(t, done.text, "did2")
}

func TestAskPersonAfterTheAnswerAndBeforeTheNextQuestion(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	term := openTerminal(t, "")
	script, ask := term.file("login", login), term.at(args{"message": "Log in"})
	term.run(script).want("outcome", "password_prompt")
	term.tmux.Run("send-keys", "-t", term.pane, "hunter2", "Enter")
	term.promptsAfter("Welcome")
	term.call("ask_person", ask).want("outcome", "exited", "exit_status", 7)

	person := takeSeat(t, term.tmux, "work")
	term.run(script+" more").want("outcome", "password_prompt")
	waiting := term.async("ask_person", ask)
	person.sees("needs you")
	person.press("hunter2", "Enter")
	waiting.result().want("outcome", "awaiting_input")
}

func TestTheTUIPausesAndShowsWhoIsNeeded(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	term := openTerminal(t, "")
	term.run("true")
	awaitDebugSockets(t, term.tmux.Dir, 1)
	ui := openTUI(t, term.tmux, nil)
	ui.shows("▸● " + term.pane)
	ui.press("p")
	ui.shows("paused")
	term.fail("send_keys", term.at(args{"keys": "x"}), takenOver)
	ui.press("r")
	ui.shows("-paused")
	ui.press("P")
	ui.shows("paused")
	term.fail("create_window", nil, takenOver)
	ui.press("r")
	ui.shows("still paused")
	ui.press("R")
	tmuxtest.Eventually(t, "the pause has ended", func() bool { return term.tmux.Show(term.pane, "@panewire-paused") == "" })

	term.run(term.file("login", login)).want("outcome", "password_prompt")
	waiting := term.async("ask_person", term.at(args{"message": "Please log in"}))
	ui.shows("Pane " + term.pane + " in work:. needs you")
	ui.press("a")
	ui.shows(`attach\s+-t\s+`+term.pane, "    Please log in")
	term.tmux.Run("send-keys", "-t", term.pane, "hunter2", "Enter")
	waiting.result().want("exit_status", 7)
	ui.shows("no longer waits")
}
