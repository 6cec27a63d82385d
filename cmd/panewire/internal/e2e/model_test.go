package e2e

import (
	"flag"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/panewire/panewire/controlmode/tmuxtest"
)

// Every run tries the same cases, unless -rapid.seed names others.
var _ = flag.Set("rapid.seed", "1")

// sink is what every pane runs, so that a pane shows only the echo of its input.
const sink = "exec cat >/dev/null"

// To search further: go test -run TestTheModel -rapid.seed 0 -rapid.checks 200
func TestTheModelEqualsTmuxAfterRandomOperations(t *testing.T) {
	defaults := map[string]string{"rapid.seed": "1", "rapid.checks": strconv.Itoa(tmuxtest.Rounds(5)), "rapid.steps": "30", "rapid.nofailfile": "true"}
	flag.Visit(func(given *flag.Flag) { delete(defaults, given.Name) })
	for name, value := range defaults {
		check(t, flag.Set(name, value))
	}
	t.Parallel()
	rapid.Check(t, func(r *rapid.T) {
		t := withinCheck{t, r}
		tmux := tmuxtest.New(t, "set -g default-command '"+sink+"'\nset -g automatic-rename off\nset -g remain-on-exit off\nset -g exit-empty off")
		tmux.Session("first", sink)
		w := &world{T: r, tmux: tmux, pw: start(t, tmux, "--safety", "destructive"), pid: tmux.PID()}
		w.look()
		r.Repeat(map[string]func(*rapid.T){"tool": w.tool, "person": w.person, "follow": w.follow, "type": w.typeLine, "": w.compareListings})
		w.compareScreens()
	})
}

// withinCheck makes the harness fail, and clean up after, one case of a property.
type withinCheck struct {
	testing.TB
	r *rapid.T
}

func (c withinCheck) Cleanup(f func())               { c.r.Cleanup(f) }
func (c withinCheck) Fatal(a ...any)                 { c.r.Helper(); c.r.Fatal(a...) }
func (c withinCheck) Fatalf(format string, a ...any) { c.r.Helper(); c.r.Fatalf(format, a...) }

// world is one tmux that a panewire and a person both change.
type world struct {
	*rapid.T
	tmux     *tmuxtest.Server
	pw       *client
	pid      int
	places   []place
	followed []string
	serial   int
}

type place struct{ session, window, pane string }

// look notes what exists, and sees that something does.
func (w *world) look() {
	if w.tmux.Run("list-sessions") == "" {
		w.tmux.Session(w.name(), sink)
	}
	w.places = nil
	for line := range strings.Lines(w.tmux.Run("list-panes", "-a", "-F", "#{session_id} #{window_id} #{pane_id}")) {
		ids := strings.Fields(line)
		w.places = append(w.places, place{ids[0], ids[1], ids[2]})
	}
}

func (w *world) name() string {
	w.serial++
	return fmt.Sprintf("n%d é", w.serial)
}

func (w *world) pick() place { return rapid.SampledFrom(w.places).Draw(w.T, "place") }

// oneOf draws evenly, where rapid would favour the first.
func oneOf[T any](w *world, choices []T) T {
	return choices[rapid.Uint64().Draw(w.T, "choice")*2654435761%uint64(len(choices))]
}

// tool calls a tool. It may be refused, as when a pane is too small to split, but a kill may not.
func (w *world) tool(*rapid.T) {
	a, b, size := w.pick(), w.pick(), rapid.IntRange(8, 130).Draw(w.T, "size")
	call := oneOf(w, []struct {
		tool      string
		arguments args
	}{
		{"create_session", args{"session_name": w.name()}},
		{"create_window", args{"session_id": a.session, "attach": size%2 == 0}},
		{"split_window", args{"pane_id": a.pane, "direction": "right"}},
		{"split_window", args{"pane_id": a.pane, "direction": "above"}},
		{"rename_session", args{"session_id": a.session, "new_name": w.name()}},
		{"rename_window", args{"window_id": a.window, "new_name": w.name()}},
		{"select_window", args{"window_id": a.window}},
		{"select_pane", args{"pane_id": a.pane}},
		{"select_layout", args{"window_id": a.window, "layout": "tiled"}},
		{"swap_pane", args{"source_pane_id": a.pane, "target_pane_id": b.pane}},
		{"move_window", args{"window_id": a.window, "destination_session": b.session}},
		{"resize_window", args{"window_id": a.window, "width": size, "height": 4 + size/3}},
		{"resize_pane", args{"pane_id": a.pane, "zoom": size%2 == 0}},
		{"respawn_pane", args{"pane_id": a.pane}},
		{"clear_pane", args{"pane_id": a.pane}},
		{"kill_pane", args{"pane_id": a.pane}},
		{"kill_window", args{"window_id": a.window}},
		{"kill_session", args{"session_id": a.session}},
	})
	w.Log(call.tool, call.arguments)
	if answer := w.pw.async(call.tool, call.arguments); strings.HasPrefix(call.tool, "kill_") {
		answer.result()
	} else if answer.failed() {
		w.Log(answer.failure())
	}
	w.look()
}

