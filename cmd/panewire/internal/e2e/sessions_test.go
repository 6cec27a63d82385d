package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/panewire/panewire/controlmode/tmuxtest"
)

func TestCreateSessionStartsAServer(t *testing.T) {
	t.Parallel()
	tmux := tmuxtest.New(t, "")
	pw := start(t, tmux)
	for _, name := range []string{"first", "second"} {
		made := pw.call("create_session", args{
			"session_name": name, "window_name": "main", "x": 150, "y": 40, "environment": `{"GREETING": "a b#{x}"}`,
			"suppress_persistent_history": true,
		})
		made.want("session_name", name, "window_count", 1, "session_attached", 0, "uri", "tmux://sessions/"+name)
		pw.call("get_window_info", args{"session_name": name}).want("window_name", "main", "window_width", 150, "window_height", 40)
		if fixed := tmux.Run("show-options", "-w", "-t", name, "window-size"); fixed != "" {
			t.Fatalf("the window would not follow a person who attaches: %s", fixed)
		}
		pressAsPerson(tmux, name, `echo "[$GREETING|$HISTFILE|$fish_private_mode]"`, "Enter")
		tmux.WaitFor(made.str("active_pane_id"), "[a b#{x}||1]")
	}
	pw.fail("create_session", args{"session_name": "first"}, "duplicate session", "another name")
}

func TestCreateSessionDefaults(t *testing.T) {
	t.Parallel()
	tmux := tmuxtest.New(t, "")
	tmux.Run("new-session", "-d", "-s", "theirs", "-c", "/", "cat")
	tmux.Run("set-environment", "-g", "SSH_AUTH_SOCK", "/their/agent")
	pw := start(t, tmux)
	pane := pw.call("create_session", nil).str("active_pane_id")
	pressAsPerson(tmux, pane, `[ . -ef "$HOME" ] && echo "[$SSH_AUTH_SOCK]"`, "Enter")
	tmux.WaitFor(pane, "[/their/agent]")
	pw.call("get_window_info", args{"window_id": tmux.Show(pane, "window_id")}).want("window_width", 80, "window_height", 24)
}

func TestBadSpawnArgumentsChangeNothing(t *testing.T) {
	t.Parallel()
	tmux := tmuxtest.New(t, allMade)
	pane := tmux.Session("work")
	state := func() string { return tmux.Run("lsp", "-a", "-F", "#{pane_id} #{pane_pid} #{window_layout}") }
	before := state()
	plain := filepath.Join(tmux.Dir, "plain")
	check(t, os.WriteFile(plain, nil, 0o600))
	pw := start(t, tmux)

	for _, tool := range []string{"create_session", "create_window", "split_window", "respawn_pane"} {
		refuse := func(arguments args, fragments ...string) {
			t.Helper()
			if tool == "respawn_pane" {
				arguments["pane_id"] = pane
			}
			pw.fail(tool, arguments, fragments...)
		}
		refuse(args{"start_directory": "/no/such/place"}, "start_directory", "does not exist")
		refuse(args{"start_directory": plain}, "not a directory")
		refuse(args{"environment": args{"A=B": "x"}}, "environment")
		refuse(args{"environment": args{"HISTFILE": "x"}, "suppress_persistent_history": true}, "HISTFILE")
		if tool == "split_window" || tool == "respawn_pane" {
			refuse(args{"shell": "no-such-program --flag"}, "no-such-program")
			refuse(args{"shell": plain}, "not an executable")
			refuse(args{"shell": "./absent"}, "absent")
			refuse(args{"shell": "cat", "environment": args{"PATH": tmux.Dir}}, "cat")
			refuse(args{"shell": "cat 'unclosed"}, "cannot run")
			refuse(args{"shell": " "}, "blank")
		}
	}
	pw.fail("create_session", args{"x": 0}, "1 to 10000")
	for _, size := range []any{0, -3, "100%", "#{pane_width}", "big"} {
		pw.fail("split_window", args{"size": size}, "size")
	}
	if after := state(); after != before {
		t.Fatalf("tmux changed from %q to %q", before, after)
	}
}

func TestNamesStayText(t *testing.T) {
	t.Parallel()
	tmux := tmuxtest.New(t, "")
	pw := start(t, tmux)
	for _, name := range []string{"#(touch ran)", "#{pid} ## #[x] a,b}", "-t", "a ; b;", `it's "so" %Y é`} {
		session := pw.call("create_session", args{"session_name": name, "window_name": name})
		session.want("session_name", name)
		pw.call("get_window_info", args{"session_name": name}).want("window_name", name)
		pw.call("create_window", args{"session_name": name, "window_name": name}).want("window_name", name)
		pw.call("rename_window", args{"session_name": name, "new_name": name + "2"}).want("window_name", name+"2")
		pw.call("set_pane_title", args{"session_name": name, "title": name}).want("pane_title", name)
		pw.call("rename_session", args{"session_name": name, "new_name": name + "2"}).want("session_name", name+"2")
	}
	if _, err := os.Stat(filepath.Join(tmux.Dir, "ran")); err == nil {
		t.Fatal("a name ran as a command")
	}
	pw.fail("set_pane_title", args{"title": "two\nlines"}, "control character")
}

