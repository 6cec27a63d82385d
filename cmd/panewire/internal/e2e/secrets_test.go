package e2e

import (
	"strings"
	"testing"

	"github.com/panewire/panewire/controlmode/tmuxtest"
)

// cutSecret is made of characters that no result holds otherwise.
const cutSecret = "ЖЩЮЯФЦЧШБГДЛ"

func wantNoPartOfSecret(t *testing.T, shown ...string) {
	t.Helper()
	for _, text := range shown {
		if strings.ContainsAny(text, cutSecret) {
			t.Fatalf("part of the secret shows in:\n%s", text)
		}
	}
}

func catWithSecret(t *testing.T) *terminal {
	t.Helper()
	term := openTerminal(t, "")
	term.occupy("cat", "cat")
	term.say(args{"text": cutSecret, "secret": true}).want("lines", []string{"[secret]"})
	return term
}

func TestASecretIsRedactedBeforeItIsCut(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	term := catWithSecret(t)
	term.call("capture_since", term.at(args{"max_bytes": 17})).want("lines", []string{"[secret]"})
	for size := 1; size < 40; size += 3 {
		for _, tool := range []string{"capture_since", "capture_pane", "snapshot_pane"} {
			wantNoPartOfSecret(t, term.call(tool, term.at(args{"max_bytes": size})).text)
		}
		for _, grep := range []string{"", "."} {
			for page := term.call("capture_since", term.at(args{"max_bytes": size, "keep": "head", "grep": grep})); ; {
				wantNoPartOfSecret(t, page.text)
				if !page.is("more") {
					break
				}
				page = term.call("capture_since", args{"cursor": page.str("cursor"), "max_bytes": size, "keep": "head", "grep": grep})
			}
		}
	}

	term.tmux.Run("rename-window", "-t", term.pane, cutSecret)
	term.call("list_windows", nil).want("result.0.window_name", "[secret]")
	term.tmux.Run("rename-window", "-t", term.pane, cutSecret[:len(cutSecret)/2]) // Only the start of it.
	term.call("list_windows", args{"session_name": "work"}).want("result.0.window_name", "[secret]")

	// A hit's line is cut 2,000 bytes from its start, and the next wait begins inside the secret.
	end := cutSecret + strings.Repeat("-", 100)
	term.printWhole("needle"+strings.Repeat("-", 1990)+end+"\n", end)
	hit := term.waitFor("needle")
	hit.want("matched_lines", []string{"needle" + strings.Repeat("-", 1990) + "[secret]…"})
	wantNoPartOfSecret(t, hit.text, term.waitFor("ЖЩЮ").text, term.waitFor("-").text)

	term.print("so far " + cutSecret[:10])
	term.waitFor("so far").want("matched_lines", []string{"so far [secret]"})
	wantNoPartOfSecret(t, term.call("capture_since", term.at(nil)).text, term.call("capture_pane", term.at(nil)).text)
}

func TestNoRowShowsPartOfAWrappedSecret(t *testing.T) {
	t.Parallel()
	term := catWithSecret(t)
	term.tmux.Run("resize-window", "-t", term.pane, "-x", "10", "-y", "4")
	// One letter ends a row, ten fill the next, and the last is at the top of the screen.
	term.print("123456789" + cutSecret + "\na\nb\nend")
	term.waitFor("end")
	term.call("capture_pane", term.at(nil)).want("result", "[secret]\na\nb\nend")
	wantNoPartOfSecret(t, term.call("snapshot_pane", term.at(nil)).text,
		toJSON(t, term.request("resources/read", args{"uri": "tmux://panes/" + term.pane[1:] + "/content"}).get("result").raw))
	for row := -4; row < 2; row++ {
		wantNoPartOfSecret(t, term.call("capture_pane", term.at(args{"start": row, "end": row})).text,
			term.call("search_panes", args{"pattern": ".", "regex": true, "content_start": row, "content_end": row}).text)
	}
}

func TestACommandsCutOutputShowsNoPartOfASecret(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	term := catWithSecret(t)
	term.call("interrupt", term.at(nil))
	file := term.file("long", cutSecret+strings.Repeat("-", 31995))
	out := term.run("cat " + file)
	out.want("output", []string{"ret]" + strings.Repeat("-", 31995)})
	wantNoPartOfSecret(t, term.call("capture_since", args{"command_id": out.str("command_id")}).text)
}

func TestWhatAShellLeavesInTmuxShowsNoSecret(t *testing.T) {
	eachSetup(t, setups[2:3], func(t *testing.T, _ setup, home *terminal) {
		const secret = "hunter2-Tr0ub4dor-and-more"
		home.addToRC("fish", binary+" shell-init fish | source\nfunction fish_title; string sub -l 20 -- $argv[1]; end")
		term := home.personsPane()
		term.run("true")
		term.say(args{"text": "cat - " + secret, "secret": true, "timeout": 0})
		tmuxtest.Eventually(t, "the title", func() bool { return strings.Contains(term.tmux.Show(term.pane, "pane_title"), "hunter2") })
		term.call("get_pane_info", term.at(nil)).want("pane_title", "   [secret]")
		term.call("display_message", term.at(args{"format_string": "<#{pane_title} >"})).want("result", "<   [secret] >")
		term.runs("cat")
		term.say(args{"keys": "C-d", "enter": false, "timeout": 0})
		// The hooks leave the text out, so it is on no command line of tmux.
		tmuxtest.Eventually(t, "the option", func() bool { return strings.HasSuffix(term.tmux.Show(term.pane, "@panewire-command"), ";E;1;; .") })
		term.tmux.Run("set-option", "-p", "-t", term.pane, "@copy", "cat - "+secret)
		term.call("show_option", args{"option": "@copy", "scope": "pane", "target": term.pane}).want("value", "[secret]")
	})
}
