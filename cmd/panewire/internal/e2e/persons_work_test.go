package e2e

import (
	"strings"
	"testing"

	"github.com/panewire/panewire/controlmode/tmuxtest"
)

func TestUntargetedChangesSpareThePerson(t *testing.T) {
	t.Parallel()
	term := openTerminal(t, "bash")
	buffer := term.call("load_buffer", args{"content": "x"}).str("buffer_name")
	describe := func() string {
		return term.tmux.Show(term.pane, "session_name} #{==:#{window_name},x} #{window_index} #{window_layout} #{pane_title} #{pane_in_mode} #{pane_pipe} #{@x")
	}
	before := describe()
	for tool, arguments := range map[string]args{
		"send_keys": {"keys": "x"}, "send_and_wait": {"text": "x"}, "paste_text": {"text": "x"}, "paste_buffer": {"buffer_name": buffer},
		"clear_pane": {}, "pipe_pane": {"output_path": "log"}, "enter_copy_mode": {}, "exit_copy_mode": {}, "split_window": {},
		"set_pane_title": {"title": "x"}, "select_pane": {"direction": "next"}, "select_layout": {"layout": "tiled"},
		"rename_window": {"new_name": "x"}, "resize_window": {"width": 30}, "move_window": {"destination_index": 7},
		"select_window": {"direction": "next"}, "rename_session": {"new_name": "x"}, "set_option": {"option": "@x", "value": "x"},
	} {
		term.fail(tool, arguments, "no target was given", term.pane+" in window")
	}
	term.call("get_pane_info", nil).want("pane_id", term.pane)

	own := term.call("run_command", args{"command": "x=kept"}).str("pane_id")
	if own == term.pane {
		t.Fatal("the command ran in the person's pane")
	}
	term.call("run_command", args{"command": "echo $x"}).want("pane_id", own, "output", []string{"kept"})
	term.call("send_keys", args{"keys": "echo $x-too"})
	term.call("wait_for_text", args{"patterns": "kept-too"}).want("pane_id", own, "found", true)
	// A pane in the person's window gives no leave to change the window or its session.
	guest := start(t, term.tmux)
	beside := guest.call("split_window", term.at(nil)).str("pane_id")
	guest.call("set_pane_title", args{"title": "mine"}).want("pane_id", beside)
	guest.fail("rename_window", args{"new_name": "x"}, "no target was given")
	guest.fail("rename_session", args{"new_name": "x"}, "no target was given")
	guest.call("close_pane", args{"pane_id": beside})
	if after := describe(); after != before || strings.Contains(term.tmux.Run("capture-pane", "-p", "-t", term.pane), "kept") {
		t.Errorf("the person's pane was %q and is %q", before, after)
	}
}

func TestNoEnterIsAddedUnasked(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	term := openTerminal(t, "bash")
	asks := term.at(args{"command": `read -n1 -p 'Go? ' a; read -p 'Overwrite? ' b; echo "[$a$b]"`, "timeout": 60})
	term.call("run_command", asks).want("outcome", "awaiting_input")
	wantContains(t, term.call("send_and_wait", term.at(args{"text": "y", "patterns": "Overwrite"})).str("note"), "Enter was left out")
	term.call("send_and_wait", term.at(args{"text": "n", "patterns": "[yn]"})).want("outcome", "matched")
	term.call("run_command", term.at(args{"command": "true", "timeout": 60})).want("exit_status", 0)

	term.occupy("stty raw -echo; cat >got", "cat")
	var want string
	for _, c := range []struct {
		tool      string
		arguments args
		sends     string
	}{
		{"send_and_wait", args{"keys": []string{"Enter"}}, "\r"},
		{"send_and_wait", args{"text": "ada\n"}, "ada\r"},
		{"send_and_wait", args{"text": "ada\r\n"}, "ada\r"},
		{"send_and_wait", args{"text": "ada", "wait_for_previous": true}, "ada\r"},
		{"send_and_wait", args{"text": ""}, "\r"},
		{"send_and_wait", args{"keys": []string{"Left"}}, "\x1b[D"},
		{"send_and_wait", args{"text": "a", "keys": []string{"Tab"}}, "a\t"},
		{"send_and_wait", args{"text": "\x1b[B"}, "\x1b[B"},
		{"send_and_wait", args{"keys": []string{"Tab"}, "enter": true}, "\t\r"},
		{"send_keys", args{"keys": "Enter"}, "\r"},
		{"send_keys", args{"keys": "Escape"}, "\x1b"},
		{"send_keys", args{"keys": "ada\n"}, "ada\r"},
		{"send_keys", args{"keys": "ada\n", "enter": false}, "ada\n"},
		{"send_keys", args{"keys": "last"}, "last\r"},
	} {
		if c.tool == "send_and_wait" {
			c.arguments["timeout"] = 0
		}
		term.call(c.tool, term.at(c.arguments))
		want += c.sends
	}
	term.fail("send_and_wait", term.at(args{"patterns": "x"}), "nothing to send")
	term.call("send_keys_batch", args{"operations": []args{term.at(args{"keys": "Enter"}), term.at(args{"keys": "z"})}})
	term.holds("got", want+"\rz\r")
}

