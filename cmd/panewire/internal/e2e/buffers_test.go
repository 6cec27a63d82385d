package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/panewire/panewire/controlmode/sshtest"
	"github.com/panewire/panewire/controlmode/tmuxtest"
)

func TestBuffersKeepAnyBytes(t *testing.T) {
	t.Parallel()
	tmux := tmuxtest.New(t, allMade)
	tmux.Session("work")
	pw, other := start(t, tmux), start(t, tmux)
	for _, content := range append(awkwardValues(), "\n", "\x00", "a\x001\n\x00") {
		loaded := pw.call("load_buffer", args{"content": content, "logical_name": "my.name"})
		loaded.want("logical_name", "my.name")
		buffer := args{"buffer_name": loaded.str("buffer_name")}
		other.call("show_buffer", buffer).want("content", content, "content_truncated", false)
		other.call("delete_buffer", buffer)
		pw.fail("show_buffer", buffer, "does not exist")
		pw.fail("delete_buffer", buffer, "does not exist")
		pw.fail("paste_buffer", buffer, "does not exist")
	}
	if left := tmux.Run("list-buffer", "-F", "#{buffer_name}"); strings.Contains(left, "panewire") {
		t.Errorf("buffers are left: %s", left)
	}
	pw.fail("load_buffer", args{"content": "x", "logical_name": "a b"}, "logical_name")
}

func TestLargeBuffers(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	tmux := tmuxtest.New(t, "")
	tmux.Session("work")
	pw := start(t, tmux)
	line := strings.Repeat("x", 1023) + "\n"
	content := strings.Repeat(line, 8<<10)
	pw.fail("load_buffer", args{"content": content + "x"}, "8 MiB")
	buffer := pw.call("load_buffer", args{"content": content}).str("buffer_name")
	pw.call("show_buffer", args{"buffer_name": buffer}).
		want("content", strings.Repeat(line, 31), "content_truncated", true, "content_truncated_lines", 8<<10-31, "content_truncated_bytes", 8<<20-31<<10)
}

func TestOtherBuffersAreOutOfReach(t *testing.T) {
	t.Parallel()
	tmux := tmuxtest.New(t, allMade)
	tmux.Session("work")
	tmux.Run("set-buffe", "-b", "buffer0", "password", ";", "set-buffe", "-b", "panewire_mine", "password")
	pw := start(t, tmux)
	for _, tool := range []string{"show_buffer", "paste_buffer", "delete_buffer"} {
		for _, name := range []string{"buffer0", "panewire_mine", ""} {
			pw.fail(tool, args{"buffer_name": name}, "out of reach by design")
		}
	}
	wantContains(t, tmux.Run("show-buffe", "-b", "buffer0"), "password")
}

func TestPasteBuffer(t *testing.T) {
	t.Parallel()
	tmux := tmuxtest.New(t, "")
	file := filepath.Join(tmux.Dir, "pasted")
	pane := showing(tmux, "work", `stty raw -echo; printf '\033[?2004hready'; cat >`+file, "ready")
	pw := start(t, tmux)
	content := strings.Repeat("a\x00\x1b[m\té\r\n", 10000)
	buffer, empty := pw.call("load_buffer", args{"content": content}), pw.call("load_buffer", args{"content": ""})

	wantContains(t, pw.call("paste_buffer", args{"pane_id": pane, "buffer_name": empty.str("buffer_name")}).text, "nothing was sent")
	wantContains(t, pw.call("paste_buffer", args{"pane_id": pane, "buffer_name": buffer.str("buffer_name")}).text, "not submitted")
	pw.call("enter_copy_mode", args{"pane_id": pane})
	pw.call("paste_buffer", args{"pane_id": pane, "buffer_name": buffer.str("buffer_name"), "bracket": false})
	wantFileToHold(t, file, "\x1b[200~"+content+"\x1b[201~"+content)
}

func TestDeadPanesTakeNoPasteOrPipe(t *testing.T) {
	t.Parallel()
	tmux := tmuxtest.New(t, "set -g remain-on-exit on")
	pane := tmux.Session("work", "true")
	tmuxtest.Eventually(t, "the pane's death", func() bool { return tmux.Show(pane, "pane_dead") == "1" })
	pw := start(t, tmux)
	buffer := pw.call("load_buffer", args{"content": "x"}).str("buffer_name")
	for i := range tmuxtest.Rounds(20) {
		pw.fail("paste_buffer", args{"pane_id": pane, "buffer_name": buffer}, "dead")
		pw.fail("pipe_pane", args{"pane_id": pane, "output_path": filepath.Join(tmux.Dir, fmt.Sprint(i))}, "dead")
	}
	pw.call("clear_pane", args{"pane_id": pane})
	pw.call("snapshot_pane", args{"pane_id": pane}).want("pane_dead", true)
}

func TestAWaitFindsTheAnswerToAPastedBuffer(t *testing.T) {
	t.Parallel()
	tmux := tmuxtest.New(t, "")
	pane := showing(tmux, "work", `echo ready; read line; echo "got $line"`, "ready")
	pw := start(t, tmux)
	pw.call("paste_buffer", args{"pane_id": pane, "buffer_name": pw.call("load_buffer", args{"content": "ping\n"}).str("buffer_name")})
	tmux.WaitFor(pane, "got ping")
	pw.call("wait_for_text", args{"pane_id": pane, "patterns": []string{"ping"}}).want("matched_lines", []string{"got ping"})
}

// These tools start a tmux process of their own, beside the connection.
func TestBuffersAndChannelsOverSSH(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	tmux := tmuxtest.New(t, "")
	tmux.Session("work")
	sshd := sshtest.Start(t, tmux.Env())
	pw := start(t, tmux, "--ssh", sshd.Destination, "--ssh-config", sshd.ConfigFile)

	content := strings.Repeat("a\x00\n'é", 200000) + "\n\n"
	buffer := pw.call("load_buffer", args{"content": content}).str("buffer_name")
	pw.call("show_buffer", args{"buffer_name": buffer, "max_lines": 3}).want("content", "'éa\x00\n'é\n\n", "content_truncated_lines", 199999)

	channel := filepath.Base(tmux.Dir)
	pw.fail("wait_for_channel", args{"channel": channel, "timeout": 0.2}, "timeout")
	tmux.Run("wait-fo", "-S", channel)
	pw.call("wait_for_channel", args{"channel": channel})
}
