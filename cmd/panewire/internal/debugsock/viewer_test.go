package debugsock

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/panewire/panewire/controlmode/tmuxtest"
)

func TestLookingFollowsNothingAndLeavesNoTraffic(t *testing.T) {
	t.Parallel()
	r := newRig(t, Config{}, 0)
	pane := r.tmux.Session("work")
	o := r.watch()
	o.look("%99", false)
	o.until("an error", func() bool { return strings.Contains(o.text.Error, "%99") })
	o.look(pane, false)
	r.tmux.Run("send-keys", "-t", pane, "echo by $((1+1)) hands", "Enter")
	o.untilText(Screen, "by 2 hands")
	if streams := r.server().Streams.All(); len(streams) > 0 {
		t.Fatalf("looking followed %s", streams[0].PaneID())
	}

	r.tmux.Run("rename-window", "-t", pane, "a\\b !n #{x}")
	name := r.tmux.Show(pane, "window_name")
	o.until("the new name", func() bool {
		return o.socket.Panes[0].WindowName == name && strings.Contains(o.traffic(), "%window-renamed")
	})
	for _, own := range []string{"reply by 2 hands", "capture-pan", "list-pane -a", "can't find", r.source.marker()} {
		if strings.Contains(o.traffic(), own) {
			t.Errorf("the viewer's own %q is in the traffic:\n%s", own, o.traffic())
		}
	}

	r.call("run_command", `{"command":"echo by an agent"}`)
	o.untilText(Transcript, "by an agent")
	o.until("the agent's traffic", func() bool {
		return strings.Contains(o.traffic(), "reply by 2 hands") && strings.Contains(o.traffic(), "output %output "+pane)
	})
}

func TestAloneTheViewerFollowsAndKeepsLastWords(t *testing.T) {
	t.Parallel()
	r := newRig(t, Config{Follow: true}, 0)
	r.tmux.Session("other")
	pane := r.tmux.Session("work")
	o := r.watch()
	o.look(pane, false)
	o.untilText(Transcript, "$ ")
	r.tmux.Run("send-keys", "-t", pane, "seq 3000", "Enter")
	o.untilText(Transcript, "3000")
	if len(o.text.Lines) != liveTail.MaxLines || o.text.Earlier < 2800 {
		t.Errorf("%d lines after %d", len(o.text.Lines), o.text.Earlier)
	}
	r.tmux.Run("send-keys", "-t", pane, `printf '\033[?1049h\033[Hfull\n'`, "Enter")
	o.untilText(Alternate, "full")
	r.tmux.Run("send-keys", "-t", pane, `printf '\033[?1049l'; echo back`, "Enter")
	o.untilText(Transcript, "back")

	r.tmux.Run("kill-pane", "-t", pane)
	o.until("the closed pane", func() bool {
		return slices.ContainsFunc(o.socket.Panes, func(p Pane) bool { return p.ID == pane && p.Closed })
	})
	o.look(pane, true)
	o.untilText(Transcript, "1")
}

func TestSecretsNeverReachAViewer(t *testing.T) {
	t.Parallel()
	r := newRig(t, Config{}, 0)
	pane := r.tmux.Session("work", "cat")
	o := r.watch()
	o.look(pane, false)
	r.call("send_and_wait", `{"text":"hunter2hunter2","secret":true,"quiet_ms":50}`)
	o.untilText(Transcript, "[secret]")
	r.tmux.Run("resize-window", "-t", pane, "-x", "10") // the secret now wraps
	r.call("capture_pane", `{}`)
	r.call("snapshot_pane", `{}`)
	r.tmux.Run("rename-window", "-t", pane, "is-hunter2hunter2")
	o.until("the calls and the name", func() bool { return o.calls[3].Outcome != "" && strings.Contains(o.traffic(), " is-") })
	if !strings.Contains(o.traffic(), " is-[secret]\n") {
		t.Errorf("the new name is not in the traffic:\n%s", o.traffic())
	}
	all, err := json.Marshal(o.frames)
	if check(t, err); strings.Contains(string(all), "hunter2") || !o.calls[1].Secret {
		t.Fatalf("the secret shows in %s", all)
	}
}

func TestSlowViewerGetsCountedGaps(t *testing.T) {
	t.Parallel()
	r := newRig(t, Config{}, 0)
	r.tmux.Session("work", "sh", "-c", "seq 39; cat")
	r.tmux.WaitFor("work", "39")
	o := r.watch()
	o.untilState(Connected)
	const calls = 4 * keptCalls
	for range calls {
		r.call("capture_pane", `{}`)
	}
	r.call("display_message", `{"format_string":"the end"}`)
	o.until("the last call", func() bool { return o.calls[calls+1].Outcome != "" && strings.Contains(o.traffic(), "reply .the end.") })

	missedCalls, missedLines, ended := 0, 0, 0
	for _, frame := range o.frames {
		if missedLines += frame.MissedTraffic; frame.Calls != nil {
			missedCalls += frame.Calls.Missed
		}
		if len(frame.Traffic) > keptTraffic {
			t.Errorf("%d lines waited", len(frame.Traffic))
		}
	}
	for _, call := range o.calls {
		if call.Outcome != "" {
			ended++
		}
	}
	if missedCalls == 0 || ended+missedCalls != calls+1 {
		t.Errorf("%d calls seen and %d missed, of %d", ended, missedCalls, calls+1)
	}
	if seen := strings.Count(o.traffic(), "\n"); missedLines == 0 || seen+missedLines < calls*40 {
		t.Errorf("%d lines seen and %d missed, of over %d", seen, missedLines, calls*40)
	}
}

