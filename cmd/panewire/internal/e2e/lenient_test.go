package e2e

import (
	"testing"

	"github.com/panewire/panewire/controlmode/tmuxtest"
)

func TestArgumentsAsModelsSpellThem(t *testing.T) {
	anyTmux(t)
	term := openTerminal(t, "")
	term.call("run_command", term.at(args{"command": "true", "timeout": "5"})).want("effective_timeout", 5, "exit_status", 0)
	term.keys("echo one$((1+1))")
	term.call("wait_for_text", term.at(args{"patterns": `["never", "one2"]`, "timeout": "30s", "quiet_ms": "20s", "regex": "false"})).
		want("matched_index", 1, "effective_timeout", 30)
	term.call("split_window", term.at(args{"direction": "Right"})).want("pane_at_left", false, "pane_at_top", true)
	term.call("split_window", term.at(args{"direction": "down"})).want("pane_at_left", true, "pane_at_top", false)
}

func TestKeysAsPeopleNameThem(t *testing.T) {
	t.Parallel()
	term := openTerminal(t, "")
	term.recordInput("got")
	for _, keys := range []string{"Ctrl+C", "ctrl-c", "Alt+X", "Shift+Tab"} {
		term.call("send_keys", term.at(args{"keys": keys, "enter": false}))
	}
	term.call("send_keys", term.at(args{"keys": "Ctrl+C", "literal": true, "enter": false}))
	wantContains(t, term.call("send_keys", term.at(args{"keys": "Esc", "enter": false})).text, "typed as text", "Escape")
	term.call("send_and_wait", term.at(args{"keys": []string{"Backspace", "Ctrl+A", "Esc"}, "enter": false, "timeout": 0}))
	term.holds("got", "\x03\x03\x1bx\x1b[ZCtrl+CEsc\x7f\x01\x1b")
}

func TestAPlaceNamesAPane(t *testing.T) {
	t.Parallel()
	tmux := tmuxtest.New(t, "")
	tmux.Session("main", "cat")
	first := tmux.Session("my work", "cat")
	pw := start(t, tmux)
	made := pw.call("split_window", args{"pane_id": first})
	window, id := made.get("window_index").String(), made.str("pane_id")
	place := window + "." + made.get("pane_index").String()
	wantContains(t, pw.call("list_panes", nil).text, id+` "my work":`+place)
	for _, session := range []string{`"my work":`, "my work:"} {
		pw.call("get_pane_info", args{"pane_id": session + place}).want("pane_id", id)
	}
	pw.call("rename_window", args{"window_id": "my work:" + window, "new_name": "editor"})
	pw.call("get_pane_info", args{"pane_id": "my work:editor"}).want("pane_id", first)
	for place, want := range map[string]string{"my:" + place: `"my" does not exist`, "main:" + place: "no pane at", "main:7.0": "0 windows", ":0": "whole place"} {
		pw.fail("get_pane_info", args{"pane_id": place}, want)
	}
	pw.call("close_pane", args{"pane_id": "my work:" + place}).want("result", "Pane closed: "+id)
}

func TestAPatternThatLooksLikeARegularExpressionIsSaidToBeText(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	term := openTerminal(t, "")
	wantContains(t, term.call("wait_for_text", term.at(args{"patterns": "ready|listening", "timeout": 0})).str("note"), "regex: true")
	if plain := term.call("wait_for_text", term.at(args{"patterns": "ready", "timeout": 0})); plain.has("note") {
		t.Errorf("got %s", plain)
	}
}
