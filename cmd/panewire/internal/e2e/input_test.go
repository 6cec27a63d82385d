package e2e

import (
	"fmt"
	"strings"
	"testing"
)

// recordInput leaves the pane writing all that it is sent to a file, byte for byte.
func (term *terminal) recordInput(name string) {
	term.t.Helper()
	term.keys("stty raw -echo; echo go$((1+1)); cat >" + name)
	term.waitFor("go2")
}

func TestSendKeysDeliversExactlyWhatItIsGiven(t *testing.T) {
	t.Parallel()
	term := openTerminal(t, "")
	term.recordInput("got")
	want := ""
	for _, text := range []string{
		"-l", "--", "a;", ";", `\;`, "#{pane_id} #(id)", "~/x $HOME", `"'\`, "é世界😀", "0x41", "a\x00b", "tab\there\nnext\x1b[A", "%1",
		strings.Repeat("0123456789é\n", 1000), strings.Repeat("large\x01\x7f世\n", 100000),
	} {
		term.call("send_keys", term.at(args{"keys": text, "enter": false}))
		want += text
	}
	term.call("send_keys", term.at(args{"keys": "Enter", "literal": true, "enter": false}))
	term.call("send_keys", term.at(args{"keys": "C-a", "enter": true}))
	term.holds("got", want+"Enter\x01\r")
	if buffers := term.tmux.Run("list-buffers"); buffers != "" {
		t.Fatalf("buffers are left: %s", buffers)
	}
}

func TestPipelinedInputArrivesInOrder(t *testing.T) {
	t.Parallel()
	term := openTerminal(t, "")
	term.recordInput("got")
	var calls []*pending
	want := ""
	for i := range 300 {
		tool, argument, text := "send_keys", args{"enter": false}, fmt.Sprintf("%d,", i)
		if argument["keys"] = text; i%10 == 0 {
			tool, argument = "paste_text", args{"text": text}
		}
		calls, want = append(calls, term.async(tool, term.at(argument))), want+text
	}
	for _, call := range calls {
		call.result()
	}
	term.holds("got", want)
}

func TestInputNeverVanishes(t *testing.T) {
	t.Parallel()
	term := openTerminal(t, "")
	term.recordInput("got")
	term.tmux.Run("copy-mode", "-t", term.pane)
	term.keys("text")
	wantContains(t, term.call("send_keys", term.at(args{"keys": "Up", "enter": false})).text, "copy mode")
	term.holds("got", "text\r\x1b[A")

	term.tmux.Run("select-pane", "-d", "-t", term.pane)
	term.fail("send_keys", term.at(args{"keys": "x"}), "turned off", "nothing was sent")
	term.fail("send_keys", args{"pane_id": "%99", "keys": "x"}, "%99", "does not exist")
	term.fail("paste_text", term.at(args{"text": strings.Repeat("x", 8<<20+1)}), "8 MiB")
}

func TestALineThatTheTerminalWouldCutIsRefused(t *testing.T) {
	t.Parallel()
	term := openTerminal(t, "")
	term.occupy("cat >got", "cat")
	term.fail("send_keys", term.at(args{"keys": strings.Repeat("x", 10000)}), "nothing was sent", "raw mode")
	term.keys("short")
	term.holds("got", "short\n")
}

func TestPasteText(t *testing.T) {
	t.Parallel()
	term := openTerminal(t, "")
	wantContains(t, term.call("paste_text", term.at(args{"text": ""})).text, "Nothing")
	wantContains(t, term.call("paste_text", term.at(args{"text": "echo pasted$((1+1))\n"})).text, "not submitted")
	term.neverSees("pasted2")
	term.keys("")
	term.waitFor("pasted2")

	term.recordInput("got")
	megabyte := strings.Repeat("line\t\x1b[m é $x\\\r\n", 1<<16)
	term.call("paste_text", term.at(args{"text": megabyte}))
	term.holds("got", megabyte)
}

func TestSendKeysBatch(t *testing.T) {
	t.Parallel()
	term := openTerminal(t, "")
	term.recordInput("got")
	rows := []args{term.at(args{"keys": "a"}), {"keys": "b", "pane_id": "%99"}, term.at(args{"keys": "c", "enter": false})}
	term.call("send_keys_batch", args{"operations": rows}).want("succeeded", 1, "failed", 1, "stopped_at", 1)
	term.call("send_keys_batch", args{"operations": rows, "on_error": "continue"}).
		want("succeeded", 2, "stopped_at", nil, "results.1.success", false, "results.2.pane_id", term.pane)
	term.holds("got", "a\ra\rc")
}

func TestPastedTextCannotEndItsOwnPaste(t *testing.T) {
	t.Parallel()
	term := openTerminal(t, "")
	term.fail("paste_text", term.at(args{"text": "log\x1b[201~\ntouch ran\n"}), "201~", "nothing was sent")
	term.works()
	term.lacks("ran")
}
