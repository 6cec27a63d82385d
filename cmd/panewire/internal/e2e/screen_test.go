package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/panewire/panewire/controlmode/tmuxtest"
)

// showing makes a session whose pane runs script, and then stays until the test ends.
func showing(tmux *tmuxtest.Server, session, script, lastText string) string {
	pane := tmux.Session(session, "sh", "-c", script+"\nexec cat")
	tmux.WaitFor(pane, lastText)
	return pane
}

func TestCapturePane(t *testing.T) {
	t.Parallel()
	tmux := tmuxtest.New(t, "set -g history-limit 5000")
	pane := showing(tmux, "work", `printf '%%end 1 2 1\né\n\nlast  \n'`, "last")
	long := showing(tmux, "zlong", `seq -f %0100g 1000; echo done`, "done")
	pw := start(t, tmux, "--safety", "readonly")

	for _, target := range []args{{"pane_id": pane}, {"session_name": "work"}, {"window_id": tmux.Show(pane, "window_id")}} {
		pw.call("capture_pane", target).want("", args{"result": "%end 1 2 1\né\n\nlast"})
	}
	pw.call("capture_pane", args{"pane_id": pane, "start": 1, "end": 1}).want("result", "é")
	pw.call("capture_pane", args{"pane_id": pane, "start": 100000}).want("result", "")
	pw.fail("capture_pane", args{"pane_id": "%999"}, "%999", "does not exist")
	pw.fail("capture_pane", args{"session_name": "wor"}, "does not exist")

	// 316 lines of 101 bytes and "done" fill 32,000 bytes.
	cut := pw.call("capture_pane", args{"pane_id": long, "start": -1 << 40})
	cut.want("truncated_lines", 684, "truncated_bytes", 684*101)
	wantContains(t, cut.text, "truncated 684 lines", fmt.Sprintf(")\n%0100d\n", 685), "1000\ndone")
	all := pw.call("capture_pane", args{"pane_id": long, "start": -5000, "max_lines": 2000, "max_bytes": 1000000})
	if got := strings.Count(all.str("result"), "\n"); got != 1000 || all.has("truncated_lines") {
		t.Errorf("the whole history has %d newlines", got)
	}
	pw.fail("capture_pane", args{"pane_id": long, "max_bytes": 2000000}, "max_bytes")
}

func TestSnapshotPane(t *testing.T) {
	t.Parallel()
	tmux := tmuxtest.New(t, "")
	menu := showing(tmux, "menu", `printf '\033]2;a b\007\033[31mone\033[m\n日本 \033[7m t\033[1mwo \033[m\n\033[48;5;7mthree\n\033[mend'`, "end")
	dialog := showing(tmux, "dialog", `printf '\033[44m'; seq -f %-120g 39; printf '\033[41mpick\033[44m rest'`, "rest")
	pw := start(t, tmux, "--safety", "readonly")

	shot := pw.call("snapshot_pane", args{"pane_id": menu})
	shot.want("pane_id", menu, "content", "one\n日本  two\nthree\nend", "cursor_x", 3, "cursor_y", 3, "pane_width", 120, "title", "a b",
		"pane_in_mode", false, "pane_mode", nil, "scroll_position", nil, "content_truncated", false, "pane_dead", false,
		"highlights", []args{
			{"row": 1, "start_column": 5, "end_column": 9, "style": "reverse", "text": "two"},
			{"row": 2, "start_column": 0, "end_column": 4, "style": "bg=colour7", "text": "three"},
		})
	pw.call("snapshot_pane", args{"pane_id": menu, "max_lines": 1}).want("content", "end", "content_truncated", true, "content_truncated_lines", 3)
	pw.call("snapshot_pane", args{"pane_id": dialog}).want("highlights", []args{
		{"row": 39, "start_column": 0, "end_column": 3, "style": "bg=red", "text": "pick"},
	})
	pw.fail("snapshot_pane", args{"pane_id": "%999"}, "%999")
}

func TestSnapshotPaneIsOfOneMoment(t *testing.T) {
	t.Parallel()
	tmux := tmuxtest.New(t, "")
	pane := showing(tmux, "busy", `while :; do printf '\r\033[Kx'; for i in 1 2 3 4 5 6 7 8; do printf x; done; done`, "x")
	pw := start(t, tmux)
	for range tmuxtest.Rounds(50) {
		shot := pw.call("snapshot_pane", args{"pane_id": pane})
		if shot.num("cursor_x") != 0 {
			shot.want("cursor_x", len(shot.str("content")))
		}
	}
}

