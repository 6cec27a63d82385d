package stream

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/panewire/panewire/controlmode"
	"github.com/panewire/panewire/controlmode/internal/assert"
	"github.com/panewire/panewire/controlmode/secret"
	"github.com/panewire/panewire/controlmode/transcript"
)

func wires(events []Event) (lines []string) {
	for _, e := range events {
		if output, ok := e.Wire.(*controlmode.Output); ok {
			lines = append(lines, string(output.Data))
		} else {
			lines = append(lines, e.Wire.String())
		}
	}
	return lines
}

func TestAFollowerGetsEachLineOnceWheneverItJoins(t *testing.T) {
	const lines = 2000
	server := unconnected(t)
	pane := newTestPane(server, "%1")
	pane.seed(false, "")
	var want []string
	for i := range lines {
		want = append(want, fmt.Sprint(i))
	}
	var followers []*Follower
	starts := make([][]string, 20)
	var joining sync.WaitGroup
	for i, line := range want {
		if i%100 == 0 {
			f := server.NewFollower(lines)
			defer f.Close()
			followers = append(followers, f)
			joining.Go(func() { f.Add(pane.Stream, func(v View) { starts[i/100] = v.Text.Read(transcript.Query{}).Lines }) })
		}
		pane.print(line + "\r\n")
	}
	joining.Wait()
	for i, f := range followers {
		assert.Equal(t, "lines", append(starts[i], strings.Fields(strings.Join(wires(drain(f.Next)), ""))...), want)
	}
}

func TestEventsCarryTheirPaneAndPosition(t *testing.T) {
	server := unconnected(t)
	pane, other := newTestPane(server, "%1"), newTestPane(server, "%2")
	pane.seed(false, "")
	other.seed(false, "")
	f, bus := server.NewFollower(8), server.hub.Subscribe(8)
	defer f.Close()
	f.Add(pane.Stream, nil)
	f.Add(pane.Stream, func(View) { t.Error("the pane was added twice") })
	pane.print("abc")
	pane.print("de")
	assert.Equal(t, "position on the bus", drain(bus.Next)[1].Pos, 5)
	other.print("not added")
	pane.seed(false, "held", "abcde")
	events := drain(f.Next)
	assert.Equal(t, "events", wires(events), []string{"abc", "de", "gap: the pane's stream was interrupted", "held"})
	assert.Equal(t, "positions", []transcript.Pos{events[0].Pos, events[1].Pos}, []transcript.Pos{3, 5})
	pane.View(func(v View) {
		afterGap, _ := v.Text.Journal(nil, events[2].Pos, 100)
		assert.Equal(t, "the text after the gap's position", strings.TrimSpace(string(afterGap)), "held")
		assert.Equal(t, "the last position", events[3].Pos, v.Text.Now().Pos)
	})
	assert.Equal(t, "the gap's pane", events[2].PaneID, "%1")
}

func TestNoEventShowsASecret(t *testing.T) {
	server := unconnected(t)
	pane := newTestPane(server, "%1")
	pane.seed(false, "")
	f, bus := server.NewFollower(8), server.hub.Subscribe(8)
	defer f.Close()
	f.Add(pane.Stream, nil)
	pane.store(nil, secret.NewEntry(secret.Sent, "", "hunter2"))
	pane.print("hunter2")
	pane.from.Receive(&controlmode.Notification{Kind: controlmode.WindowRenamed, Line: "%window-renamed @1 hunter2", Window: "@1", Text: "hunter2"})
	pane.from.Receive(&controlmode.Notification{Kind: controlmode.SessionRenamed, Line: "%session-renamed $1 a hunter2", Session: "$1", Text: "a hunter2"})
	pane.from.Receive(&controlmode.Notification{Kind: controlmode.Text, Line: "hunter2!"})
	want := []string{"[secret]", "%window-renamed @1 [secret]", "%session-renamed $1 a [secret]", "[secret]!"}
	assert.Equal(t, "the follower's", wires(drain(f.Next)), want)
	assert.Equal(t, "the bus's", wires(drain(bus.Next)), want)
}

func TestWhatWakesAFollower(t *testing.T) {
	server := unconnected(t)
	pane := newTestPane(server, "%1")
	pane.seed(false, "")
	f := server.NewFollower(0)
	f.Add(pane.Stream, nil)
	pane.from.Receive(&controlmode.Notification{Kind: controlmode.Text, Line: "a hook prints"})
	assert.Equal(t, "wake-ups for text", len(f.wake), 0)
	for _, change := range []func(){
		func() { pane.print("x") },
		func() { pane.from.Receive(&controlmode.Notification{Kind: controlmode.SessionsChanged}) },
		func() { pane.retire(false) },
	} {
		change()
		assert.Equal(t, "wake-ups", len(f.wake), 1)
		assert.Equal(t, "Await", f.Await(t.Context(), 0, time.Minute), true)
	}
	f.Close()
	_, unused := server.link.Unused()
	assert.Equal(t, "unheld after Close", unused, true)
}
