package install

import (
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
