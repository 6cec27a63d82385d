package e2e

import "testing"

func TestOnlyACallThatNamesThePaneDiscardsTyping(t *testing.T) {
	anyTmux(t)
	inEachShell(t, func(t *testing.T, _ string, term *terminal) {
		term.call("run_command", args{"command": "echo empty"}).want("output", []string{"empty"})
		term.waitFor("$")
		term.tmux.Run("send-keys", "-t", term.pane, "-l", "echo ha''lf")
		term.waitFor("ha''lf")
		for _, target := range []args{{}, {"session_name": "work"}, {"force": true}} {
			target["command"] = "pwd"
			term.fail("run_command", target, "not run", "half typed", term.pane)
		}
		term.tmux.Run("send-keys", "-t", term.pane, "way", "Enter")
		term.waitFor("halfway")

		term.waitFor("$")
		term.tmux.Run("send-keys", "-t", term.pane, "-l", "echo more")
		term.waitFor("more")
		wantContains(t, term.run("true").str("note"), "discarded")
	})
}
