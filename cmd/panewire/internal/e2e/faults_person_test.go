package e2e

import (
	"slices"
	"strings"
	"testing"

	"github.com/panewire/panewire/controlmode/tmuxtest"
)

func TestWorkCarriesOnWhenAPersonDetachesUs(t *testing.T) {
	t.Parallel()
	term := gapTerminal(t, "")
	other := term.in(term.tmux.Session("other", "cat"))
	other.printed("before\n", "before")
	cursor := other.call("capture_since", other.at(nil)).str("cursor")
	still := term.in(term.tmux.Session("still", "cat"))
	still.printed("old\n", "old")
	wait, anything := other.arm(args{"patterns": "77"}), still.arm(nil)
	held := term.hold()
	term.inGap(func() { other.printed(strings.Join(sequence(1, 200), "\n")+"\n", "200") })

	wait.result().want("outcome", "matched", "matched_lines", []string{"77"}, "lines_missed", true)
	other.call("capture_since", args{"cursor": cursor}).want("lines", sequence(1, 200), "lines_missed", true)
	held.finish().want("lines_missed", true)
	still.call("capture_since", still.at(nil))
	still.print("new\n")
	anything.result().want("outcome", "any_output", "matched_lines", []string{"new"})
	term.works()
}

func TestACommandThatEndsInAGapHasNoStatusAndRunsOnce(t *testing.T) {
	t.Parallel()
	for _, shell := range []string{"bash", "zsh", "dash"} {
		t.Run(shell, func(t *testing.T) {
			term := gapTerminal(t, "")
			term = term.in(term.tmux.Session("shell", tmuxtest.Need(t, shell), "-i"))
			held := term.hold()
			term.inGap(func() {
				held.letGo()
				term.promptsAfter("ended")
			})
			held.result().want("outcome", "unknown", "exit_status", nil, "output", []string{"begun", "ended"}, "lines_missed", true)
			term.works()
		})
	}
}

func TestACommandThatReadsAndEndsInAGapFreesItsPane(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	term := gapTerminal(t, "")
	asking := term.run("read -r answer; echo got $answer")
	asking.want("outcome", "awaiting_input")
	term.inGap(func() {
		pressAsPerson(term.tmux, term.pane, "it", "Enter")
		term.promptsAfter("got it")
	})
	tmuxtest.Eventually(t, "the command's end", func() bool {
		return term.call("wait_for_command", args{"command_id": asking.str("command_id")}).str("outcome") == "unknown"
	})
	term.works()
}

func TestOutputInAGapIsNotQuiet(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	term := gapTerminal(t, "")
	hush := term.keepBusy()
	wait := term.arm(args{"patterns": "late", "quiet_ms": 1500})
	term.inGap(func() {
		hush()
		term.printed("late\n", "late")
		// Longer than the quiet that was asked for. It may begin before panewire has heard of the detach.
		if meanwhile := term.async("wait_for_text", term.at(args{"patterns": "never", "timeout": 2})); meanwhile.failed() {
			meanwhile.failure("did not answer")
		} else {
			wantContains(t, meanwhile.result().str("note"), "may be missing")
		}
	})
	wait.result().want("outcome", "matched")
}

func TestKillingTheAttachedSessionSparesWorkElsewhere(t *testing.T) {
	t.Parallel()
	for _, detach := range []string{"on", "off"} {
		t.Run("detach-on-destroy "+detach, func(t *testing.T) {
			term := gapTerminal(t, "set -g detach-on-destroy "+detach)
			doomed := term.hold()
			other := term.in(term.tmux.Session("other"))
			held := other.hold()
			beside := term.in(personsPane(term.tmux, "new-window", "-t", "other:"))
			wait := beside.arm(args{"patterns": "here"})
			term.tmux.Run("kill-session", "-t", "work")

			doomed.result().want("outcome", "pane_died", "exit_status", nil)
			beside.print("here\n")
			wait.result().want("outcome", "matched")
			if ran := held.finish(); ran.has("lines_missed") {
				t.Errorf("another session's end caused a gap: %s", ran)
			}
			awaitClients(t, term.tmux, 1)
			other.works()
		})
	}
}

