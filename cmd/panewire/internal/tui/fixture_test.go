package tui

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/panewire/panewire/cmd/panewire/internal/debugsock"
)

var noon = time.Date(2026, 3, 4, 12, 0, 0, 0, time.UTC)

func ago(seconds float64) time.Time { return noon.Add(-time.Duration(seconds * float64(time.Second))) }

// scriptedFeed records what the model asks for. Tests hand it frames themselves.
type scriptedFeed struct{ want debugsock.Want }

func (f *scriptedFeed) Act(debugsock.Act) bool { return false }

func (f *scriptedFeed) Want(want debugsock.Want) { f.want = want }

func (f *scriptedFeed) Next() (debugsock.Frame, error) {
	return debugsock.Frame{}, errors.New("a test read its own feed")
}

// bench is a model with a stopped clock.
type bench struct {
	t     testing.TB
	m     *model
	feed  *scriptedFeed
	clock time.Time
}

var agent = debugsock.Info{
	Version: "v1.0.0", PID: 4242, Dir: "/home/pat/shop", Started: ago(900), Transport: "stdio", Safety: "mutating", Clients: []string{"agent"},
}

func newBench(t testing.TB, width, height int, servers ...debugsock.Found) *bench {
	b := &bench{t: t, feed: &scriptedFeed{}, clock: noon}
	b.m = newModel(world{
		now: func() time.Time { return b.clock }, home: "/home/pat",
		open: func(string) (feed, debugsock.Info, error) { return b.feed, agent, nil },
	}, servers)
	b.send(tea.WindowSizeMsg{Width: width, Height: height})
	return b
}

// busyBench is attached to a server in the middle of some work.
func busyBench(t testing.TB, width, height int) *bench {
	b := newBench(t, width, height)
	b.send(b.m.attach("agent.sock")())
	b.frame(busyFrame())
	b.answer("$ make serve", "building\tassets", "日本語 is two cells wide", strings.Repeat("a long line ", 9), "compiling…")
	return b
}

func (b *bench) send(msg tea.Msg) tea.Cmd {
	_, cmd := b.m.Update(msg)
	return cmd
}

func (b *bench) frame(frame debugsock.Frame) { b.send(frameMsg{feed: b.feed, frame: frame}) }

// answer sends the text of the pane that the model wants.
func (b *bench) answer(lines ...string) {
	b.frame(debugsock.Frame{Text: &debugsock.Text{Want: b.feed.want, Kind: debugsock.Transcript, Lines: lines}})
}

var namedKeys = map[string]rune{
	"enter": tea.KeyEnter, "esc": tea.KeyEscape, "tab": tea.KeyTab, "up": tea.KeyUp, "down": tea.KeyDown,
	"left": tea.KeyLeft, "right": tea.KeyRight, "pgup": tea.KeyPgUp, "pgdown": tea.KeyPgDown, "backspace": tea.KeyBackspace,
}

// press takes names of keys, and text to type.
func (b *bench) press(keys ...string) (last tea.Cmd) {
	for _, key := range keys {
		if code, named := namedKeys[key]; named {
			last = b.send(tea.KeyPressMsg{Code: code})
			continue
		}
		for _, r := range key {
			last = b.send(tea.KeyPressMsg{Code: r, Text: string(r)})
		}
	}
	return last
}

// clickOn clicks where some text shows.
func (b *bench) clickOn(label string) tea.Cmd {
	b.t.Helper()
	for y, row := range strings.Split(b.screen(), "\n") {
		if before, _, found := strings.Cut(row, label); found {
			return b.send(tea.MouseClickMsg{X: ansi.StringWidth(before), Y: y, Button: tea.MouseLeft})
		}
	}
	b.t.Fatalf("no %q to click on:\n%s", label, b.screen())
	return nil
}

func (b *bench) screen() string { return ansi.Strip(b.m.View().Content) }

// shows checks for each text, or with a leading "-" for its absence.
func (b *bench) shows(texts ...string) {
	b.t.Helper()
	for _, want := range texts {
		if text, absent := strings.CutPrefix(want, "-"); strings.Contains(b.screen(), text) == absent {
			b.t.Fatalf("want %q on:\n%s", want, b.screen())
		}
	}
}

func (b *bench) wants(pane string, history bool) {
	b.t.Helper()
	if got := b.feed.want; got.Pane.ID != pane || got.History != history {
		b.t.Fatalf("the model wants %+v, not pane %q with history %v", got, pane, history)
	}
}

