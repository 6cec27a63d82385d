package e2e

import (
	"strings"
	"testing"

	"github.com/panewire/panewire/controlmode/tmuxtest"
)

func TestAnchorFindsWhatIsNewAndOnlyThat(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	term := openTerminal(t, "")
	term.print("older text\n")
	term.tmux.WaitFor(term.pane, "older text")
	first := term.call("wait_for_text", term.at(args{"patterns": "older", "stop": "text", "timeout": 0.05, "interval": 9}))
	first.want("outcome", "timeout", "matched_at_entry", true, "stop_matched_at_entry", true, "saw_new_output", false)

	term.keys("echo one$((1+1)) one$((1+1)); echo two$((1+1))")
	term.tmux.WaitFor(term.pane, "two2")
	term.call("capture_since", term.at(nil)) // The age counts from when panewire has the text.
	term.neverSees("absent")
	if hit := term.waitFor("one2"); hit.float("match_age_seconds") < 0.04 {
		t.Fatalf("text from before a 50 ms wait is too young: %s", hit)
	}
	again := term.waitFor("one2")
	again.want("matched_lines", []string{"one2 one2"})
	term.neverSees("one2")
	term.waitFor("two2")
	term.call("wait_for_text", args{"cursor": again.str("cursor"), "patterns": "two2"}).want("found", true, "pane_id", term.pane)
	term.call("wait_for_text", args{"cursor": first.str("cursor"), "patterns": "one2"}).want("found", true)

	term.run("echo finished")
	term.neverSees("finished")
	other := &terminal{start(t, term.tmux), term.tmux, term.pane}
	other.neverSees("two2")
}

func TestEchoIsNoMatchInAShell(t *testing.T) {
	anyTmux(t)
	inEachShell(t, func(_ *testing.T, _ string, term *terminal) {
		for _, padding := range []int{0, 100, 107, 300, 1500} {
			term.keys("true " + strings.Repeat("p", padding) + " MARK; printf 'do%s\\n' ne")
			term.call("wait_for_text", term.at(args{"patterns": []string{"MARK", "done"}, "timeout": 30})).want("matched_index", 1)
		}
		term.keys("echo SAME")
		term.waitFor("SAME").want("matched_lines", []string{"SAME"})
		term.neverSees("SAME")

		// Typed ahead, so that the terminal echoes it and a line editor then repeats it.
		term.run("mkfifo gate")
		term.keys("cat gate")
		term.runs("cat")
		term.keys("true AHEAD; printf 'do%s\\n' ne")
		term.feedGate("")
		term.call("wait_for_text", term.at(args{"patterns": []string{"AHEAD", "done"}, "timeout": 30})).want("matched_index", 1)
	})
}

func TestOnlyTheFirstRenderingIsEcho(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	for _, c := range []struct {
		program string
		want    []string
	}{
		{"cat", []string{"hello"}},
		{"stty -echo; cat", []string{"hello"}},
		{"cat >/dev/null", nil},
		{"cat | while read l; do echo got: $l; done", []string{"got: hello"}},
	} {
		t.Run(c.program, func(t *testing.T) {
			t.Parallel()
			term := openTerminal(t, "")
			term.occupy(c.program, "cat")
			for range 3 {
				term.keys("hello")
				if c.want != nil {
					term.waitFor("hello").want("matched_lines", c.want)
				}
				term.neverSees("hello")
			}
		})
	}
}

func TestWaitFindsTextHoweverItWasPrinted(t *testing.T) {
	t.Parallel()
	term := openTerminal(t, "")
	for command, pattern := range map[string]string{
		"seq 100000; echo need$((1+1))le; seq 100000":                                 "need2le",
		`printf 'gone%s\r\033[K' 2`:                                                   "gone2",
		`printf '%0115dacross%s\n' 0 thewrap`:                                         "acrossthewrap",
		`printf 'col\033[1;32mour\033[med\n'`:                                         "COLOURED",
		`printf 'Sure%s ' '?'`:                                                        "Sure? ",
		`printf 'state: 1 of 3\r\033[7C2\n'`:                                          "state: 2 of 3",
		`printf '\033[?1049h\033[5;5Hfull%s\033[?1049l' screen`:                       "fullscreen",
		`head -c 3000000 /dev/zero | tr '\0' x; printf '%s\n' -at-the-end | tr -d \-`: "xattheend",
	} {
		term.keys(command)
		term.waitFor(pattern)
		tmuxtest.Eventually(t, "the prompt", func() bool { return strings.HasSuffix(strings.TrimSpace(term.tmux.Capture(term.pane)), "$") })
		term.run("true")
	}
}

func TestWaitInAFullScreenProgram(t *testing.T) {
	t.Parallel()
	tmuxtest.Need(t, "less")
	term := openTerminal(t, "")
	term.keys("seq -f 'row%g' 500 | less")
	term.waitFor("row30").want("alternate_screen", true)
	term.call("send_keys", term.at(args{"keys": "G", "enter": false}))
	term.waitFor("row500")
}

