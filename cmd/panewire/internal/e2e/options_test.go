package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/panewire/panewire/controlmode/tmuxtest"
)

// awkwardValues are those that some version of tmux quotes, escapes or splits.
func awkwardValues() []string {
	var everyByte strings.Builder
	for b := range byte(127) {
		everyByte.WriteByte(b + 1)
	}
	return []string{
		everyByte.String(), "", " ", "007", "on", "-g", "a;", "~", "~/x", `"`, "'", `\`, `a\`, `"a"`, "'a'", `a" b`, "$", "$1", "$HOME", `\$HOME`,
		`\\$_ ${x}`, `\033 \n`, "a\n", "\n\nb\r\n", "\x011", "é日本", "#{pane_id} #(true) %Y", "x\"; export V;\nunset W;\nZ=\"", "%end 1 2 1\n%exit",
	}
}

func TestOptionValuesAreLossless(t *testing.T) {
	t.Parallel()
	tmux := tmuxtest.New(t, allMade)
	tmux.Session("work")
	pw := start(t, tmux)
	for _, value := range awkwardValues() {
		pw.call("set_option", args{"option": "@v", "value": value}).want("option", "@v", "value", value, "status", "set")
		pw.call("show_option", args{"option": "@v"}).want("value", value)
	}
	for _, name := range []string{"@a b", "@a*", "@a\nb c", "@#{pane_id},$x"} {
		pw.call("set_option", args{"option": name, "value": "x y", "global_": true})
		pw.call("show_option", args{"option": name, "include_inherited": true}).want("option", name, "value", "x y", "inherited", true)
	}
	pw.call("set_option", args{"option": "@v", "value": strings.Repeat("x", 40000) + "end"})
	big := pw.call("show_option", args{"option": "@v"})
	big.want("truncated_bytes", 40003-len(big.str("value")))
}

func TestOptionScopes(t *testing.T) {
	t.Parallel()
	tmux := tmuxtest.New(t, allMade+"set -g history-limit 1234")
	tmux.Session("a")
	pane := tmux.Session("production")
	session, window := tmux.Show(pane, "session_id"), tmux.Show(pane, "window_id")
	pw := start(t, tmux)

	pw.call("show_option", args{"option": "history-limit"}).want("value", nil, "scope_queried", "session", "global", false)
	pw.call("show_option", args{"option": "history-limit", "include_inherited": true}).want("value", 1234, "inherited", true)
	pw.call("show_option", args{"option": "history-l", "global_": true}).want("option", "history-limit", "value", 1234, "global", true)
	pw.call("show_option", args{"option": "exit-unattached"}).want("value", false, "scope_queried", "server")

	for scope, target := range map[string]string{"server": "", "session": "production", "window": window, "pane": pane} {
		at := args{"option": "@" + scope, "scope": scope, "target": target}
		pw.call("show_option", at).want("value", nil, "scope_queried", scope)
		pw.call("set_option", args{"option": "@" + scope, "value": "v", "scope": scope, "target": target}).want("scope", scope)
		pw.call("show_option", at).want("value", "v")
		if got := tmux.Show(pane, "@"+scope); got != "v" {
			t.Errorf("tmux has %q at the %s scope", got, scope)
		}
	}
	pw.call("show_option", args{"option": "@session", "scope": "session", "target": session}).want("value", "v", "target", session)
	pw.call("show_option", args{"option": "@session", "scope": "session", "target": "a", "include_inherited": true}).want("value", nil)

	pw.call("set_option", args{"option": "allow-rename", "value": "on", "scope": "pane", "target": pane}).want("scope", "pane")
	pw.call("set_option", args{"option": "mode-keys", "value": "vi", "scope": "session", "target": "production"}).want("target", window)
	pw.call("show_option", args{"option": "mode-keys", "scope": "pane", "target": pane}).want("value", "vi", "scope_queried", "window")
	pw.fail("set_option", args{"option": "mode-keys", "value": "emacs", "scope": "pane", "target": pane}, "window option")

	pw.fail("show_option", args{"option": "histroy-limit"}, "history-limit")
	pw.fail("show_option", args{"option": "status-l"}, "status-left")
	pw.fail("show_option", args{"option": "@x", "target": "a"}, "scope")
	pw.fail("show_option", args{"option": "@x", "scope": "session", "target": "prod"}, "does not exist")
	pw.fail("show_option", args{"option": "@x", "scope": "pane", "target": "%999"}, "%999")
	pw.fail("set_option", args{"option": "history-limit", "value": "many"}, "many")
}

