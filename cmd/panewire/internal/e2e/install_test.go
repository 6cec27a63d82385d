package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/panewire/panewire/controlmode/tmuxtest"
)

// runInstall runs panewire install with a PATH that has tmux and no host.
func runInstall(t *testing.T, tmux *tmuxtest.Server, arguments ...string) finishedCLI {
	t.Helper()
	env := []string{"PATH=" + filepath.Join(tmux.Dir, ".bin"), "SSH_AUTH_SOCK=/agent"}
	return runCLI(t, tmux, env, append([]string{"install"}, arguments...)...)
}

func (f finishedCLI) says(fragments ...string) {
	f.t.Helper()
	f.want(0, f.stdout)
	wantContains(f.t, f.stdout, fragments...)
}

func fileText(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	check(t, err)
	return string(text)
}

func putFile(t *testing.T, path, text string) {
	t.Helper()
	check(t, os.MkdirAll(filepath.Dir(path), 0o700))
	check(t, os.WriteFile(path, []byte(text), 0o640))
}

func TestInstallWritesEachHostsFile(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	tmux := tmuxtest.New(t, "")
	config := ".config"
	if runtime.GOOS == "darwin" {
		config = "Library/Application Support"
	}
	var all strings.Builder
	for _, c := range []struct{ host, file string }{
		{"claude", ".claude.json"}, {"claude-desktop", config + "/Claude/claude_desktop_config.json"}, {"codex", ".codex/config.toml"},
		{"cursor", ".cursor/mcp.json"}, {"gemini", ".gemini/settings.json"}, {"opencode", ".config/opencode/opencode.json"},
		{"vscode", config + "/Code/User/mcp.json"},
	} {
		path := filepath.Join(tmux.Dir, c.file)
		printed := runInstall(t, tmux, c.host, "--print").stdout
		runInstall(t, tmux, c.host, "--remove").says("is not in " + path)
		if _, err := os.Stat(path); err == nil {
			t.Errorf("--print or --remove made %s", path)
		}
		runInstall(t, tmux, c.host).says("Registered in " + path)
		runInstall(t, tmux, c.host).says("Already registered")
		if written := fileText(t, path); written != printed {
			t.Errorf("%s holds\n%s\nbut --print gave\n%s", path, written, printed)
		}
		runInstall(t, tmux, c.host, "--remove").says("Removed")
		if left := fileText(t, path); strings.Contains(left, "panewire") {
			t.Errorf("--remove left\n%s", left)
		}
		all.WriteString("== " + c.host + "\n" + printed)
	}
	runInstall(t, tmux, "codex", "--no-debug-socket").says("--no-debug-socket")
	wantSnapshot(t, "testdata/install.txt", strings.NewReplacer(binary, "/path/to/panewire", tmux.Dir, "HOME").Replace(all.String()))
}

func TestInstallKeepsAPersonsFlagsAndLinks(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	tmux := tmuxtest.New(t, "")
	file, link := filepath.Join(tmux.Dir, "dotfiles/opencode"), filepath.Join(tmux.Dir, ".config/opencode/opencode.json")
	putFile(t, file, `{"mcp": {"panewire": {"command": ["panewire", "serve", "--safety=readonly", "-S", "/old", "--no-debug-socket"]}}}`)
	putFile(t, link+"c", "{}")
	check(t, os.Symlink(file, link))

	want := binary + " --profile agent --max-wait 5m --safety=readonly --socket-name agents --no-debug-socket --audit-log " + tmux.Dir + "/a.log --ssh a --ssh b\n"
	runInstall(t, tmux, "--audit-log=a.log", "opencode", "--private", "--ssh", "a", "--max-wait", "5m", "--ssh", "b").says(want)
	runInstall(t, tmux, "opencode").says("Already", want)
	wantContains(t, fileText(t, file), `"--socket-name", "agents"`)
	if info, err := os.Stat(file); err != nil || info.Mode() != 0o640 {
		t.Errorf("the file is now %v (%v)", info, err)
	}

	runInstall(t, tmux, "cursor").says("50s --tmux-bin "+tmux.Dir, "--directory ${workspaceFolder}\n")
	runInstall(t, tmux, "cursor", "--ssh", "a").says("50s --ssh a\n")
}

