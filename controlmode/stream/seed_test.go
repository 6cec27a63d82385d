package stream

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/panewire/panewire/controlmode"
	"github.com/panewire/panewire/controlmode/conn"
	"github.com/panewire/panewire/controlmode/host"
	"github.com/panewire/panewire/controlmode/internal/assert"
	"github.com/panewire/panewire/controlmode/internal/workers"
	"github.com/panewire/panewire/controlmode/secret"
	"github.com/panewire/panewire/controlmode/socket"
	"github.com/panewire/panewire/controlmode/transcript"
)

// unconnected is a Set that never runs tmux.
func unconnected(t *testing.T) *Set {
	hub := &Hub{Workers: workers.NewGroup(), Vault: &secret.Vault{}, PaneBytes: 8 << 20, TotalBytes: 128 << 20}
	machine := socket.NewMachine(host.Local(), "/nonexistent", socket.NewCaller(socket.Caller{}))
	t.Cleanup(func() {
		hub.Workers.Stop()
		hub.Workers.Wait()
		_ = machine.Close()
	})
	at := socket.Socket{Machine: machine, Path: filepath.Join(t.TempDir(), "test")}
	set, _ := NewSet(hub, at, conn.Options{Workers: hub.Workers, Held: func() bool { return false }}, nil)
	return set
}

func newConnection(s *Set) *connection { return observer{s}.Open(&conn.Connection{}).(*connection) }

// testPane plays tmux's part for one stream.
type testPane struct {
	*Stream
	from *connection
}

func newTestPane(s *Set, id string) testPane {
	s.mu.Lock()
	defer s.mu.Unlock()
	return testPane{s.newStream(id), newConnection(s)}
}

// seed shows lines with the cursor below them, and prints overtaking between the request and its reply.
func (p testPane) seed(partial bool, overtaking string, lines ...string) {
	p.connection, p.holding = p.from, true
	p.from.own(p.Stream)
	if overtaking != "" {
		p.print(overtaking)
	}
	found := facts{id: p.id, pid: os.Getpid(), width: 80, height: len(lines) + 1}
	p.applySeed(p.from, found, transcript.Snapshot{Width: 80, Height: found.height, Lines: append(lines, ""), CursorY: len(lines)}, partial)
}

func (p testPane) print(text string) {
	p.from.Receive(&controlmode.Output{Pane: p.id, Data: []byte(text)})
}

func (p testPane) lines() (lines []string) {
	p.View(func(v View) { lines = v.Text.Read(transcript.Query{}).Lines })
	return lines
}

func TestSeedReadsAsMuchHistoryAsItsOccasionNeeds(t *testing.T) {
	for _, c := range []struct {
		first, lean bool
		history     int
	}{{true, false, 2000}, {false, false, 20000}, {true, true, 0}, {false, true, 0}} {
		history, cmds := seedCommands("%1", "$0", c.first, c.lean)
		what := fmt.Sprintf("%+v", c)
		assert.Equal(t, what, history, c.history)
		assert.Equal(t, what, cmds[2][len(cmds[2])-1], fmt.Sprint(-c.history))
		assert.Equal(t, what+" reads the unfinished sequence", slices.Contains(cmds[4], "-P"), !c.lean)
		assert.Equal(t, what, cmds[5:], []controlmode.Command{{"refresh-client", "-A", "%1:continue"}})
	}
}

func TestReadSeed(t *testing.T) {
	const pane = "%1\t$0\t@2\t/dev/pts/3\t42\t80\t24\t0\t1\t\t0\t\t"
	const main, alternate = "5\t1\t0\t23\t0\t0\t0\t0\t0\t1\t7\t2000", "5\t1\t2\t20\t1\t3\t4\t1\t1\t0\t7\t2000"

	found, screen, ok := readSeed(assert.Blocks(pane, main, "a\nb", "stale", "\x1b[3", ""), "%1", "$0")
	assert.Equal(t, "ok", ok, true)
	assert.Equal(t, "facts", found, facts{id: "%1", session: "$0", window: "@2", tty: "/dev/pts/3", pid: 42, width: 80, height: 24, remains: true})
	assert.Equal(t, "history", screen.history, 7)
	assert.Equal(t, "main screen", screen.Snapshot, transcript.Snapshot{
		Width: 80, Height: 24, CursorX: 5, CursorY: 1, ScrollBottom: 23, Lines: []string{"a", "b"}, Pending: "\x1b[3",
	})
	_, screen, _ = readSeed(assert.Blocks(pane, alternate, "top", "shell", "", ""), "%1", "$0")
	assert.Equal(t, "alternate screen", screen.Snapshot, transcript.Snapshot{
		Width: 80, Height: 24, CursorX: 5, CursorY: 1, ScrollTop: 2, ScrollBottom: 20, Alternate: true, SavedX: 3, SavedY: 4,
		Insert: true, Origin: true, NoWrap: true, Lines: []string{"top"}, Saved: []string{"shell"},
	})

	for what, reply := range map[string][]controlmode.Block{
		"a reply that an error cut":  assert.Blocks(pane, main, "a"),
		"a block that a hook added":  assert.Blocks(pane, main, "a", "", "", "", "hook"),
		"another pane":               assert.Blocks(strings.Replace(pane, "%1", "%11", 1), main, "a", "", "", ""),
		"a pane in another session":  assert.Blocks(strings.Replace(pane, "$0", "$1", 1), main, "a", "", "", ""),
		"a row with too few columns": assert.Blocks(pane, "5\t1", "a", "", "", ""),
	} {
		if _, _, ok := readSeed(reply, "%1", "$0"); ok {
			t.Errorf("%s was taken for a seed", what)
		}
	}
}

