package e2e

import (
	"encoding/json"
	"os"
	"runtime"
	"strings"
	"testing"
)

func TestASocketNameBeatsAPathFromAWeakerSource(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	term := openTerminal(t, "")
	path := "LIBTMUX_SOCKET_PATH=" + term.tmux.Socket
	startEnv(t, term.tmux, []string{path}, "--socket-name", "agents").call("list_sessions", nil).want("total", 0)
	startEnv(t, term.tmux, []string{path, "PANEWIRE_SOCKET=agents"}).call("list_sessions", nil).want("total", 0)
	startEnv(t, term.tmux, []string{path, "LIBTMUX_SOCKET=agents", "LIBTMUX_MCP_WAIT_MAX_SECONDS=7200"}).call("list_sessions", nil).want("total", 1)
}

func TestWhatOnlyLooksUsableIsRefusedBeforeAnythingChanges(t *testing.T) {
	t.Parallel()
	term := openTerminal(t, "")
	term.takeAsMade()
	for _, first := range []string{"#!/missing/sh", "#!/bin/sh\r", "#!/usr/bin/env missing-program"} {
		term.fail("respawn_pane", term.at(args{"shell": term.file("script", first+"\ntrue\n")}), "nothing was changed", "#!")
	}
	term.fail("respawn_pane", term.at(args{"shell": "env A=b missing-program"}), "nothing was changed", "missing-program")
	if runtime.GOOS == "linux" {
		term.fail("pipe_pane", term.at(args{"output_path": "/proc/missing"}), "/proc/missing")
	}
	term.fail("set_option", args{"option": "mouse", "value": "", "global_": true}, "toggle")
	term.call("set_option", args{"option": "status-left", "value": "", "global_": true})
	term.works()
}

func TestEachRowOfSendKeysBatchIsAudited(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	audit := t.TempDir() + "/audit"
	term := openTerminal(t, "", "--audit-log", audit)
	term.call("send_keys_batch", args{"operations": []args{term.at(args{"keys": "# private"}), {"keys": "x", "pane_id": "%99"}}})
	logged, err := os.ReadFile(audit)
	check(t, err)
	records := strings.Split(strings.TrimSpace(string(logged)), "\n")
	if len(records) != 3 || strings.Contains(string(logged), "private") {
		t.Fatalf("the log is:\n%s", logged)
	}
	parseValue(t, records[1]).want("tool", "send_keys", "outcome", "error", "batch", parseValue(t, records[2]).num("call"))
}

func TestAnEmptyTargetIsNotTheDefaultOne(t *testing.T) {
	t.Parallel()
	term := openTerminal(t, "", "--safety", "destructive")
	term.fail("send_keys", args{"keys": "touch typed", "pane_id": ""}, `"pane_id" is empty`)
	term.fail("send_keys_batch", args{"operations": []args{{"keys": "touch typed", "session_name": ""}}}, "is empty")
	term.fail("clear_pane", args{"pane_id": "", "window_id": ""}, "is empty")
	term.fail("set_environment", args{"name": "A", "value": "1", "session_name": ""}, "is empty")
	term.fail("kill_server", args{"socket_name": ""}, "is empty")
	term.call("run_command", term.at(args{"command": "true", "session_name": "", "socket_name": ""})).want("exit_status", 0)
	term.lacks("typed")
}

func TestArgumentsThatTmuxWouldReadOtherwiseAreRefused(t *testing.T) {
	t.Parallel()
	term := openTerminal(t, "")
	term.takeAsMade()
	term.tmux.Session("other")
	attachPerson(t, term.tmux, "work", "100", "30")
	panes := func() string {
		return term.tmux.Run("list-panes", "-a", "-F", "#{session_name} #{window_index} #{pane_pid} #{status} #{pane_synchronized}")
	}
	before := panes()
	term.fail("move_window", args{"session_name": "work", "destination_session": "other"}, "last window", "person")
	term.fail("move_window", nil, "destination_index")
	term.fail("set_option", args{"option": "status", "value": "off", "scope": "server", "target": "work"}, "nothing was changed")
	term.fail("set_option", args{"option": "synchronize-panes", "value": "on", "scope": "pane", "target": term.pane, "global_": true}, "nothing was changed")
	term.fail("select_pane", term.at(args{"direction": "down"}), "either")
	term.fail("select_window", args{"window_index": 0, "direction": "next"}, "or else")
	term.fail("capture_pane", term.at(args{"start": 5, "end": 2}), "before their start")
	term.fail("search_panes", args{"pattern": "x", "content_end": -1}, "before their start")
	for _, program := range []string{"~/absent", "cd / && absent-program"} {
		term.fail("respawn_pane", term.at(args{"shell": program}), "nothing was changed", "absent")
	}
	if now := panes(); now != before {
		t.Fatalf("tmux has changed to:\n%s\nfrom:\n%s", now, before)
	}
}

func TestRespawnSparesAPaneWhoseProgramIsGone(t *testing.T) {
	t.Parallel()
	term := openTerminal(t, "")
	script := term.file("serve", "#!/bin/sh\necho up; exec cat\n")
	job := term.in(term.call("split_window", term.at(args{"shell": "~/serve"})).str("pane_id"))
	job.call("respawn_pane", job.at(args{"shell": script + " --flag"}))
	term.tmux.WaitFor(job.pane, "up")
	check(t, os.Remove(script))
	job.fail("respawn_pane", job.at(nil), "nothing was changed", script)
	job.call("get_pane_info", job.at(nil)).want("pane_dead", false)
}

func TestAnswersKeepWhatTmuxOrJSONWouldDrop(t *testing.T) {
	t.Parallel()
	term := openTerminal(t, "")
	term.run(`read -p "Pass""word: " x`).want("outcome", "awaiting_input")
	term.call("search_panes", args{"pattern": "Password: "}).want("total_panes_matched", 1)
	wantContains(t, term.call("split_window", term.at(args{"size": 500})).str("note"), "not the size asked for")
	for _, number := range []json.Number{"12345678901234567891", "1.10"} {
		term.call("set_environment", args{"name": "ID", "value": number}).want("value", string(number))
	}
}