func golden(t *testing.T, name, got string) {
	t.Helper()
	path := filepath.Join("testdata", name+".golden")
	if os.Getenv("UPDATE_SNAPSHOTS") != "" {
		if err := os.WriteFile(path, []byte(got+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if want, err := os.ReadFile(path); err != nil || string(want) != got+"\n" {
		t.Errorf("%s differs (%v); if that is meant, run the test with UPDATE_SNAPSHOTS=1\ngot:\n%s\nwant:\n%s", path, err, got, want)
	}
}

func busyFrame() debugsock.Frame {
	pane := func(id, session, index, window, command string, quiet float64) debugsock.Pane {
		return debugsock.Pane{
			ID: id, SessionID: map[string]string{"shop": "$0", "notes": "$1"}[session], SessionName: session, WindowIndex: index,
			WindowName: window, Command: command, Size: "120x40", Followed: command != "vim", OutputAt: ago(quiet),
			Doing: map[string]string{"bash": "prompt", "make": "running"}[command],
		}
	}
	frame := debugsock.Frame{
		Sockets: []debugsock.Socket{
			{Key: ":/t/default", Name: "default", Default: true, State: debugsock.Connected, Version: "3.5a", Connections: 2, Panes: []debugsock.Pane{
				pane("%0", "notes", "0", "todo", "vim", 7300),
				pane("%1", "shop", "0", "tests", "bash", 40),
				pane("%2", "shop", "0", "tests", "vim", 300),
				pane("%3", "shop", "1", "server", "make", 1),
				{ID: "%4", Closed: true, Dead: true, Followed: true, ExitStatus: new(2)},
			}},
			{Key: "ci:/t/default", Host: "ci", Name: "default", State: debugsock.NoServer},
		},
		Calls: &debugsock.Calls{Running: []uint64{7}, Changed: []debugsock.Call{
			{ID: 1, Tool: "list_panes", Outcome: "ok", Duration: 400 * time.Microsecond},
			{ID: 2, Tool: "kill_server", Outcome: "denied", Result: debugsock.Excerpt{Text: "kill_server needs --safety destructive"}},
			{ID: 3, Tool: "send_and_wait", PaneID: "%1", Secret: true, Outcome: "ok", Duration: 90 * time.Millisecond},
			{ID: 4, Batch: 5, Tool: "wait_for_text", PaneID: "%1", Subject: "done", Patterns: []string{"done"}, Outcome: "ok", Finding: "timeout", Duration: 8 * time.Second},
			{
				ID: 6, Tool: "run_command", PaneID: "%1", Subject: "make test", Outcome: "ok", Finding: "exited", ExitStatus: new(1), Duration: 2300 * time.Millisecond,
				Arguments: debugsock.Excerpt{Text: `{"pane_id":"%1","command":"make test"}`},
				Result:    debugsock.Excerpt{Text: "exit_status=1 outcome=exited\noutput:\nFAIL\tshop/cart", Cut: 2048},
			},
			{ID: 7, Tool: "wait_for_text", PaneID: "%3", Patterns: []string{"listening", "panic"}, Deadline: ago(-20)},
		}},
		MissedTraffic: 12,
	}
	for i := range frame.Calls.Changed {
		call := &frame.Calls.Changed[i]
		call.Client, call.Started = "agent", ago(float64(80-10*call.ID))
	}
	for i, l := range [][2]string{
		{"connection", "attached"}, {"command", `list-panes -a -F "#{pane_id}"`}, {"reply", "%1\t$0\tbash"}, {"reply", ""}, {"reply", "  "},
		{"notification", "%window-add @2"}, {"output", "%output %3 \x1b[1mbuilding\x1b[m\r\n"}, {"output", "%output %1 $ "},
	} {
		frame.Traffic = append(frame.Traffic, debugsock.Traffic{
			Time: ago(9 - float64(i)/8), Socket: "default", Session: "$0", Direction: debugsock.Direction(l[0]), Excerpt: debugsock.Excerpt{Text: l[1]},
		})
	}
	for i := range 30 {
		frame.Samples = append(frame.Samples, debugsock.Sample{
			Span: time.Second, OutputBytes: i * i * 900 % 70000, Calls: i % 4, Gaps: i / 29, RoundTrip: time.Duration(200+i%5*90) * time.Microsecond,
			SlowestCall: time.Duration(i%4) * time.Millisecond, TranscriptBytes: int64(i) << 15, HeapBytes: int64(40+i%7) << 17, Goroutines: 31,
		})
	}
	return frame
}

func numbered(n int) (lines []string) {
	for i := range n {
		lines = append(lines, fmt.Sprintf("line %03d", i+1))
	}
	return lines
}