func TestEntriesAreCheckedUpdatedAndUndone(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	tmux := tmuxtest.New(t, "")
	panewire := func(arguments ...string) finishedCLI {
		t.Helper()
		return runCLI(t, tmux, []string{"PATH=" + filepath.Join(tmux.Dir, ".bin")}, arguments...)
	}
	in := func(name string) string { return filepath.Join(tmux.Dir, name) }
	// The socket is named, so that a host which drops TMUX_TMPDIR cannot lead to anyone's default one.
	older := `["--profile", "agent", "--max-wait", "9s", "--safety", "readonly", "-S", "` + tmux.Socket + `"]`
	const gemini, codex, broken = "{\n\t\"theme\": \"dark\" // mine\n}\n", "model = 'x' # mine\n", "{ not ours"
	putFile(t, in(".gemini/settings.json"), gemini)
	putFile(t, in(".config/opencode/opencode.json"), broken)
	putFile(t, in(".codex/config.toml"), codex+"\n[mcp_servers.panewire]\ncommand = '"+binary+"'\nargs = "+older+"\n")
	putFile(t, in(".cursor/mcp.json"), `{"mcpServers": {"panewire": {"command": "/moved/panewire", "args": `+older+`}}}`)
	check(t, os.Mkdir(in(".vscode-server"), 0o700))
	panewire("install", "vscode", "-S", tmux.Socket).says(in(".vscode-server/data/User/mcp.json"))
	panewire("install", "gemini", "-S", tmux.Socket, "--tmux-bin", "/gone/tmux").says("Registered")
	wantDiagnosis(t, runCLI(t, tmux, nil, "doctor"), 1, "ok entry vscode", "`panewire install codex` brings it up to date",
		`Cursor cannot find the program "/moved/panewire"`, `settings.json: tmux was not found (looked for "/gone/tmux")`)

	kept := binary + " --profile agent --max-wait 9s --safety readonly -S " + tmux.Socket
	panewire("install", "codex").says(kept + "\n")
	wantContains(t, fileText(t, in(".codex/config.toml")), "supports_parallel_tool_calls = true")
	panewire("install", "cursor").says(kept, "--directory ${workspaceFolder}\n")
	panewire("install", "cursor", "--directory=").says("Registered")
	panewire("install", "cursor").says("Already", "--directory=\n")

	rules := in(".config/panewire/policy.toml")
	panewire("policy", "init").says(rules)
	panewire("pause").want(0, "")
	panewire("uninstall", "codex", "--purge").want(1, "", "nothing was changed", "Cursor still uses")
	panewire("uninstall", "codex").says("Removed panewire from "+in(".codex/config.toml"), "remains", in(".panewire"), rules)
	panewire("uninstall", "--purge").says(in(".cursor"), in(".gemini"), in(".vscode-server"), "Removed "+rules)
	for name, want := range map[string]string{".gemini/settings.json": gemini, ".codex/config.toml": codex, ".config/opencode/opencode.json": broken} {
		if got := fileText(t, in(name)); got != want {
			t.Errorf("%s is now %q, and was %q", name, got, want)
		}
	}
	panewire("uninstall").want(0, "No MCP host has panewire.\n")
	check(t, os.Mkdir(in(".claude.json"), 0o700)) // What cannot be read may have an entry.
	panewire("uninstall").want(1, "", in(".claude.json"))
}

func TestASandboxIsNamedAsTheCause(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	tmux := tmuxtest.New(t, "")
	// This is what tmux prints in the sandbox of Codex.
	program := filepath.Join(tmux.Dir, "denied")
	putFile(t, program+".sh", "#!/bin/sh\n"+`[ "$1" = -V ] && exec tmux -V; echo 'error connecting to /s (Operation not permitted)' >&2; exit 1`)
	check(t, exec.Command("install", program+".sh", program).Run()) // A fork here could hold it open for writing.
	const advice = "A sandbox around this command denies Unix sockets"
	runCLI(t, tmux, nil, "--tmux-bin", program, "--profile", "agent", "call", "run_command", "command=true").want(1, "", advice)
	wantDiagnosis(t, runCLI(t, tmux, nil, "--tmux-bin", program, "doctor"), 1, advice)
}

func TestInstallChangesNothingWhenItCannot(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	tmux := tmuxtest.New(t, "")
	path := filepath.Join(tmux.Dir, ".cursor/mcp.json")
	for text, want := range map[string]string{
		"{\n\"mcpServers\": {": "line 3",
		`{"mcpServers": {"panewire": {"command": "npx", "args": ["-y", "panewire", "--safety", "readonly"]}}}`: "--remove",
	} {
		putFile(t, path, text)
		runInstall(t, tmux, "cursor").want(1, "", path+" was not changed", want)
		if now := fileText(t, path); now != text {
			t.Errorf("%s became %s", text, now)
		}
	}
	runInstall(t, tmux, "emacs").want(2, "", "claude, claude-desktop, codex")
	runInstall(t, tmux, "codex", "--private", "-L", "x").want(2, "", "--private")
	runInstall(t, tmux, "codex", "--max-wait", "2h").want(2, "", "at most an hour")
	runInstall(t, tmux, "codex", "--print", "--remove").want(2, "", "--remove")
}

func TestAttachShowsTheAgentsSession(t *testing.T) {
	t.Parallel()
	tmux := tmuxtest.New(t, "")
	tmux.Session("panewire-run-1")
	runCLI(t, tmux, nil, "attach").want(1, "", "no session named panewire", tmux.Socket, "/agents")

	// From a pane, it attaches to the private tmux.
	pane := tmux.Session("person")
	private := filepath.Join(filepath.Dir(tmux.Socket), "agents")
	tmux.Run("-S", private, "-f", os.DevNull, "new-session", "-d", "-s", "panewire", "echo private work; cat", ";", "set-option", "@panewire", "1")
	tmux.Run("send-keys", "-t", pane, binary+" attach", "Enter")
	tmux.WaitFor(pane, "private work")

	// Inside the tmux that has the session, it switches the person's client.
	tmux.Run("-S", private, "kill-server")
	tmux.Session("panewire", "echo a namesake; cat")
	tmux.Run("set-option", "-t", tmux.Session("panewire-2", "echo shared work; cat"), "@panewire", "1")
	tmux.Session("other")
	person := takeSeat(t, tmux, "other")
	person.press(binary+" attach", "Enter")
	person.sees("shared work")
	if sessions := attachedClients(tmux, "client_session"); len(sessions) != 1 || sessions[0] != "panewire-2" {
		t.Errorf("the clients are in %q, want one in panewire-2", sessions)
	}
}

func TestAttachReachesAnSSHHost(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	far, sshd := farHost(t, "")
	far.Run("set-option", "-t", far.Session("panewire", "echo far work; cat"), "@panewire", "1")
	near := tmuxtest.New(t, "")
	pane := near.Session("person", "env", "TMPDIR="+near.Dir, binary, "attach", "--ssh", sshd.Destination, "--ssh-config", sshd.ConfigFile)
	near.WaitFor(pane, "[panewire]")
	far.Run("copy-mode", "-q", "-t", "panewire:") // as in takeSeat
	near.WaitFor(pane, "far work")
}
