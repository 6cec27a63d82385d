package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/panewire/panewire/controlmode/tmuxtest"
)

// createdByPerson runs a command that makes a pane, and returns format for it without what hooks print.
func createdByPerson(tmux *tmuxtest.Server, format, command string, arguments ...string) string {
	first, _, _ := strings.Cut(tmux.Run(slices.Concat([]string{command, "-P", "-F", format}, arguments)...), "\n")
	return first
}

// pressAsPerson sends keys to a pane's program, even if tmux was showing a message over it.
func pressAsPerson(tmux *tmuxtest.Server, pane string, keys ...string) {
	tmux.Run(append([]string{"copy-mode", "-q", "-t", pane, ";", "send-keys", "-t", pane}, keys...)...)
}

func TestSplitWindow(t *testing.T) {
	t.Parallel()
	tmux := tmuxtest.New(t, allMade)
	pane := tmux.Session("work")
	tmux.Run("resize-window", "-t", pane, "-x", "120", "-y", "40")
	pw := start(t, tmux)
	for _, c := range []struct {
		arguments args
		want      []any
	}{
		{nil, []any{"pane_at_top", false, "pane_at_bottom", true, "pane_current_command", tmux.Show(pane, "pane_current_command")}},
		{args{"direction": "above"}, []any{"pane_at_top", true, "pane_at_bottom", false}},
		{args{"direction": "left", "size": 20}, []any{"pane_at_left", true, "pane_width", 20}},
		{args{"direction": "right", "size": "25%"}, []any{"pane_at_right", true, "pane_width", 30}},
		{args{"shell": "exec sleep 600", "start_directory": "/"}, []any{"pane_current_command", "sleep", "pane_current_path", "/"}},
	} {
		made := pw.call("split_window", c.arguments)
		made.want(append(c.want, "pane_active", false, "pane_dead", false)...)
		pw.call("close_pane", args{"pane_id": made.str("pane_id")})
	}

	greet := "./" + filepath.Base(standIn(t, tmux, `echo "[$WORD]"; exec cat`))
	made := pw.call("split_window", args{"shell": greet, "start_directory": "~", "environment": args{"WORD": "#{x} $y"}})
	tmux.WaitFor(made.str("pane_id"), "[#{x} $y]")

	tmux.Run("resize-window", "-t", pane, "-x", "2")
	pw.fail("split_window", args{"direction": "right"}, "no space", "resize_window")
}

func TestAPaneThatEndsAtOnceIsSaidToHave(t *testing.T) {
	t.Parallel()
	for _, remain := range []string{"on", "off"} {
		tmux := tmuxtest.New(t, allMade+"set -g remain-on-exit "+remain)
		pane := tmux.Session("work", "cat")
		pw := start(t, tmux)
		brief := pw.call("split_window", args{"shell": "exit 3"})
		brief.want("pane_dead", true)
		wantContains(t, brief.str("note"), "ended at once")
		wantContains(t, pw.call("close_pane", args{"pane_id": brief.str("pane_id")}).text, map[string]string{"on": "closed", "off": "already ended"}[remain])

		respawned := pw.call("respawn_pane", args{"pane_id": pane, "shell": "exit 3"})
		respawned.want("pane_id", pane, "pane_dead", true)
		wantContains(t, respawned.str("note"), "ended at once")
	}
}

func TestRespawnPaneDescribesTheNewProcess(t *testing.T) {
	t.Parallel()
	tmux := tmuxtest.New(t, allMade+"set -g remain-on-exit on")
	pane := tmux.Session("work", "cat")
	pw := start(t, tmux)
	pw.fail("respawn_pane", args{"pane_id": pane, "kill": false}, "still active", "kill=true")
	for _, program := range []string{"sleep", "cat", "sleep"} {
		command := map[string]string{"sleep": "exec sleep 600", "cat": "exec cat"}[program]
		fresh := pw.call("respawn_pane", args{"pane_id": pane, "shell": command, "start_directory": "/"})
		fresh.want("pane_id", pane, "pane_current_command", program, "pane_current_path", "/", "pane_dead", false)
		if pid := strconv.Itoa(fresh.num("pane_pid")); pid != tmux.Show(pane, "pane_pid") {
			t.Fatalf("pid %s is not the pane's", pid)
		}
	}
	pressAsPerson(tmux, pane, "C-c")
	tmuxtest.Eventually(t, "the pane's death", func() bool { return pw.call("get_pane_info", nil).is("pane_dead") })
	wantContains(t, pw.call("list_panes", nil).text, " dead")
	pw.call("respawn_pane", args{"pane_id": pane, "kill": false}).want("pane_current_command", "sleep", "pane_dead", false)
}

