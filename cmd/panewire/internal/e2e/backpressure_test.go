package e2e

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/panewire/panewire/controlmode/tmuxtest"
)

// wantPeakUnder checks the peak resident memory, where the system reports it and the race detector does not inflate it.
func (p *process) wantPeakUnder(mebibytes int) {
	p.t.Helper()
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.worker()))
	if err != nil || raceEnabled() {
		return
	}
	peak, err := strconv.Atoi(string(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)[1]))
	check(p.t, err)
	p.t.Logf("peak memory %d MiB", peak>>10)
	if peak>>10 >= mebibytes {
		p.t.Errorf("the peak is not under %d MiB", mebibytes)
	}
}

func TestClientThatStopsReadingHarmsNothing(t *testing.T) {
	anyTmux(t)
	tmux := tmuxtest.New(t, "")
	pane := tmux.Session("work")
	p := spawn(t, tmux, nil)
	ask := func(id int, tool string, arguments args) {
		_, err := fmt.Fprintln(p.stdin, toJSON(t, args{"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": args{"name": tool, "arguments": arguments}}))
		check(t, err)
	}
	ask(-1, "wait_for_text", args{"pane_id": pane, "patterns": "never", "timeout": 50})
	tmuxtest.Eventually(t, "the connection", func() bool { return tmux.Run("list-clients") != "" })
	for id := range 6000 {
		ask(id, "retrieve_tools", args{"query": "pane window session", "limit": 50})
	}
	tmux.Run("send-keys", "-t", pane, "seq 50000; echo drained$((1+1))", "Enter")
	tmux.WaitFor(pane, "drained2")
	p.wantPeakUnder(100)
	p.signal(syscall.SIGTERM)
	if status := p.wait(); status != 0 {
		t.Errorf("exit status %d", status)
	}
}

func TestLargestFramesStayWithinMemory(t *testing.T) {
	anyTmux(t)
	pw := start(t, tmuxtest.New(t, ""))
	for range 3 {
		pw.fail("retrieve_tools", args{"query": strings.Repeat("x", 16<<20-200)}, `"query" must be at most 1000 bytes`)
	}
	pw.wantPeakUnder(100)
}

func TestCallPastTheLimitInFlightIsRefused(t *testing.T) {
	anyTmux(t)
	tmux := tmuxtest.New(t, "")
	wait := args{"pane_id": tmux.Session("work"), "patterns": "never", "timeout": 50}
	pw := start(t, tmux)
	for range 4096 {
		pw.async("wait_for_text", wait)
	}
	pw.fail("wait_for_text", wait, "4096 calls are in flight", "did not run")
	pw.request("ping", nil).want("result", args{})
}
