package e2e

import (
	"slices"
	"testing"
)

func TestDirectionsCountInTheNamedWindow(t *testing.T) {
	t.Parallel()
	term := openTerminal(t, "")
	tmux := term.tmux
	beside := personsPane(tmux, "split-window", "-t", term.pane)
	tmux.Session("other")
	for _, session := range []string{"work:", "other:"} {
		top := personsPane(tmux, "new-window", "-t", session)
		left := personsPane(tmux, "split-window", "-t", top)
		right := personsPane(tmux, "split-window", "-h", "-t", left)
		window := tmux.Show(top, "window_id")
		for _, step := range [][2]string{
			{"next", left}, {"next", right}, {"next", top}, {"previous", right}, {"previous", left},
			{"right", right}, {"left", left}, {"up", top}, {"last", left}, {"down", top},
		} {
			term.call("select_pane", args{"window_id": window, "direction": step[0]}).want("pane_id", step[1], "window_id", window)
			if active := tmux.Show(window, "pane_id"); active != step[1] {
				t.Fatalf("after %s, %s is active, want %s", step[0], active, step[1])
			}
		}
	}
	term.call("select_window", args{"session_name": "other", "direction": "next"}).want("session_name", "other")
	if active := tmux.Show("work:", "pane_id"); active != term.pane {
		t.Fatalf("the person's focus moved to %s", active)
	}
	tmux.Run("kill-pane", "-t", beside)
	term.call("select_pane", args{"session_name": "work", "direction": "next"}).want("pane_id", term.pane)
	term.works()
}

func TestFloatingPanesAreNotLaidOutOrResized(t *testing.T) {
	t.Parallel()
	term := openTerminal(t, "")
	tmux := term.tmux
	if !tmuxVersion(t, tmux).AtLeast("3.7") {
		t.Skip("floating panes came with tmux 3.7")
	}
	tile := personsPane(tmux, "split-window", "-h", "-t", term.pane)
	float := personsPane(tmux, "new-pane", "-t", term.pane)
	window, layout := tmux.Show(tile, "window_id"), tmux.Show(tile, "window_layout")
	// While a window is zoomed, tmux denies that any of its panes floats.
	for _, zoom := range []bool{true, false} {
		term.call("resize_pane", args{"pane_id": tile, "zoom": zoom})
		if zoomed := tmux.Show(tile, "window_zoomed_flag"); (zoomed == "1") != zoom {
			t.Fatalf("window_zoomed_flag is %s after zoom=%v", zoomed, zoom)
		}
		term.fail("select_layout", args{"window_id": window, "layout": "tiled"}, "floating pane")
		term.fail("resize_window", args{"window_id": window, "width": 2}, "floating pane")
		term.fail("resize_pane", args{"pane_id": tile, "width": 100}, "floating pane")
		term.fail("resize_pane", args{"pane_id": float, "width": 5}, "floating pane")
		term.fail("split_window", args{"pane_id": float}, "floating")
		term.fail("swap_pane", args{"source_pane_id": float, "target_pane_id": tile}, "floating")
	}
	if now := tmux.Show(tile, "window_layout"); now != layout {
		t.Fatalf("the layout changed from %s to %s", layout, now)
	}
	term.call("swap_pane", args{"source_pane_id": term.pane, "target_pane_id": tile})
	term.call("split_window", args{"pane_id": tile})
	term.in(float).works()

	tmux.Run("select-layout", "-t", window, "tiled")
	term.fail("split_window", args{"pane_id": float}, "would crash")
	term.fail("resize_pane", args{"pane_id": float, "width": 5}, "would crash")
	term.fail("swap_pane", args{"source_pane_id": float, "target_pane_id": tile}, "would crash")
	term.fail("swap_pane", args{"source_pane_id": tile, "target_pane_id": float}, "would crash")

	tmux.Run("kill-pane", "-t", float)
	term.call("resize_pane", args{"pane_id": tile, "zoom": true})
	term.call("select_layout", args{"window_id": window, "layout": "even-vertical"})
	term.fail("select_layout", args{"window_id": window, "layout": layout}, "floating panes")
	term.call("resize_window", args{"window_id": window, "width": 90}).want("window_width", 90)
	term.works()
}

func TestAPaneWithNoProgramTakesNoInput(t *testing.T) {
	t.Parallel()
	term := openTerminal(t, "")
	term.tmux.Run("split-window", "-t", term.pane, "")
	empty := term.in(term.tmux.Show("work:", "pane_id"))
	buffer := term.call("load_buffer", args{"content": "x"}).str("buffer_name")
	for _, call := range []struct {
		tool      string
		arguments args
	}{
		{"send_keys", args{"keys": "x"}},
		{"send_keys", args{"keys": "F5", "enter": false}},
		{"send_keys", args{"keys": "a\x00b"}},
		{"paste_text", args{"text": "x"}},
		{"paste_buffer", args{"buffer_name": buffer}},
		{"send_and_wait", args{"keys": "x"}},
		{"run_command", args{"command": "true"}},
		{"run_command", args{"command": "true", "force": true}},
	} {
		term.fail(call.tool, empty.at(call.arguments), "is dead", "respawn_pane")
	}
	term.call("send_keys_batch", args{"operations": []args{empty.at(args{"keys": "x"})}}).want("succeeded", 0, "failed", 1)
	wantContains(t, term.call("interrupt", empty.at(nil)).str("note"), "nothing was sent")
	term.call("get_pane_info", empty.at(nil)).want("pane_dead", true)
	term.call("respawn_pane", empty.at(args{"shell": "bash --noprofile"}))
	empty.works()
}

// A host may run a tool without asking when it is neither destructive nor open-world.
func TestToolsThatCanRunAProgramSaySo(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	runNothing := []string{
		"ask_person", "clear_pane", "close_pane", "delete_buffer", "enter_copy_mode", "exit_copy_mode", "kill_pane", "kill_server", "kill_session",
		"kill_window", "load_buffer", "move_window", "rename_session", "rename_window", "resize_pane", "resize_window",
		"select_layout", "select_pane", "select_window", "set_pane_title", "swap_pane", "wait_for_channel",
	}
	for _, tool := range toolListing(t, "--safety", "destructive") {
		hints := tool.Annotations
		if !hints["readOnlyHint"] && !slices.Contains(runNothing, tool.Name) && (!hints["destructiveHint"] || !hints["openWorldHint"]) {
			t.Errorf("%s can cause a program to run, but its annotations are %v", tool.Name, hints)
		}
	}
}
