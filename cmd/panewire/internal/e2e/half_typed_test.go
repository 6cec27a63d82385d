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

func TestOnlyACallThatNamesThePaneAddsToTyping(t *testing.T) {
	anyTmux(t)
	inEachShell(t, func(t *testing.T, _ string, term *terminal) {
		term.run("echo first")
		term.promptsAfter("first")
		term.tmux.Run("send-keys", "-t", term.pane, "-l", "echo ha''lf")
		term.waitFor("ha''lf")
		term.fail("send_and_wait", args{"text": "way"}, "nothing was sent", `"echo ha''lf"`, term.pane)
		wantContains(t, term.say(args{"text": "way", "patterns": "halfway"}).str("note"), `added to "echo ha''lf"`)

		term.promptsAfter("halfway")
		term.say(args{"text": "echo o''ur", "enter": false})
		if own := term.call("send_and_wait", args{"text": "s", "patterns": "ours"}); !own.is("found") || own.has("note") {
			t.Errorf("after our own typing: %s", own)
		}
	})
}
