package e2e

import (
	"fmt"
	"math/bits"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/panewire/panewire/controlmode/tmuxtest"
)

// The tests named TestTmuxSurvives each do, through the tools, something that is known to crash tmux.

// precious starts a server with the session "keep", whose pane it returns. The same process must
// still answer when the test has ended and every panewire has left.
func precious(t *testing.T, conf string) (*tmuxtest.Server, string) {
	t.Helper()
	tmux := tmuxtest.New(t, conf)
	pane := tmux.Session("keep")
	pid := strconv.Itoa(tmux.PID())
	t.Cleanup(func() {
		if now, err := tmux.Try("display-message", "-p", "#{pid}"); err != nil || now != pid {
			t.Errorf("tmux crashed: it was process %s, and the answer is now %q, %v", pid, now, err)
		}
	})
	return tmux, pane
}

// followableRemainOnExit returns the values of remain-on-exit under which panewire follows a pane.
func followableRemainOnExit(t testing.TB) []string {
	if !tmuxVersion(t, tmuxtest.New(t, "")).AtLeast("3.3") {
		return []string{"off"}
	}
	return []string{"on", "off"}
}

// addWindow opens a window as a person would, and returns its pane.
func addWindow(tmux *tmuxtest.Server, session string, command ...string) string {
	return tmux.Run(append([]string{"new-window", "-d", "-t", session + ":", "-P", "-F", "#{pane_id}"}, command...)...)
}

func TestTmuxSurvivesRespawningAFlood(t *testing.T) {
	t.Parallel()
	tmux, _ := precious(t, "")
	pane := tmux.Session("flood", "cat")
	pw, other := start(t, tmux, "--safety", "destructive"), start(t, tmux)
	cursors := map[*client]string{}
	flood := func(round int, followers ...*client) {
		word := fmt.Sprintf("round-%d-", round)
		// It outlasts the round, and still ends, so that a busy machine can catch up.
		pw.call("respawn_pane", args{"pane_id": pane, "shell": "yes " + word + " | head -n 100000; exec cat"})
		for _, follower := range followers {
			found := follower.call("wait_for_text", args{"cursor": cursors[follower], "patterns": word, "timeout": 30})
			found.want("outcome", "matched")
			cursors[follower] = found.str("cursor")
		}
	}
	cursors[pw] = pw.call("capture_since", args{"pane_id": pane}).str("cursor")
	for round := range 8 {
		flood(round, pw)
	}
	cursors[other] = other.call("capture_since", args{"pane_id": pane}).str("cursor")
	for round := 8; round < 16; round++ {
		flood(round, pw, other)
	}
}

// The crash takes a rare order of events, so this also checks that tmux is sent what prevents it.
func TestTmuxSurvivesOurLeavingDuringAFlood(t *testing.T) {
	t.Parallel()
	tmux, _ := precious(t, "")
	pane := tmux.Session("flood", "cat")
	tmux.Run("set-hook", "-g", "after-refresh-client", "set-optio -ag @flow .")
	for range tmuxtest.Rounds(4) {
		pw := start(t, tmux)
		pw.call("capture_since", args{"pane_id": pane})
		pw.call("list_sessions", nil)
		before := tmux.Show(pane, "@flow")
		pw.stop()
		tmuxtest.Eventually(t, "the pane to be paused", func() bool { return tmux.Show(pane, "@flow") != before })
	}
	tmux.Run("set-hook", "-gu", "after-refresh-client")
	pane = tmux.Session("yes", "yes", "flooding")
	for range tmuxtest.Rounds(4) {
		pw := start(t, tmux)
		pw.call("wait_for_text", args{"pane_id": pane, "patterns": "flooding", "timeout": 30}).want("outcome", "matched")
		pw.stop()
	}
}

