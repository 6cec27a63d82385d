package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/panewire/panewire/controlmode/tmuxtest"
)

func TestListingsWithoutAServerAreEmptyAndStartNone(t *testing.T) {
	t.Parallel()
	tmux := tmuxtest.New(t, "")
	pw := start(t, tmux)
	for _, tool := range []string{"list_sessions", "list_windows", "list_panes", "list_servers"} {
		pw.call(tool, nil).want("result", []any{}, "total", 0)
	}
	pw.call("get_server_info", nil).want("is_alive", false, "session_count", 0, "version", nil, "socket_name", "default")
	pw.fail("list_windows", args{"session_id": "$0"}, "does not exist")
	pw.fail("list_panes", args{"window_id": "@0"}, "does not exist")
	pw.fail("get_pane_info", nil, "create_session")
	if _, err := os.Stat(tmux.Socket); err == nil {
		t.Fatal("reading started a server")
	}
}

func TestListingsDescribeWhatTmuxHas(t *testing.T) {
	t.Parallel()
	tmux := tmuxtest.New(t, "")
	first, other := tmux.Session("alpha"), tmux.Session("beta")
	second := createdByPerson(tmux, "#{pane_id}", "split-window", "-d", "-h", "-t", first)
	window, index := tmux.Show(first, "window_id"), tmux.Show(first, "window_index")
	pw := start(t, tmux)

	pw.call("list_sessions", nil).want("total", 2, "result.0.session_name", "alpha", "result.0.window_count", 1,
		"result.0.session_attached", 0, "result.1.session_attached", 0, "result.0.active_pane_id", first, "result.1.uri", "tmux://sessions/beta")
	pw.call("list_windows", args{"session_name": "alpha"}).want("total", 1, "result.0.window_id", window, "result.0.pane_count", 2,
		"result.0.window_active", true, "result.0.window_layout", tmux.Show(first, "window_layout"))
	for _, scope := range []args{{"session_name": "alpha"}, {"session_id": "$0"}, {"window_id": window}, {"window_index": index}} {
		pw.call("list_panes", scope).want("total", 2, "result.0.pane_id", first, "result.1.pane_id", second)
	}
	all := pw.call("list_panes", nil)
	all.want("total", 3, "result.2.pane_id", other, "result.0.pane_at_right", false, "result.1.pane_at_right", true,
		"result.0.pane_dead", false, "result.0.is_caller", false, "result.0.busy", false, "result.0.unread", 0)
	wantContains(t, all.text, fmt.Sprintf("\n%s alpha:%s.%s %s %s idle\n", first, index, tmux.Show(first, "pane_index"),
		tmux.Show(first, "pane_current_command"), tmux.Show(first, "pane_current_path")))
	if lines := strings.Count(all.text, "\n"); lines != 3 {
		t.Fatalf("want one line for each pane:\n%s", all.text)
	}

	pw.call("get_session_info", args{"session_id": "$1"}).want("session_name", "beta", "active_pane_id", other)
	pw.call("get_window_info", args{"window_id": window}).want("session_name", "alpha", "pane_count", 2)
	pw.call("get_pane_info", args{"session_name": "beta"}).want("pane_id", other, "pane_tty", tmux.Show(other, "pane_tty"))
}

func TestListingsPage(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	tmux := tmuxtest.New(t, "")
	for _, name := range []string{"a", "b", "c"} {
		tmux.Session(name, "cat")
	}
	pw := start(t, tmux)
	for _, tool := range []string{"list_sessions", "list_windows", "list_panes"} {
		middle := pw.call(tool, args{"limit": 1, "offset": 1})
		middle.want("total", 3, "next_offset", 2, "result.0.session_name", "b")
		wantContains(t, middle.text, "total=3", "next_offset=2")
		if last := pw.call(tool, args{"offset": 2}); last.has("next_offset") || len(last.list("result")) != 1 {
			t.Fatalf("the last page is %s", last.value)
		}
		pw.call(tool, args{"offset": 9}).want("total", 3, "result", []any{})
		pw.fail(tool, args{"limit": 0}, "limit")
		pw.fail(tool, args{"offset": -1}, "offset")
	}
}