func TestArrayOptions(t *testing.T) {
	t.Parallel()
	tmux := tmuxtest.New(t, allMade)
	tmux.Session("work")
	pw := start(t, tmux)
	pw.call("set_option", args{"option": "update-environment", "value": ""})
	pw.call("show_option", args{"option": "update-environment"}).want("value", args{})
	pw.call("set_option", args{"option": "update-environment", "value": "A B"})
	pw.call("set_option", args{"option": "update-env[7]", "value": "c d"}).want("option", "update-environment[7]")
	pw.call("show_option", args{"option": "update-environment"}).want("value", args{"0": "A", "1": "B", "7": "c d"})
	pw.call("show_option", args{"option": "update-environment[7]"}).want("value", "c d")
	pw.call("show_option", args{"option": "update-environment[3]"}).want("value", nil)
}

func TestSetOptionRefusesWhatHarmsTmux(t *testing.T) {
	t.Parallel()
	tmux := tmuxtest.New(t, allMade)
	pane := tmux.Session("work")
	pw := start(t, tmux)
	for _, name := range []string{"window-size", "window-si", "window-siz"} {
		for _, scope := range []string{"server", "session", "window", "pane"} {
			pw.fail("set_option", args{"option": name, "value": "manual", "scope": scope, "global_": true}, "crashes")
		}
		pw.fail("set_option", args{"option": name, "value": "manual", "scope": "server"}, "crashes")
	}
	pw.fail("set_option", args{"option": "#{l:window-size}", "value": "manual", "global_": true}, "no option")
	pw.fail("set_option", args{"option": "destroy-un", "value": "on", "global_": true}, "destructive")
	pw.call("set_option", args{"option": "window-size", "value": "manual"}).want("target", tmux.Show(pane, "window_id"))
	tmux.Run("new-windo", "-d", "cat")
	pw.call("show_option", args{"option": "window-size", "scope": "window", "target": tmux.Show(pane, "window_id")}).want("value", "manual")
}