func TestAWaitLooksFromTheRespawn(t *testing.T) {
	t.Parallel()
	term := openTerminal(t, "")
	term.takeAsMade()
	term.print("stale\n")
	term.call("capture_since", term.at(nil))
	term.call("respawn_pane", term.at(args{"shell": "echo ready; exec cat"}))
	term.tmux.WaitFor(term.pane, "ready")
	term.neverSees("stale")
	term.waitFor("ready")
}

func TestTmuxSurvivesCreatingAndKilling(t *testing.T) {
	t.Parallel()
	tmux, _ := precious(t, "set -g default-command sh")
	pw := start(t, tmux, "--safety", "destructive")
	// Each changes a session's current window and then ends the session.
	doomed := func(name string) []any {
		return []any{
			"create_session", args{"session_name": name},
			"create_window", args{"session_name": name, "attach": true},
			"select_window", args{"session_name": name, "direction": "next"},
			"kill_session", args{"session_name": name},
		}
	}
	var calls []*pending
	for n := range 10 {
		for step := range slices.Chunk(doomed(fmt.Sprint("single", n)), 2) {
			calls = append(calls, pw.async(step[0].(string), step[1].(args)))
		}
		calls = append(calls, pw.async("call_destructive_tools_batch", batchOf("stop", doomed(fmt.Sprint("batch", n))...)))
	}
	for _, call := range calls {
		if done := call.result(); done.has("failed") {
			done.want("failed", 0)
		}
	}

	killers := []*client{pw, start(t, tmux, "--safety", "destructive"), start(t, tmux, "--safety", "destructive")}
	for range 10 {
		pw.call("create_session", args{"session_name": "doomed"})
		for range 5 {
			pw.call("create_window", args{"session_name": "doomed"})
		}
		calls = nil
		for i, window := range pw.call("list_windows", args{"session_name": "doomed"}).pluck("result", "window_id") {
			calls = append(calls, killers[i%len(killers)].async("kill_window", args{"window_id": window}))
		}
		for _, call := range calls {
			call.result()
		}
	}
	if left := tmux.Run("list-sessions", "-F", "#{session_name}"); left != "keep" {
		t.Fatalf("the sessions left are %q", left)
	}
}

// Unlinking the first copy changes the current window, and unlinking the second ends the session.
func TestTmuxSurvivesKillingAWindowThatItsSessionHoldsTwice(t *testing.T) {
	t.Parallel()
	tmux, _ := precious(t, "")
	pw := start(t, tmux, "--safety", "destructive")
	for _, kind := range []string{"window", "pane"} {
		pane := tmux.Session("twice", "cat")
		tmux.Run("link-window", "-d", "-s", pane, "-t", "twice:9")
		pw.call("kill_"+kind, args{kind + "_id": tmux.Show(pane, kind+"_id")})
		if left := tmux.Run("list-sessions", "-F", "#{session_name}"); left != "keep" {
			t.Fatalf("the sessions left are %q", left)
		}
	}
}

func TestTmuxSurvivesInputToADeadPane(t *testing.T) {
	t.Parallel()
	tmux, _ := precious(t, "set -g remain-on-exit on")
	pw := start(t, tmux)
	buffer := pw.call("load_buffer", args{"content": "x"}).str("buffer_name")
	inputs := []any{
		"paste_text", args{"text": "x"},
		"paste_buffer", args{"buffer_name": buffer},
		"send_keys", args{"keys": "x"},
		"send_keys", args{"keys": strings.Repeat("long line\n", 2000)},
		"send_and_wait", args{"text": "x", "timeout": 0},
	}
	for range tmuxtest.Rounds(5) {
		// It dies at the first byte, so the inputs that follow race its death. It echoes nothing.
		pane := addWindow(tmux, "keep", "stty raw -echo; echo ready; exec dd count=1 of=/dev/null 2>&-")
		tmux.WaitFor(pane, "ready")
		term := &terminal{pw, tmux, pane}
		if !tmuxVersion(t, tmux).AtLeast("3.3") {
			tmux.Run("send-keys", "-t", pane, "x") // There, panewire types into no pane that may remain.
		}
		var racing []*pending
		for input := range slices.Chunk(inputs, 2) {
			racing = append(racing, pw.async(input[0].(string), term.at(input[1].(args))))
		}
		for _, call := range racing {
			call.response()
		}
		tmuxtest.Eventually(t, "the pane's death", func() bool { return tmux.Show(pane, "pane_dead") == "1" })
		for input := range slices.Chunk(inputs, 2) {
			pw.fail(input[0].(string), term.at(input[1].(args)), "dead")
		}
		for _, tool := range []string{"capture_since", "snapshot_pane", "clear_pane", "enter_copy_mode", "exit_copy_mode"} {
			pw.call(tool, term.at(nil))
		}
	}
}