func TestArrangingPanes(t *testing.T) {
	t.Parallel()
	tmux := tmuxtest.New(t, allMade)
	left := tmux.Session("work", "cat")
	pw := start(t, tmux)
	wantContains(t, pw.call("resize_pane", args{"zoom": true}).str("note"), "alone")
	wantContains(t, pw.call("resize_pane", args{"width": 10}).str("note"), "resize_window")
	top := createdByPerson(tmux, "#{pane_id}", "split-window", "-d", "-h", "-t", left, "cat")
	bottom := createdByPerson(tmux, "#{pane_id}", "split-window", "-d", "-t", top, "cat")
	for corner, want := range map[string]string{"top-left": left, "bottom-left": left, "top-right": top, "bottom-right": bottom} {
		pw.call("find_pane_by_position", args{"corner": corner}).want("pane_id", want)
	}

	pw.fail("select_pane", nil, "pane_id or direction")
	pw.call("select_pane", args{"pane_id": top}).want("pane_id", top, "pane_active", true)
	for _, step := range [][2]string{
		{"down", bottom}, {"up", top}, {"left", left}, {"last", top}, {"next", bottom}, {"previous", top}, {"previous", left}, {"right", top},
	} {
		pw.call("select_pane", args{"direction": step[0]}).want("pane_id", step[1], "pane_active", true)
	}

	pw.call("swap_pane", args{"source_pane_id": left, "target_pane_id": top}).want("pane_id", left, "pane_at_left", false, "pane_active", false)
	pw.call("swap_pane", args{"source_pane_id": top, "target_pane_id": left}).want("pane_id", top, "pane_at_left", false, "pane_active", true)
	pw.fail("swap_pane", args{"source_pane_id": "%99", "target_pane_id": left}, "%99")

	pw.call("set_pane_title", args{"pane_id": left, "title": "build"}).want("pane_title", "build", "pane_active", false)
	pw.call("resize_pane", args{"pane_id": left, "width": 30}).want("pane_width", 30)
	pw.fail("resize_pane", args{"width": 30, "zoom": true}, "zoom")
	pw.fail("resize_pane", nil, "width")
	for _, pane := range []string{left, left, bottom} {
		pw.call("resize_pane", args{"pane_id": pane, "zoom": true}).want("window_zoomed", true, "pane_active", true)
		pw.call("find_pane_by_position", args{"corner": "top-right"}).want("pane_id", pane)
	}
	for range 2 {
		pw.call("resize_pane", args{"pane_id": left, "zoom": false}).want("pane_width", 30)
	}
}

func TestClosePaneClosesOnlyWhatThisClientCreated(t *testing.T) {
	t.Parallel()
	tmux := tmuxtest.New(t, "")
	pw, other := start(t, tmux, "--safety", "destructive"), start(t, tmux)
	ours := []string{
		pw.call("create_session", args{"session_name": "work"}).str("active_pane_id"),
		pw.call("create_window", nil).str("active_pane_id"),
		pw.call("split_window", nil).str("pane_id"),
	}
	theirs := tmux.Session("theirs", "cat")
	pw.call("respawn_pane", args{"pane_id": theirs})
	pw.fail("close_pane", args{"pane_id": theirs}, "did not create")
	for _, pane := range ours {
		other.fail("close_pane", args{"pane_id": pane}, "did not create")
		pw.call("close_pane", args{"pane_id": pane}).want("result", "Pane closed: "+pane)
		pw.call("close_pane", args{"pane_id": pane}).want("result", "Pane had already ended: "+pane)
	}
	pw.call("list_panes", nil).want("total", 1, "result.0.pane_id", theirs)

	server := tmux.PID()
	tmux.Run("kill-server")
	awaitGone(t, server)
	tmuxtest.Eventually(t, "tmux's end", func() bool { return !pw.call("get_server_info", nil).is("is_alive") })
	if reused := tmux.Session("after a restart", "cat"); reused != ours[0] {
		t.Fatalf("the new server began with %s, not %s", reused, ours[0])
	}
	pw.fail("close_pane", args{"pane_id": ours[0]}, "did not create")
}

