package e2e

import (
	"os"
	"runtime"
	"strings"
	"testing"
)

func TestASocketNameBeatsAPathFromAWeakerSource(t *testing.T) {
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
