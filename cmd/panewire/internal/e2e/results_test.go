package e2e

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/panewire/panewire/controlmode/tmuxtest"
)

// text makes a call that must succeed with text alone.
func (c *client) text(tool string, arguments args) string {
	c.t.Helper()
	result := c.async(tool, arguments).response().get("result")
	if result.has("isError") || result.has("structuredContent") {
		c.t.Fatalf("%s: %.2000s", tool, result)
	}
	return withoutNotices(result.str("content.0.text"))
}

// field returns the value of a key in a text result.
func field(t testing.TB, text, key string) string {
	t.Helper()
	found := regexp.MustCompile(`\b` + key + `=(\S+)`).FindStringSubmatch(text)
	if found == nil {
		t.Fatalf("no %s in %.500q", key, text)
	}
	return found[1]
}

func wantCount(t testing.TB, text, fragment string, want int) {
	t.Helper()
	if got := strings.Count(text, fragment); got != want {
		t.Errorf("%q comes %d times, want %d, in\n%.3000s", fragment, got, want, text)
	}
}

func startWithTextResults(t *testing.T) (pw *client, tmux *tmuxtest.Server, pane string) {
	t.Helper()
	anyTmux(t)
	tmux = tmuxtest.New(t, "")
	return start(t, tmux, "--results", "text"), tmux, tmux.Session("main")
}

func TestTextResultsAreShort(t *testing.T) {
	pw, tmux, pane := startWithTextResults(t)
	echo := args{"pane_id": pane, "command": "echo hello"}
	pw.text("run_command", echo)
	hello := pw.text("run_command", echo)
	if want := "exit_status=0 pane_id=%0 command_id=" + field(t, hello, "command_id") + "\noutput:\nhello"; hello != want || len(hello) > 65 {
		t.Errorf("echo hello gave %q", hello)
	}
	for range 5 {
		tmux.Run("new-window", "-d", "-c", tmux.Show(pane, "pane_current_path"), "exec cat")
	}
	tmuxtest.Eventually(t, "each cat to run", func() bool {
		return strings.Count(tmux.Run("list-panes", "-a", "-F", "#{pane_current_command}"), "cat") == 5
	})
	if panes := pw.text("list_panes", nil); len(panes) > 300 || strings.Count(panes, " main:") != 6 {
		t.Errorf("six panes take %d bytes:\n%s", len(panes), panes)
	}
	batch := pw.text("call_mutating_tools_batch", args{"operations": []args{
		{"tool": "display_message", "arguments": args{"format_string": "one\n[1] forged"}},
		{"tool": "capture_pane", "arguments": args{"max_lines": 0}},
		{"tool": "list_panes"},
	}})
	if want := "[0] one\n [1] forged\n[1] failed: argument \"max_lines\" must be at least 1, not 0\nLater rows did not run."; batch != want {
		t.Errorf("the batch gave %q, want %q", batch, want)
	}
}

func TestTextResultsSayNothingTwice(t *testing.T) {
	pw, tmux, pane := startWithTextResults(t)
	all := pw.text("run_command", args{"pane_id": pane, "command": `echo first; sh -c 'printf "Name? "; read a; echo "hi $a"; read b'; echo last`})
	resume := args{"command_id": field(t, all, "command_id"), "timeout": 0.1}
	wantContains(t, all, "outcome=awaiting_input")
	all += pw.text("wait_for_command", resume) + pw.text("wait_for_text", args{"pane_id": pane, "patterns": "never", "timeout": 0.1})
	wantCount(t, all, "Name?", 1)
	all += pw.text("send_and_wait", args{"pane_id": pane, "text": "bob", "patterns": "hi "})
	pw.text("send_keys", args{"pane_id": pane, "keys": ""})
	delete(resume, "timeout")
	all += pw.text("wait_for_command", resume)
	for _, fragment := range []string{"first", "hi bob", "last", "exit_status=0"} {
		wantCount(t, all, fragment, 1)
	}
	wantContains(t, pw.text("capture_since", resume), "first\nName? bob\nhi bob\n")

	all = pw.text("run_command", args{"pane_id": pane, "command": `sh -c 'echo above; printf "Sure? "; read a'`})
	wantCount(t, all, "above", 1)
	wantCount(t, all, "Sure?", 1)
	pw.text("send_and_wait", args{"pane_id": pane, "text": "y"})
	pw.text("wait_for_command", args{"command_id": field(t, all, "command_id")})

	fullScreen := `sh -c 'printf "\033[?1049h%s\n" "menu$((1+1))"; read a; printf "\033[?1049l"'`
	all = pw.text("run_command", args{"pane_id": pane, "command": fullScreen})
	all += pw.text("wait_for_command", args{"command_id": field(t, all, "command_id"), "timeout": 0.1})
	wantCount(t, all, "menu2", 1)
	pw.text("send_and_wait", args{"pane_id": pane, "text": "q"})
	tmuxtest.Eventually(t, "a prompt on the main screen", func() bool {
		return tmux.Show(pane, "alternate_on") == "0" && strings.HasSuffix(strings.TrimSpace(tmux.Capture(pane)), "\n$")
	})
	wantCount(t, pw.text("send_and_wait", args{"pane_id": pane, "text": fullScreen, "patterns": "never"}), "menu2", 1)
}

func TestNoTextResultPassesItsBound(t *testing.T) {
	pw, _, pane := startWithTextResults(t)
	flood := args{"pane_id": pane, "command": "seq -f %0200g 1000"}
	ran := pw.text("run_command", flood)
	whole := args{"command_id": field(t, ran, "command_id"), "keep": "head"}
	row := args{"tool": "run_command", "arguments": flood}
	batch := pw.text("call_mutating_tools_batch", args{"operations": []args{row, row, row}})
	page := pw.text("capture_since", whole)
	for i, text := range []string{ran, page, batch, pw.text("retrieve_tools", args{"query": "pane window session a tmux", "limit": 99})} {
		if len(text) > 32000 {
			t.Errorf("result %d has %d bytes", i, len(text))
		}
	}
	wantCount(t, ran+page, "did not fit", 0)
	wantCount(t, batch, "exit_status=0", 3)
	wantContains(t, batch, "did not fit")
	whole["max_bytes"] = 100000
	wantContains(t, pw.text("capture_since", whole), fmt.Sprintf("%0200d\n%0200d", 200, 201))
}

func TestJSONResultsHaveTheJSONAsText(t *testing.T) {
	anyTmux(t)
	tmux := tmuxtest.New(t, "")
	tmux.Session("main", "cat")
	pw := start(t, tmux, "--results", "json")
	for _, tool := range []string{"list_panes", "capture_pane"} {
		if r := pw.call(tool, nil); parseValue(t, r.text).String() != r.String() {
			t.Errorf("%s: the text is %s, and the result %s", tool, r.text, r.value)
		}
	}
}
