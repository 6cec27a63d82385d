package install

import (
	"fmt"
	"strings"
	"testing"
)

var argv = []string{"/bin/panewire", "--profile", "agent"}

func find(t *testing.T, name string) Host {
	t.Helper()
	host, err := Find(name)
	if err != nil {
		t.Fatal(err)
	}
	return host
}

func wantEdit(t *testing.T, host Host, text string, argv []string, want string) {
	t.Helper()
	if got, err := host.edit(text, argv); got != want || err != nil {
		t.Errorf("editing\n%s\ngave %v and\n%s\nwant\n%s", text, err, got, want)
	}
}

const opencodeEntry = `
		"panewire": {
			"type": "local",
			"command": ["/bin/panewire", "--profile", "agent"],
			"timeout": 3660000
		}`

const codexFields = `env_vars = ['SSH_AUTH_SOCK', 'TMUX', 'TMUX_PANE', 'TMUX_TMPDIR', 'XDG_RUNTIME_DIR']
tool_timeout_sec = 3660
supports_parallel_tool_calls = true
`

const codexEntry = `
[mcp_servers.panewire]
command = '/bin/panewire'
args = ['--profile', 'agent']
` + codexFields

func TestAnEntryComesAndGoesWithoutTouchingTheRest(t *testing.T) {
	for _, c := range []struct{ host, before, after string }{
		{
			"opencode",
			"// top\n{\n\t\"mcp\": {\n\t\t\"a\": {\"n\": 1e3} // why\n\t},\n\t\"z\": \"\\u00e9\"\n} // end",
			"// top\n{\n\t\"mcp\": {\n\t\t\"a\": {\"n\": 1e3}, // why" + opencodeEntry + "\n\t},\n\t\"z\": \"\\u00e9\"\n} // end",
		},
		{
			"opencode",
			"{\n\t\"mcp\": {\n\t\t\"a\": {},\n\t\t// \"b\": {},\n\t},\n}\n",
			"{\n\t\"mcp\": {\n\t\t\"a\": {},\n\t\t// \"b\": {}," + opencodeEntry + ",\n\t},\n}\n",
		},
		{"codex", "# top\nmodel = \"x\" # why\n\n[mcp_servers.panewire2]\nnote = '''\n[mcp_servers.panewire]\n'''\n# end\n", ""},
	} {
		if c.after == "" {
			c.after = c.before + codexEntry
		}
		for _, saved := range []func(string) string{
			func(text string) string { return text },
			func(text string) string { return byteOrderMark + strings.ReplaceAll(text, "\n", "\r\n") },
		} {
			host := find(t, c.host)
			wantEdit(t, host, saved(c.before), argv, saved(c.after))
			wantEdit(t, host, saved(c.after), argv, saved(c.after))
			wantEdit(t, host, saved(c.after), nil, saved(c.before))
			wantEdit(t, host, saved(c.before), nil, saved(c.before))
		}
	}
}

func TestRemovingGivesBackTheFileAsItWas(t *testing.T) {
	for host, texts := range map[string][]string{
		"gemini": {
			"{\n  \"theme\": \"dark\"\n}\n", `{"theme":"dark"}`, `{"mcpServers": {}}`, `{ "mcpServers": { "a": {} } }`,
			"{\n\t\"mcpServers\": {},\n\t\"inputs\": []\n}", "{\r\n  \"a\": 1, // why\r\n}\r\n",
		},
		"codex": {"model = 'x'", "model = 'x'\n\n", "[mcp_servers]\n", "", "a = 1\r\nb = 2\n"},
	} {
		for _, text := range texts {
			installed, err := find(t, host).edit(text, argv)
			if err != nil {
				t.Fatal(err)
			}
			wantEdit(t, find(t, host), installed, nil, text)
		}
	}
}