func TestListingFilters(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	tmux := tmuxtest.New(t, "")
	pw := start(t, tmux)
	for _, tool := range []string{"list_sessions", "list_windows", "list_panes"} {
		pw.fail(tool, args{"filters": args{"sesion_name": "x"}}, "unknown field", "session_name")
		pw.fail(tool, args{"filters": args{"session_name__contians": "x"}}, "unknown operator", "contains")
	}
	pw.fail("list_sessions", args{"filters": args{"active_window__windw_name": "x"}}, "window_name")

	tmux.Run("rename-window", "-t", tmux.Session("api", "cat"), "Editor")
	tmux.Run("rename-window", "-t", tmux.Session("web", "cat"), "shell")
	tmux.Run("neww", "-d", "-t", "web:", "-n", "logs", "cat")
	for _, c := range []struct {
		tool    string
		filters any
		want    []string
	}{
		{"list_sessions", `{"session_name__startswith": "w"}`, []string{"web"}},
		{"list_sessions", args{"window_count": 2}, []string{"web"}},
		{"list_sessions", args{"active_window__window_name__icontains": "EDIT"}, []string{"api"}},
		{"list_sessions", args{"windows__window_name": "logs"}, []string{"web"}},
		{"list_sessions", args{"active_pane__pane_id": "%0"}, []string{"api"}},
		{"list_windows", args{"window_active": "1", "session__name__in": []string{"web", "db"}}, []string{"web"}},
		{"list_windows", args{"panes__pane_id__nin": []string{"%0"}}, []string{"web", "web"}},
		{"list_panes", args{"window_name__regex": "^(logs|Editor)$"}, []string{"api", "web"}},
		{"list_panes", args{"is_caller": false, "session__window_count": "1"}, []string{"api"}},
	} {
		got := pw.call(c.tool, args{"filters": c.filters})
		if names := got.pluck("result", "session_name"); !slices.Equal(names, c.want) || got.has("filter_diagnostics") {
			t.Errorf("%s %v gave %s, want rows of %v", c.tool, c.filters, got.value, c.want)
		}
	}

	none := pw.call("list_panes", args{"filters": args{"session_name": "db", "pane_id": "%0", "pane_dead": false}})
	none.want("total", 0, "filter_diagnostics.matched_before_filters", 3,
		"filter_diagnostics.omitted_by_filter", args{"session_name": 3, "pane_id": 2, "pane_dead": 0})
	wantContains(t, none.str("filter_diagnostics.suggestion"), "session_name", `"api"`)
	wantContains(t, none.text, "matched_before_filters=3", "pane_id=2")
}

func TestListingsKeepOddBytes(t *testing.T) {
	t.Parallel()
	tmux := tmuxtest.New(t, "")
	plain := tmux.Session("work")
	pw := start(t, tmux)
	for _, name := range []string{"new\nline", "t\tab", `back\slash $HOME !n`, "%end 1 2 1\n%exit", "#{pane_id} #[x] é\x1f"} {
		dir := filepath.Join(tmux.Show(plain, "pane_current_path"), name)
		check(t, os.Mkdir(dir, 0o700))
		pane := pw.call("split_window", args{"pane_id": plain, "start_directory": dir, "shell": "exec cat"})
		pane.want("pane_current_path", dir)
		listed := pw.call("list_panes", nil)
		listed.want("total", 2, "result.0.pane_id", plain, "result.0.pane_current_path", filepath.Dir(dir), "result.1.pane_current_path", dir)
		if strings.Count(listed.text, "\n") != 2 {
			t.Fatalf("a path made a row of its own:\n%s", listed.text)
		}
		pw.call("close_pane", args{"pane_id": pane.str("pane_id")})
	}
}
