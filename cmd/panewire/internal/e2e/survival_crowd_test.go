package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/panewire/panewire/controlmode/tmuxtest"
)

const crowdSize = 8

// crowd runs work crowdSize times at once, whatever -parallel allows.
func crowd(t *testing.T, work func(t *testing.T, member int)) {
	var members sync.WaitGroup
	for member := range crowdSize {
		members.Go(func() { t.Run(strconv.Itoa(member), func(t *testing.T) { work(t, member) }) })
	}
	members.Wait()
}

// halfApart gives every other member a connection of its own, beside the one that the rest share.
func halfApart(member int) string { return fmt.Sprint("--no-daemon=", member%2 == 0) }

func wantNoClients(t *testing.T, tmux *tmuxtest.Server) {
	t.Helper()
	tmuxtest.Eventually(t, "every client to leave", func() bool { return tmux.Run("list-clients") == "" })
}

// Up to 3.6a, tmux crashes when it announces something to all clients while a control client is connecting.
func TestTmuxSurvivesACrowdComingAndGoing(t *testing.T) {
	t.Parallel()
	tmux, _ := precious(t, "")
	crowd(t, func(t *testing.T, member int) {
		for round := range tmuxtest.Rounds(4) {
			pw, name := start(t, tmux, "--safety", "destructive", halfApart(member)), fmt.Sprintf("m%d-%d", member, round)
			pane := pw.call("create_session", args{"session_name": name}).str("active_pane_id")
			pw.call("run_command", args{"pane_id": pane, "command": "echo " + name}).want("output", []string{name})
			pw.call("paste_text", args{"pane_id": pane, "text": "x"})
			pw.call("rename_session", args{"session_name": name, "new_name": name + "-old"})
			pw.call("kill_session", args{"session_name": name + "-old"})
			if status := pw.stop(); status != 0 {
				t.Fatalf("panewire exited with %d", status)
			}
		}
	})
	wantNoClients(t, tmux)
}

func TestTmuxSurvivesACrowdDisconnectingWhenIdle(t *testing.T) {
	t.Parallel()
	tmux, _ := precious(t, "")
	crowd(t, func(t *testing.T, member int) {
		pw := start(t, tmux, "--no-daemon", "--idle-disconnect", "1ms", "--log-level", "debug")
		pane := pw.call("create_window", args{"session_name": "keep"}).str("active_pane_id")
		for range tmuxtest.Rounds(15) {
			pw.call("enter_copy_mode", args{"pane_id": pane})
			// This key has to leave copy mode, which tmux announces.
			pw.call("send_keys", args{"pane_id": pane, "keys": "Left", "enter": false})
			tmuxtest.Eventually(t, "the disconnect", func() bool {
				return strings.Count(pw.stderr(), "detached") == strings.Count(pw.stderr(), "attached")
			})
		}
	})
	wantNoClients(t, tmux)
}

func TestTmuxSurvivesACrowdKillingEachOthersSessions(t *testing.T) {
	t.Parallel()
	tmux, _ := precious(t, "set -g detach-on-destroy on")
	var killed atomic.Int64
	crowd(t, func(t *testing.T, member int) {
		pw := start(t, tmux, "--safety", "destructive", halfApart(member))
		for round := range tmuxtest.Rounds(12) {
			pw.async("create_session", args{"session_name": fmt.Sprintf("m%d-%d", member, round)}).response()
			sessions := pw.call("list_sessions", args{"filters": args{"session_name__startswith": "m"}}).list("result")
			// Following a pane attaches to its session. Others may have killed that by now, so calls may fail.
			for _, session := range sessions[:min(3, len(sessions))] {
				pw.async("capture_since", args{"pane_id": session.str("active_pane_id")}).response()
			}
			if len(sessions) > 0 && !pw.async("kill_session", args{"session_id": sessions[round%len(sessions)].str("session_id")}).failed() {
				killed.Add(1)
			}
		}
		pw.call("get_session_info", args{"session_name": "keep"})
	})
	if killed.Load() < int64(tmuxtest.Rounds(12)) {
		t.Fatalf("only %d sessions were killed", killed.Load())
	}
	wantNoClients(t, tmux)
}

// Up to 3.6a, tmux crashes when it loses a control client that has only half introduced itself.
func TestTmuxSurvivesPanewireKilledWhileItConnects(t *testing.T) {
	t.Parallel()
	tmux, _ := precious(t, "")
	// This tmux says when the control client starts, so that the kill can sweep its first milliseconds.
	telling := standIn(t, tmux, `case $* in *' -C '*) echo $$ >"$STARTING" ;; esac; exec tmux "$@"`)
	fifo := filepath.Join(tmux.Dir, "starting")
	check(t, syscall.Mkfifo(fifo, 0o600))
	starting, err := os.OpenFile(fifo, os.O_RDWR, 0)
	check(t, err)
	defer starting.Close()

	const sweep = 4800 * time.Microsecond
	steps := tmuxtest.Rounds(120)
	for step := range steps {
		pw := startEnv(t, tmux, []string{"STARTING=" + fifo}, "--tmux-bin", telling, "--no-daemon")
		pw.async("list_sessions", nil)
		_ = starting.SetReadDeadline(time.Now().Add(patience)) // macOS has none for a FIFO.
		var client int
		_, err := fmt.Fscanln(starting, &client)
		check(t, err)
		time.Sleep(sweep * time.Duration(step) / time.Duration(steps))
		pw.signal(os.Kill)
		pw.wait()
		awaitGone(t, client) // tmux does not list one that is connecting, whose leaving could meet the next one's coming.
		wantNoClients(t, tmux)
	}
}
