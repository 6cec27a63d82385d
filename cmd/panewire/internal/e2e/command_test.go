package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/panewire/panewire/controlmode/tmuxtest"
)

func TestRunCommandGivesExactOutputAndStatus(t *testing.T) {
	inEachShell(t, func(t *testing.T, _ string, term *terminal) {
		wide := strings.Repeat("x", 500)
		for command, want := range map[string][]string{
			"true":                                   {},
			`printf 'a\n\n\tb\n\n'`:                  {"a", "", "\tb", ""},
			`printf 'no newline'`:                    {"no newline"},
			`printf '10%%\r20%%\rdone\n'`:            {"done"},
			`printf '\033[31mred\033[m 世界\n'`:        {"red 世界"},
			"echo " + wide:                           {wide},
			"echo one\necho two":                     {"one", "two"},
			"echo 'a\tb!c' # comment":                {"a\tb!c"},
			"echo '#{pane_id} ~ $x %s;'":             {"#{pane_id} ~ $x %s;"},
			"echo before; clear; echo after":         {"before", "after"},
			`printf 'a\nb\n\033[2Ax\ny\n'`:           {"x", "y"},
			"echo '%end 1 2 1'; echo '%exit'; seq 2": {"%end 1 2 1", "%exit", "1", "2"},
		} {
			term.run(command).want("output", want, "exit_status", 0, "outcome", "exited", "command_may_still_run", false)
		}
		term.run("sh -c 'echo oops >&2; exit 42'").want("output", []string{"oops"}, "exit_status", 42, "timed_out", false)
		term.run("seq 400").want("output", sequence(1, 400), "output_truncated", false)
		term.run("echo legible")
		wantContains(t, term.tmux.Capture(term.pane), "echo legible")
	})
}

func TestInputThatEndsAtTheMarginIsNotJoinedToItsAnswer(t *testing.T) {
	inEachShell(t, func(_ *testing.T, _ string, term *terminal) {
		term.tmux.Run("resize-window", "-t", term.pane, "-x", "30", "-y", "40")
		for n := range 31 {
			term.run("echo out"+strings.Repeat(" ", n)).want("output", []string{"out"})
			term.say(args{"text": "printf 'o%s\\n' k" + strings.Repeat(" ", n) + ";", "patterns": "ok"}).want("lines.0", "ok")
		}
	})
}

func TestRunCommandKeepsTheShellsState(t *testing.T) {
	anyTmux(t)
	inEachShell(t, func(t *testing.T, shell string, term *terminal) {
		term.run("cd /usr && export KEPT=yes").want("state_persisted", true)
		enders := map[string]int{"exit 7": 7, "exec sh -c 'exit 5'": 5}
		if shell != "fish" {
			enders["set -e; false; echo unreached"] = 1
		}
		for command, status := range enders {
			term.run(command).want("exit_status", status, "state_persisted", false, "output", []string{})
		}
		if term.run("echo (((").num("exit_status") == 0 {
			t.Fatal("a syntax error succeeded")
		}
		term.run("echo $PWD $KEPT").want("output", []string{"/usr yes"})
	})
}

func TestRunCommandTakesAnyText(t *testing.T) {
	anyTmux(t)
	inEachShell(t, func(_ *testing.T, shell string, term *terminal) {
		term.run("printf %s '"+strings.Repeat("0123456789", 3000)+"' | wc -c | tr -d ' '").want("output", []string{"30000"})
		if shell != "fish" {
			term.run("cat <<'END'\n\t$HOME !! `x`\nEND").want("output", []string{"\t$HOME !! `x`"})
		}
		term.run("sh -c 'while [ -t 1 ]; do sleep 0.5; done' &").want("exit_status", 0) // It ends with its pane.
	})
}

