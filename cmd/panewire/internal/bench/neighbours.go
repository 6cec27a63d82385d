package main

import (
	"fmt"
	"time"
)

var (
	besideYes = &layout{
		"yes", "In one pane, while `yes` runs in a watched other",
		row{"Figure", "Median", "99th percentile", "Floor median", "Floor 99th"},
	}
	untouched = &layout{"untouched", "A flood in a pane that nobody asked about",
		row{"Figure", "Server connected", "Bare client, no output", "No client", "Server / no client"}}
)

// measureBesideYes takes the contenders one after the other, since two floods would compete for the processors.
func measureBesideYes(l *lab) []row {
	const rounds = 200
	s := l.newServer()
	loud := s.addPane("yes")
	s.follow(s.shell, loud)
	interrupt := s.ctrlC(s)
	release := s.hold([]string{loud})
	ours := l.interleave(rounds, s.wake(s, s.shell), interrupt)
	release()
	s.run("kill-pane", "-t", loud)

	f := l.newFloor()
	wake, interrupt := f.wake(eagerFloor{f}, f.shell), f.ctrlC(eagerFloor{f})
	f.addPane("yes")
	floor := l.interleave(rounds, wake, interrupt)

	var rows []row
	for i, figure := range []string{"Output to `wait_for_text`'s reply", "Ctrl-C to the program's answer"} {
		rows = append(rows, row{
			figure, millis(ours[i].median()), millis(ours[i].percentile(99)),
			millis(floor[i].median()), millis(floor[i].percentile(99)),
		})
	}
	return rows
}

// eagerFloor reads from the moment that it waits, as a flood demands.
type eagerFloor struct{ *floor }

func (f eagerFloor) await(pane, mark string) (arrival func() time.Time) {
	arrived := make(chan time.Time, 1)
	go func() { arrived <- f.floor.await(pane, mark)() }()
	return func() time.Time { return <-arrived }
}

func measureUntouched(l *lab) []row {
	s, f, alone := l.newServer(), l.newFloor("-f", "no-output"), l.newTmux()
	s.follow(s.shell)
	var trials []trial
	for _, t := range []*tmux{s.tmux, f.tmux, alone} {
		pane := t.addPane()
		trials = append(trials, timed(func() {
			channel := t.newMark()
			t.run("send-keys", "-t", pane, fmt.Sprintf("%s; tmux wait-for -S %s", floodCommand, channel), "Enter",
				";", "wait-for", channel)
		}))
	}
	m := l.medians(31, trials...)
	return []row{{"300,000 lines", millis(m[0]), millis(m[1]), millis(m[2]), ratio(m[0], m[2])}}
}