func TestTheHookComesAndGoesWithoutTouchingTheRest(t *testing.T) {
	const theirs = `{"type": "command", "command": "say done"}`
	edit := func(text, program string) string {
		t.Helper()
		edited, err := editHook(text, program)
		if err != nil {
			t.Fatalf("editing %s: %v", text, err)
		}
		return edited
	}
	for _, text := range []string{
		"{\n  \"model\": \"opus\"\n}\n", `{"hooks": {"PreToolUse": []}, "model": "opus"}`, `{"hooks": {}}`,
		"{\n  \"hooks\": {\n    \"Stop\": [\n      {\"hooks\": [" + theirs + "]}\n    ]\n  }\n}\n",
	} {
		installed := edit(text, "/old/panewire")
		moved := edit(installed, "/my tools/panewire")
		if want := strings.Replace(installed, "/old/panewire", "/my tools/panewire", 1); moved != want || moved == text {
			t.Errorf("moving the binary gave\n%s\nwant\n%s", moved, want)
		}
		if removed := edit(moved, ""); removed != text {
			t.Errorf("removing the hook left\n%s\nwant\n%s", removed, text)
		}
	}
	shared := `{"hooks": {"Stop": [{"hooks": [` + theirs + `%s]}]}}`
	ours := `, {"command": "` + fmt.Sprintf(hookLine, "panewire") + `"}`
	if got := edit(fmt.Sprintf(shared, ours), ""); got != fmt.Sprintf(shared, "") {
		t.Errorf("removing the hook from a person's group left %s", got)
	}
	if _, err := editHook(`{"hooks": {"Stop": {}}}`, "panewire"); err == nil {
		t.Error("a Stop that is no list was edited")
	}
}

func TestAnEntryKeepsWhatThePersonPutInIt(t *testing.T) {
	wantEdit(t, find(t, "gemini"), `{"mcpServers": {"panewire": {
      "command": "panewire", // mine
      "args": ["--profile" /* small */, "agent", "-L", "x"], "timeout": 5,
      "excludeTools": ["send_keys"], "env": {"SSH_AUTH_SOCK": "/mine"}}}}`, argv, `{"mcpServers": {"panewire": {
      "command": "/bin/panewire", // mine
      "args":  /* small */["--profile", "agent"], "timeout": 3660000,
      "excludeTools": ["send_keys"], "env": {"SSH_AUTH_SOCK": "/mine"}}}}`)

	const tools = "\n[mcp_servers.panewire.tools.send_keys]\napproval_mode = \"prompt\"\n"
	const mine = "[mcp_servers.\"panewire\"] # mine\n  command=\"panewire\" # old\nargs = [\n  # none\n]\n" + tools + "\n# next\n[other]\n"
	wantEdit(t, find(t, "codex"), mine, argv,
		"[mcp_servers.\"panewire\"] # mine\n  command = '/bin/panewire' # old\n# none\nargs = ['--profile', 'agent']\n"+codexFields+tools+"\n# next\n[other]\n")
	wantEdit(t, find(t, "codex"), mine, nil, "\n# next\n[other]\n")
}

func TestRemovingKeepsTheCommentsAround(t *testing.T) {
	for before, want := range map[string]string{
		"{\"mcp\": {\n  // all\n  \"panewire\": {},\n  \"b\": {}\n}}": "{\"mcp\": {\n  // all\n  \"b\": {}\n}}",
		"{\"mcp\": { // all\n\"panewire\": {}}}":                      "{\"mcp\": { // all\n}}",
		`{"mcp": {"a": {} , "panewire": {}}}`:                         `{"mcp": {"a": {}}}`,
	} {
		wantEdit(t, find(t, "opencode"), before, nil, want)
	}
}

func TestWhatCannotBeEditedSafelyIsRefused(t *testing.T) {
	for _, c := range []struct{ host, text, want string }{
		{"cursor", "{\n\"a\": 1\n\"b\": 2}", "line 3"},
		{"cursor", `[]`, "JSON object"},
		{"cursor", `{"mcpServers": []}`, "mcpServers does not hold servers"},
		{"cursor", `{"mcpServers": {"panewire": true}}`, "mcpServers.panewire"},
		{"cursor", `{"mcpServers": {"panewire": {"env": 1}}}`, "mcpServers.panewire.env is not"},
		{"cursor", `{"mcpServers": {}, "mcpServers": {"a": {}}}`, "twice"},
		{"claude", `{"a": 1,}`, "trailing comma"},
		{"codex", "a = 1\nb = \n", "line 2"},
		{"codex", `mcp_servers = {a = {command = "a"}}`, "inline"},
	} {
		if got, err := find(t, c.host).edit(c.text, argv); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s gave %q and %v, want an error with %q", c.text, got, err, c.want)
		}
	}
}

func TestAStrayCharacterInTOMLIsNamed(t *testing.T) {
	for text, want := range map[string]string{
		"a = 1\nb =\u00a02\n": "line 2, column 4: unexpected character U+00A0", "a = “b”": "U+201C", "a = [\n": "line ",
	} {
		if _, err := (tomlFormat{}).decode(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %q", text, err, want)
		}
	}
}