func TestShowHooks(t *testing.T) {
	t.Parallel()
	tmux := tmuxtest.New(t, `set-hook -g alert-bell[3] 'set -g @a "x\ny"'`+"\nset-hook -g pane-set-clipboard 'set -g @b 1'")
	pane := tmux.Session("work")
	tmux.Run("set-hoo", "-t", pane, "alert-silence", "set -g @c '$x y'", ";", "set-hoo", "-p", "-t", pane, "pane-set-clipboard", "set -g @d 1")
	pw := start(t, tmux, "--safety", "readonly")

	wantHooks := func(tool string, arguments args, want ...string) {
		t.Helper()
		var got []string
		for _, hook := range pw.call(tool, arguments).list("entries") {
			if slices.Contains([]string{"alert-bell", "alert-silence", "pane-set-clipboard"}, hook.str("hook_name")) {
				got = append(got, fmt.Sprint(hook.str("hook_name"), " ", hook.str("scope"), " ", hook.is("global")))
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s %v gave %q, want %q", tool, arguments, got, want)
		}
	}
	const bell, silence = "alert-bell session true", "alert-silence session false"
	const clipboard, paneClipboard = "pane-set-clipboard window true", "pane-set-clipboard pane false"
	wantHooks("show_hooks", args{}, bell, silence, clipboard, paneClipboard)
	wantHooks("show_hooks", args{"global_": true}, bell, clipboard)
	wantHooks("show_hooks", args{"scope": "server"}, bell, clipboard)
	wantHooks("show_hooks", args{"scope": "session", "target": "work"}, silence)
	wantHooks("show_hooks", args{"scope": "pane", "target": pane}, paneClipboard)
	wantHooks("show_hook", args{"hook_name": "pane-set-clipboard"}, clipboard, paneClipboard)
	wantHooks("show_hook", args{"hook_name": "pane-set-clipboard", "scope": "server"}, clipboard)
	wantHooks("show_hook", args{"hook_name": "pane-set-clipboard", "scope": "pane", "target": pane}, paneClipboard)

	pw.call("show_hook", args{"hook_name": "alert-bell[3]"}).want("entries.0.index", 3, "entries.0.command", `set-option -g @a x\ny`)
	pw.call("show_hook", args{"hook_name": "alert-silence"}).want("entries.0.command", `set-option -g @c "\$x y"`)
	pw.call("show_hook", args{"hook_name": "alert-activity"}).want("entries", []args{})
	pw.fail("show_hook", args{"hook_name": "alert-bel1"}, "alert-bell")
	pw.fail("show_hook", args{"hook_name": "history-limit"}, "no hook")
}

func TestEnvironment(t *testing.T) {
	t.Parallel()
	tmux := tmuxtest.New(t, "")
	pane := tmux.Session("work")
	tmux.Run("set-environmen", "-t", pane, "-r", "GONE")
	pw := start(t, tmux)

	for i, value := range awkwardValues() {
		pw.call("set_environment", args{"name": fmt.Sprint("V", i), "value": value, "session_name": "work"}).want("status", "set")
	}
	names := []string{"-x", "unset y", "a b\n\"c", "$name\\", "bell\a\x01!", `\001`}
	for _, name := range names {
		pw.call("set_environment", args{"name": name, "value": "v"})
	}
	local, global := pw.call("show_environment", args{"session_name": "work"}), pw.call("show_environment", nil)
	for i, value := range awkwardValues() {
		local.want(fmt.Sprint("variables.V", i), value)
	}
	for _, name := range names {
		global.want("variables."+name, "v")
	}
	if local.has("variables.GONE") || local.has("variables.-GONE") || !slices.Contains(local.strs("removed"), "GONE") || global.has("variables.V0") {
		t.Errorf("the session has %s, and the server %s", local, global)
	}

	pw.call("set_environment", args{"name": "BIG", "value": strings.Repeat("x", 40000)})
	pw.call("show_environment", nil).want("omitted", []string{"BIG"}, "variables.HOME", tmux.Dir)
	pw.fail("set_environment", args{"name": "A=B", "value": "x"}, "name")
	pw.fail("set_environment", args{"name": "A", "value": "x\x00y"}, "NUL")
	pw.fail("show_environment", args{"session_name": "wor"}, "does not exist")
}

func TestSettingsOfAServerWithNoSession(t *testing.T) {
	t.Parallel()
	tmux := tmuxtest.New(t, "set -s exit-empty off\nset-hook -g alert-bell 'set -g @a 1'")
	pw := start(t, tmux)
	pw.fail("show_option", args{"option": "exit-empty", "global_": true}, "no tmux server")
	tmux.Run("start-serve")

	const value = "a\n\t$b\\\x01"
	pw.call("set_option", args{"option": "@v", "value": value, "global_": true})
	pw.call("show_option", args{"option": "@v", "global_": true}).want("value", value)
	pw.call("show_option", args{"option": "exit-empty"}).want("value", false)
	pw.call("show_hook", args{"hook_name": "alert-bell"}).want("entries.0.command", "set-option -g @a 1")
	pw.call("set_environment", args{"name": "V", "value": value})
	pw.call("show_environment", nil).want("variables.V", value)
	buffer := pw.call("load_buffer", args{"content": value}).str("buffer_name")
	pw.call("show_buffer", args{"buffer_name": buffer}).want("content", value)
	pw.call("signal_channel", args{"channel": "alone"})
	pw.call("wait_for_channel", args{"channel": "alone"})
}