func TestRunCommandKeepsHeadAndTail(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	term := openTerminal(t, "")
	ran := term.run("seq 100000")
	ran.want("output", slices.Concat(sequence(1, 250), sequence(99751, 100000)), "output_truncated_lines", 99500, "output_head_lines", 250)
	wantContains(t, ran.text, "250\n[… 99500 lines left out …]\n99751")
	term.call("run_command", term.at(args{"command": "seq 10", "max_lines": 3})).want("output", []string{"1", "9", "10"}, "output_truncated_lines", 7)
	term.call("run_command", term.at(args{"command": "seq 3; printf 4", "max_lines": 1})).want("output", []string{"4"}, "output_truncated_lines", 3)

	wide := term.run("for i in $(seq 300); do printf '%0999d\\n' $i; done")
	wide.want("output_truncated_lines", 300-len(wide.strs("output")), "output.0", fmt.Sprintf("%0999d", 1))
	if size := len(strings.Join(wide.strs("output"), "\n")); size > 32000 || size < 30000 {
		t.Fatalf("the output is %d bytes", size)
	}
}

func TestRunCommandKeepsItsHeadWhenTheTranscriptEvictsIt(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	term := openTerminal(t, "", "--transcript-bytes", "1000000")
	term.run("seq 400000").want("output.0", "1", "output.499", "400000", "output_truncated_lines", 399500, "lines_missed", true)
}

func TestRunCommandWaitsForAStartingShell(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	for shell, rc := range map[string]string{"bash": ".bashrc", "zsh": ".zshrc"} {
		t.Run(shell, func(t *testing.T) {
			t.Parallel()
			term := openTerminal(t, "")
			term.file(rc, "echo '## 40% used => fine'; sleep 1.2; PS1='slow$ '\n")
			fresh := term.tmux.Run("new-window", "-d", "-P", "-F", "#{pane_id}", tmuxtest.Need(t, shell))
			term.in(fresh).run("echo hi").want("output", []string{"hi"})
		})
	}
}

func TestRunCommandWaitsForASlowPrompt(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	// Before its hooks, zsh marks an unfinished line with a sign that prompts end in too.
	for shell, slow := range map[string]string{"bash": "PROMPT_COMMAND='sleep 1'", "zsh": "precmd() { sleep 1; }; printf x"} {
		t.Run(shell, func(t *testing.T) {
			t.Parallel()
			term := openTerminal(t, shell)
			term.run(slow)
			term.run("echo hi").want("output", []string{"hi"})
		})
	}
}

func TestRunCommandInANewServerAndNestedShells(t *testing.T) {
	t.Parallel()
	tmux := tmuxtest.New(t, "")
	pw := startEnv(t, tmux, []string{"LANG"})
	term := &terminal{pw, tmux, pw.call("create_session", args{"session_name": "fresh"}).str("active_pane_id")}
	term.run("echo é").want("output", []string{"é"})
	for _, shell := range []string{"dash", "zsh", "fish", "bash"} {
		term.keys(tmuxtest.Need(t, shell))
		term.run("echo in "+shell).want("output", []string{"in " + shell})
	}
	term.run("kill -9 $$").want("outcome", "pane_died", "exit_status", nil)
}

func TestRunCommandTimesOutAndResumesWithoutRunningTwice(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	term := openTerminal(t, "")
	term.run("mkfifo gate")
	first := term.call("run_command", term.at(args{"command": "echo once >>count; echo early; cat gate; (exit 4)", "timeout": 0.3}))
	first.want("outcome", "timeout", "timed_out", true, "command_may_still_run", true, "exit_status", nil)
	id := first.str("command_id")
	term.fail("run_command", term.at(args{"command": "touch second"}), "not run", "send_keys")
	term.feedGate("late\n")
	for range 2 {
		term.call("wait_for_command", args{"command_id": id}).want("exit_status", 4, "output", []string{"early", "late"})
	}
	term.holds("count", "once\n")
	term.lacks("second")
	term.fail("wait_for_command", args{"command_id": "nonsense"}, "unknown")
	start(t, term.tmux).call("wait_for_command", args{"command_id": id}).want("exit_status", 4)
	start(t, term.tmux, "--no-daemon", "--no-history").fail("wait_for_command", args{"command_id": id}, "another panewire process")
}

