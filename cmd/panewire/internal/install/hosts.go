package install

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Host is an MCP host, and how it is told about a server.
type Host struct {
	Name  string
	Title string
	// MaxWait is the longest wait that the host lets a call make, once its entry has raised what can be raised.
	MaxWait string
	// Desktop hosts are not started from a shell, and so have a short PATH.
	Desktop bool
	// Directory is the variable that the host expands to the project, if it starts servers elsewhere.
	Directory string

	// files are where the user's settings may be. The last is the one to create.
	files func(home, config string) []string
	// remote is the host's directory on a machine that it reaches from another, and the file that it reads in there.
	remote [2]string
	// hooks is the file with the hook that wakes its model.
	hooks func(home string) string
	// inherited are the only variables that its servers get unasked. With none, they get all.
	inherited []string
	format    format
	servers   string // the key above the servers' entries
	fields    func(argv []string, old object) []field
	// program is the host's own command. Of the others', Codex's cannot pass variables on and drops the
	// entry's approval mode, Gemini CLI's writes other servers' variables out expanded, and those of
	// opencode and VS Code cannot remove an entry.
	program string
}

// callSeconds is the limit that a host is given for one call: the longest wait, and time to answer.
const callSeconds = 3660

const sshAgent = "SSH_AUTH_SOCK"

// WorkspaceFolder is what the editors expand to the open project.
const WorkspaceFolder = "${workspaceFolder}"

// Hosts are those that panewire can be registered with.
var Hosts = []Host{
	{
		Name: "claude", Title: "Claude Code", MaxWait: "1h", format: strictJSON, servers: "mcpServers",
		program: "claude",
		hooks: func(home string) string {
			dir := cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), filepath.Join(home, ".claude"))
			return filepath.Join(dir, "settings.json")
		},
		files: func(home, _ string) []string {
			return in(cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), home), ".claude.json")
		},
		fields: func(argv []string, _ object) []field {
			return []field{{"type", "stdio"}, {"command", argv[0]}, {"args", argv[1:]}, {"timeout", callSeconds * 1000}}
		},
	},
	{
		Name: "claude-desktop", Title: "Claude Desktop", MaxWait: "50s", Desktop: true, format: strictJSON,
		servers: "mcpServers",
		files:   func(_, config string) []string { return in(config, "Claude/claude_desktop_config.json") },
		fields: func(argv []string, old object) []field {
			// It expands no variables, so it gets today's value.
			return append([]field{{"command", argv[0]}, {"args", argv[1:]}}, agentVariable(old, os.Getenv(sshAgent))...)
		},
	},
	{
		Name: "codex", Title: "Codex", MaxWait: "1h", format: tomlFormat{}, servers: "mcp_servers",
		inherited: strings.Fields("HOME LOGNAME USER SHELL TMPDIR PATH LANG LC_ALL TERM TZ"),
		files: func(home, _ string) []string {
			return in(cmp.Or(os.Getenv("CODEX_HOME"), filepath.Join(home, ".codex")), "config.toml")
		},
		fields: func(argv []string, old object) []field {
			// The other hosts pass these on by themselves. They lead to the person's tmux and panewire's sockets.
			passed, _ := old["env_vars"].([]any)
			for _, name := range []any{sshAgent, "TMUX", "TMUX_PANE", "TMUX_TMPDIR", "XDG_RUNTIME_DIR"} {
				if !slices.Contains(passed, name) {
					passed = append(passed, name)
				}
			}
			const parallel = "supports_parallel_tool_calls"
			return []field{
				{"command", argv[0]}, {"args", argv[1:]}, {"env_vars", passed}, {"tool_timeout_sec", callSeconds},
				{parallel, old[parallel] != false},
			}
		},
	},
	{
		Name: "cursor", Title: "Cursor", MaxWait: "50s", Desktop: true, format: commentedJSON, servers: "mcpServers",
		files:  func(home, _ string) []string { return in(home, ".cursor/mcp.json") },
		fields: editorFields, Directory: WorkspaceFolder,
	},
	{
		Name: "gemini", Title: "Gemini CLI", MaxWait: "1h", format: commentedJSON, servers: "mcpServers",
		files: func(home, _ string) []string {
			return in(cmp.Or(os.Getenv("GEMINI_CLI_HOME"), home), ".gemini/settings.json")
		},
		fields: func(argv []string, old object) []field {
			return append([]field{{"command", argv[0]}, {"args", argv[1:]}, {"timeout", callSeconds * 1000}},
				agentVariable(old, "$"+sshAgent)...)
		},
	},
	{
		Name: "opencode", Title: "opencode", MaxWait: "1h", format: commentedJSON, servers: "mcp",
		files: func(home, _ string) []string {
			return in(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "opencode/opencode.jsonc",
				"opencode/opencode.json")
		},
		fields: func(argv []string, _ object) []field {
			return []field{{"type", "local"}, {"command", argv}, {"timeout", callSeconds * 1000}}
		},
	},
	{
		Name: "vscode", Title: "VS Code", MaxWait: "50s", Desktop: true, format: commentedJSON, servers: "servers",
		files:  func(_, config string) []string { return in(config, "Code/User/mcp.json") },
		remote: [2]string{".vscode-server", "data/User/mcp.json"}, // under WSL and Remote-SSH
		fields: editorFields, Directory: WorkspaceFolder,
	},
}

// Find returns the host of that name.
func Find(name string) (Host, error) {
	var names []string
	for _, h := range Hosts {
		if strings.EqualFold(name, h.Name) || strings.EqualFold(name, strings.ReplaceAll(h.Title, " ", "-")) {
			return h, nil
		}
		names = append(names, h.Name)
	}
	return Host{}, fmt.Errorf("unknown host %q; choose one of %s", name, strings.Join(names, ", "))
}

func in(dir string, names ...string) (paths []string) {
	for _, name := range names {
		paths = append(paths, filepath.Join(dir, name))
	}
	return paths
}

func editorFields(argv []string, old object) []field {
	return append([]field{{"type", "stdio"}, {"command", argv[0]}, {"args", argv[1:]}},
		agentVariable(old, "${env:"+sshAgent+"}")...)
}

// agentVariable lets ssh reach the person's agent, unless they have chosen one in the entry.
func agentVariable(old object, value string) []field {
	if value == "" || lookup(old, "env", sshAgent) != nil {
		return nil
	}
	return []field{{"env." + sshAgent, value}}
}
