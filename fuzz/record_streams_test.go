//go:build record

package fuzz

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/panewire/panewire/controlmode/tmuxtest"
)

// TestRecordStream writes the parser's seed for the tmux under test:
//
//	PANEWIRE_TEST_TMUX=/path/to/tmux go test -tags record -run TestRecordStream ./fuzz
func TestRecordStream(t *testing.T) {
	server := tmuxtest.New(t, `set -g automatic-rename off ; set-hook -g after-new-window "display -p hook"`)
	server.Session("main", "cat")
	client := exec.CommandContext(t.Context(), tmuxtest.Binary(), "-u", "-N", "-S", server.Socket, "-C", "attach")
	client.Env = server.Env()
	in, inErr := client.StdinPipe()
	out, outErr := client.StdoutPipe()
	if err := errors.Join(inErr, outErr, client.Start()); err != nil {
		t.Fatal(err)
	}
	var stream bytes.Buffer
	lines := bufio.NewScanner(out)
	readUntil := func(text string, from int) {
		for !bytes.Contains(stream.Bytes()[from:], []byte(text)) && lines.Scan() {
			stream.WriteString(lines.Text() + "\n")
		}
	}
	readUntil("%session-changed", 0)
	for _, step := range [][2]string{
		{`new-window "printf '\\033[1mb\\\\old\\t\303\251\\377 done\\n'; cat" ; display -p second`, "done"},
		{`split-window -h cat ; split-window -v cat ; rename-window "a b" ; rename-session other`},
		{`set-buffer "x\n%end 1 2 1\n%exit" ; show-buffer ; delete-buffer`},
		{`display -p a ; kill-window -t @99 ; display -p skipped`},
		{`if -F 1 "display -p nested" ; load-buffer /missing ; display hello`},
		{`refresh-client -A "%0:pause" ; refresh-client -A "%0:continue" ; copy-mode ; copy-mode -q`},
		{`refresh-client -f pause-after=60 ; send-keys typed Enter`, "typed"},
		{`refresh-client -B "s:%0:#{pane_id}"`, "%subscription-changed"},
		{`new-session -d -s more -n more cat ; kill-window`},
	} {
		from := stream.Len()
		_, _ = fmt.Fprintf(in, "%s\n%s\n", step[0], streamSentinel)
		readUntil(streamSentinel, from)
		readUntil(step[1], from)
	}
	_ = in.Close()
	readUntil("%exit\n", stream.Len())
	_ = client.Wait()
	version := strings.ReplaceAll(server.Run("-V"), " ", "-")
	if err := os.WriteFile("testdata/streams/"+version+".txt", stream.Bytes(), 0o644); err != nil {
		t.Fatal(err)
	}
}