func TestCtrlCEndsRunCommand(t *testing.T) {
	anyTmux(t)
	inEachShell(t, func(_ *testing.T, _ string, term *terminal) {
		call := term.async("run_command", term.at(args{"command": "echo started; sleep 100"}))
		term.runs("sleep")
		term.tmux.Run("send-keys", "-t", term.pane, "C-c")
		call.result().want("outcome", "interrupted", "command_may_still_run", false, "output.0", "started")
		term.run("echo alive").want("output", []string{"alive"})
	})
}

func TestRunCommandReportsADyingShell(t *testing.T) {
	t.Parallel()
	for _, remain := range followableRemainOnExit(t) {
		term := openTerminal(t, "")
		term.tmux.Run("set", "-g", "remain-on-exit", remain)
		term.run("kill -9 $$").want("outcome", "pane_died", "exit_status", nil, "command_may_still_run", false)
		term.fail("run_command", term.at(args{"command": "true"}), "not run")
	}
}

func TestRunCommandRefusesWhatIsNotAPrompt(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	for _, c := range []struct{ shell, program, command, shows, names string }{
		{"bash", "less", "seq 999 | less", ":", "less"},
		{"bash", "vim", "vim -u NONE", "~", "vim"},
		{"bash", "python3", "python3 -q", ">>>", "python"},
		{"bash", "sleep", "echo go$((1+1)); sleep 100", "go2", "sleep 100"},
		{"bash", "cat", "echo go$((1+1)); cat", "go2", "cat"},
		{"bash", "bash", "read -s -p go$((1+1)) x", "go2", "password prompt"},
		{"bash", "bash", "read -sn1 -p go$((1+1)) x", "go2", "waiting for input"},
		{"bash", "bash", "echo go$((1+1)); while :; do :; done", "go2", "running command"},
		{"bash", "bash", "bash -c 'echo go$((1+1)); read x'", "go2", "bash -c"},
		{"dash", "dash", "printf 'go%s$ ' 2; read x", "go2", "waiting for input"},
	} {
		t.Run(c.command, func(t *testing.T) {
			t.Parallel()
			tmuxtest.Need(t, c.program)
			term := openTerminal(t, c.shell)
			term.tmux.Run("send-keys", "-t", term.pane, c.command, "Enter")
			term.tmux.WaitFor(term.pane, c.shows)
			for _, force := range []bool{false, true} {
				term.fail("run_command", term.at(args{"command": "touch typed", "force": force}), "not run", c.names, "send_keys")
			}
			if screen := term.tmux.Capture(term.pane); strings.Contains(screen, "typed") {
				t.Fatalf("something was typed:\n%s", screen)
			}
		})
	}
}

func TestHalfTypedTextIsNeverRun(t *testing.T) {
	inEachShell(t, func(t *testing.T, shell string, term *terminal) {
		halves := [][]string{{"touch half"}, {"touch half &&", "Enter"}, {"touch half \\", "Enter"}}
		if shell != "dash" {
			halves = append(halves, []string{"touch half", "C-a"})
		}
		for _, keys := range halves {
			term.run("clear")
			term.tmux.WaitFor(term.pane, "$")
			term.tmux.Run(append([]string{"send-keys", "-t", term.pane}, keys...)...)
			term.tmux.WaitFor(term.pane, "touch half")
			tmuxtest.Eventually(t, "the last key to show", func() bool {
				y, x := term.tmux.Show(term.pane, "cursor_y"), term.tmux.Show(term.pane, "cursor_x")
				return len(keys) == 1 || keys[1] == "Enter" && y != "0" && x != "0" || keys[1] == "C-a" && x == "2"
			})
			term.fail("run_command", term.at(args{"command": "true"}), "half typed")
			term.fail("send_keys", term.at(args{"keys": "true"}), "half typed")
			ran := term.runOver("echo whole")
			ran.want("output", []string{"whole"})
			wantContains(t, ran.str("note"), "discarded")
			term.lacks("half")
		}
	})
}