func TestStatesOfTmux(t *testing.T) {
	t.Parallel()
	r := newRig(t, Config{}, 0)
	o := r.watch()
	o.untilState(NoServer)
	if _, err := os.Stat(r.tmux.Socket); err == nil {
		t.Fatal("the viewer started tmux")
	}
	r.tmux.Session("work")
	r.call("list_panes", `{}`)
	o.untilState(Connected)

	pid := r.tmux.PID()
	check(t, syscall.Kill(pid, syscall.SIGSTOP))
	defer func() { _ = syscall.Kill(pid, syscall.SIGCONT) }()
	late := r.watch()
	late.until("a replay while tmux is stopped", func() bool { return late.calls[1].Tool == "list_panes" })
	late.untilState(Stalled)
	check(t, syscall.Kill(pid, syscall.SIGCONT))
	late.untilState(Connected)

	r.tmux.Run("set", "-s", "exit-empty", "off", ";", "kill-session")
	late.untilState(NoSessions)
}

func TestViewerHoldsTheConnection(t *testing.T) {
	t.Parallel()
	r := newRig(t, Config{}, 50*time.Millisecond)
	r.tmux.Session("work")
	o := r.watch()
	o.untilState(Connected)
	o.until("a sample", func() bool { return len(o.frames[len(o.frames)-1].Samples) > 0 })
	if strings.Contains(o.traffic(), "connection detached") {
		t.Fatalf("disconnected under a viewer:\n%s", o.traffic())
	}
	o.Close()
	tmuxtest.Eventually(t, "the idle disconnect", func() bool { return r.server().Link.Connections() == 0 })
}

func TestViewerDoesNotConnectToOtherSockets(t *testing.T) {
	r := newRig(t, Config{}, 0)
	elsewhere := tmuxtest.New(t, "")
	elsewhere.Session("work", "cat")
	t.Setenv("TMUX_TMPDIR", elsewhere.Dir)
	other, err := r.source.pool.Server(t.Context(), "", "default")
	if check(t, err); !strings.Contains(other.SocketPath(), filepath.Base(elsewhere.Dir)) {
		t.Fatalf("%s is not the test's socket", other.SocketPath())
	}

	o := r.watch()
	state := func() State {
		for _, frame := range slices.Backward(o.frames) {
			if at := slices.IndexFunc(frame.Sockets, func(s Socket) bool { return s.Key == keyOf(other) }); at >= 0 {
				return frame.Sockets[at].State
			}
		}
		return Connecting
	}
	o.until("the other socket", func() bool { return state() != Connecting })
	if state() != Unconnected || other.Link.Connections() > 0 {
		t.Fatalf("it is %s, with %d connections", state(), other.Link.Connections())
	}
	r.call("list_panes", `{"socket_name":"default"}`)
	o.until("its listing", func() bool { return state() == Connected })
}

func TestBadWantsChangeNothing(t *testing.T) {
	t.Parallel()
	r := newRig(t, Config{}, 0)
	r.tmux.Session("work")
	o := r.watch()
	for _, id := range []string{"%0 ; kill-server", "0", "%", "%+0", "work"} {
		o.look(id, false)
		if o.until("a refusal", func() bool { return o.text.Want.Pane.ID == id }); o.text.Error != "no such pane" {
			t.Errorf("%q gave %+v", id, o.text)
		}
	}
	_, err := fmt.Fprintln(o.conn, "kill-server")
	for check(t, err); err == nil; {
		_, err = o.Next()
	}
	if os.IsTimeout(err) {
		t.Error("a viewer that sent nonsense was kept")
	}
	r.call("list_panes", `{}`)
}

func TestTheTreeSaysWhatAFollowedPaneIsDoing(t *testing.T) {
	t.Parallel()
	r := newRig(t, Config{}, 0)
	pane := r.tmux.Session("work")
	o := r.watch()
	o.untilState(Connected)
	if doing := o.socket.Panes[0].Doing; doing != "" {
		t.Errorf("a pane that is not followed is %q", doing)
	}
	r.call("run_command", `{"command":"true"}`)
	for _, step := range []struct{ keys, doing string }{{"", "prompt"}, {`printf '\033[?1049h'; sleep 600`, "full_screen"}} {
		r.tmux.Run("send-keys", "-t", pane, step.keys, "Enter")
		o.until(step.doing, func() bool { return o.socket.Panes[0].Doing == step.doing })
	}
}