func TestSearchPanes(t *testing.T) {
	t.Parallel()
	tmux := tmuxtest.New(t, "")
	wrapped := showing(tmux, "a", `printf '%0117dNeedle a.c\n' 0`, "Needle")
	many := showing(tmux, "b", `echo buried; seq -f 'needle %g' 60`, "needle 60")
	tmux.Run("new-sessio", "-d", "-s", "twin", "-t", "b")
	tmux.Run("rename-windo", "-t", wrapped, "first")
	pw := start(t, tmux, "--safety", "readonly")

	found := pw.call("search_panes", args{"pattern": "needle"})
	found.want("searched_scope", "visible", "total_panes_matched", 2, "truncated", false, "truncated_panes", []string{}, "limit", 500,
		"matches.0.pane_id", wrapped, "matches.0.window_name", "first", "matches.0.session_name", "a",
		"matches.0.matched_lines", []string{strings.Repeat("0", 117) + "Needle a.c"}, "matches.1.pane_id", many)
	pw.call("search_panes", args{"pattern": "Needle", "match_case": true}).want("total_panes_matched", 1)
	pw.call("search_panes", args{"pattern": "needle", "session_name": "b"}).want("panes_searched", 1, "matches.0.pane_id", many)
	pw.call("search_panes", args{"pattern": "needle.6"}).want("matches", []args{})
	pw.call("search_panes", args{"pattern": `^needle.6\d`, "regex": true}).want("matches.0.matched_lines", []string{"needle 60"})
	pw.call("search_panes", args{"pattern": "buried"}).want("total_panes_matched", 0, "truncated", false)
	pw.call("search_panes", args{"pattern": "buried", "content_start": -100}).want("total_panes_matched", 1, "searched_scope", "scrollback")

	pw.call("search_panes", args{"pattern": "needle", "limit": 1}).want("truncated", true, "truncated_panes", []string{many})
	pw.call("search_panes", args{"pattern": "needle", "offset": 1, "content_start": -100}).
		want("truncated", true, "matches.0.omitted_lines", 10, "matches.0.matched_lines.0", "needle 11")
	pw.call("search_panes", args{"pattern": "needle", "offset": 9}).want("truncated", false, "total_panes_matched", 2, "matches", []args{})
	pw.fail("search_panes", args{"pattern": "x", "limit": 0}, "limit")
	pw.fail("search_panes", args{"pattern": "x", "offset": -1}, "offset")
	pw.fail("search_panes", args{"pattern": "(", "regex": true}, "pattern")
	pw.fail("search_panes", args{"pattern": "x", "session_name": "nope"}, "nope")
}

func TestSearchPanesIsBounded(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	tmux := tmuxtest.New(t, "")
	for i := range 3 {
		showing(tmux, fmt.Sprint("s", i), `seq -f '%01500g' 50 | sed 's/.*/&needle&/'; echo done`, "done")
	}
	pw := start(t, tmux)
	found := pw.call("search_panes", args{"pattern": "needle", "content_start": -2000})
	found.want("truncated", true, "truncated_panes", []string{})
	wantContains(t, found.str("matches.2.matched_lines.0"), "needle")
	if size := len(found.String()); size > 33000 {
		t.Errorf("the result has %d bytes", size)
	}
}

func TestSearchPanesWhileTheyClose(t *testing.T) {
	t.Parallel()
	tmux := tmuxtest.New(t, "")
	showing(tmux, "a", "echo needle", "needle")
	pw := start(t, tmux)
	pw.call("search_panes", args{"pattern": "needle"})
	for range 20 {
		tmux.Run("new-windo", "-d", "-t", "a:99", "cat")
		searches := make([]*pending, 20)
		for i := range searches {
			searches[i] = pw.async("search_panes", args{"pattern": "needle"})
		}
		tmux.Run("kill-windo", "-t", "a:99")
		for _, search := range searches {
			if found := search.result(); found.num("total_panes_matched") != 1 || found.has("unsearched_panes") {
				t.Fatal(found)
			}
		}
	}
}

func TestClearPane(t *testing.T) {
	t.Parallel()
	tmux := tmuxtest.New(t, "")
	pane := showing(tmux, "work", "seq 100", "100")
	pw := start(t, tmux)
	pw.call("clear_pane", args{"pane_id": pane})
	pw.call("snapshot_pane", args{"pane_id": pane}).want("content", "", "history_size", 0, "cursor_y", 0)
	pw.fail("clear_pane", args{"pane_id": "%999"}, "%999")
}

