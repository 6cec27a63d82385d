package e2e

import (
	"strconv"
	"testing"

	"github.com/panewire/panewire/controlmode/tmuxtest"
)

func TestCreateAndSelectWindows(t *testing.T) {
	t.Parallel()
	tmux := tmuxtest.New(t, allMade+"set -g default-command cat")
	first := tmux.Show(tmux.Session("work", "cat"), "window_id")
	pw := start(t, tmux)
	pw.fail("select_window", args{"direction": "next"}, "only one")
	pw.fail("select_window", nil, "window_id")

	create := func(arguments args, active bool) string {
		made := pw.call("create_window", arguments)
		made.want("window_active", active, "session_name", "work", "pane_count", 1)
		return made.str("window_id")
	}
	last, after, before := create(nil, false), create(args{"direction": "after"}, false), create(args{"direction": "before"}, false)
	listed := pw.call("list_windows", nil)
	listed.want("result.0.window_id", before, "result.1.window_id", first, "result.1.window_active", true,
		"result.2.window_id", after, "result.3.window_id", last)

	for _, step := range []struct {
		arguments args
		want      string
	}{
		{args{"direction": "next"}, after},
		{args{"window_id": last}, last},
		{args{"direction": "last"}, after},
		{args{"direction": "previous"}, first},
		{args{"window_index": listed.num("result.0.window_index")}, before},
	} {
		pw.call("select_window", step.arguments).want("window_id", step.want, "window_active", true)
	}
	create(args{"attach": true}, true)
	pw.fail("select_window", args{"window_id": "@99"}, "@99")
	pw.fail("rename_window", args{"window_index": 99, "new_name": "x"}, "no window")
}

func TestMoveWindow(t *testing.T) {
	t.Parallel()
	tmux := tmuxtest.New(t, "set -g renumber-windows off")
	current := tmux.Show(tmux.Session("a", "cat"), "window_id")
	spare := createdByPerson(tmux, "#{window_id}", "neww", "-d", "-t", "a:", "cat")
	pw := start(t, tmux)
	pw.call("move_window", args{"window_id": spare, "destination_index": 7}).want("window_index", 7, "window_active", false)
	pw.call("move_window", args{"window_id": spare, "destination_index": "7"}).want("window_index", 7)
	pw.call("move_window", args{"window_id": current, "destination_index": 9}).want("window_index", 9, "window_active", true)
	pw.fail("move_window", args{"window_id": spare, "destination_index": 9}, "in use", "destination_index")
	pw.fail("move_window", args{"window_id": spare, "destination_index": "{last}"}, "not a window index")

	tmux.Session("b", "cat")
	pw.call("move_window", args{"window_id": spare, "destination_session": "b"}).want("session_name", "b", "window_active", false)
	// This ends the session that panewire is attached to.
	pw.call("move_window", args{"window_id": current, "destination_session": "$1", "destination_index": 5}).
		want("window_id", current, "session_name", "b", "window_index", 5, "uri", "tmux://sessions/b/windows/5",
			"note", `it was the last window of session "a", which has ended`)
	pw.call("list_sessions", nil).want("total", 1, "result.0.window_count", 3)
}

func TestSelectLayout(t *testing.T) {
	t.Parallel()
	tmux := tmuxtest.New(t, allMade)
	pane := tmux.Session("work", "cat")
	single := tmux.Show(pane, "window_layout")
	tmux.Run("split-window", "-d", "-t", pane, "cat")
	stacked := tmux.Show(pane, "window_layout")
	pw := start(t, tmux)

	pw.call("select_layout", args{"layout": "even-horizontal"})
	pw.call("list_panes", nil).want("result.0.pane_at_bottom", true, "result.1.pane_at_left", false)
	pw.call("select_layout", args{"layout": stacked}).want("window_layout", stacked)

	tmux.Run("resize-pane", "-Z", "-t", pane)
	pw.fail("select_layout", args{"layout": "tield"}, "did you mean tiled")
	for _, bad := range []string{"", "-E", "0000,80x24,0,0,0", stacked[:len(stacked)-1], single} {
		pw.fail("select_layout", args{"layout": bad}, "layout")
	}
	if got := tmux.Show(pane, "window_zoomed_flag") + tmux.Show(pane, "window_layout"); got != "1"+stacked {
		t.Fatalf("a refused layout left the window as %s", got)
	}
	if mirrored := pw.async("select_layout", args{"layout": "main-vertical-mirrored"}); mirrored.failed() {
		mirrored.failure("unknown layout")
	}
	tmux.Run("has-session")
}

func TestResizeWindow(t *testing.T) {
	t.Parallel()
	tmux := tmuxtest.New(t, allMade)
	pane := tmux.Session("work", "cat")
	pw := start(t, tmux)
	resized := pw.call("resize_window", args{"width": 100, "height": 30})
	resized.want("window_width", 100, "window_height", 30)
	if resized.has("note") {
		t.Fatalf("a needless note: %s", resized.value)
	}
	pw.call("resize_window", args{"height": 20}).want("window_width", 100, "window_height", 20)
	pw.fail("resize_window", nil, "width")
	pw.fail("resize_window", args{"width": 10001}, "10000")

	tmux.Run("split-window", "-d", "-h", "-t", pane, "cat")
	tight := pw.call("resize_window", args{"width": 1})
	wantContains(t, tight.str("note"), strconv.Itoa(tight.num("window_width"))+"x20", "not the size asked for")
}
