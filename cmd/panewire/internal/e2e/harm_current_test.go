package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/panewire/panewire/controlmode/tmuxtest"
)

// seat is a person's terminal: a pane of another server in which a tmux client runs.
type seat struct {
	desk         *tmuxtest.Server
	pane, client string
}

func takeSeat(t *testing.T, tmux *tmuxtest.Server, session string) seat {
	t.Helper()
	// A terminal's report of its focus may come at any time, and would count as the person's activity.
	tmux.Run("set-option", "-g", "prefix", "C-b", ";", "set-option", "-s", "focus-events", "off")
	s := seat{desk: tmuxtest.New(t, "")}
	s.pane = s.desk.Session("desk", "env", "-u", "TMUX", "tmux", "-S", tmux.Socket, "attach-sessio", "-t", session)
	s.client = s.desk.Show(s.pane, "pane_tty")
	s.sees("[" + session + "]")
	tmux.Run("copy-mode", "-q", "-t", session+":") // Attaching shows what the configuration under test has printed.
	return s
}

func (s seat) press(keys ...string) {
	s.desk.Run(append([]string{"send-keys", "-t", s.pane}, keys...)...)
}

func (s seat) sees(text string) { s.desk.WaitFor(s.pane, text) }

// currentFor is what a script outside tmux gets when it names no target.
func currentFor(tmux *tmuxtest.Server, variable string) string {
	return tmux.Run("display-message", "-p", "#{"+variable+"}")
}

func wantCurrent(t *testing.T, tmux *tmuxtest.Server, session, client string) {
	t.Helper()
	if got := currentFor(tmux, "session_name"); got != session {
		t.Fatalf("the current session is %s, want %s", got, session)
	}
	if got := currentFor(tmux, "client_name"); client != "" && got != client {
		t.Fatalf("the current client is %s, want %s", got, client)
	}
}

func TestAScriptStillKillsThePersonsSession(t *testing.T) {
	t.Parallel()
	tmux := tmuxtest.New(t, "")
	tapped, _, _ := tmux.Session("tapped"), tmux.Session("main"), tmux.Session("scratch")
	person := takeSeat(t, tmux, "scratch")
	pw := start(t, tmux)
	for range 2 {
		pw.call("capture_pane", args{"session_name": "main"})
		wantCurrent(t, tmux, "scratch", person.client)
		pw.call("capture_since", args{"pane_id": tapped})
		wantCurrent(t, tmux, "scratch", person.client)
		for _, name := range attachedClients(tmux, "?client_control_mode,#{client_name},") {
			tmux.Run("detach-client", "-t", name)
		}
		awaitClients(t, tmux, 1)
	}
	pw.call("capture_since", args{"pane_id": tapped})
	tmux.Run("kill-session")
	if left := tmux.Run("list-sessions", "-F", "#{session_name}"); left != "main\ntapped" {
		t.Fatalf("the sessions left are %q", left)
	}
}

func TestTheCurrentSessionStaysWithNobodyInIt(t *testing.T) {
	t.Parallel()
	tmux := tmuxtest.New(t, "")
	first, second, _ := tmux.Session("first"), tmux.Session("second"), tmux.Session("newest")
	pw := start(t, tmux)
	pw.call("capture_since", args{"pane_id": first})
	wantCurrent(t, tmux, "newest", "")

	takeSeat(t, tmux, "first")
	tmux.Session("later")
	pw.call("capture_since", args{"pane_id": second})
	wantCurrent(t, tmux, "later", "")
}

func TestAScriptStillReachesThePersonInTheSameSession(t *testing.T) {
	t.Parallel()
	tmux := tmuxtest.New(t, "set -g display-time 60000\nset -s extended-keys always")
	if !tmuxVersion(t, tmux).AtLeast("3.4") {
		t.Skip("before 3.4, only a person's own key makes them the current client")
	}
	pane, _ := tmux.Session("work"), tmux.Session("other")
	awaitTyped := func(want string) {
		tmuxtest.Eventually(t, "just "+want+" to reach the pane", func() bool {
			got, _ := os.ReadFile(filepath.Join(tmux.Dir, "typed"))
			return string(got) == want
		})
	}
	tmux.Run("send-keys", "-t", pane, `stty raw; printf '\033[>4;2m'; echo re''ady; cat >typed`, "Enter")
	tmux.WaitFor(pane, "ready")
	// tmux tells the time of their activity only to the second.
	takeSeat(t, tmux, "work")
	person := takeSeat(t, tmux, "work")
	takeSeat(t, tmux, "work")
	person.press("a")
	awaitTyped("a")
	elsewhere := takeSeat(t, tmux, "other")

	attachAnew := func() { start(t, tmux, "--no-daemon").call("capture_since", args{"pane_id": pane}) }
	attachAnew()
	wantCurrent(t, tmux, "other", elsewhere.client)
	inPane := func(command ...string) {
		tmux.Run("run-shell", "-b", "TMUX_PANE="+pane+" tmux "+strings.Join(command, " ")+" >/dev/null; true")
	}
	inPane("display-message", "for-the-person")
	person.sees("for-the-person")

	attachAnew()
	inPane("display-popup", "-E", "'echo in-a-popup; read x'")
	person.sees("in-a-popup")
	tmux.Run("display-popup", "-C", "-c", person.client)
	person.press("b")
	awaitTyped("ab")

	tmux.Run("copy-mode", "-t", pane)
	attachAnew()
	tmux.Run("switch-client", "-t", "other")
	person.sees("[other]")
}