func TestHalfTypedTextIsNotLearntAsAPromptFromASlowShell(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	term := openTerminal(t, "zsh")
	term.run("TRAPINT() { return 0 }") // Its line editor then shows nothing, as a starved one would.
	term.prompts()
	term.tmux.Run("send-keys", "-t", term.pane, "touch half")
	term.tmux.WaitFor(term.pane, "touch half")
	wantContains(t, term.runOver("echo whole").str("note"), "discarded")
	term.lacks("half")
}

func TestAContinuedCommandThatCtrlCLeavesIsNotRun(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	term := openTerminal(t, "zsh")
	term.run("TRAPINT() { return 0 }")
	term.prompts()
	term.tmux.Run("send-keys", "-t", term.pane, "touch half &&", "Enter")
	term.tmux.WaitFor(term.pane, "cmdand>")
	term.fail("run_command", term.at(args{"command": "true", "discard_typed": true}), "half typed", "does not answer Ctrl-C")
	term.lacks("half")
}

func TestAnUnusualPromptIsNotTakenForHalfTypedText(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	term := openTerminal(t, "")
	for _, prompt := range []string{"> ", "ready:", `two\nlines (main) ✗ `} {
		term.run("PS1='" + prompt + "'")
		for range 2 {
			if ran := term.run("echo hi"); ran.has("note") || !slices.Equal(ran.strs("output"), []string{"hi"}) {
				t.Fatalf("at prompt %q: %s", prompt, ran)
			}
		}
	}
}

func TestForceOverridesOnlyDoubt(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	tmuxtest.Need(t, "script")
	term := openTerminal(t, "")
	term.occupy(`script -qc 'env PS1=in"ner$ " bash --norc' /dev/null`, "script")
	term.tmux.WaitFor(term.pane, "inner$")
	term.fail("run_command", term.at(args{"command": "echo hi"}), "script", "force: true")
	term.call("run_command", term.at(args{"command": "echo hi", "force": true})).want("output", []string{"hi"})
	term.run("echo remembered").want("output", []string{"remembered"})

	slow := term.call("run_command", term.at(args{"command": "sh -c 'echo as''leep; exec sleep 100'", "timeout": 0.2}))
	term.fail("run_command", term.at(args{"command": "true", "force": true}), slow.str("command_id"))
	term.waitFor("asleep")
	term.call("interrupt", term.at(nil)).want("outcome", "unknown")
	term.call("wait_for_command", args{"command_id": slow.str("command_id")}).want("outcome", "interrupted")
}

func TestRunCommandLeavesSynchronizedPanesAndCopyModeAlone(t *testing.T) {
	t.Parallel()
	term := openTerminal(t, "")
	beside := term.tmux.Run("split-window", "-d", "-P", "-F", "#{pane_id}", "-t", term.pane)
	term.tmux.WaitFor(beside, "$")
	term.tmux.Run("set", "-w", "-t", term.pane, "synchronize-panes", "on")
	term.run("echo alone").want("output", []string{"alone"})
	term.fail("send_keys", term.at(args{"keys": "Up"}), "synchronize-panes")
	if screen := term.tmux.Capture(beside); strings.Contains(screen, "alone") {
		t.Fatalf("the pane beside shows:\n%s", screen)
	}
	term.tmux.Run("set", "-w", "-t", term.pane, "synchronize-panes", "off", ";", "copy-mode", "-t", term.pane)
	term.run("echo behind").want("output", []string{"behind"})
	if term.tmux.Show(term.pane, "pane_in_mode") != "1" {
		t.Fatal("the person's copy mode was ended")
	}
}
