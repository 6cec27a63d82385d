package e2e

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/panewire/panewire/controlmode/tmuxtest"
)

func TestLimitsAreRefusedByName(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	term := openTerminal(t, "")
	tooLong := strings.Repeat("x", 8<<20+1)
	term.fail("paste_text", term.at(args{"text": tooLong}), "8 MiB", "nothing was sent")
	term.fail("send_keys", term.at(args{"keys": tooLong}), "8 MiB", "nothing was sent")
	term.fail("send_and_wait", term.at(args{"text": tooLong}), "8 MiB", "nothing was sent")
	term.fail("run_command", term.at(args{"command": "echo " + tooLong}), "8 MiB", "nothing was sent")
	term.fail("load_buffer", args{"content": tooLong}, "8 MiB")

	pattern := strings.Repeat("x", 4096)
	term.call("wait_for_text", term.at(args{"patterns": slices.Repeat([]string{pattern}, 64), "timeout": 0})).want("outcome", "timeout")
	term.fail("wait_for_text", term.at(args{"patterns": slices.Repeat([]string{"x"}, 65)}), "patterns", "limit is 64")
	term.fail("send_and_wait", term.at(args{"text": "touch ran", "stop": pattern + "x"}), "stop[0]", "limit is 4096")

	rows := slices.Repeat([]args{{"tool": "send_keys", "arguments": term.at(args{"keys": "touch ran"})}}, 1001)
	term.fail("call_mutating_tools_batch", args{"operations": rows}, "operations", "1000")
	term.fail("send_keys_batch", args{"operations": slices.Repeat([]args{{"keys": "touch ran"}}, 1001)}, "operations", "1000")

	term.send(`{"jsonrpc":"2.0","method":"ping","params":{"x":"` + strings.Repeat("x", 16<<20) + `"}}`)
	wantContains(t, term.notification("", 1).str("error.message"), "16 MiB")
	term.works()
	term.lacks("ran")
}

func TestAThousandWaitsDelayNoInputAndAllWake(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	term := openTerminal(t, "")
	waits := make([]*pending, 1000)
	for i := range waits {
		waits[i] = term.async("wait_for_text", term.at(args{"patterns": "at last", "timeout": 50}))
	}
	term.keys("sleep 600")
	term.runs("sleep")
	term.request("ping", nil).want("result", args{})
	term.request("tools/list", nil).get("result.tools.0")
	term.call("interrupt", term.at(args{"grace_seconds": 15})).want("stopped_by", "ctrl_c")
	if slices.ContainsFunc(waits, (*pending).done) {
		t.Fatal("a wait ended early")
	}
	term.print("at last\n")
	for _, wait := range waits {
		wait.result().want("outcome", "matched")
	}
}

// slowReader is a client that cannot keep up.
type slowReader struct{ io.ReadCloser }

func (r slowReader) Read(p []byte) (int, error) {
	time.Sleep(time.Millisecond)
	return r.ReadCloser.Read(p[:min(len(p), 4096)])
}

func TestLargeResultsArriveWholeAmongNotifications(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	tmux := tmuxtest.New(t, "")
	pane, ticking := tmux.Session("work"), tmux.Session("ticking", "while echo $((n+=1)); do sleep 0.05; done")
	p := spawn(t, tmux, nil)
	p.stdout = slowReader{p.stdout}
	term := &terminal{newClient(p), tmux, pane}
	term.initialize()
	id := term.run("seq -f %099g 3000").str("command_id")
	uri := "tmux://panes/" + ticking + "/content"
	term.request("resources/subscribe", args{"uri": uri}).get("result")
	var want []string
	for n := range 3000 {
		want = append(want, fmt.Sprintf("%099d", n+1))
	}
	tmuxtest.Eventually(t, "notifications between the results", func() bool {
		read := args{"command_id": id, "max_lines": 3000, "max_bytes": 1 << 20}
		for _, page := range []*pending{term.async("capture_since", read), term.async("capture_since", read)} {
			page.result().want("lines", want, "truncated", false)
		}
		return len(term.notifications("notifications/resources/updated")) >= 3
	})
}