func TestTmuxSurvivesProcessesEndingTogether(t *testing.T) {
	t.Parallel()
	tmux, _ := precious(t, "set -g remain-on-exit off")
	pw := start(t, tmux, "--safety", "destructive")
	var panes []string
	for n := range 3 {
		session := fmt.Sprint("jobs", n)
		shell := pw.call("create_session", args{"session_name": session}).str("active_pane_id")
		for range 3 {
			started := pw.call("start_process", args{"session_name": session, "command": "echo ready; read line; exit 3", "patterns": "ready"})
			panes = append(panes, started.str("pane_id"))
		}
		// Now the session ends with its last process.
		pw.call("kill_pane", args{"pane_id": shell})
	}
	var together []string
	for _, pane := range panes {
		together = append(together, "send-keys", "-t", pane, "Enter", ";")
	}
	tmux.Run(together...)
	for _, pane := range panes {
		pw.call("wait_for_text", args{"pane_id": pane, "patterns": "never", "timeout": 30}).want("exit_status", 3)
	}
	// A tmux that is held up for longer than any of them lingers would find them all gone at once.
	thaw := freeze(t, tmux.PID())
	time.Sleep(2 * time.Second)
	thaw()
	tmuxtest.Eventually(t, "the sessions' end", func() bool { return tmux.Run("list-sessions", "-F", "#{session_name}") == "keep" })
}

func TestTmuxSurvivesAFollowedPaneDyingWithABacklog(t *testing.T) {
	t.Parallel()
	tmux, _ := precious(t, "set -g remain-on-exit on")
	pw, follows := start(t, tmux), tmuxVersion(t, tmux).AtLeast("3.3")
	for range 6 {
		pane := addWindow(tmux, "keep", "read line; seq 20000; exit 3")
		if !follows {
			pw.fail("send_and_wait", args{"pane_id": pane, "keys": "Enter"}, "remain-on-exit", "set_option")
			pw.call("capture_pane", args{"pane_id": pane})
			pw.call("set_option", args{"option": "remain-on-exit", "value": "off", "scope": "pane", "target": pane})
		}
		pw.call("send_and_wait", args{"pane_id": pane, "keys": "Enter", "patterns": "never"}).want("outcome", "pane_died")
		pw.call("start_process", args{"command": "seq 20000; exit 3", "patterns": "never"}).want("exit_status", 3)
	}
}

func TestTmuxSurvivesAnUnfollowedPaneDyingWithABacklog(t *testing.T) {
	t.Parallel()
	tmux, _ := precious(t, "set -g remain-on-exit on")
	pw := start(t, tmux)
	for range 10 {
		pane := addWindow(tmux, "keep", "read line; seq 5000")
		// The first answer comes after the window's announcement, and the second after all that panewire did about it.
		pw.call("get_pane_info", args{"pane_id": pane})
		pw.call("get_pane_info", args{"pane_id": pane})
		tmux.Run("send-keys", "-t", pane, "Enter")
		tmuxtest.Eventually(t, "the pane's death", func() bool { return tmux.Show(pane, "pane_dead") == "1" })
		pw.call("capture_since", args{"pane_id": pane}).want("pane_dead", true)
		pw.call("respawn_pane", args{"pane_id": pane, "shell": "seq 5000"})
	}
}