func TestAPersonsEditorSurvives(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	term := openTerminal(t, "bash")
	vim := tmuxtest.Need(t, "vim") + " -u NONE -n -i NONE"
	term.occupy(vim+" notes", "vim")
	term.tmux.WaitFor(term.pane, `"notes"`)
	term.tmux.Run("send-keys", "-t", term.pane, "i")
	term.personTypes("unsaved")
	stop := term.at(args{"grace_seconds": 0.1})
	spared := term.call("interrupt", stop)
	spared.want("outcome", "still_running", "stopped", false)
	wantContains(t, spared.str("note"), "still running", "Only Ctrl-C")
	term.fail("respawn_pane", term.at(nil), "destructive")
	// vim drops the keys that it reads together with Ctrl-C.
	tmuxtest.Eventually(t, "insert mode to end", func() bool { return term.tmux.Show(term.pane, "cursor_x") == "6" })
	term.tmux.Run("send-keys", "-t", term.pane, ":!echo aw''ay; sleep 60", "Enter")
	term.tmux.WaitFor(term.pane, "away")
	term.call("interrupt", term.at(args{"grace_seconds": 1}))
	term.tmux.WaitFor(term.pane, "Press ENTER")
	term.tmux.Run("send-keys", "-t", term.pane, ":wq", "Enter")
	term.holds("notes", "unsaved\n")
	term.runs("bash")

	term.run(vim).want("outcome", "full_screen")
	term.call("interrupt", stop).want("stopped_by", "sigterm")
	term.say(args{"text": vim}).want("outcome", "full_screen")
	term.call("interrupt", stop).want("stopped_by", "sigterm")

	made := term.call("split_window", term.at(nil)).str("pane_id")
	term.call("respawn_pane", args{"pane_id": made})
	start(t, term.tmux, "--safety", "destructive").call("respawn_pane", term.at(nil))
	term.tmux.Run("set-option", "-p", "-t", term.pane, "remain-on-exit", "on", ";", "respawn-pane", "-k", "-t", term.pane, "true")
	tmuxtest.Eventually(t, "the pane is dead", func() bool { return term.tmux.Show(term.pane, "pane_dead") == "1" })
	term.call("respawn_pane", term.at(args{"shell": "sleep 60"}))
}

func TestALineSentInPartsIsNeverCut(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	term := openTerminal(t, "bash")
	term.occupy("cat >got", "cat")
	part := strings.Repeat("x", 1000)
	for range 3 {
		term.call("send_keys", term.at(args{"keys": part, "enter": false}))
	}
	more := strings.Repeat("y", 3000)
	term.fail("send_keys", term.at(args{"keys": more}), "nothing was sent", "already wait")
	term.fail("send_and_wait", term.at(args{"keys": strings.Split(more, "")}), "nothing was sent", "already wait")
	term.keys("C-d")
	term.keys(more)
	term.holds("got", part+part+part+more+"\n")
}