func TestWhatNeedsANewSeed(t *testing.T) {
	for what, c := range map[string]struct {
		found facts
		known processState
		want  bool
	}{
		"nothing new":                       {facts{pid: 1}, processState{}, false},
		"a respawn":                         {facts{pid: 2}, processState{dead: true}, true},
		"a death":                           {facts{pid: 1, dead: true}, processState{exited: true}, true},
		"a death that is known":             {facts{pid: 1, dead: true}, processState{dead: true}, false},
		"a death that the wrapper reported": {facts{pid: 1, dead: true}, processState{reported: true}, false},
	} {
		assert.Equal(t, what, c.found.needSeed(1, c.known), c.want)
	}
}

func TestWhenAStreamIsCheckedUnprompted(t *testing.T) {
	const ms = time.Millisecond
	for what, c := range map[string]struct {
		process         processState
		last            time.Duration
		failed, watched bool
		want            time.Duration
	}{
		"all is well":                    {watched: true},
		"a failure that nobody waits on": {failed: true},
		"a first failure":                {failed: true, watched: true, want: 100 * ms},
		"many failures":                  {last: 4000 * ms, failed: true, watched: true, want: 5000 * ms},
		"an exit that tmux has not seen": {process: processState{exited: true}, last: 4 * ms, want: 16 * ms},
		"the same, a second later":       {process: processState{exited: true}, last: 1000 * ms},
		"the same, under a wait":         {process: processState{exited: true}, last: 1000 * ms, watched: true, want: 1000 * ms},
		"a remote process":               {process: processState{blind: true}, watched: true, want: 1000 * ms},
		"a dead remote process":          {process: processState{blind: true, dead: true}, watched: true},
	} {
		assert.Equal(t, what, c.process.retry(c.last, c.failed, c.watched), c.want)
	}
}

func TestOutputThatOvertakesASeedComesAfterIt(t *testing.T) {
	pane := newTestPane(unconnected(t), "%1")
	pane.seed(true, "late\r\n", "early")
	assert.Equal(t, "lines", pane.lines(), []string{"early", "late"})
	assert.Equal(t, "partial", pane.Status().Partial, true)
}

func TestASeedAfterAGapAddsOnlyWhatIsNew(t *testing.T) {
	pane := newTestPane(unconnected(t), "%1")
	pane.seed(false, "", "one")
	pane.seed(true, "", "one")
	assert.Equal(t, "it has printed", !pane.Status().OutputAt.IsZero(), false)
	assert.Equal(t, "partial, which only the first seed decides", pane.Status().Partial, false)
	pane.seed(false, "", "one", "two")
	assert.Equal(t, "it has printed", !pane.Status().OutputAt.IsZero(), true)
	assert.Equal(t, "lines", pane.lines(), []string{"one", "two"})
}

func TestASeedFromAnEarlierConnectionIsIgnored(t *testing.T) {
	server := unconnected(t)
	pane := newTestPane(server, "%1")
	pane.connection, pane.holding = pane.from, true
	pane.applySeed(newConnection(server), facts{pid: 1}, transcript.Snapshot{Lines: []string{"stale"}}, false)
	assert.Equal(t, "still seeding", pane.seeding(), true)
	assert.Equal(t, "lines", len(pane.lines()), 0)
}

// drain returns the events that a subscriber has been given.
func drain(next func(context.Context) (Event, int, error)) (events []Event) {
	ended, cancel := context.WithCancel(context.Background())
	cancel()
	for e, _, err := next(ended); err == nil; e, _, err = next(ended) {
		events = append(events, e)
	}
	return events
}
