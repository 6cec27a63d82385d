package stream

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/panewire/panewire/controlmode"
	"github.com/panewire/panewire/controlmode/internal/assert"
)

func TestWhoIsPausedAroundARespawn(t *testing.T) {
	pauses, resumes := choosePauses("%1", []string{"$0"}, []string{"", "$0\txterm\tshown", "$1\txterm\telsewhere", "$1\tpanewire\tours"})
	assert.Equal(t, "pauses", pauses, []controlmode.Command{
		{"refresh-client", "-A", "%1:pause", "-t", "shown"}, {"refresh-client", "-A", "%1:pause", "-t", "ours"},
	})
	assert.Equal(t, "resumes", resumes, []controlmode.Command{{"refresh-client", "-A", "%1:continue", "-t", "shown"}})
}

// replay connects to a peer that answers each request with the next of replies, in which { and } open and close a block.
func replay(t *testing.T, c *connection, replies ...string) {
	fromPeer, peerOut := io.Pipe()
	peerIn, toPeer := io.Pipe()
	c.Conn = controlmode.NewConn(fromPeer, toPeer, controlmode.Options{OnEvent: c.Receive})
	t.Cleanup(func() { _ = c.Close() })
	go func() {
		defer peerOut.Close()
		fmt.Fprintf(peerOut, "%%begin 1 0 0\n%%end 1 0 0\n")
		for lines, block := bufio.NewScanner(peerIn), 0; lines.Scan() && len(replies) > 0; replies = replies[1:] {
			lines.Scan() // the sentinel
			for line := range strings.SplitSeq(replies[0]+"|{|parse error: unknown command: "+lines.Text()+"|!", "|") {
				if line == "{" {
					block++
				}
				if guard, ok := map[string]string{"{": "begin", "}": "end", "!": "error"}[line]; ok {
					line = fmt.Sprintf("%%%s 1 %d 1", guard, block)
				}
				fmt.Fprintln(peerOut, line)
			}
		}
	}()
}

func TestOurOwnPauseAroundARespawnIsNoGap(t *testing.T) {
	respawn := fmt.Sprintf("{|}|{|%%1\t$0\t@2\t/dev/pts/3\t%d\t80\t24\t0\t0\t\t0\t\t|}", os.Getppid())
	for version, reply := range map[string]string{
		"3.7": "{|%pause %1|}|" + respawn + "|{|%continue %1|}",
		"3.8": "{|}|%pause %1|" + respawn + "|{|}|%continue %1",
	} {
		p := newTestPane(unconnected(t), "%1")
		p.seed(false, "", "old")
		replay(t, p.from, "{|$0|}|{|$0\tpanewire\tours|}", reply+"|%output %1 new\\015\\012", "{|}", "%pause %1|{|}")
		barrier := func() {
			if _, err := p.from.Do(t.Context(), controlmode.Cmd("display-message")); err != nil {
				t.Fatal(err)
			}
		}
		assert.Equal(t, version+": error", p.from.respawn(t.Context(), "%1", p.Stream, nil), nil)
		barrier()
		assert.Equal(t, version+": process", p.Status().PID, os.Getppid())
		assert.Equal(t, version+": streamed", p.connected() == p.from, true)
		assert.Equal(t, version+": lines", strings.Fields(strings.Join(p.lines(), " ")), []string{"old", "new"})
		barrier()
		assert.Equal(t, version+": streamed after a later pause", p.connected() == p.from, false)
	}
}
