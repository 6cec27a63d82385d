package e2e

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/panewire/panewire/controlmode/tmuxtest"
)

// attachPerson attaches a terminal of the given size, which is a pane of another server, and returns its client's name.
func attachPerson(t *testing.T, tmux *tmuxtest.Server, session, width, height string) string {
	t.Helper()
	desk := tmuxtest.New(t, "")
	pane := desk.Session("desk")
	desk.Run("resize-window", "-t", pane, "-x", width, "-y", height)
	desk.Run("send-keys", "-t", pane, "exec env -u TMUX tmux -S "+tmux.Socket+" attach-sessio -t "+session, "Enter")
	name := desk.Show(pane, "pane_tty")
	tmuxtest.Eventually(t, "the person to attach", func() bool {
		return slices.Contains(strings.Fields(tmux.Run("list-clients", "-F", "#{client_name}")), name)
	})
	return name
}

// asThePersonSeesIt is what a guest must leave as it found it.
func asThePersonSeesIt(tmux *tmuxtest.Server) string {
	return strings.Join([]string{
		tmux.Run("list-panes", "-a", "-F", "#{session_name} #{window_index} #{window_active} #{window_layout} #{pane_active} #{pane_pid} #{pane_mode}"),
		strings.Join(strings.Fields(tmux.Run("list-clients", "-F", "#{?client_control_mode,,#{client_name}=#{session_name}}")), " "),
		tmux.Run("list-buffers"), tmux.Run("show-hooks", "-g"), tmux.Run("show-environment", "-t", "work"),
		tmux.Run("show-options", "-s"), tmux.Run("show-options", "-g"), tmux.Run("show-options", "-gw"), tmux.Run("show-options", "-t", "work"),
	}, "\n")
}

func TestAGuestInAHeavilyUsedTmux(t *testing.T) {
	t.Parallel()
	conf, err := os.ReadFile("testdata/heavy.conf")
	check(t, err)
	tmux, _ := precious(t, string(conf))
	tmux.Run("new-session", "-d", "-s", "work")
	shared, private := tmux.Show("work:", "pane_id"), tmux.Session("linked")
	tmux.Run("new-session", "-d", "-s", "grouped", "-t", "work")
	tmux.Run("link-window", "-d", "-s", shared, "-t", "linked:5")
	attachPerson(t, tmux, "work", "93", "31")
	tmuxtest.Eventually(t, "the person's size", func() bool { return tmux.Show(shared, "pane_width") == "93" })
	before := asThePersonSeesIt(tmux)

	pw := start(t, tmux)
	// With a connection to each of two sessions that hold it, a pane's output must still come once.
	for _, pane := range []string{private, shared, private, shared} {
		term := &terminal{pw, tmux, pane}
		term.run("seq 300").want("exit_status", 0, "output", sequence(1, 300))
		pw.call("paste_text", term.at(args{"text": "echo pasted$((6 * 7))"}))
		pw.call("send_and_wait", term.at(args{"keys": "Enter", "patterns": "pasted42"})).want("matched_lines", []string{"pasted42"})
		wantContains(t, pw.call("capture_pane", term.at(nil)).str("result"), "pasted42")
	}
	sessions := pw.call("list_sessions", nil)
	sessions.want("total", 4, "result.3.session_name", "work", "result.3.session_attached", 1)
	sessions.want("result.0.session_attached", 0, "result.1.session_attached", 0, "result.2.session_attached", 0)
	pw.call("list_panes", args{"session_name": "linked"}).
		want("result.0.pane_id", private, "result.1.pane_id", shared, "result.1.window_index", 5, "result.1.pane_index", 1, "result.1.pane_width", 93)
	for _, session := range []string{"work", "grouped"} {
		pw.call("get_window_info", args{"session_name": session, "window_index": "1"}).want("session_name", session, "active_pane_id", shared)
	}
	job := pw.call("start_process", args{"session_name": "grouped", "command": "echo up; read line", "patterns": "up"})
	job.want("outcome", "matched")
	pw.call("close_pane", args{"pane_id": job.str("pane_id")})

	wantUnchanged := func(when string) {
		if now := asThePersonSeesIt(tmux); now != before {
			changed := slices.DeleteFunc(strings.Split(now, "\n"), func(line string) bool { return strings.Contains(before, line) })
			t.Fatalf("%s, the person's tmux has changed to:\n%s\nfrom:\n%.1000s", when, strings.Join(changed, "\n"), before)
		}
	}
	wantUnchanged("with panewire attached")
	pw.stop()
	wantUnchanged("after panewire has left")
}

func TestWeKeepNoSessionFromBeingDestroyedUnattached(t *testing.T) {
	t.Parallel()
	tmux, keep := precious(t, "")
	pw := start(t, tmux)
	for _, leave := range [][]string{{"detach-client", "-t"}, {"switch-client", "-t", "keep", "-c"}} {
		scratch := &terminal{pw, tmux, tmux.Session("scratch")}
		person := attachPerson(t, tmux, "scratch", "100", "30")
		tmux.Run("set-option", "-t", "scratch", "destroy-unattached", "on")
		scratch.run("echo here").want("output", []string{"here"})

		tmux.Run(append(leave, person)...)
		tmuxtest.Eventually(t, "the session to go with the person", func() bool {
			return tmux.Run("list-sessions", "-F", "#{session_name}") == "keep"
		})
		scratch.in(keep).run("echo still").want("output", []string{"still"})
	}
}