// startInPane runs panewire below a pane's shell with TMUX and TMUX_PANE removed, as some hosts do.
func startInPane(t *testing.T, tmux *tmuxtest.Server, pane string) *client {
	t.Helper()
	var ends []*os.File
	for _, name := range []string{"in", "out"} {
		path := filepath.Join(tmux.Dir, name)
		check(t, syscall.Mkfifo(path, 0o600))
		end, err := os.OpenFile(path, os.O_RDWR, 0)
		check(t, err)
		t.Cleanup(func() { check(t, end.Close()) })
		ends = append(ends, end)
	}
	pressAsPerson(tmux, pane, "env -u TMUX -u TMUX_PANE '"+binary+"' --safety destructive <~/in >~/out", "Enter")
	pw := newClient(&process{t: t, stdin: ends[0], stdout: ends[1]})
	pw.initialize()
	return pw
}

func TestOurOwnPaneIsSpared(t *testing.T) {
	t.Parallel()
	for name, begin := range map[string]func(*testing.T, *tmuxtest.Server, string) *client{
		"by ancestry": startInPane,
		"by environment": func(t *testing.T, tmux *tmuxtest.Server, pane string) *client {
			env := []string{"TMUX=" + tmux.Socket + "," + strconv.Itoa(tmux.PID()) + ",0", "TMUX_PANE=" + pane}
			return startEnv(t, tmux, env, "--safety", "destructive")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			tmux := tmuxtest.New(t, "")
			own := tmux.Session("home")
			window := tmux.Show(own, "window_id")
			neighbour := createdByPerson(tmux, "#{pane_id}", "split-window", "-d", "-t", own, "cat")
			tmux.Run("new-session", "-d", "-s", "grouped", "-t", "home")
			tmux.Session("linked", "cat")
			tmux.Run("link-window", "-d", "-s", window, "-t", "linked:")
			pw := begin(t, tmux, own)

			pw.call("get_pane_info", args{"pane_id": own}).want("is_caller", true)
			listed := pw.call("list_panes", args{"window_id": window})
			listed.want("result.0.is_caller", true, "result.1.is_caller", false)
			wantContains(t, listed.text, "is_caller")
			pw.fail("kill_pane", args{"pane_id": own}, "refusing", own)
			pw.fail("respawn_pane", args{"pane_id": own}, "refusing", own)
			pw.fail("close_pane", args{"pane_id": own}, "refusing", own)
			pw.fail("kill_window", args{"window_id": window}, "refusing", own)
			for _, session := range []string{"home", "grouped", "linked"} {
				pw.fail("kill_session", args{"session_name": session}, "refusing", own)
			}
			pw.fail("kill_server", nil, "refusing", own)
			pw.call("kill_pane", args{"pane_id": neighbour})

			// The same id on another server is another pane.
			pw.call("create_session", args{"socket_name": "other"}).want("active_pane_id", own)
			pw.call("kill_pane", args{"socket_name": "other", "pane_id": own})
		})
	}
}

// tmux 3.2a crashes when a pane dies under remain-on-exit with output queued for a control client.
func TestThePersonsPanesMayDieWhileWeAreAttached(t *testing.T) {
	t.Parallel()
	tmux := tmuxtest.New(t, "set -g remain-on-exit on")
	pane := tmux.Session("work", "cat")
	pw := start(t, tmux)
	for range 5 {
		tmuxtest.Eventually(t, "cat's start", func() bool { return tmux.Show(pane, "pane_current_command") != "tmux" })
		pw.call("list_panes", nil)
		pw.call("get_pane_info", args{"pane_id": pane}).want("pane_dead", false)
		pressAsPerson(tmux, pane, "last words", "Enter", "C-d")
		tmuxtest.Eventually(t, "the pane's death", func() bool { return tmux.Show(pane, "pane_dead") == "1" })
		pane = createdByPerson(tmux, "#{pane_id}", "neww", "-d", "cat")
	}
}