// keptBytes is how much of its pane's output a command's result still reaches.
func (term *terminal) keptBytes(ran result) int {
	term.t.Helper()
	page := term.call("capture_since", args{"command_id": ran.str("command_id"), "max_lines": 1 << 20, "max_bytes": 1 << 20})
	return len(strings.Join(page.strs("lines"), "\n"))
}

func TestTranscriptsStayWithinTheirBounds(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	const perPane, total = 128 << 10, 256 << 10
	term := openTerminal(t, "", "--transcript-bytes", "128KiB", "--transcript-total-bytes", "256KiB", "--no-history")
	quiet := term.run("seq 100")
	var floods []result
	for range 5 {
		pane := term.in(personsPane(term.tmux, "new-window", "-t", "work:"))
		flood := pane.run("seq -f %063g 5000")
		flood.want("exit_status", 0, "lines_missed", true, "output_truncated_lines", 5000-len(flood.strs("output")))
		if kept := term.keptBytes(flood); kept > perPane || kept == 0 {
			t.Fatalf("one pane keeps %d bytes", kept)
		}
		floods = append(floods, flood)
	}
	kept := 0
	for _, flood := range floods {
		kept += term.keptBytes(flood)
	}
	if kept > total {
		t.Errorf("the panes keep %d bytes", kept)
	}
	term.call("capture_since", args{"command_id": quiet.str("command_id")}).want("lines", sequence(1, 100), "lines_missed", false)
}

// floodMegabytes is 1000 for the full sizes: 1 GB of lines, and 100 MB of each other kind.
func floodMegabytes(t *testing.T) int {
	megabytes, err := strconv.Atoi(cmp.Or(os.Getenv("PANEWIRE_TEST_FLOOD_MB"), "5"))
	check(t, err)
	return megabytes
}

// tmux keeps an unfinished escape sequence whole, however long it is, and hands it to whoever starts to follow the pane.
func TestAPaneCanBeFollowedInTheMiddleOfAnEndlessSequence(t *testing.T) {
	t.Parallel()
	term := openTerminal(t, "")
	flood := fmt.Sprintf(`printf 'be''fore\n\e['; head -c %d /dev/zero | tr '\0' 1; touch printed; read -r _`, floodMegabytes(t)*1e5)
	pressAsPerson(term.tmux, term.pane, flood, "Enter")
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		if _, err := os.Stat(filepath.Join(term.tmux.Dir, "printed")); err == nil {
			break
		}
	}
	wantContains(t, term.call("capture_since", term.at(nil)).text, "before")
	term.keys("")
	term.waitFor("$")
	term.works()
	term.wantPeakUnder(100)
}

func TestFloodsStayWithinMemory(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	megabytes := floodMegabytes(t)
	var flags []string
	if megabytes < 100 {
		flags = []string{"--transcript-bytes", "64KiB"}
	}
	lines, others := megabytes*1e6, megabytes*1e5
	repeated := func(char string) string { return fmt.Sprintf(`head -c %d /dev/zero | tr '\0' %s`, others, char) }
	for _, flood := range []struct {
		name, command string
		text          bool
	}{
		{"lines", fmt.Sprintf("yes $(printf %%099d 7) | head -c %d", lines), true},
		{"one line", repeated("x"), true},
		{"random bytes", fmt.Sprintf(`perl -e 'srand 1; print pack "L*", map rand 2**32, 1..250 for 1..%d'`, others/1000), true},
		{"endless title", `printf '\e]0;'; ` + repeated("x"), false},
		{"endless device string", `printf '\eP'; ` + repeated("x"), false},
		{"endless parameter", `printf '\e['; ` + repeated("1"), false},
	} {
		t.Run(flood.name, func(t *testing.T) {
			term := openTerminal(t, "", flags...)
			cursor := term.call("capture_since", term.at(nil)).str("cursor")
			wait := term.arm(args{"patterns": "never printed", "timeout": 50})
			ran := term.run(flood.command)
			for ran.is("timed_out") {
				ran = term.call("wait_for_command", args{"command_id": ran.str("command_id")})
			}
			ran.want("outcome", "exited", "exit_status", 0)
			if flood.text {
				ran.want("output_truncated", true)
				term.call("capture_since", args{"cursor": cursor}).want("lines_missed", true)
			}
			wait.cancel()
			term.works()
			term.wantPeakUnder(100)
		})
	}
}
