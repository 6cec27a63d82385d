package main

import (
	"fmt"
	"slices"
	"strconv"
)

var (
	callColumns = row{
		"Floor capture", "`capture_pane`", "`send_keys`", "`capture_since`", "`run_command`", "Peak memory",
	}

	byPanes    = &layout{"panes", "A call on one pane, with every pane followed", append(row{"Panes"}, callColumns...)}
	bySessions = &layout{
		"sessions", "A call on one pane, with a pane followed in every session",
		append(row{"Sessions"}, callColumns...),
	}
	byWaits = &layout{
		"waits", "Waits on one pane",
		row{"Waits", "Output to reply", "Floor", "300,000 lines", "Floor", "Peak memory"},
	}
	byLength = &layout{
		"line", "One line, then a marker",
		row{"Length", "Server", "Floor", "Server / floor", "Server's CPU per MB"},
	}
)

func measurePanes(l *lab) []row    { return l.grow("new-window", 1, 10, 100, 1000) }
func measureSessions(l *lab) []row { return l.grow("new-session", 1, 10, 50) }

// grow measures calls on the first pane while a tmux command adds others.
func (l *lab) grow(command string, sizes ...int) (rows []row) {
	s, f := l.newServer(), l.newFloor()
	have := 1
	for _, size := range sizes {
		s.follow(s.addPanes(command, size-have, "cat")...)
		f.addPanes(command, size-have, "cat")
		have = size
		// run_command goes by itself, since capture_since would have its output to read.
		run := l.medians(7, s.runTrue())
		r := row{strconv.Itoa(size)}
		reads := l.medians(7, f.capturePane(), s.capturePane(), s.sendKeys(), s.captureSince())
		for _, median := range append(reads, run...) {
			r = append(r, millis(median))
		}
		rows = append(rows, append(r, mebibytes(l.peakMemory(s.worker()))))
	}
	return rows
}

func measureWaits(l *lab) (rows []row) {
	s, f := l.newServer(), l.newFloor()
	s.follow(s.shell)
	for _, waits := range []int{1, 10, 100, 1000} {
		release := s.hold(slices.Repeat([]string{s.shell}, waits-1))
		s.wake(s, s.shell)() // Its wait begins after all the others.
		wake := l.medians(15, s.wake(s, s.shell), f.wake(f, f.shell))
		flood := l.medians(3, s.flood(s, floodCommand), f.flood(f, floodCommand))
		release()
		rows = append(rows, row{
			strconv.Itoa(waits), millis(wake[0]), millis(wake[1]), millis(flood[0]), millis(flood[1]),
			mebibytes(l.peakMemory(s.worker())),
		})
	}
	return rows
}

func measureLongLine(l *lab) (rows []row) {
	s, f := l.newServer(), l.newFloor()
	s.follow(s.shell)
	for _, megabytes := range []int{1, 4, 16} {
		command := fmt.Sprintf(`head -c %d000000 /dev/zero | tr '\0' x`, megabytes)
		before := l.cpuTime(s.worker())
		all := l.interleave(3, s.flood(s, command), f.flood(f, command))
		perMegabyte := (l.cpuTime(s.worker()) - before).Seconds() * 1e3 / float64(megabytes*len(all[0]))
		server, floor := all[0].median(), all[1].median()
		rows = append(rows, row{
			fmt.Sprint(megabytes, " MB"), millis(server), millis(floor), ratio(server, floor), number(perMegabyte) + " ms",
		})
	}
	return rows
}
