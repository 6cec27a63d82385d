package main

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"
)

const (
	floodLines = 300_000
	// armTime lets a wait begin, and every process fall asleep, before the output that ends it.
	armTime = 50 * time.Millisecond
)

var (
	floodCommand = fmt.Sprint("seq ", floodLines)
	paneFormat   = "#{session_id} #{window_id} #{pane_" + strings.Join(strings.Fields(`id index width height
		left top right bottom at_left at_right at_top at_bottom
		tty pid title active current_command current_path`), "} #{pane_") + "}"
)

// watcher waits for text in a pane: the server or the floor.
type watcher interface {
	// await begins to wait. Its result blocks until the text has come, and says when.
	await(pane, mark string) (arrival func() time.Time)
	pressCtrlC(pane string)
}

// reaction is a trial of the time from a cause to the watcher's seeing the mark that it prints.
func (t *tmux) reaction(w watcher, pane string, nextMark func() string, cause func(mark string)) trial {
	return func() time.Duration {
		mark := nextMark()
		arrival := w.await(pane, mark)
		t.lab.sleep(armTime)
		began := time.Now()
		cause(mark)
		return arrival().Sub(began)
	}
}

// wake prints a line on the pane's terminal.
func (t *tmux) wake(w watcher, pane string) trial {
	tty := t.terminal(pane)
	return t.reaction(w, pane, t.newMark, func(mark string) {
		_, err := tty.WriteString("\n" + mark + "\n")
		t.lab.check(err)
	})
}

// flood has the shell run a command and then print a mark, which the echo of the command does not spell.
func (t *tmux) flood(w watcher, command string) trial {
	return t.reaction(w, t.shell, t.newMark, func(mark string) {
		t.run("send-keys", "-t", t.shell, command+"; echo "+mark[:1]+"''"+mark[1:], "Enter")
	})
}

// ctrlC has the watcher interrupt a program in a new pane, which says so.
func (t *tmux) ctrlC(w watcher) trial {
	pane := t.addPane("sh", "-c", `trap 'n=$((n+1)); echo caught${n}x' INT; while :; do read line; done`)
	caught := 0
	nextMark := func() string {
		caught++
		return fmt.Sprintf("caught%dx", caught)
	}
	return t.reaction(w, pane, nextMark, func(string) { w.pressCtrlC(pane) })
}

func (t *tmux) spawn(args ...string) trial { return timed(func() { t.run(args...) }) }

func (s *server) runTrue() trial {
	return s.tool("run_command", arguments{PaneID: s.shell, Command: "true"}, succeeded)
}

func succeeded(r result) bool { return r.ExitStatus != nil && *r.ExitStatus == 0 }

func (s *server) capturePane() trial { return s.tool("capture_pane", arguments{PaneID: s.shell}, nil) }

func (s *server) sendKeys() trial {
	return s.tool("send_keys", arguments{PaneID: s.shell, Keys: "C-u", Enter: new(false)}, nil)
}

func (s *server) cursor() string { return s.call("capture_since", arguments{PaneID: s.shell}).Cursor }

func (s *server) captureSince() trial {
	return s.tool("capture_since", arguments{Cursor: s.cursor()}, nil)
}

func (s *server) listPanes(want int) trial {
	return s.tool("list_panes", arguments{}, func(r result) bool {
		var panes []struct{}
		// A listing that is too long for one answer may be cut.
		return json.Unmarshal(r.Result, &panes) == nil && len(panes) >= min(want, 100)
	})
}

func (f *floor) runTrue() trial     { return f.command("send-keys 'true; echo d$((1+1))' Enter", "d2") }
func (f *floor) capturePane() trial { return f.command("capture-pane -p -t "+f.shell, "%end") }
func (f *floor) sendKeys() trial    { return f.command("send-keys -t "+f.shell+" C-u", "%end") }
func (f *floor) listPanes() trial   { return f.command("list-panes -a -F '"+paneFormat+"'", "%end") }
