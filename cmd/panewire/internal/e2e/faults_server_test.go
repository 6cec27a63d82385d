package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/panewire/panewire/controlmode/tmuxtest"
)

func TestAKilledTmuxEndsWaitsAndCommands(t *testing.T) {
	t.Parallel()
	for how, kill := range map[string]func(testing.TB, *tmuxtest.Server){
		"SIGKILL": killTmux,
		"kill-server": func(t testing.TB, tmux *tmuxtest.Server) {
			pid := tmux.PID()
			tmux.Run("kill-server")
			awaitGone(t, pid)
		},
	} {
		t.Run(how, func(t *testing.T) {
			term := openTerminal(t, "")
			wait := term.in(term.tmux.Session("other")).arm(args{"patterns": "never"})
			held := term.hold()
			kill(t, term.tmux)
			wait.result().want("outcome", "pane_died", "found", false)
			held.result().want("outcome", "pane_died", "exit_status", nil, "output", []string{"begun"})
			term.call("list_sessions", nil).want("result", []args{})
			term.fail("send_keys", term.at(args{"keys": "x"}), term.pane)
			wantContains(t, term.call("capture_since", term.at(nil)).text, "begun")
			term.in(term.call("create_session", nil).str("active_pane_id")).works()
		})
	}
}

func TestNothingCarriesOverToARestartedTmux(t *testing.T) {
	t.Parallel()
	tmux := tmuxtest.New(t, "")
	pw := start(t, tmux)
	term := &terminal{pw, tmux, pw.call("create_session", nil).str("active_pane_id")}
	ran := term.run("seq 100")
	cursor := term.call("capture_since", term.at(nil)).str("cursor")
	killTmux(t, tmux)
	if again := tmux.Session("persons"); again != term.pane {
		t.Fatalf("the new server's pane is %s, and the test needs %s", again, term.pane)
	}
	term.printed("the person's own\r\n$ ", "own")

	term.fail("close_pane", term.at(nil), "kill_pane")
	term.fail("capture_since", args{"cursor": cursor}, "earlier tmux server")
	term.fail("wait_for_text", args{"cursor": cursor}, "earlier tmux server")
	term.call("capture_since", args{"command_id": ran.str("command_id")}).want("lines", sequence(1, 100), "pane_id", "")
	term.call("wait_for_command", args{"command_id": ran.str("command_id")}).want("exit_status", 0, "output", sequence(1, 100))
	term.neverSees("own").want("matched_at_entry", true)
	term.works()
}

func TestARemovedSocketKillsNoPane(t *testing.T) {
	t.Parallel()
	term := openTerminal(t, "")
	held, server := term.hold(), term.tmux.PID()
	other := term.in(term.tmux.Session("other"))
	check(t, os.Remove(term.tmux.Socket))
	t.Cleanup(func() { _ = syscall.Kill(server, syscall.SIGKILL) })
	other.fail("run_command", other.at(args{"command": "true"}), "was removed", "SIGUSR1")
	held.finish()
	check(t, syscall.Kill(server, syscall.SIGUSR1))
	tmuxtest.Eventually(t, "the socket", func() bool { _, err := term.tmux.Try("list-sessions"); return err == nil })
	other.works()
}

func TestPanesComeBackWithASocketThatWasRemovedWhileIdle(t *testing.T) {
	t.Parallel()
	term := openTerminal(t, "", "--idle-disconnect", "200ms")
	server := term.tmux.PID()
	term.run("kept=42")
	awaitClients(t, term.tmux, 0)
	check(t, os.Remove(term.tmux.Socket))
	t.Cleanup(func() { _ = syscall.Kill(server, syscall.SIGKILL) })
	term.call("list_panes", nil).want("total", 0)
	check(t, syscall.Kill(server, syscall.SIGUSR1))
	tmuxtest.Eventually(t, "the socket", func() bool { _, err := term.tmux.Try("list-sessions"); return err == nil })
	term.run("echo $kept").want("output", []string{"42"})
}

// Each of these takes tmux's ten seconds, so they start together and are checked afterwards.
func TestEveryCallEndsWhenTmuxDoesNotAnswer(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	var checks, resumed []func()
	for _, fault := range []func(*testing.T) (ended, afterwards func()){
		frozenBeforeConnecting, hangingTmux("-V"), hangingTmux("-C"), frozenInAPaste, frozenAsACommandIsTyped, frozenUnderManyCalls,
	} {
		ended, afterwards := fault(t)
		checks, resumed = append(checks, ended), append(resumed, afterwards)
	}
	began := time.Now()
	for _, ended := range checks {
		ended()
	}
	if took := time.Since(began); took >= 18*time.Second {
		t.Errorf("the answers took %s, so some call waited out tmux twice", took)
	}
	for _, afterwards := range resumed {
		afterwards()
	}
}

