package e2e

import (
	"strconv"
	"strings"
	"testing"
)

func TestAStopLineBehindTheHitIsShown(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	term := openTerminal(t, "")
	other := term.in(term.tmux.Session("other"))
	term.neverSees("reload")
	other.neverSees("reload")
	printed := func(in *terminal, text, end string) { in.printWhole(text+strings.Repeat("more\n", 8)+end+"\n", end) }
	printed(term, "reload\nERROR bad\n", "first")
	wait := term.at(args{"patterns": "reload", "stop": "error"})
	hit := term.call("wait_for_text", wait)
	hit.want("outcome", "matched", "stop_line", "ERROR bad")
	wantContains(t, hit.text, "ERROR bad")
	if next := term.call("wait_for_text", wait); next.str("outcome") != "stopped" || next.has("stop_line") {
		t.Fatalf("the next wait gave %v", next.value)
	}

	printed(term, "reload\n", "second")
	printed(other, "\nERROR there\n", "third")
	wait["pane_ids"] = []string{term.pane, other.pane}
	term.call("wait_for_text", wait).want("outcome", "matched", "stop_line", "ERROR there", "stop_pane_id", other.pane)

	const both = `printf 're%s\nERR%s\n' load OR`
	term.say(args{"text": both, "patterns": "reload", "stop": "error"}).want("outcome", "matched", "stop_line", "ERROR")
	term.call("start_process", args{"command": both + "; cat", "patterns": "reload", "stop": "error"}).want("outcome", "matched", "stop_line", "ERROR")
}

func TestEvictedOutputIsCountedAndNotPromised(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	const lines, lineBytes = 10000, 100
	term := openTerminal(t, "", "--transcript-bytes", "131072", "--no-history")
	flood := "seq -f %099g " + strconv.Itoa(lines)
	wantAll := func(out result, field, counts string, lines int) {
		t.Helper()
		shown := out.strs(field)
		out.want(counts+"_lines", lines-len(shown), counts+"_bytes", (lines-len(shown))*lineBytes, "lines_missed", true)
	}
	early := term.call("run_command", term.at(args{"command": "seq 100", "max_lines": 4}))
	wantContains(t, early.str("hint"), "all of its output")

	out := term.run(flood)
	wantAll(out, "output", "output_truncated", lines)
	gone := term.call("capture_since", args{"command_id": out.str("command_id")}).num("lines_missed_count")
	wantContains(t, term.call("wait_for_command", args{"command_id": out.str("command_id")}).str("hint"), "first "+strconv.Itoa(gone)+" lines can no longer be read")
	wantContains(t, term.call("wait_for_command", args{"command_id": early.str("command_id")}).str("hint"), "is lost")

	wantAll(term.call("start_process", args{"command": flood, "patterns": "never"}), "lines", "truncated", lines)
}
