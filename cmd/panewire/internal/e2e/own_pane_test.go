package e2e

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/panewire/panewire/controlmode/tmuxtest"
)

func TestOwnPaneIsOneCallFromNothing(t *testing.T) {
	t.Parallel()
	tmux := tmuxtest.New(t, "")
	pw := start(t, tmux, "--profile", "agent")
	pw.fail("capture_pane", nil, "no shell of your own yet")
	wantContains(t, pw.text("run_command", args{"command": `pwd -P; echo "$GIT_PAGER"; false`}), "exit_status=1", "\n"+tmux.Dir+"\ncat")
	wantContains(t, pw.text("run_command", args{"command": "sleep 600", "timeout": 0.2}), "outcome=timeout")
	wantContains(t, pw.text("interrupt", nil), "outcome=stopped")
	pw.text("run_command", args{"command": "exec true"})
	wantContains(t, pw.text("run_command", args{"command": "echo again"}), "exit_status=0", "again")
	if sessions := tmux.Beside("agents").Run("list-sessions", "-F", "#{session_name}"); sessions != "panewire" {
		t.Errorf("the sessions are %q", sessions)
	}
}

func TestRunCommandMakesTheFirstSession(t *testing.T) {
	t.Parallel()
	pw := start(t, tmuxtest.New(t, ""))
	pw.fail("run_command", args{"command": "true", "session_name": "missing"}, "no tmux session")
	pw.call("run_command", args{"command": "echo hi"}).want("exit_status", 0, "output.0", "hi")
	pw.fail("interrupt", nil, `"pane_id" is required`)
}

func TestOwnPaneKeepsOutOfThePersonsWay(t *testing.T) {
	t.Parallel()
	tmux := tmuxtest.New(t, "")
	theirs := tmux.Session("panewire", "cat")
	takeSeat(t, tmux, "panewire")
	pw := start(t, tmux, "--own-pane", "--no-daemon", "-L", "default")
	pw.call("list_panes", nil)
	own := pw.call("run_command", args{"command": "true"}).str("pane_id")
	job := pw.call("start_process", args{"command": "echo up; cat", "patterns": "up"}).str("pane_id")
	pw.call("send_keys", args{"keys": ": typed"})
	pw.call("get_pane_info", nil).want("pane_id", own, "session_name", "panewire-2")
	pw.call("split_window", nil).want("window_id", tmux.Show(own, "window_id"))
	pw.call("create_window", nil).want("session_name", "panewire-2")
	pw.call("rename_window", args{"new_name": "mine"}).want("window_id", tmux.Show(own, "window_id"))
	pw.call("get_pane_info", args{"pane_id": job}).want("session_name", "panewire-2")
	if text, panes := strings.TrimSpace(tmux.Capture(theirs)), tmux.Run("list-panes", "-s", "-t", theirs, "-F", "#{pane_id}"); text != "" || panes != theirs {
		t.Errorf("the person has the panes %q, and sees %q", panes, text)
	}
	wantCurrent(t, tmux, "panewire", "")
	resting := func() {
		t.Helper()
		tmuxtest.Eventually(t, "the connection to rest in the agents' session", func() bool {
			return slices.Equal(strings.Fields(tmux.Run("list-clients", "-F", "#{?client_control_mode,#{session_name},}")), []string{"panewire-2"})
		})
	}
	resting()
	pw.stop()
	awaitClients(t, tmux, 1)
	start(t, tmux).call("list_panes", nil)
	resting()
}

func TestOwnPaneLeavesThePersonsHistoryAlone(t *testing.T) {
	eachSetup(t, []setup{
		{"bash", "bash", "HISTCONTROL=; HISTFILE=~/past; PROMPT_COMMAND='history -a'", nil},
		{"zsh", "zsh", "HISTFILE=~/past; HISTSIZE=99; SAVEHIST=99; setopt share_history", nil},
	}, func(t *testing.T, _ setup, home *terminal) {
		past := home.file("past", "theirs\n")
		agent := start(t, home.tmux, "--own-pane")
		for _, command := range []string{"echo agents", "true"} {
			agent.call("run_command", args{"command": command}).want("exit_status", 0, "output", strings.Fields(command)[1:])
		}
		shared := home.ownPane()
		shared.exact("echo suppressed", 0, "suppressed")
		shared.call("run_command", shared.at(args{"command": "echo plain", "suppress_history": false}))
		shared.exact("true", 0)
		kept, err := os.ReadFile(past)
		check(t, err)
		if text := string(kept); !strings.Contains(text, "echo plain") || strings.Contains(text, "agents") || strings.Contains(text, "suppressed") ||
			strings.Contains(text, "__pw") {
			t.Errorf("the history file holds %q", text)
		}
	})
}
