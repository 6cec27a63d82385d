package tui

import (
	"errors"
	"fmt"
	"image/color"
	"io"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/panewire/panewire/cmd/panewire/internal/debugsock"
)

var pages = map[string][]string{
	"overview": nil,
	"traffic":  {"t"},
	"search":   {"t", "f", "!reply", "enter", "/", "window", "enter"},
	"metrics":  {"m"},
	"call":     {"left", "down", "enter"},
	"help":     {"?"},
}

func TestGoldenPages(t *testing.T) {
	for name, keys := range pages {
		b := busyBench(t, 80, 24)
		b.press(keys...)
		golden(t, name+"-80x24", b.screen())
	}
	golden(t, "overview-160x45", busyBench(t, 160, 45).screen())
	golden(t, "overview-50x14", busyBench(t, 50, 14).screen())
}

func TestGoldenColours(t *testing.T) {
	for name, background := range map[string]color.Color{"light": color.White, "dark": color.Black} {
		b := busyBench(t, 80, 24)
		b.send(tea.BackgroundColorMsg{Color: background})
		golden(t, name, strings.ReplaceAll(b.m.View().Content, "\x1b", "␛"))
	}
}

func TestGoldenStates(t *testing.T) {
	other := debugsock.Found{Path: "b.sock", Info: debugsock.Info{PID: 77, Dir: "/srv/api", Transport: "http", Started: ago(9000)}}
	stopped := debugsock.Found{Path: "c.sock", Info: debugsock.Info{PID: 9}, Err: errors.New("it does not answer")}
	golden(t, "servers", newBench(t, 80, 24, debugsock.Found{Path: "a.sock", Info: agent}, other, stopped).screen())

	b := newBench(t, 80, 24)
	b.send(b.m.attach("")())
	b.frame(debugsock.Frame{Sockets: []debugsock.Socket{{Name: "default", Default: true, State: debugsock.NoServer}}})
	golden(t, "direct", b.screen())

	b = busyBench(t, 80, 24)
	b.send(frameMsg{feed: b.feed, err: io.EOF})
	b.send(foundMsg{other})
	b.clock = noon.Add(time.Hour)
	golden(t, "ended", b.screen())
}

var styling = regexp.MustCompile(`\x1b\[[0-9;]*m`)

func TestNoColourMeansNone(t *testing.T) {
	for name, keys := range pages {
		b := busyBench(t, 80, 24)
		b.m.noColor = true
		b.m.theme = newModel(b.m.world, nil).theme
		b.send(tea.BackgroundColorMsg{Color: color.Black})
		b.press(keys...)
		for _, sequence := range styling.FindAllString(b.m.View().Content, -1) {
			if strings.Trim(sequence, "\x1b[m;1247") != "" || regexp.MustCompile(`\d\d`).MatchString(sequence) {
				t.Fatalf("%s has the sequence %q", name, sequence)
			}
		}
	}
}

func TestForeignTextCannotControlTheTerminal(t *testing.T) {
	const evil = "\x1b]52;c;aGk=\a\x1b[2J\x1b[8m\u009b6n\x9b\r\b\u202e\x00!"
	b := newBench(t, 160, 45, debugsock.Found{Info: debugsock.Info{Dir: evil, Clients: []string{evil}}}, debugsock.Found{Err: errors.New(evil)})
	check := func() {
		t.Helper()
		content := b.m.View().Content
		bare := styling.ReplaceAllString(strings.ReplaceAll(content, "\n", ""), "")
		if strings.ContainsAny(bare, "\x1b\a\r\b\x00\u009b\u202e") || !utf8.ValidString(bare) || strings.Contains(content, "\x1b[8m") {
			t.Fatalf("a control character got through: %q", content)
		}
	}
	check()
	b.send(b.m.attach("a.sock")())
	words := debugsock.Excerpt{Text: evil}
	b.frame(debugsock.Frame{
		Info: &debugsock.Info{Dir: evil, Version: evil, Clients: []string{evil, evil}},
		Sockets: []debugsock.Socket{{Key: "k", Name: evil, Host: evil, Error: evil, Panes: []debugsock.Pane{
			{ID: "%1", SessionID: "$1", SessionName: evil, WindowName: evil, Command: evil},
		}}},
		Calls: &debugsock.Calls{Changed: []debugsock.Call{
			{ID: 1, Tool: evil, Client: evil, PaneID: evil, Subject: evil, Patterns: []string{evil}, Outcome: "ok", Finding: evil, Arguments: words, Result: words},
		}},
		Traffic: []debugsock.Traffic{{Excerpt: words, Session: evil, Direction: debugsock.Output}},
	})
	b.answer(evil)
	b.shows(`\e]52;c;aGk=\a\e[2J\e[8m\x9b6n` + "\ufffd" + `\r\b\u202e\x00!`)
	for _, key := range []string{"1", "enter", "t", "enter", "m", "t", "/"} {
		b.press(key)
		check()
	}
	b.send(tea.PasteMsg{Content: evil})
	check()
}

func TestEveryScreenFillsEverySize(t *testing.T) {
	keys := strings.Fields("1 2 3 s ? f / n N p j k g G x é tab left enter enter esc esc pgup pgdown backspace")
	for seed := range uint64(8) {
		random, b := rand.New(rand.NewPCG(seed, 1)), busyBench(t, 80, 24)
		if seed%4 == 0 {
			b.send(b.m.attach("empty.sock")())
		}
		width, height := 80, 24
		for range 150 {
			switch mouse := (tea.Mouse{X: random.IntN(width + 1), Y: random.IntN(height + 1)}); random.IntN(10) {
			case 0:
				width, height = random.IntN(170), random.IntN(50)
				b.send(tea.WindowSizeMsg{Width: width, Height: height})
			case 1:
				b.send(tea.MouseClickMsg{X: mouse.X, Y: mouse.Y, Button: tea.MouseLeft})
			case 2:
				b.send(tea.MouseWheelMsg{X: mouse.X, Y: mouse.Y, Button: []tea.MouseButton{tea.MouseWheelUp, tea.MouseWheelDown}[random.IntN(2)]})
			case 3:
				b.answer(numbered(random.IntN(80))...)
			default:
				b.press(keys[random.IntN(len(keys))])
			}
			rows, roomy := strings.Split(b.screen(), "\n"), width >= leastWidth && height >= leastHeight
			for _, row := range rows {
				if cells := ansi.StringWidth(row); cells > width || roomy && (cells != width || len(rows) != height) {
					t.Fatalf("seed %d: %d rows and %d cells in %dx%d:\n%s", seed, len(rows), cells, width, height, b.screen())
				}
			}
		}
	}
}

func BenchmarkFloodFrame(b *testing.B) {
	ui := busyBench(b, 160, 45)
	frame := debugsock.Frame{Text: &debugsock.Text{Want: ui.feed.want, Lines: numbered(200)}}
	for i := range 200 {
		frame.Traffic = append(frame.Traffic, debugsock.Traffic{Excerpt: debugsock.Excerpt{Text: fmt.Sprint(i, strings.Repeat("y\r\n", 85))}})
	}
	for b.Loop() {
		ui.frame(frame)
		ui.m.View()
	}
}
