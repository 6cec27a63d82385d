package main

import (
	"fmt"
	"strconv"
	"time"
)

var (
	headline = &layout{
		"headline", "Median times",
		row{"Figure", "Server", "Floor", "Spawn", "Server / floor", "Server / spawn"},
	}
	footprint = &layout{"footprint", "After calls, a flood and a listing of 100 panes", row{"Figure", "Server"}}
)

// compare is a row of the headline table. A nil reference is left blank.
func (l *lab) compare(figure string, leastRounds int, server, floor, spawn trial) row {
	m := l.medians(leastRounds, server, floor, spawn)
	return row{figure, millis(m[0]), millis(m[1]), millis(m[2]), ratio(m[0], m[1]), ratio(m[0], m[2])}
}

func measureWake(l *lab) []row {
	s, f := l.newServer(), l.newFloor()
	s.follow(s.shell)
	return []row{l.compare("Output to `wait_for_text`'s reply", 41, s.wake(s, s.shell), f.wake(f, f.shell), nil)}
}

func measureCalls(l *lab) []row {
	s, f, t := l.newServer(), l.newFloor(), l.newTmux()
	rows := []row{l.compare("`run_command` of `true`", 7, s.runTrue(), f.runTrue(), nil)}
	// All three capture a full screen.
	for _, each := range []*tmux{s.tmux, f.tmux, t} {
		each.run("send-keys", "-t", each.shell,
			"seq -f 'line %g of a screen that is full of ordinary text' 40", "Enter")
	}
	l.sleep(armTime)
	return append(rows,
		l.compare("`capture_pane`", 7, s.capturePane(), f.capturePane(), t.spawn("capture-pane", "-p")),
		l.compare("`send_keys`", 7, s.sendKeys(), f.sendKeys(), t.spawn("send-keys", "C-u")),
		l.compare("`capture_since`", 7, s.captureSince(), f.capturePane(), t.spawn("capture-pane", "-p")),
	)
}

func measureList(l *lab) []row {
	s, f, t := l.newServer(), l.newFloor(), l.newTmux()
	for _, each := range []*tmux{s.tmux, f.tmux, t} {
		each.addPanes("new-window", 99, "cat")
	}
	return []row{l.compare("`list_panes`, 100 panes", 7, s.listPanes(100), f.listPanes(),
		t.spawn("list-panes", "-a", "-F", paneFormat))}
}

func measureFlood(l *lab) []row {
	s, f := l.newServer(), l.newFloor()
	flood, keptAll := s.flood(s, floodCommand), true
	checked := func() time.Duration {
		before := s.cursor()
		took := flood()
		since := s.call("capture_since", arguments{Cursor: before})
		keptAll = keptAll && !since.LinesMissed && len(since.Lines)+since.TruncatedLines > floodLines
		return took
	}
	r := l.compare("300,000 lines, then a marker", 11, checked, f.flood(f, floodCommand), nil)
	if keptAll {
		r[0] += " (every line kept)"
	} else {
		r[0] += " (lines lost)"
	}
	return []row{r}
}

func measureStart(l *lab) []row {
	t := l.newTmux()
	start := func() time.Duration {
		s := t.serve()
		s.stop()
		return s.boot
	}
	return []row{l.compare("Start to `initialize`'s reply", 7, start, nil, t.spawn("capture-pane", "-p"))}
}

func measureIdle(l *lab) []row {
	const span = 3 * time.Second
	s := l.newServer()
	s.reply(s.request("tools/list", "{}"))
	l.interleave(7, s.runTrue(), s.capturePane(), s.sendKeys(), s.captureSince())
	s.flood(s, floodCommand)()
	panes := s.addPanes("new-window", 99, "cat")
	l.interleave(7, s.listPanes(100))
	release := s.hold(panes[:min(len(panes), 20)])
	l.sleep(2 * time.Second)

	tmuxPID, err := strconv.Atoi(s.show(s.shell, "pid"))
	l.check(err)
	before := l.cpuTime(s.worker()) + l.cpuTime(tmuxPID)
	l.sleep(span)
	used := l.cpuTime(s.worker()) + l.cpuTime(tmuxPID) - before
	release()
	return []row{
		{"CPU with 20 idle waits, tmux included", fmt.Sprintf("%.2f%%", 100*used.Seconds()/span.Seconds())},
		{"Peak resident memory", mebibytes(l.peakMemory(s.worker()))},
	}
}
