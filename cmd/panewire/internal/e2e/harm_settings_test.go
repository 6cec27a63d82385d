package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/panewire/panewire/controlmode/tmuxtest"
)

func TestATmuxThatWeStartHasNoKeysOfTheHost(t *testing.T) {
	t.Parallel()
	// The hook runs as panewire's control client, from whose environment tmux then copies.
	tmux := tmuxtest.New(t, `set -ga update-environment ' ANTHROPIC_API_KEY CLAUDE_CODE_MESSAGING_TOKEN'
set-hook -g after-rename-window 'new-session -d -s hooked'`)
	kept := []string{"GROQ_API_KEY=kept", "CLAUDE_CONFIG_DIR=kept", "GITHUB_TOKEN=kept", "OPENAI_BASE_URL=kept", "SSH_AGENT_PID=kept"}
	env := slices.Clone(kept)
	for name := range strings.FieldsSeq(`ANTHROPIC_API_KEY ANTHROPIC_AUTH_TOKEN CLAUDE_CODE_MESSAGING_TOKEN CLAUDECODE CLAUDE_PROJECT_DIR
		CODEX_THREAD_ID GEMINI_CLI OPENCODE OPENCODE_PID OPENAI_API_KEY GEMINI_API_KEY GOOGLE_API_KEY AWS_BEARER_TOKEN_BEDROCK`) {
		env = append(env, name+"=withheld")
	}
	pw := startEnv(t, tmux, env, "--pass-env", "GROQ_API_KEY", "--pass-env", "CLAUDE_CONFIG_DIR")
	for _, name := range []string{"first", "second"} {
		pw.call("create_session", args{"session_name": name})
	}
	pw.call("rename_window", args{"session_name": "first", "new_name": "x"})
	for _, session := range []string{"first", "second", "hooked"} {
		pane := pw.call("run_command", args{"session_name": session, "command": "env"}).text
		if session != "hooked" { // panewire did not make that one.
			wantContains(t, pane, kept...)
		}
		all := pane + pw.call("show_environment", nil).text + pw.call("show_environment", args{"session_name": session}).text
		if strings.Contains(all, "withheld") {
			t.Fatalf("session %s has a variable of the host:\n%s", session, all)
		}
	}

	refused := spawn(t, tmux, nil, "--pass-env", "GROQ_API_KEY=x")
	if status := refused.stop(); status != 2 {
		t.Fatalf("--pass-env with a value: exit status %d", status)
	}
	wantContains(t, refused.stderr(), "--pass-env")
}

func TestRunGivesTheCallersKeyOnlyToItsCommand(t *testing.T) {
	t.Parallel()
	command := `echo "own: $OPENAI_API_KEY $OTHER"; tmux show-environment -g; tmux show-environment`
	out, status := spawn(t, tmuxtest.New(t, ""), []string{"OPENAI_API_KEY=withheld", "OTHER=kept"}, "run", "--", command).output()
	wantContains(t, out, "own: withheld kept")
	if status != 0 || strings.Contains(out, "=withheld") || strings.Contains(out, "=kept") {
		t.Fatalf("exit status %d after:\n%s", status, out)
	}
}

func TestAnEmptyTierGivesNoShell(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	tmux := tmuxtest.New(t, "")
	for _, env := range [][]string{{"LIBTMUX_SAFETY="}, {"PANEWIRE_SAFETY="}, {"PANEWIRE_SAFETY=", "LIBTMUX_SAFETY=destructive"}} {
		startEnv(t, tmux, env).fail("send_keys", args{"keys": "x"}, "the tier in force is readonly")
	}
	startEnv(t, tmux, []string{"LIBTMUX_SAFETY=", "PANEWIRE_SAFETY=mutating"}).fail("kill_server", nil, "the tier in force is mutating")
	for _, refused := range []*process{
		spawn(t, tmux, []string{"LIBTMUX_SAFETY= "}), spawn(t, tmux, []string{"PANEWIRE_SAFETY=\t"}), spawn(t, tmux, nil, "--safety", ""),
	} {
		if status := refused.stop(); status != 2 {
			t.Errorf("a blank tier: exit status %d", status)
		}
	}
}

func TestSSHSettingsThatWouldLeaveNoSessionAreOverridden(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	for _, setting := range []string{"StdinNull yes", "SessionType none", "SessionType subsystem", "ForkAfterAuthentication yes", "RequestTTY force"} {
		t.Run(setting, func(t *testing.T) {
			t.Parallel()
			tmux, sshd := farHost(t, "")
			config := filepath.Join(tmux.Dir, "ssh_config")
			text := "IgnoreUnknown UseKeychain\nUseKeychain yes\n" + setting + "\nInclude " + sshd.ConfigFile + "\n"
			check(t, os.WriteFile(config, []byte(text), 0o600))
			(&terminal{startOverSSH(t, config, "--ssh", sshd.Destination), tmux, tmux.Session("work")}).works()
		})
	}
}

func TestTheLineLimitIsThatOfTheFarSystem(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	for system, limit := range map[string]int{"Darwin": 1023, "Linux": 4095} {
		t.Run(system, func(t *testing.T) {
			t.Parallel()
			tmux, sshd := farHost(t, "")
			syscall.ForkLock.RLock() // as in standIn
			err := os.WriteFile(filepath.Join(tmux.Dir, ".bin", "uname"), []byte("#!/bin/sh\necho "+system+"\n"), 0o700)
			syscall.ForkLock.RUnlock()
			check(t, err)
			term := &terminal{startOverSSH(t, sshd.ConfigFile, "--ssh", sshd.Destination), tmux, tmux.Session("work", "cat")}
			term.call("send_keys", term.at(args{"keys": strings.Repeat("x", limit)}))
			term.fail("send_keys", term.at(args{"keys": strings.Repeat("x", limit+1)}), "nothing was sent", toJSON(t, limit))
		})
	}
}
