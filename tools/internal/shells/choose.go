package shells

import (
	"slices"
	"time"
)

const (
	// quick is how long a command may take before those behind it go to other shells.
	quick = 250 * time.Millisecond
	// quickInShell is the same while the shell itself is at work. A cd takes that long only on a busy machine.
	quickInShell = 2 * time.Second
	// MostShells bounds a client's own shells on one server.
	MostShells = 16
	// recheck is how often a wait for a shell looks again, since a state can change without a command's end.
	recheck = 50 * time.Millisecond
)

// candidate is what choosing needs to know of one shell.
type candidate struct {
	taken   bool      // a command is about to start in it
	since   time.Time // when the command that it runs began; zero if it is at its prompt
	inShell bool      // that command is not in a program, nor blocked
	asking  bool      // that command waits for input
	inside  bool      // it is in ssh or another shell, or about to be, so commands must go there
	free    bool      // there, the answer to a command is due now: it runs, or is refused
	typed   bool      // something is half typed at its prompt
	persons bool      // what it runs is a person's
}

func (c candidate) busy() bool { return c.taken || !c.since.IsZero() }

// choice is to wait, or else to use a shell. The index after the last is a new one.
type choice struct {
	shell int
	wait  time.Duration
	full  bool // the wait may be long
}

// choose picks the shell for a command that arrived at a time. The first shell is the main one.
func choose(shells []candidate, arrived, now time.Time) choice {
	for at, c := range slices.Backward(shells) {
		if c.inside && c.free && !c.taken {
			return choice{shell: at}
		} else if c.inside {
			return choice{shell: at, wait: recheck, full: true}
		}
	}
	if wait := waitForQuick(shells, arrived, now); wait > 0 {
		return choice{wait: wait}
	}
	if at := slices.IndexFunc(shells, func(c candidate) bool { return !c.busy() && !c.typed }); at >= 0 {
		return choice{shell: at}
	}
	if len(shells) >= MostShells {
		return choice{shell: -1, wait: recheck, full: true}
	}
	return choice{shell: len(shells)}
}

// waitForQuick is how long an earlier command may yet turn out to be quick, and so must come first.
// Those that were queued behind one that has turned out slow all start at once.
func waitForQuick(shells []candidate, arrived, now time.Time) (wait time.Duration) {
	for _, c := range shells {
		switch slowAt := c.since.Add(quick); {
		case c.taken:
			wait = max(wait, recheck)
		case c.since.IsZero() || c.asking:
		case slowAt.After(now):
			wait = max(wait, min(slowAt.Sub(now), recheck))
		case c.inShell && now.Sub(c.since) < quickInShell:
			wait = max(wait, recheck)
		case slowAt.After(arrived):
			return 0
		}
	}
	return wait
}

// meant picks, of the shells that are busy, those that input or a read with no target could mean.
func meant(shells []candidate, toStop bool) (indexes []int) {
	var asking []int
	for at, c := range shells {
		if c.busy() && !c.persons {
			indexes = append(indexes, at)
		}
		if c.busy() && (c.asking || c.inside) {
			asking = append(asking, at)
		}
	}
	if len(asking) > 0 && !toStop {
		return asking
	}
	return indexes
}