func frozenUnderManyCalls(t *testing.T) (ended, afterwards func()) {
	term := openTerminal(t, "", "--safety", "destructive")
	typing := term.in(term.tmux.Session("typing"))
	typing.run("stty -echo -isig")
	typing.keys("cat >typed")
	typing.runs("cat")
	held := term.hold()
	cursor := term.call("capture_since", term.at(nil)).str("cursor")
	silence := typing.arm(args{"patterns": "never", "quiet_ms": 3000, "timeout": 5})
	thaw := freeze(t, term.tmux.PID())

	// Only input that starts with Ctrl-C leaves with no look at the line.
	first := term.async("send_keys", typing.at(args{"keys": "\x03once"}))
	var refused []*pending
	for range 20 {
		refused = append(refused,
			term.async("send_keys", typing.at(args{"keys": "queued"})),
			term.async("paste_text", typing.at(args{"text": "queued\n"})),
			term.async("send_and_wait", typing.at(args{"text": "queued", "timeout": 1})),
			term.async("run_command", term.at(args{"command": "true"})),
			term.async("wait_for_text", args{"cursor": cursor, "patterns": "never"}),
			term.async("interrupt", term.at(nil)),
			term.async("start_process", args{"command": "true"}),
			term.async("create_window", nil),
			term.async("kill_pane", typing.at(nil)))
	}
	var reads []*pending
	for _, tool := range []string{"capture_pane", "capture_since", "snapshot_pane", "get_pane_info"} {
		reads = append(reads, term.async(tool, term.at(nil)))
	}
	reads = append(reads, term.async("list_sessions", nil), term.async("search_panes", args{"pattern": "x"}))
	info := term.async("get_server_info", nil)
	row := args{"tool": "list_panes", "arguments": args{}}
	batch := term.async("call_readonly_tools_batch", args{"operations": []args{row, row, row}, "on_error": "continue"})
	term.request("ping", nil).want("result", args{})
	term.request("tools/list", nil).get("result.tools.0")

	return func() {
			unconfirmed := silence.result()
			unconfirmed.want("outcome", "timeout")
			wantContains(t, unconfirmed.str("note"), "Output may be missing")
			first.failure("outcome unknown", "not sent again")
			for _, call := range refused {
				call.failure("did not answer", "nothing was sent")
			}
			for _, call := range reads {
				call.failure("did not answer")
			}
			wantContains(t, info.result().str("unreachable_reason"), "did not answer")
			batch.result().want("failed", 3)
		}, func() {
			thaw()
			typing.keys("after")
			typing.holds("typed", "\x03once\nafter\n")
			held.finish()
			if panes := term.tmux.Run("list-panes", "-a", "-F", "#{pane_id}"); len(strings.Fields(panes)) != 2 {
				t.Errorf("a refused change was made: the panes are %q", panes)
			}
		}
}

func frozenBeforeConnecting(t *testing.T) (ended, afterwards func()) {
	term := openTerminal(t, "")
	thaw := freeze(t, term.tmux.PID())
	var calls []*pending
	for range 5 {
		calls = append(calls, term.async("run_command", term.at(args{"command": "touch ran"})), term.async("create_session", nil))
	}
	return func() {
			for _, call := range calls {
				call.failure("did not answer")
			}
		}, func() {
			thaw()
			term.works()
			term.lacks("ran")
		}
}

func frozenInAPaste(t *testing.T) (ended, afterwards func()) {
	term := openTerminal(t, "")
	term.works()
	term.call("create_session", args{"socket_name": "beside"})
	thaw := freeze(t, term.tmux.PID())
	paste := term.async("paste_text", term.at(args{"text": "touch ran\n"}))
	var beside []*pending
	for range 10 {
		beside = append(beside, term.async("rename_session", args{"socket_name": "beside", "session_id": "$0", "new_name": "renamed"}))
	}
	for _, call := range beside {
		call.result()
	}
	if paste.done() {
		t.Error("the socket beside it was held up until the paste gave up")
	}
	return func() { paste.failure("nothing was sent", "did not answer") }, func() {
		thaw()
		term.works()
		term.lacks("ran")
		if buffers := term.tmux.Run("list-buffers"); buffers != "" {
			t.Errorf("left behind: %s", buffers)
		}
	}
}

