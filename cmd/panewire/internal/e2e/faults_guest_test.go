package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/panewire/panewire/cmd/panewire/internal/debugsock"
	"github.com/panewire/panewire/controlmode/tmuxtest"
)

// letTimePass takes a third of a second in panewire, many times its idle limit, without touching the socket under test.
func (term *terminal) letTimePass() {
	term.t.Helper()
	pane := term.call("create_session", args{"socket_name": "clock"}).str("active_pane_id")
	term.call("wait_for_text", args{"socket_name": "clock", "pane_id": pane, "patterns": "never", "timeout": 0.3})
}

func TestIdleDisconnectAndReconnect(t *testing.T) {
	t.Parallel()
	term := blankTerminal(t, "", "--idle-disconnect", "50ms")
	term.printed("before\n", "before")
	cursor := term.call("capture_since", term.at(nil)).str("cursor")
	awaitClients(t, term.tmux, 0)
	term.printed("meanwhile\n", "meanwhile")
	term.call("capture_since", args{"cursor": cursor}).want("lines", []string{"meanwhile"}, "lines_missed", true)
	awaitClients(t, term.tmux, 0)
}

func TestNoIdleDisconnectWhileSomethingIsUnderWay(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	for name, begin := range map[string]func(*terminal) (end func()){
		"wait": func(term *terminal) func() { return term.arm(args{"patterns": "never"}).cancel },
		"command": func(term *terminal) func() {
			held := term.hold()
			held.cancel()
			return held.letGo
		},
		"process": func(term *terminal) func() {
			pane := term.call("start_process", args{"command": "echo up; exec sleep 600", "patterns": "up"}).str("pane_id")
			return func() { term.call("interrupt", args{"pane_id": pane}) }
		},
		"subscription": func(term *terminal) func() {
			uri := args{"uri": "tmux://panes/" + term.pane + "/content"}
			term.request("resources/subscribe", uri).get("result")
			return func() { term.request("resources/unsubscribe", uri).get("result") }
		},
		"viewer": func(term *terminal) func() {
			viewer := term.view()
			term.call("list_panes", nil)
			return func() { viewer.Close() }
		},
	} {
		t.Run(name, func(t *testing.T) {
			term := openTerminal(t, "", "--idle-disconnect", "50ms")
			end := begin(term)
			awaitClients(t, term.tmux, 1)
			before := attachedClients(term.tmux, "client_pid")
			term.letTimePass()
			if after := attachedClients(term.tmux, "client_pid"); !slices.Equal(before, after) {
				t.Fatalf("the clients were %v and are %v", before, after)
			}
			end()
			awaitClients(t, term.tmux, 0)
		})
	}
}

// tappedTerminal records each start of tmux in "started", and the control traffic in "sent" and "received".
func tappedTerminal(t *testing.T) *terminal {
	tmux := tmuxtest.New(t, "")
	pane := tmux.Session("work")
	bin := standIn(t, tmux, `cd; echo "$*" >>started
case " $* " in *" -C "*) tee -a sent | tmux "$@" | tee -a received ;; *) exec tmux "$@" ;; esac`)
	return &terminal{start(t, tmux, "--tmux-bin", bin, "--safety", "destructive"), tmux, pane}
}

func (term *terminal) recorded(name string) string {
	term.t.Helper()
	text, err := os.ReadFile(filepath.Join(term.tmux.Dir, name))
	check(term.t, err)
	return string(text)
}

// mixedCalls makes twenty calls of all kinds, which leave tmux as they found it.
func (term *terminal) mixedCalls() {
	term.t.Helper()
	term.works()
	term.keys("echo o''k")
	term.waitFor("ok")
	term.call("send_and_wait", term.at(args{"text": "echo ag''ain", "patterns": "again"}))
	term.call("paste_text", term.at(args{"text": "echo pas''ted"}))
	term.keys("")
	term.waitFor("pasted")
	for _, tool := range []string{"capture_pane", "capture_since", "snapshot_pane", "get_pane_info", "interrupt"} {
		term.call(tool, term.at(nil))
	}
	for _, tool := range []string{"list_sessions", "list_windows", "list_panes", "get_server_info"} {
		term.call(tool, nil)
	}
	term.call("search_panes", args{"pattern": "pasted"})
	term.call("display_message", term.at(args{"format_string": "#{pane_id}"}))
	started := term.call("start_process", args{"command": "echo up; exec sleep 600", "patterns": "up", "session_name": "work"})
	term.call("close_pane", args{"pane_id": started.str("pane_id")})
}

