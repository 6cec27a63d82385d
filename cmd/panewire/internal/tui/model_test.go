package tui

import (
	"errors"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/panewire/panewire/cmd/panewire/internal/debugsock"
)

func callOn(id uint64, pane string) debugsock.Frame {
	call := debugsock.Call{ID: id, Tool: "capture_pane", PaneID: pane, Started: noon.Add(time.Duration(id)), Outcome: "ok"}
	return debugsock.Frame{Calls: &debugsock.Calls{Changed: []debugsock.Call{call}, Running: []uint64{7}}}
}

func TestSelectionFollowsTheAgentUntilPinned(t *testing.T) {
	b := busyBench(t, 80, 24)
	b.wants("%3", false)
	b.frame(callOn(8, "%1"))
	b.wants("%1", false)
	b.shows("Reading…", "-make serve")

	b.press("j")
	b.frame(callOn(9, "%0"))
	b.wants("%2", false)
	b.shows("pinned")

	b.press("f")
	b.wants("%0", false)

	elsewhere := callOn(10, "%1")
	elsewhere.Calls.Changed[0].Host = "ci"
	b.frame(elsewhere)
	b.wants("%0", false)
}

func TestOwnPaneIsNeverMirrored(t *testing.T) {
	b := newBench(t, 80, 24)
	b.m.ownPane = debugsock.PaneRef{Socket: ":/t/default", ID: "%3"}
	b.send(b.m.attach("")())
	b.frame(debugsock.Frame{Sockets: busyFrame().Sockets})
	b.wants("%1", false)
	b.clickOn("%3")
	b.wants("", false)
	b.shows("the pane that you are looking at")
}

func TestScrollingFreezesTheTextAndFetchesHistory(t *testing.T) {
	b := busyBench(t, 80, 24)
	b.answer(numbered(50)...)
	live := b.feed.want
	b.send(tea.MouseWheelMsg{X: 40, Y: 5, Button: tea.MouseWheelUp})
	b.wants("%3", true)
	b.frame(debugsock.Frame{Text: &debugsock.Text{Want: live, Lines: []string{"late"}}})
	b.shows("line 047", "-line 048", "-late", "paused", "↓ 3 more")

	b.frame(debugsock.Frame{Text: &debugsock.Text{Want: b.feed.want, Lines: numbered(300), Earlier: 5, Lost: true}})
	b.press("tab", "g")
	b.shows("5 earlier lines not shown", "line 001", "output was lost")
	b.press("G")
	b.wants("%3", false)
}

func TestWaitCountsDownAndItsPageGetsTheResult(t *testing.T) {
	b := busyBench(t, 80, 24)
	b.clock = noon.Add(3 * time.Second)
	b.shows(`"listening" "panic"`, "17.0s left")
	b.press("enter")
	b.shows("Call 7", "Patterns", "-Result")
	b.frame(debugsock.Frame{Calls: &debugsock.Calls{Changed: []debugsock.Call{
		{ID: 7, Tool: "wait_for_text", Outcome: "ok", Finding: "matched", Result: debugsock.Excerpt{Text: "listening on 80"}},
	}}})
	b.shows("matched", "listening on 80")
}

func TestCallThatEndedInAGapIsNoLongerInFlight(t *testing.T) {
	b := busyBench(t, 80, 24)
	b.frame(debugsock.Frame{Calls: &debugsock.Calls{Missed: 40}})
	b.shows("40 missed", "-in flight", "-left")
}

func TestSilenceIsReported(t *testing.T) {
	b := busyBench(t, 80, 24)
	b.clock = noon.Add(9 * time.Second)
	b.send(tickMsg{})
	b.shows("said nothing for 9s")
	b.frame(debugsock.Frame{})
	b.shows("-said nothing")
}

func TestFailedSocketSaysWhyAndCanBeSeen(t *testing.T) {
	b := busyBench(t, 80, 24)
	sockets := busyFrame().Sockets
	sockets[1].State, sockets[1].Error = debugsock.Failed, "ssh: connection refused"
	b.frame(debugsock.Frame{Sockets: sockets})
	b.press("G")
	b.shows("✗ ci:default: ssh: connection refused", "failed")
}

func TestTrafficPausesFiltersAndSearches(t *testing.T) {
	b := busyBench(t, 80, 24)
	b.press("t", " ")
	b.frame(debugsock.Frame{Traffic: []debugsock.Traffic{{Direction: debugsock.Command, Excerpt: debugsock.Excerpt{Text: "quit-later"}}}})
	b.shows("paused · 1 new", "-quit-later")
	b.press("p")
	b.shows("live", "quit-later")

	if b.press("f", "q") != nil {
		t.Fatal("q was taken as a command while a filter was typed")
	}
	b.shows("quit-later", "-%output", "12 lines missed")
	b.press("backspace", "OUTPUT !%1", "enter")
	b.shows("building", "-%output %1", "-quit-later")
	b.press("esc")

	b.press("/", "%output", "enter", "enter")
	b.shows("%output %1", "-building")
	b.press("esc", "n", "enter")
	b.shows("building", "-%output %1")
	b.press("esc", "/", "absent", "enter")
	b.shows("not found")
}

func TestMouse(t *testing.T) {
	b := busyBench(t, 80, 24)
	b.clickOn("todo")
	b.wants("%0", false)
	b.clickOn("make test")
	b.shows("-Arguments")
	b.clickOn("make test")
	b.shows("Call 6", `"command": "make test"`)
	b.clickOn("Metrics")
	b.shows("tmux latency")
	b.clickOn("Traffic")
	b.shows("%window-add")
}

func TestPickerKeepsItsChoiceAndReportsFailure(t *testing.T) {
	first, second := debugsock.Found{Path: "a.sock"}, debugsock.Found{Path: "b.sock"}
	b := newBench(t, 80, 24, first, second)
	b.m.open = func(path string) (feed, debugsock.Info, error) {
		return nil, debugsock.Info{}, errors.New(path + " hung up")
	}
	b.press("down")
	b.send(foundMsg{second})
	b.send(b.press("enter")())
	b.shows("Cannot attach: b.sock hung up")
	if _, quits := b.press("q")().(tea.QuitMsg); !quits {
		t.Fatal("q did not quit")
	}
}
