package e2e

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/panewire/panewire/controlmode/tmuxtest"
)

func TestPauseReachesEveryServer(t *testing.T) {
	t.Parallel()
	tmux := tmuxtest.New(t, "")
	runCLI(t, tmux, nil, "pause").want(0, "")
	// These servers start after the pause, and the last would be outside tmux's directory.
	agent := start(t, tmux, "--profile", "agent", "--results", "structured")
	agent.fail("run_command", args{"command": "touch made"}, "taken over")
	other := tmux.Beside("other")
	pane := other.Session("work")
	elsewhere := start(t, tmux, "-L", "other", "--no-daemon")
	for tool, arguments := range map[string]args{
		"send_keys": {"keys": "touch made"}, "run_command": {"command": "touch made"}, "clear_pane": {}, "split_window": {},
		"enter_copy_mode": {},
	} {
		arguments["pane_id"] = pane
		elsewhere.fail(tool, arguments, "taken over")
	}
	elsewhere.call("get_pane_info", args{"pane_id": pane}).want("taken_over", true)
	start(t, tmux, "-S", tmux.Dir+"/apart").fail("create_session", nil, "taken over")
	runCLI(t, tmux, nil, "doctor").says("all agents are paused", other.Socket)
	runCLI(t, tmux, nil, "-L", "other", "resume").want(1, "", "still paused")
	runCLI(t, tmux, nil, "resume").want(0, "")
	(&terminal{elsewhere, other, pane}).lacks("made")

	own := agent.call("run_command", args{"command": "true"}).str("pane_id")
	runCLI(t, tmux, nil, "pause", own).want(0, "")
	agent.fail("run_command", args{"command": "true", "pane_id": own}, "taken over")
	elsewhere.call("run_command", args{"command": "true", "pane_id": pane})
	runCLI(t, tmux, nil, "doctor").says("paused panes on " + tmux.Beside("agents").Socket)
	runCLI(t, tmux, nil, "resume", own).want(0, "")
	agent.call("run_command", args{"command": "true", "pane_id": own})

	// An earlier release knows only the option.
	runCLI(t, tmux, nil, "pause").want(0, "")
	if option := other.Run("show-options", "-sv", "@panewire-paused"); option != "1" {
		t.Errorf("the option is %q", option)
	}
	runCLI(t, tmux, nil, "-L", "other", "pause", pane).want(0, "")
	runCLI(t, tmux, nil, "resume").want(0, "")
	elsewhere.call("run_command", args{"command": "true", "pane_id": pane})
}

func TestPolicyHoldsFromTheNextCall(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	term := openTerminal(t, "bash")
	file := filepath.Join(term.tmux.Dir, ".config/panewire/policy.toml")
	denying := func(command string) string {
		return "default = 'allow'\n[[rule]]\ncommand = '" + command + "'\ndecision = 'deny'\n"
	}
	refused := func(command string, fragments ...string) {
		t.Helper()
		term.fail("run_command", term.at(args{"command": command}), fragments...)
	}
	term.run("echo a")
	putFile(t, file, denying("echo a"))
	refused("echo a", "denies")
	putFile(t, file, denying("echo b"))
	term.run("echo a")
	refused("echo b", "denies")
	putFile(t, file+".new", denying("echo c"))
	check(t, os.Rename(file+".new", file))
	refused("echo c", "denies")
	runCLI(t, term.tmux, nil, "policy", "check", "--", "echo b").says("allow", "those of "+file)

	another := term.file("another.toml", "default = 'allow'")
	checked := runCLI(t, term.tmux, nil, "--policy", another, "policy", "check", "--", "echo c")
	checked.want(0, checked.stdout, "pid "+strconv.Itoa(term.pid()), "another file, "+file)

	putFile(t, file, denying("echo –n"))
	refused("true", file+", line 3", "en dash U+2013")
	term.fail("send_keys", term.at(args{"keys": "true"}), "line 3")
	term.keys("C-c")
	later := start(t, term.tmux)
	later.call("capture_pane", term.at(nil))
	later.fail("start_process", args{"command": "true"}, "line 3")
	runCLI(t, term.tmux, nil, "policy", "check", "--", "true").want(2, "", "line 3")
	runCLI(t, term.tmux, nil, "attach").want(1, "", "found no session")
	wantContains(t, runCLI(t, term.tmux, nil, "doctor").stdout, "FAIL  policy", "line 3")
	runCLI(t, term.tmux, nil, "pause").want(0, "")
	runCLI(t, term.tmux, nil, "resume").want(0, "")

	check(t, os.Remove(file))
	term.run("echo c").want("output", []string{"c"})
	named := start(t, term.tmux, "--policy", another)
	named.call("run_command", term.at(args{"command": "true"}))
	check(t, os.Remove(another))
	named.fail("run_command", term.at(args{"command": "true"}), "cannot be read")
}