func TestAPaneIsFollowedWhereverAPersonPutsIt(t *testing.T) {
	t.Parallel()
	// PANE shares its window with NEXT; FAR is in the session "far", which is not attached to.
	for _, change := range []string{
		"move-window -d -s PANE -t far:9",
		"break-pane -d -s PANE -t work:9",
		"break-pane -d -s PANE -t far:9",
		"join-pane -d -s PANE -t FAR",
		"swap-pane -s PANE -t NEXT",
		"swap-pane -s PANE -t FAR",
		"swap-pane -d -s PANE -t FAR",
		"resize-window -t PANE -x 30 -y 20",
		"resize-pane -Z -t PANE",
		"link-window -d -s PANE -t far:9 ; kill-session -t work",
		"switch-client -c CLIENT -t far",
	} {
		t.Run(change, func(t *testing.T) {
			term := openTerminal(t, "")
			next := personsPane(term.tmux, "split-window", "-h", "-t", term.pane)
			personsPane(term.tmux, "new-window", "-t", "work:")
			held := term.hold()
			far := term.tmux.Session("far", "cat")
			wait := term.arm(args{"patterns": "ended"})
			names := strings.NewReplacer("PANE", term.pane, "NEXT", next, "FAR", far, "CLIENT", attachedClients(term.tmux, "client_name")[0])
			term.tmux.Run(strings.Fields(names.Replace(change))...)

			// No call prompts panewire to look: tmux's notifications must be enough.
			tmuxtest.Eventually(t, "a client in the pane's session", func() bool {
				return slices.Contains(attachedClients(term.tmux, "session_id"), term.tmux.Show(term.pane, "session_id"))
			})
			held.finish()
			wait.result().want("outcome", "matched", "matched_lines", []string{"ended"})
			term.run("printf '%0100d\\n' 7").want("output", []string{strings.Repeat("0", 99) + "7"})
		})
	}
}

// tmux announces nothing when it swaps the current windows of two sessions.
func TestAnUnannouncedMoveIsFoundByTheTimeout(t *testing.T) {
	t.Parallel()
	term := gapTerminal(t, "")
	term.works()
	// On a busy machine, attaching to the pane's new session takes this long.
	standIn(t, term.tmux, `case $* in *pause-after*) sleep 0.6 ;; esac; exec tmux "$@"`)
	term.tmux.Run("swap-window", "-d", "-s", term.pane, "-t", term.tmux.Session("far", "cat"))
	term.printed("here\r\n$ ", "here")
	term.call("wait_for_text", term.at(args{"patterns": "here", "timeout": 0.1})).want("outcome", "matched")
	term.works()
}

func TestAPersonRespawnsThePane(t *testing.T) {
	t.Parallel()
	term := openTerminal(t, "")
	held := term.hold()
	wait := term.arm(args{"patterns": "second life"})
	cursor := term.call("capture_since", term.at(nil)).str("cursor")
	term.tmux.Run("respawn-pane", "-k", "-t", term.pane, "echo second life; exec bash --noprofile")
	ran := held.result()
	ran.want("outcome", "pane_died", "exit_status", nil, "output.0", "begun")
	wantContains(t, ran.str("note"), "respawned")
	wait.result().want("outcome", "matched")
	term.call("capture_since", args{"cursor": cursor}).want("respawned", true)
	term.works()
}

func TestSharedWindowsDeliverOutputOnce(t *testing.T) {
	t.Parallel()
	term := openTerminal(t, "")
	term.works()
	term.tmux.Run("new-session", "-d", "-s", "grouped", "-t", "work")
	linked := term.in(term.tmux.Session("linked"))
	term.tmux.Run("link-window", "-d", "-s", term.pane, "-t", "linked:9")
	linked.works()
	term.tmux.Run("switch-client", "-c", attachedClients(term.tmux, "client_name")[0], "-t", "grouped")
	for _, ending := range []string{"", "grouped", "work"} {
		if ending != "" {
			term.tmux.Run("kill-session", "-t", ending)
		}
		cursor := term.call("capture_since", term.at(nil)).str("cursor")
		term.run("seq 300").want("exit_status", 0, "output", sequence(1, 300))
		term.call("capture_since", args{"cursor": cursor, "grep": `^\d+$`}).want("match_count", 300)
	}
}