// person runs a command from a second tmux client. It too may be refused.
func (w *world) person(*rapid.T) {
	a, b, size := w.pick(), w.pick(), strconv.Itoa(rapid.IntRange(8, 130).Draw(w.T, "size"))
	command := oneOf(w, [][]string{
		{"new-session", "-d", "-s", w.name()},
		{"new-session", "-d", "-s", w.name(), "-t", a.session},
		{"new-window", "-t", a.session + ":"},
		{"split-window", "-d", "-t", a.pane},
		{"rename-window", "-t", a.window, w.name()},
		{"link-window", "-d", "-s", a.window, "-t", b.session + ":"},
		{"unlink-window", "-t", a.session + ":" + a.window},
		{"move-window", "-s", a.session + ":" + a.window, "-t", b.session + ":"},
		{"swap-window", "-s", a.session + ":" + a.window, "-t", b.session + ":" + b.window},
		{"swap-pane", "-s", a.pane, "-t", b.pane},
		{"break-pane", "-d", "-s", a.pane, "-t", b.session + ":"},
		{"join-pane", "-d", "-s", a.pane, "-t", b.pane},
		{"rotate-window", "-t", a.window},
		{"resize-pane", "-t", a.pane, "-x", size},
		{"resize-window", "-t", a.window, "-y", size},
		{"respawn-pane", "-k", "-t", a.pane},
		{"clear-history", "-t", a.pane},
		{"copy-mode", "-t", a.pane},
		{"detach-client", "-s", a.session},
		{"kill-session", "-t", a.session},
	})
	w.Log("tmux", command)
	// With nothing queued for a connection and none connecting, a person cannot crash tmux through us.
	w.compareScreens()
	if _, err := w.tmux.Try(command...); err != nil {
		w.Log(err)
	}
	w.look()
}

func (w *world) follow(*rapid.T) {
	if pane := w.pick().pane; !slices.Contains(w.followed, pane) {
		w.followed = append(w.followed, pane)
	}
	w.compareScreens()
}

// typeLine has a pane show some lines, which may wrap and scroll.
func (w *world) typeLine(*rapid.T) {
	pane, last := w.pick().pane, strings.ReplaceAll(w.name(), " ", "_")
	line := strings.Repeat("ab世", rapid.IntRange(0, 40).Draw(w.T, "length"))
	text := strings.Repeat(line+"\n", rapid.IntRange(0, 8).Draw(w.T, "lines")) + last + "\n"
	if rapid.Bool().Draw(w.T, "by the person") {
		w.tmux.Run("set-buffer", text, ";", "paste-buffer", "-d", "-t", pane)
	} else {
		w.pw.call("paste_text", args{"pane_id": pane, "text": text})
	}
	tmuxtest.Eventually(w.pw.t, "the echo", func() bool {
		return strings.HasSuffix(w.capture(pane, "-"), last)
	})
}

func (w *world) compareListings(*rapid.T) {
	if pid := w.tmux.PID(); pid != w.pid {
		w.Fatalf("tmux was process %d and is now %d", w.pid, pid)
	}
	w.compare("list_sessions", []string{"list-sessions"}, "session_id", "session_name", "window_count=session_windows", "active_pane_id=pane_id")
	w.compare("list_windows", []string{"list-windows", "-a"}, "session_id", "window_id", "window_index", "window_name", "window_active",
		"window_layout", "window_width", "window_height", "pane_count=window_panes", "active_pane_id=pane_id")
	w.compare("list_panes", []string{"list-panes", "-a"}, "session_name", "window_id", "window_index", "pane_id", "pane_index", "pane_active",
		"pane_left", "pane_top", "pane_width", "pane_height", "pane_pid", "pane_dead")
}

// compare takes fields as "name", or "name=variable" where tmux calls it otherwise.
func (w *world) compare(tool string, command []string, fields ...string) {
	var format string
	for _, field := range fields {
		format += "#{" + field[strings.Index(field, "=")+1:] + "}|"
	}
	var got []string
	for _, row := range w.pw.call(tool, args{"limit": 1000}).list("result") {
		var line string
		for _, field := range fields {
			name, _, _ := strings.Cut(field, "=")
			line += strings.NewReplacer("true", "1", "false", "0", `"`, "").Replace(row.get(name).String()) + "|"
		}
		got = append(got, line)
	}
	if want := w.tmux.Run(append(command, "-F", format)...); strings.Join(got, "\n") != want {
		w.Fatalf("%s gives\n%s\nand tmux\n%s", tool, strings.Join(got, "\n"), want)
	}
}

// compareScreens checks that a followed pane's text holds tmux's whole screen, and nothing but the end of its history.
func (w *world) compareScreens() {
	for _, pane := range w.followed {
		if !slices.ContainsFunc(w.places, func(p place) bool { return p.pane == pane }) {
			continue
		}
		got := strings.Trim(strings.Join(w.pw.call("capture_since", args{"pane_id": pane}).strs("lines"), "\n"), "\n")
		screen, whole := w.capture(pane, "0"), w.capture(pane, "-")
		if !strings.HasSuffix(got, screen) || !strings.HasSuffix(whole, got) {
			w.Fatalf("pane %s has\n%s\n--- and tmux's screen\n%s", pane, got, screen)
		}
	}
}

func (w *world) capture(pane, from string) string {
	lines := strings.Split(w.tmux.Run("capture-pane", "-p", "-J", "-S", from, "-t", pane), "\n")
	for i := range lines {
		lines[i] = strings.TrimRight(lines[i], " ")
	}
	return strings.Trim(strings.Join(lines, "\n"), "\n")
}