func TestARegularExpressionNeverReturnsHalfANumber(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	term := openTerminal(t, "")
	term.keys(`printf 'port 80'; read -t 0.05; echo 81`)
	term.call("wait_for_text", term.at(args{"patterns": `port \d+`, "regex": true})).want("matched_lines", []string{"port 8081"})
	term.promptsAfter("8081")
	wait := term.arm(args{"patterns": `left \d+`, "regex": true})
	term.print("\nleft 12")
	wait.result().want("matched_lines", []string{"left 12"})
}

func TestWaitOutcomes(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	term := openTerminal(t, "", "--max-wait", "40")
	term.occupy("cat >/dev/null", "cat")

	term.keys("only an echo")
	term.call("wait_for_text", term.at(args{"timeout": 0.1})).want("outcome", "timeout")
	term.print("anything\n")
	term.call("wait_for_text", term.at(args{"timeout": 999})).want("outcome", "any_output", "found", true, "effective_timeout", 40)

	term.print("ok then FAILED\n")
	term.call("wait_for_text", term.at(args{"patterns": "ok", "stop": []string{"error", "failed"}})).
		want("outcome", "stopped", "found", false, "matched_index", 1)
	term.print("lower\n")
	term.call("wait_for_text", term.at(args{"patterns": "LOWER", "match_case": true, "quiet_ms": 50})).want("outcome", "quiet", "found", false)
	term.call("wait_for_text", term.at(args{"quiet_ms": 50})).want("outcome", "quiet", "found", true)

	term.fail("wait_for_text", term.at(args{"patterns": "(", "regex": true}), "patterns[0]", "regular expression")
	term.fail("wait_for_text", term.at(args{"stop": []string{"a", ""}}), "stop[1]", "empty")
	term.fail("wait_for_text", term.at(args{"patterns": "a\nb"}), "line break")
	term.fail("wait_for_text", term.at(args{"patterns": sequence(1, 65)}), "64")
	term.fail("wait_for_text", term.at(args{"patterns": strings.Repeat("x", 4097)}), "4096")
}

func TestAPanesDeathEndsAWait(t *testing.T) {
	t.Parallel()
	for _, remain := range followableRemainOnExit(t) {
		term := openTerminal(t, "")
		term.tmux.Run("set", "-g", "remain-on-exit", remain)
		doomed := term.in(term.tmux.Session("other"))
		wait := doomed.arm(args{"patterns": "never"})
		term.tmux.Run("send-keys", "-t", doomed.pane, "exit 3", "Enter")
		wait.result().want("outcome", "pane_died", "found", false)
		term.run("true").want("exit_status", 0)
	}
}

func TestWaitSendsProgressAndStopsWhenCancelled(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	term := openTerminal(t, "")
	wait := term.begin("tools/call", args{
		"name": "wait_for_text", "arguments": term.at(args{"patterns": "never", "timeout": 40}), "_meta": args{"progressToken": "p"},
	})
	term.notification("notifications/progress", 1).want("params.progressToken", "p")
	wait.cancel()
	term.run("echo never")
	if wait.done() {
		t.Fatal("a cancelled wait was answered")
	}
}

func TestWaitOnManyPanes(t *testing.T) {
	t.Parallel()
	a := openTerminal(t, "")
	b, c := a.in(a.tmux.Session("b")), a.in(a.tmux.Session("c"))
	panes := []string{a.pane, b.pane, c.pane}
	wait := a.arm(args{"pane_ids": panes, "patterns": "up"})
	b.print("up\n")
	wait.result().want("pane_id", b.pane, "found", true)

	c.print("up\n")
	a.print("up\n")
	a.call("wait_for_text", args{"pane_ids": []string{a.pane, c.pane}, "patterns": "up", "all": true}).want("found", true, "panes.1.pane_id", c.pane)
	b.printWhole("up again\n", "again")
	a.call("wait_for_text", args{"pane_ids": []string{b.pane, c.pane}, "patterns": "up", "all": true, "timeout": 0.5}).
		want("found", false, "outcome", "timeout", "pane_id", c.pane, "panes.0.found", true)
}

func TestACursorFindsARowThatWasEditedBetweenWaits(t *testing.T) {
	t.Parallel()
	term := openTerminal(t, "")
	term.occupy("cat", "cat")
	term.neverSees("up (1)")
	term.print("\x1b[?1049h\x1b[Hstate: in (1)\x1b[5H")
	term.waitFor("state: in")
	cursors := []string{term.neverSees("up (1)").str("cursor"), term.call("capture_since", term.at(nil)).str("cursor")}
	term.print("\x1b[1;8Hup\x1b[5H")
	term.tmux.WaitFor(term.pane, "up (1)")
	term.call("capture_pane", term.at(nil)) // Its round trip brings the edit in.
	for _, cursor := range cursors {
		term.call("wait_for_text", args{"cursor": cursor, "patterns": "up (1)", "timeout": 30}).want("outcome", "matched")
	}
}