func TestCopyMode(t *testing.T) {
	t.Parallel()
	tmux := tmuxtest.New(t, "")
	pane := showing(tmux, "work", "seq 100", "100")
	pw, target := start(t, tmux), args{"pane_id": pane}

	pw.fail("exit_copy_mode", target, "not in copy mode")
	pw.call("enter_copy_mode", args{"pane_id": pane, "scroll_up": 5}).want("pane_id", pane)
	pw.call("snapshot_pane", target).want("pane_in_mode", true, "pane_mode", "copy-mode", "scroll_position", 5)
	pw.call("enter_copy_mode", args{"pane_id": pane, "scroll_up": 2000000000})
	shot := pw.call("snapshot_pane", target)
	shot.want("scroll_position", shot.num("history_size"))
	pw.call("exit_copy_mode", target).want("pane_id", pane)
	pw.call("snapshot_pane", target).want("pane_in_mode", false)
	pw.fail("enter_copy_mode", args{"pane_id": "%999"}, "%999")
}

// wantFileToHold waits until a file has exactly this content.
func wantFileToHold(t *testing.T, path, want string) {
	t.Helper()
	tmuxtest.Eventually(t, fmt.Sprintf("%q to hold %.100q", path, want), func() bool {
		got, err := os.ReadFile(path)
		return err == nil && string(got) == want
	})
}

func TestPipePane(t *testing.T) {
	t.Parallel()
	tmux := tmuxtest.New(t, "")
	pane := showing(tmux, "work", "stty -echo; echo ready", "ready")
	pw := start(t, tmux)
	path := filepath.Join(tmux.Dir, "it's \"$(touch x)\" #(touch y) #{pane_id} ##[a] %Y %% ,}\n;\\.log")
	check(t, os.WriteFile(path, []byte("old"), 0o600))

	pw.call("pipe_pane", args{"pane_id": pane, "output_path": path})
	for _, bad := range []string{filepath.Join(tmux.Dir, "missing", "log"), tmux.Dir, " "} {
		pw.fail("pipe_pane", args{"pane_id": pane, "output_path": bad})
	}
	tmux.Run("send-key", "-t", pane, "one", "Enter")
	wantFileToHold(t, path, "oldone\r\n")

	wantContains(t, pw.call("pipe_pane", args{"pane_id": pane, "output_path": path, "append": false}).text, "earlier pipe")
	tmux.Run("send-key", "-t", pane, "two", "Enter")
	wantFileToHold(t, path, "two\r\n")
	wantContains(t, pw.call("pipe_pane", args{"pane_id": pane}).text, "Stopped")
	wantContains(t, pw.call("pipe_pane", args{"pane_id": pane}).text, "no pipe")
	pw.fail("pipe_pane", args{"pane_id": "%999"}, "%999")
}

func TestScreenToolsWithholdASecret(t *testing.T) {
	t.Parallel()
	tmux := tmuxtest.New(t, "")
	// The secret comes back across a wrap, with half of it highlighted, and as the title.
	pane := showing(tmux, "work",
		`stty -echo; echo ready; read a b; printf '%0112d%s \033[7m%s\033[m\n\033]2;%s\007done' 0 "$a" "$b" "$a $b"`, "ready")
	pw := start(t, tmux)
	pw.call("send_and_wait", args{"pane_id": pane, "text": "hunter2 swordfish", "secret": true, "patterns": []string{"done"}})

	shot := pw.call("snapshot_pane", args{"pane_id": pane})
	shot.want("content", "ready\n"+strings.Repeat("0", 112)+"[secret]\n[secret]\ndone", "title", "[secret]", "highlights.0.text", "[secret]")
	pw.call("capture_pane", args{"pane_id": pane}).want("result", shot.str("content"))
	pw.call("search_panes", args{"pattern": "hunter"}).want("total_panes_matched", 0)
	pw.call("display_message", args{"pane_id": pane, "format_string": "#T"}).want("result", "[secret]")
}

func TestAFollowedPaneIsUsableAfterClearPane(t *testing.T) {
	t.Parallel()
	tmux := tmuxtest.New(t, "")
	pane := tmux.Session("work")
	pw := start(t, tmux)
	pw.call("run_command", args{"pane_id": pane, "command": "seq 100; echo old"})
	pw.call("clear_pane", args{"pane_id": pane})
	pw.call("wait_for_text", args{"pane_id": pane, "patterns": []string{"old"}, "timeout": 0.05}).want("found", false, "matched_at_entry", false)
	pw.call("run_command", args{"pane_id": pane, "command": "echo one\necho two"}).want("output", []string{"one", "two"}, "exit_status", 0)
}
