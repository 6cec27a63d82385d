package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/panewire/panewire/controlmode/tmuxtest"
)

func batchOf(onError string, toolsAndArguments ...any) args {
	var rows []args
	for row := range slices.Chunk(toolsAndArguments, 2) {
		rows = append(rows, args{"tool": row[0], "arguments": row[1]})
	}
	return args{"operations": rows, "on_error": onError}
}

func TestEveryToolAboveTheTierIsHiddenAndRefused(t *testing.T) {
	anyTmux(t)
	tmux := tmuxtest.New(t, "")
	readonly, mutating := start(t, tmux, "--safety", "readonly"), start(t, tmux)
	lowest, middle := listedTools(readonly), listedTools(mutating)
	for _, tool := range listedTools(start(t, tmux, "--safety", "destructive")) {
		switch {
		case !slices.Contains(middle, tool):
			refusal := mutating.fail(tool, nil, "needs the destructive tier", "in force is mutating", "--safety")
			mutating.call("call_mutating_tools_batch", batchOf("stop", tool, nil)).want("results.0.error", refusal)
		case !slices.Contains(lowest, tool):
			refusal := readonly.fail(tool, nil, "needs the mutating tier", "in force is readonly", "--safety")
			readonly.call("call_readonly_tools_batch", batchOf("stop", tool, nil)).want("results.0.error", refusal)
			if strings.Contains(refusal, "destructive") {
				t.Errorf("the refusal names a stronger tier: %s", refusal)
			}
		}
	}
	misspelt := mutating.async("send_key", nil)
	misspelt.failure("unknown tool", "did you mean send_keys")
	misspelt.response().want("error.code", -32602)
}

func TestMistakenArgumentsAreNamed(t *testing.T) {
	anyTmux(t)
	pw := start(t, tmuxtest.New(t, ""))
	pw.fail("capture_pane", args{"pane": "%0"}, `"pane" is unknown`, "did you mean pane_id")
	pw.fail("capture_pane", args{"max_lines": "five"}, `"max_lines" must be an integer, not a string`)
	pw.fail("send_keys", nil, `"keys" is required`)
	pw.fail("call_readonly_tools_batch", args{"operations": []args{{"tool": "x", "args": args{}}}}, `"operations[0].args" is unknown`, "arguments")
}

func TestPipelinedCallsAndBatchesArriveInOrder(t *testing.T) {
	anyTmux(t)
	tmux := tmuxtest.New(t, "")
	pane := tmux.Session("work", "cat")
	pw := start(t, tmux)
	key := func(r rune) args { return args{"pane_id": pane, "keys": string(r), "enter": false, "literal": true} }
	want := strings.Repeat("abcdefghijklmnopqrstuvwxyz0123", 4)
	var calls []*pending
	for three := range slices.Chunk([]rune(want), 3) {
		calls = append(calls,
			pw.async("call_mutating_tools_batch", batchOf("stop", "send_keys", key(three[0]), "list_sessions", nil, "send_keys", key(three[1]))),
			pw.async("send_keys", key(three[2])))
	}
	for _, call := range calls {
		call.result()
	}
	tmux.WaitFor(pane, want)
}

func TestCoreToolsetKeepsTheRestWithinReach(t *testing.T) {
	anyTmux(t)
	tmux := tmuxtest.New(t, "")
	pane := tmux.Session("work")
	pw := start(t, tmux, "--toolset", "core")
	if slices.Contains(listedTools(pw), "set_pane_title") {
		t.Fatal("set_pane_title is in the core toolset")
	}
	found := pw.call("retrieve_tools", args{"query": "change the title of a pane"})
	found.want("tools.0.name", "set_pane_title", "tools.0.input_schema.required", []string{"title"})
	pw.call("set_pane_title", args{"pane_id": pane, "title": "direct"}).want("pane_title", "direct")
	pw.call("call_mutating_tools_batch", batchOf("stop", "set_pane_title", args{"pane_id": pane, "title": "row"})).
		want("results.0.structured_content.pane_title", "row")
}

func TestRetrieveToolsRanksAndReportsWhatItWithheld(t *testing.T) {
	anyTmux(t)
	pw := start(t, tmuxtest.New(t, ""))
	for query, want := range map[string]string{
		"run a shell command": "run_command", "resizing a window": "resize_window", "new session": "create_session",
		"wait for text": "wait_for_text", "show_hook": "show_hook", "find text in all panes": "search_panes",
	} {
		pw.call("retrieve_tools", args{"query": query}).want("tools.0.name", want)
	}
	if plain := pw.call("retrieve_tools", args{"query": "hooks"}); plain.has("filter_diagnostics") {
		t.Errorf("nothing was withheld, yet: %s", plain.get("filter_diagnostics"))
	}
	withheld := pw.call("retrieve_tools", args{"query": "kill session", "read_only_only": true}).get("filter_diagnostics")
	if withheld.num("omitted_by_filter.safety_tier") == 0 || withheld.num("omitted_by_filter.read_only_only") == 0 || len(withheld.String()) > 500 {
		t.Errorf("the diagnostics are %s", withheld)
	}
	wantContains(t, withheld.str("suggestion"), "destructive", "--safety")
}

func TestAuditLogHoldsOutcomesButNoTypedText(t *testing.T) {
	anyTmux(t)
	tmux := tmuxtest.New(t, "")
	pane := tmux.Session("work")
	path := filepath.Join(tmux.Dir, "audit.jsonl")
	pw := start(t, tmux, "--audit-log", path)
	pw.call("run_command", args{"pane_id": pane, "command": "echo PRIVATE"})
	pw.fail("send_keys", args{"pane_id": pane, "key": "PRIVATE"})
	pw.fail("kill_pane", args{"pane_id": pane})
	pw.fail("no_such", args{"text": "PRIVATE"})
	pw.call("call_mutating_tools_batch", batchOf("continue",
		"set_environment", args{"session_name": "work", "name": "A", "value": "PRIVATE"},
		"load_buffer", args{"content": "PRIVATE"},
		"paste_text", args{"pane_id": "%99", "text": "PRIVATE"}))
	pw.call("send_and_wait", args{"pane_id": pane, "text": ": PRIVATE", "secret": true, "quiet_ms": 20})
	pw.stop()

	content, err := os.ReadFile(path)
	check(t, err)
	if strings.Contains(string(content)+pw.stderr(), "PRIVATE") {
		t.Fatalf("typed text was logged:\n%s", content)
	}
	records := parseValue(t, "["+strings.ReplaceAll(strings.TrimSpace(string(content)), "\n", ",")+"]")
	want := []string{"ok", "invalid_arguments", "denied", "unknown_tool", "ok", "ok", "error", "ok", "ok"}
	if got := records.pluck("", "outcome"); !slices.Equal(got, want) {
		t.Errorf("the outcomes are %v, want %v", got, want)
	}
	records.want("0.client", "e2e", "0.tool", "run_command", "0.arguments.pane_id", pane, "0.arguments.command.len", 12,
		"4.batch", records.num("7.call"), "8.arguments.text", "[withheld]")
	if records.float("0.duration_ms") <= 0 {
		t.Errorf("no duration in %s", records.get("0"))
	}
	wantPrivateFile(t, path)
}

func wantPrivateFile(t *testing.T, path string) {
	t.Helper()
	info, err := os.Stat(path)
	check(t, err)
	if info.Mode().Perm() != 0o600 {
		t.Errorf("%s has mode %v", path, info.Mode())
	}
}