func frozenAsACommandIsTyped(t *testing.T) (ended, afterwards func()) {
	term := openTerminal(t, "")
	term.works()
	server := term.tmux.PID()
	t.Cleanup(func() { _ = syscall.Kill(server, syscall.SIGCONT) })
	term.tmux.Run("set-hook", "-g", "after-send-keys", "set-hook -gu after-send-keys ; run-shell 'kill -STOP #{pid}'")
	call := term.async("run_command", term.at(args{"command": "echo once >>ran; echo done"}))
	return func() { call.failure("outcome unknown", "wait_for_command") }, func() {
		check(t, syscall.Kill(server, syscall.SIGCONT))
		_, id, _ := strings.Cut(call.failure(), "it is command ")
		term.call("wait_for_command", args{"command_id": strings.Fields(id)[0]}).want("exit_status", 0, "output", []string{"done"})
		term.holds("ran", "once\n")
	}
}

// hangingTmux is a tmux program that does not answer when it is given flag, until it is mended.
func hangingTmux(flag string) func(*testing.T) (ended, afterwards func()) {
	return func(t *testing.T) (ended, afterwards func()) {
		tmux := tmuxtest.New(t, "")
		pane := tmux.Session("work")
		bin := standIn(t, tmux, `case " $* " in *" `+flag+` "*) while [ -d ~ ] && [ ! -e ~/mended ]; do sleep 0.1; done ;; esac; exec tmux "$@"`)
		term := &terminal{start(t, tmux, "--tmux-bin", bin), tmux, pane}
		calls := []*pending{term.async("list_panes", nil)}
		for range 3 {
			calls = append(calls, term.async("send_keys", term.at(args{"keys": "touch ran"})))
		}
		return func() {
				for _, call := range calls {
					call.failure("did not answer")
				}
			}, func() {
				term.file("mended", "")
				term.works()
				term.lacks("ran")
			}
	}
}

func TestAnUnusableTmuxIsExplained(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	for script, fragments := range map[string][]string{
		"":               {"was not found", "install tmux 3.2a or later"},
		"echo tmux 3.1c": {"3.1c is too old", "install tmux 3.2a or later"},
		"echo hello":     {"no tmux version", "--tmux-bin"},
	} {
		tmux := tmuxtest.New(t, "")
		bin := filepath.Join(tmux.Dir, "missing")
		if script != "" {
			bin = standIn(t, tmux, script)
		}
		pw := start(t, tmux, "--tmux-bin", bin)
		pw.fail("list_sessions", nil, fragments...)
		pw.fail("create_session", nil, fragments...)
	}
}

// PANEWIRE_TEST_OTHER_TMUX names a tmux on the other side of 3.6 from the one under test.
func TestTmuxVersionsThatCannotSpeakToEachOther(t *testing.T) {
	t.Parallel()
	other := os.Getenv("PANEWIRE_TEST_OTHER_TMUX")
	if other == "" {
		t.Skip("PANEWIRE_TEST_OTHER_TMUX is not set")
	}
	tmux := tmuxtest.New(t, "")
	pane, server := tmux.Session("work"), tmux.PID()
	pw := start(t, tmux, "--tmux-bin", other)
	pw.fail("list_sessions", nil, "version", "point --tmux-bin at")
	pw.fail("send_keys", args{"pane_id": pane, "keys": "x"}, "version", "point --tmux-bin at")
	pw.fail("create_session", nil, "version", "point --tmux-bin at")
	if tmux.PID() != server || tmux.Run("list-sessions", "-F", "#{session_name}") != "work" {
		t.Error("the server was changed")
	}
}

func TestASignalLeavesNoProcessBehind(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		for _, state := range []string{"flooding", "frozen"} {
			t.Run(signal.String()+" while tmux is "+state, func(t *testing.T) {
				term := openTerminal(t, "")
				held := term.hold()
				flood := term.in(term.tmux.Session("flood"))
				flood.keys("while [ -d ~ -a ! -e ~/enough ]; do seq 1000; sleep 0.01; done; seq 30000; echo over$((1+1))")
				flood.waitFor("999")
				flood.arm(args{"patterns": "never"})
				term.async("wait_for_channel", args{"channel": "never", "timeout": 50})
				tmuxtest.Eventually(t, "two clients and a helper", func() bool { return len(offspring(t, term.worker())) >= 3 })
				worker, thaw := term.worker(), func() {}
				if signal == syscall.SIGKILL {
					// Output is queued, but none is being printed, which could crash tmux.
					check(t, syscall.Kill(worker, syscall.SIGSTOP))
					term.file("enough", "")
					flood.promptsAfter("over2")
				}
				if state == "frozen" {
					thaw = freeze(t, term.tmux.PID())
				}
				started := offspring(t, worker)
				check(t, syscall.Kill(worker, signal))
				term.wait()
				awaitGone(t, started...)
				thaw()
				awaitClients(t, term.tmux, 0)
				held.letGo()
				term.tmux.WaitFor(term.pane, "ended")
			})
		}
	}
}