func TestWeKeepNoSpareSessionOfAGroup(t *testing.T) {
	t.Parallel()
	tmux, keep := precious(t, "")
	tmux.Run("new-session", "-d", "-s", "scratch", "-t", "keep")
	person := attachPerson(t, tmux, "scratch", "100", "30")
	if _, err := tmux.Try("set-option", "-t", "scratch", "destroy-unattached", "keep-last"); err != nil {
		tmux.Run("set-option", "-t", "scratch", "destroy-unattached", "on") // all that tmux before 3.4 has
	}
	term := &terminal{start(t, tmux), tmux, keep}
	term.works()
	tmux.Run("switch-client", "-t", "scratch", "-c", attachedClients(tmux, "?client_control_mode,#{client_name},")[0])
	term.works()
	tmux.Run("detach-client", "-t", person)
	tmuxtest.Eventually(t, "the session to go with the person", func() bool { return tmux.Run("list-sessions", "-F", "#{session_name}") == "keep" })
	term.works()
}

func TestLeavingSessionsThatOnlyWeKeepAlive(t *testing.T) {
	t.Parallel()
	tmux, _ := precious(t, "")
	for range 3 {
		pw := start(t, tmux)
		for _, name := range []string{"a", "b", "c", "d"} {
			(&terminal{pw, tmux, tmux.Session(name)}).works()
			tmux.Run("set-option", "-t", name, "destroy-unattached", "on")
		}
		pw.stop()
		tmuxtest.Eventually(t, "the sessions to go with us", func() bool { return tmux.Run("list-sessions", "-F", "#{session_name}") == "keep" })
	}
}

// The crash takes a rare order of events, so this checks that every connection has moved before it leaves.
func TestABusyMachineDoesNotKeepUsFromSteppingAside(t *testing.T) {
	t.Parallel()
	tmux, keep := precious(t, "")
	bin := standIn(t, tmux, `if rm ~/busy 2>/dev/null; then sleep 1.1; fi; exec tmux "$@"`)
	term := &terminal{start(t, tmux, "--tmux-bin", bin), tmux, keep}
	doomed := []string{"a", "b", "c", "d"}
	for _, name := range doomed {
		term.call("capture_since", args{"pane_id": tmux.Session(name, "cat")})
		tmux.Run("set-option", "-t", name, "destroy-unattached", "on")
	}
	tmux.Run("set-hook", "-g", "client-session-changed", "set-optio -ag @moves .")
	term.file("busy", "")
	term.stop()
	if moves := len(tmux.Show(keep, "@moves")); moves < len(doomed) {
		t.Fatalf("%d of %d connections stepped aside", moves, len(doomed))
	}
}

// Continuing a pane for a client that is never sent its output makes tmux keep all of that output.
func TestRespawnLeavesAControlClientElsewhereAlone(t *testing.T) {
	t.Parallel()
	term := openTerminal(t, "")
	term.takeAsMade()
	term.tmux.Session("elsewhere")
	desk := tmuxtest.New(t, "")
	watch := func(session string) (pane string) {
		pane = desk.Session(session)
		pressAsPerson(desk, pane, "exec env -u TMUX tmux -S "+term.tmux.Socket+" -C attach-sessio -t "+session, "Enter")
		desk.WaitFor(pane, "%session-changed")
		return pane
	}
	near, far := watch("work"), watch("elsewhere")
	term.call("respawn_pane", term.at(args{"shell": "cat"}))
	term.tmux.Run("rename-session", "-t", "elsewhere", "afterwards")
	desk.WaitFor(near, "%continue "+term.pane)
	desk.WaitFor(far, "afterwards")
	if told := desk.Capture(far); strings.Contains(told, "%pause") || strings.Contains(told, "%continue") {
		t.Fatalf("the client was told:\n%s", told)
	}
}

// With a person attached, tmux does not slow a program down for us, and would keep all that we have not read.
func TestTmuxDropsAFloodThatWeFallBehindOn(t *testing.T) {
	t.Parallel()
	term := openTerminal(t, "")
	attachPerson(t, term.tmux, "work", "120", "40")
	cursor := term.call("capture_since", term.at(nil)).str("cursor")
	term.run("mkfifo ~/gate")
	term.keys("cat ~/gate; seq -f %0100g 80000; sleep 2.5; echo late$((1+1))") // The sleep ages the output.
	thaw := freeze(t, term.worker())
	check(t, os.WriteFile(term.tmux.Dir+"/gate", nil, 0o600))
	term.tmux.WaitFor(term.pane, "late2")
	thaw()
	page := term.call("capture_since", args{"cursor": cursor})
	page.want("lines_missed", true)
	wantContains(t, page.text, "late2")
	term.works()
}