func TestTmuxSurvivesAManualWindowSize(t *testing.T) {
	t.Parallel()
	tmux, pane := precious(t, "")
	pw := start(t, tmux)
	pw.fail("set_option", args{"option": "window-size", "value": "manual", "global_": true}, "crash")
	pw.async("set_option", args{"option": "window-siz", "value": "manual", "global_": true}).failure()
	pw.call("resize_window", args{"session_name": "keep", "width": 100, "height": 30})
	pw.call("create_window", args{"session_name": "keep"})

	tmux.Run("set-option", "-g", "window-size", "manual")
	version := tmuxVersion(t, tmux)
	for tool, arguments := range map[string]args{
		"create_window": {"session_name": "keep"}, "create_session": {"session_name": "new"}, "start_process": {"command": "true"},
	} {
		if version.AtLeast("3.3") && !version.AtLeast("3.7") {
			pw.fail(tool, arguments, "window-size", "nothing was created")
		} else {
			pw.call(tool, arguments)
		}
	}
	pw.call("split_window", args{"pane_id": pane})
}

func TestTmuxSurvivesBadLayouts(t *testing.T) {
	t.Parallel()
	tmux, pane := precious(t, "")
	pw := start(t, tmux)
	pw.call("split_window", args{"pane_id": pane, "shell": "cat"})
	window := tmux.Show(pane, "window_id")
	for _, layout := range []string{"", "x", "-", "even", ",", "0000,", "zzzz,80x24,0,0,1", signed("80x24,0,0{"), signed("0x0,0,0,1")} {
		pw.fail("select_layout", args{"window_id": window, "layout": layout})
	}
	// These have the right checksum and grammar, and any shape.
	shapes := layoutShapes{Rand: rand.New(rand.NewPCG(1, 2))}
	applied := 0
	for range 300 {
		layout := signed(shapes.cell(40, 40, 3))
		if call := pw.async("select_layout", args{"window_id": window, "layout": layout}); !call.failed() {
			applied++
			pw.call("resize_pane", args{"pane_id": pane, "width": 5, "height": 5})
			pw.call("resize_window", args{"window_id": window, "width": 30, "height": 20})
		} else if strings.Contains(call.failure(), "outcome unknown") {
			t.Fatalf("%s: %s", layout, call.failure())
		}
	}
	if applied == 0 {
		t.Fatal("no layout was applied")
	}
}

// signed puts tmux's checksum before a layout.
func signed(layout string) string {
	var sum uint16
	for _, b := range []byte(layout) {
		sum = bits.RotateLeft16(sum, -1) + uint16(b)
	}
	return fmt.Sprintf("%04x,%s", sum, layout)
}

type layoutShapes struct {
	*rand.Rand
	panes int
}

// cell returns a layout whose sizes and offsets mostly add up.
func (s *layoutShapes) cell(width, height, depth int) string {
	numbers := []int{width, height, 0, 0}
	if s.IntN(12) == 0 {
		numbers[s.IntN(4)] = []int{0, 1, 2, 77, 1<<31 - 1}[s.IntN(5)]
	}
	head := fmt.Sprintf("%dx%d,%d,%d", numbers[0], numbers[1], numbers[2], numbers[3])
	if depth == 0 || s.IntN(3) == 0 {
		s.panes++
		return fmt.Sprintf("%s,%d", head, s.panes)
	}
	across, cells := s.IntN(2) == 0, make([]string, 1+s.IntN(3))
	share := func(total, i int) int { return (total+1)*(i+1)/len(cells) - (total+1)*i/len(cells) - 1 }
	for i := range cells {
		if across {
			cells[i] = s.cell(share(width, i), height, depth-1)
		} else {
			cells[i] = s.cell(width, share(height, i), depth-1)
		}
	}
	if across {
		return head + "{" + strings.Join(cells, ",") + "}"
	}
	return head + "[" + strings.Join(cells, ",") + "]"
}
