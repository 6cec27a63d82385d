package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/panewire/panewire/controlmode"
)

const (
	// newestExamined is the last release of tmux that the faults were tried on.
	newestExamined = "3.7c"
	// nextRelease is the first version that surely has the fixes of tmux's master. Builds from before and after them
	// are both called next-3.8.
	nextRelease = "3.8-rc"
)

// tmuxBug is a way to crash, hang or mislead a tmux server, in the releases from since up to, but not including, fixed.
type tmuxBug struct {
	since, fixed string // empty for no bound
	text         string
}

func (f tmuxBug) affects(version controlmode.Version) bool {
	return (f.since == "" || version.AtLeast(f.since)) && (f.fixed == "" || !version.AtLeast(f.fixed))
}

var manualSizeFault = tmuxBug{"3.3", "3.7", "It crashes on a new window while window-size is manual globally. " +
	"panewire then refuses to make one. Set that option for single windows only."}

var knownFaults = []tmuxBug{
	{"", nextRelease, "It can crash when a session switches windows and ends in the same instant, as when all its " +
		"programs exit together, while any control client is connected. panewire kills one thing at a time and " +
		"disconnects when idle. As install sets it up, it connects to your tmux only while an agent types, waits or " +
		"changes something there."},
	{"", nextRelease, "It can crash on respawn-pane -k while a control client has output of that pane queued. " +
		"panewire's respawn_pane pauses those clients first; do not respawn a busy, followed pane by hand."},
	{"", "", "It can crash when a pane prints just as a control client with queued output leaves. panewire " +
		"pauses its panes first, unless it gets SIGKILL or the link of --ssh breaks."},
	{"", "3.7", "It can crash when the last client detaches from a session with destroy-unattached on, just as " +
		"another client ends. panewire leaves such a session by switching to another."},
	{"", "3.7", "It can crash when a session or buffer changes, or a control client leaves, just as another " +
		"control client connects. panewire connects seldom, and under a lock; other control-mode programs do not " +
		"take that lock."},
	{"", "3.7", "It can crash when a control client is killed in its first milliseconds. Stop panewire with " +
		"SIGTERM, not SIGKILL."},
	{"", "3.7", "It can crash when a control client with queued output turns a pane off, and stops answering one " +
		"that turns all output off. panewire only pauses panes."},
	{"", "3.7", "It can crash when the session of a control client that has a subscription and is not reading is " +
		"killed. panewire has no subscriptions and always reads."},
	{"", "3.3", "It can crash when a pane dies under remain-on-exit while a control client has its output " +
		"queued. panewire refuses to follow such a pane; leave remain-on-exit off, or upgrade."},
	{"", "3.3", "It crashes on split-window -I from a control client, which panewire never sends."},
	{"", "3.4", "It crashes on a paste into a dead pane. panewire checks first."},
	{"", "3.4", "It can crash after select-pane with + or - in a window that is not the current one. panewire " +
		"selects by id."},
	{"", "3.4", "It takes a control client that attaches to your session for the current client, until your next " +
		"key. A script's display-message or switch-client then misses you. Let agents work in their own shells, " +
		"as install does, or upgrade."},
	{"3.3", "3.4", "It crashes on select-layout with a layout that it cannot parse, or with a row or column of one " +
		"cell. panewire checks layouts first."},
	{"", "3.3", "It crashes on a format that asks for a time of a missing buffer or client. panewire's " +
		"display_message does not pass that on."},
	manualSizeFault,
	{"3.6", "3.7", "It crashes on a format that holds #{S:a,b}. panewire's display_message does not pass that on."},
	{"3.6", "", "It crashes on a second display-popup aimed at a control client. panewire opens no popups; keep " +
		"hooks from opening them on attach."},
	{"3.7", "", "It can crash after a new layout in a window with a floating pane, and hang when such a window " +
		"shrinks. panewire refuses layouts and resizes there."},
}

func printFaults(out io.Writer, version controlmode.Version) {
	const width = 96
	fmt.Fprintf(out, "\nKnown faults of tmux %s. A crash loses every session of that server.\n", version)
	var mended, mendedNext int
	for _, f := range knownFaults {
		if !f.affects(version) {
			continue
		}
		if f.fixed == nextRelease {
			mendedNext++
		} else if f.fixed != "" {
			mended++
		}
		fmt.Fprintln(out, "  -", strings.ReplaceAll(wrapWords(f.text, width), "\n", "\n    "))
	}
	switch newest, _ := controlmode.ParseVersion(newestExamined); {
	case mended > 0:
		fmt.Fprintf(out, "tmux %s is free of %d of these.\n", newestExamined, mended)
	case !newest.AtLeast(version.String()):
		fmt.Fprintf(out, "These were found in tmux %s, and may be mended in this later version.\n", newestExamined)
	}
	if mendedNext > 0 {
		fmt.Fprintf(out, "tmux 3.8 is free of the first %d, as is a next-3.8 built from the source of 21 August 2026 "+
			"or later.\n", mendedNext)
	}
}

// wrapWords breaks at spaces only, so that a flag stays whole.
func wrapWords(text string, width int) string {
	var lines []string
	for word := range strings.FieldsSeq(text) {
		if n := len(lines); n > 0 && len(lines[n-1])+len(word) < width {
			lines[n-1] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return strings.Join(lines, "\n")
}