func TestAHundredCallsStartNoProcess(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	term := tappedTerminal(t)
	term.call("list_panes", nil)
	before := term.recorded("started")
	for range 5 {
		term.mixedCalls()
	}
	if since := strings.TrimPrefix(term.recorded("started"), before); since != "" {
		t.Errorf("tmux was started with:\n%s", since)
	}
}

func TestAnIdleWaitAsksTmuxNothing(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	term := tappedTerminal(t)
	wait := term.arm(args{"patterns": "here"})
	term.call("display_message", term.at(args{"format_string": "landmark"}))
	timed := term.async("wait_for_text", term.at(args{"patterns": "never", "timeout": 2.5}))
	timed.result().want("outcome", "timeout")
	term.print("here\n")
	wait.result().want("outcome", "matched")
	sent := term.recorded("sent")
	// The rest of the landmark's request, and the one round trip that confirms a timeout.
	if since := sent[strings.LastIndex(sent, "landmark"):]; strings.Count(since, "\n") > 4 {
		t.Errorf("sent while waiting:\n%s", since)
	}
}

func TestAnUntouchedFloodIsNotStreamed(t *testing.T) {
	t.Parallel()
	term := tappedTerminal(t)
	flood := personsPane(term.tmux, "new-window", "-t", "work:")
	term.works()
	pressAsPerson(term.tmux, flood, "echo first", "Enter")
	tmuxtest.Eventually(t, "the pause", func() bool { return strings.Contains(term.recorded("received"), "%pause "+flood) })
	pressAsPerson(term.tmux, flood, "seq 100000; echo th''rough", "Enter")
	term.call("capture_pane", args{"pane_id": flood})
	term.mixedCalls()
	term.tmux.WaitFor(flood, "through")
	term.works()
	if _, since, _ := strings.Cut(term.recorded("received"), "%pause "+flood); strings.Contains(since, "output "+flood+" ") {
		t.Error("the paused pane was streamed")
	}
}

func TestThePersonsTmuxIsAsItWas(t *testing.T) {
	t.Parallel()
	tmux := tmuxtest.New(t, "set -g automatic-rename off\nset-hook -g pane-exited 'set -g @exited 1'")
	pane, other := tmux.Session("work"), tmux.Session("other")
	personsPane(tmux, "split-window", "-t", pane)
	hidden := personsPane(tmux, "new-window", "-t", "work:")
	tmux.Run("set-buffer", "the person's")
	tmux.Run("set-environment", "-t", "work", "SSH_AUTH_SOCK", "/the/persons")
	tmux.Run("select-window", "-t", hidden, ";", "select-window", "-t", pane)
	state := func() (all []string) {
		for _, command := range []string{
			"list-sessions -F #{session_name},#{session_attached},#{session_windows},#{session_path}",
			"list-windows -a -F #{window_id},#{window_index},#{window_name},#{window_layout},#{window_active},#{window_last_flag}",
			"list-panes -a -F #{pane_id},#{pane_pid},#{pane_active},#{pane_title},#{pane_pipe},#{pane_marked}",
			"list-buffers", "list-keys", "list-clients", "show-options -s", "show-options -g", "show-options -gw", "show-hooks -g",
			"show-options -t work", "show-options -w -t work:", "show-options -p -t " + pane, "show-hooks -t work",
			"show-environment -g", "show-environment -t work", "show-environment -t other",
		} {
			all = append(all, command+":\n"+tmux.Run(strings.Fields(command)...))
		}
		return all
	}
	before := state()
	term := &terminal{startEnv(t, tmux, []string{"SSH_AUTH_SOCK=/ours", "DISPLAY=:9"}, "--safety", "destructive"), tmux, pane}
	for _, id := range []string{pane, hidden, other} {
		term.in(id).mixedCalls()
	}
	for _, session := range term.call("list_sessions", nil).list("result") {
		session.want("session_attached", 0)
	}
	term.stop()
	for i, after := range state() {
		if after != before[i] {
			t.Errorf("before, %s\nafter, %s", before[i], after)
		}
	}
}

// view connects to the debug socket as panewire tui does.
func (term *terminal) view() *debugsock.Conn {
	var paths []string
	tmuxtest.Eventually(term.t, "the debug socket", func() bool {
		paths, _ = filepath.Glob(filepath.Join(term.tmux.Dir, ".panewire", "*.sock"))
		return len(paths) == 1
	})
	viewer, err := debugsock.Dial(paths[0])
	check(term.t, err)
	viewer.Want(debugsock.Want{})
	_, err = viewer.Next()
	check(term.t, err)
	return viewer
}