func TestConnectingTypesNothingIntoThePersonsProgram(t *testing.T) {
	t.Parallel()
	tmux := tmuxtest.New(t, "set -s extended-keys off")
	pane := tmux.Session("work", "cat")
	person := takeSeat(t, tmux, "work")
	start(t, tmux).call("capture_since", args{"pane_id": pane})
	if tmuxVersion(t, tmux).AtLeast("3.4") {
		wantCurrent(t, tmux, "work", person.client)
	}
	person.press("x")
	tmux.WaitFor(pane, "x")
	if typed := strings.TrimSpace(tmux.Capture(pane)); typed != "x" {
		t.Fatalf("the program got %q", typed)
	}
}

func TestConnectingLeavesABusyPersonAlone(t *testing.T) {
	t.Parallel()
	const conf = `set -g @did nothing
bind -T prefix y set -g @did it
bind -T prefix P command-prompt -I i -p asking 'set -g @did %%'
bind -T prefix C confirm-before -p asking 'set -g @did it'
bind -T prefix M display-menu -T asking item y 'set -g @did it'
bind -T prefix O display-popup -E 'echo asking; read x; tmux set -g @did "$x"'
bind -T copy-mode y set -g @did it
bind -T copy-mode-vi y set -g @did it
bind -T prefix A { bind -T root Any set -ga @did more; set -g @did i; set -g status-left asking }
bind -T root y set -gF @did '#{?#{==:#{@did},i},it,#{?#{==:#{pane_mode},clock-mode},it,root}}'
set -g status-left-length 40
set -g status-left '[#S] #{?#{||:#{client_prefix},#{pane_in_mode}},#{?client_prefix,prefixed,asking},}'`
	for name, c := range map[string]struct{ begin, shows, finish string }{
		"prefix":       {"C-b", "prefixed", "y"},
		"prompt":       {"C-b P", "asking i", "t Enter"},
		"confirmation": {"C-b C", "asking", "y"},
		"menu":         {"C-b M", "asking", "y"},
		"popup":        {"C-b O", "asking", "i t Enter"},
		"copy mode":    {"C-b [", "asking", "y"},
		"clock":        {"C-b t", "asking", "y"},
		"Any binding":  {"C-b A", "asking", "y"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			tmux := tmuxtest.New(t, "set -g status-interval 1\nset -g assume-paste-time 0\n"+conf)
			other, pane := tmux.Session("other"), tmux.Session("work")
			person := takeSeat(t, tmux, "work")
			person.press(strings.Fields(c.begin)...)
			person.sees(c.shows)

			pw := start(t, tmux)
			pw.call("capture_since", args{"pane_id": other})
			wantCurrent(t, tmux, "work", person.client)
			pw.call("capture_since", args{"pane_id": pane})
			person.press(strings.Fields(c.finish)...)
			tmuxtest.Eventually(t, "the person to finish", func() bool { return tmux.Show(pane, "@did") == "it" })
		})
	}
}

func TestTheCurrentSessionStaysWhenPanewireIsMoved(t *testing.T) {
	t.Parallel()
	// tmux moves the clients of an ended session to one that has none.
	tmux := tmuxtest.New(t, "set -g detach-on-destroy no-detached")
	_, doomed, _ := tmux.Session("spare"), tmux.Session("doomed"), tmux.Session("work")
	person := takeSeat(t, tmux, "work")
	start(t, tmux).call("capture_since", args{"pane_id": doomed})
	tmux.Run("kill-session", "-t", "doomed")
	tmuxtest.Eventually(t, "the person to be current again", func() bool {
		return slices.Contains(attachedClients(tmux, "session_name"), "spare") && currentFor(tmux, "client_name") == person.client
	})
}

func TestTheCurrentSessionStaysWhenPanewireStepsAside(t *testing.T) {
	t.Parallel()
	tmux := tmuxtest.New(t, "")
	_, _, brief := tmux.Session("a"), tmux.Session("work"), tmux.Session("brief")
	person := takeSeat(t, tmux, "work")
	pw := start(t, tmux)
	pw.call("capture_since", args{"pane_id": brief})
	tmux.Run("set-option", "-t", "brief", "destroy-unattached", "on")
	pw.stop()
	wantCurrent(t, tmux, "work", person.client)
}

func TestReadOnlyAndControlModePeopleKeepTheirSession(t *testing.T) {
	t.Parallel()
	for _, how := range []string{"attach-sessio -r", "-C attach-sessio"} {
		tmux := tmuxtest.New(t, "")
		other, pane := tmux.Session("other"), tmux.Session("work")
		tmuxtest.New(t, "").Session("desk", "env -u TMUX tmux -S "+tmux.Socket+" "+how+" -t work")
		awaitClients(t, tmux, 1)
		person := currentFor(tmux, "client_name")
		pw := start(t, tmux)
		pw.call("capture_since", args{"pane_id": other})
		wantCurrent(t, tmux, "work", person)
		pw.call("capture_since", args{"pane_id": pane})
		wantCurrent(t, tmux, "work", "")
	}
}