func TestRewrittenNamesAreReportedAsTheyAre(t *testing.T) {
	t.Parallel()
	tmux := tmuxtest.New(t, "")
	pw := start(t, tmux)
	made := pw.call("create_session", args{"session_name": "a.b:c"})
	id := made.str("session_id")
	made.want("session_name", tmux.Show(id, "session_name"))
	for _, name := range []string{"x.y", `back\slash`, "tab\there"} {
		renamed := pw.async("rename_session", args{"session_id": id, "new_name": name})
		if renamed.failed() && strings.Contains(name, "\t") {
			renamed.failure("control characters")
			continue
		}
		renamed.result().want("session_name", tmux.Show(id, "session_name"))
		pw.call("get_session_info", args{"session_name": renamed.result().str("session_name")}).want("session_id", id)
		pw.call("rename_window", args{"new_name": name}).want("window_name", tmux.Show(id, "window_name"))
	}
	if raw := pw.async("create_window", args{"window_name": "one\n%exit\ntwo"}); raw.failed() {
		raw.failure("control characters")
	} else {
		pw.call("list_windows", nil).want("total", 2, "result.1.window_name", "one\n%exit\ntwo")
	}
}

func TestTargetsMatchExactlyAndKillsNeverGuess(t *testing.T) {
	t.Parallel()
	tmux := tmuxtest.New(t, allMade)
	pane := tmux.Session("production", "cat")
	pw := start(t, tmux, "--safety", "destructive")
	for _, name := range []string{"prod", "prod*", "=production", "production:", "$0"} {
		for _, tool := range []string{"kill_session", "get_session_info", "list_windows", "list_panes", "create_window", "split_window"} {
			pw.fail(tool, args{"session_name": name}, "does not exist")
		}
	}
	pw.fail("move_window", args{"destination_session": "prod"}, "destination_session", "does not exist")
	pw.fail("kill_session", nil, "session_name")
	pw.fail("kill_session", args{"session_name": "", "session_id": ""}, "session_name")
	pw.fail("kill_session", args{"session_name": "production", "session_id": "$7"}, "both")
	for _, id := range []any{nil, "", "0", "production", "$0", "%99", "@99"} {
		pw.fail("kill_window", args{"window_id": id})
		for _, tool := range []string{"kill_pane", "close_pane", "respawn_pane"} {
			pw.fail(tool, args{"pane_id": id})
		}
	}
	pw.fail("kill_window", args{"window_id": pane}, "not an id")
	pw.fail("kill_pane", args{"pane_id": "@0"}, "not an id")
	pw.call("list_panes", nil).want("total", 1, "result.0.pane_id", pane)
}

func TestKillingDownToNothing(t *testing.T) {
	t.Parallel()
	for _, detach := range []string{"on", "off"} {
		tmux := tmuxtest.New(t, "set -g detach-on-destroy "+detach)
		tmux.Session("a", "cat")
		pw := start(t, tmux, "--safety", "destructive")
		pw.call("list_sessions", nil)
		window, pane := tmux.Show(tmux.Session("b", "cat"), "window_id"), tmux.Session("c", "cat")
		tmux.Session("d", "cat")

		pw.call("kill_session", args{"session_name": "a"}).want("result", "Session killed: a")
		pw.call("kill_window", args{"window_id": window}).want("result", "Window killed: "+window)
		pw.call("kill_pane", args{"pane_id": pane}).want("result", "Pane killed: "+pane)
		pw.call("list_sessions", nil).want("total", 1, "result.0.session_name", "d")
		pw.call("kill_session", args{"session_name": "d"})
		pw.call("list_sessions", nil).want("total", 0)
	}
}

// tmux crashes when a session changes its current window and ends in one pass of its event loop.
func TestPipelinedChangesApplyInOrderAndSpareTmux(t *testing.T) {
	t.Parallel()
	tmux := tmuxtest.New(t, "set -g default-command cat")
	tmux.Session("keep", "cat")
	pid := tmux.PID()
	pw := start(t, tmux, "--safety", "destructive")
	var calls []*pending
	for range 10 {
		calls = append(calls,
			pw.async("create_session", args{"session_name": "new"}),
			pw.async("rename_session", args{"session_name": "new", "new_name": "doomed"}),
			pw.async("create_window", args{"session_name": "doomed", "attach": true}),
			pw.async("kill_session", args{"session_name": "doomed"}))
	}
	for _, call := range calls {
		call.result()
	}
	pw.call("list_sessions", nil).want("total", 1)
	if tmux.PID() != pid {
		t.Fatal("tmux was replaced")
	}
}

func TestGlobalManualWindowSizeDoesNotCrashTmux(t *testing.T) {
	t.Parallel()
	tmux := tmuxtest.New(t, "")
	tmux.Session("work", "cat")
	tmux.Run("set-option", "-gw", "window-size", "manual")
	pw := start(t, tmux)
	for _, tool := range []string{"create_window", "create_session"} {
		if call := pw.async(tool, nil); call.failed() {
			call.failure("window-size", "nothing was created")
		}
	}
	tmux.Run("has-session", "-t", "work")
}