func TestDoctorLeavesHistoryAlone(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	for shell, files := range map[string][3]string{
		"bash":     {".bashrc", "PS1='$ '; HISTFILE=~/history; PROMPT_COMMAND='history -a'", "history"},
		"env bash": {".bashrc", "PS1='$ '; HISTFILE=~/history; PROMPT_COMMAND='history -a'", "history"},
		"zsh":      {".zshrc", "PS1='$ '; HISTFILE=~/history SAVEHIST=99 HISTSIZE=99; setopt inc_append_history", "history"},
		"fish":     {"unused", "", ".local/share/fish/fish_history"},
	} {
		t.Run(shell, func(t *testing.T) {
			t.Parallel()
			tmuxtest.Need(t, strings.TrimPrefix(shell, "env "))
			tmux := tmuxtest.New(t, "set -g default-command '"+shell+"'")
			tmux.Session("work", "cat")
			history := filepath.Join(tmux.Dir, files[2])
			putFile(t, filepath.Join(tmux.Dir, files[0]), files[1])
			putFile(t, history, "- cmd: mine\n")
			runCLI(t, tmux, nil, "doctor").says(shell + " started")
			if got := fileText(t, history); got != "- cmd: mine\n" {
				t.Errorf("the history holds %q", got)
			}
		})
	}
}

func TestInstallKeepsHardLinks(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	tmux := tmuxtest.New(t, "")
	file, link := filepath.Join(tmux.Dir, ".cursor/mcp.json"), filepath.Join(tmux.Dir, "dotfiles.json")
	putFile(t, file, `{"mine": 1}`)
	check(t, os.Link(file, link))
	for _, arguments := range [][]string{{"cursor"}, {"cursor", "--remove"}} {
		runInstall(t, tmux, arguments...).says(file)
		text := fileText(t, link)
		if parseValue(t, text).want("mine", 1); text != fileText(t, file) || strings.Contains(text, "panewire") != (len(arguments) == 1) {
			t.Errorf("after %q the link holds %s", arguments, text)
		}
	}
}

func TestRunStartsNoPager(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	tmux := tmuxtest.New(t, "")
	putFile(t, tmux.Dir+"/.gitconfig", "[core]\npager = echo paged\n[pager]\ndiff = echo paged\n")
	putFile(t, tmux.Dir+"/a", "one\n")
	putFile(t, tmux.Dir+"/b", "two\n")
	for _, env := range [][]string{nil, {"PAGER=echo paged", "GIT_PAGER=echo paged"}} {
		ran := runCLI(t, tmux, env, "run", "--", tmuxtest.Need(t, "git"), "diff", "--no-index", "a", "b")
		ran.want(1, ran.stdout)
		wantContains(t, ran.stdout, "-one\n+two\n")
	}
}

func TestAttachFindsTheAgentsOnAnySocket(t *testing.T) {
	t.Parallel()
	tmux := tmuxtest.New(t, "")
	start(t, tmux, "-L", "project", "--own-pane").call("run_command", args{"command": "true"})
	putFile(t, tmux.Dir+"/.config/panewire/policy.toml", "broken")
	tmux.Session("desk", binary, "attach")
	tmuxtest.Eventually(t, "a terminal shows the agents' session", func() bool {
		return strings.Contains(tmux.Beside("project").Run("list-clients", "-F", "#{client_control_mode} #{session_name}"), "0 panewire")
	})
}
