package panestate

import (
	"slices"
	"strings"
	"time"
)

// enterTime is how soon after an agent's Enter a command that starts counts as the agent's.
const enterTime = 2 * time.Second

// Enters tells the commands that agents have typed as text from a person's.
type Enters struct {
	last  time.Time     // when Enter was last pressed, unless a command has started since
	lines []enteredLine // that have yet to start, oldest first
}

type enteredLine struct {
	text string
	at   time.Time
}

// Press takes text that is about to be entered, which is empty if it is not known or is a secret.
func (e *Enters) Press(at time.Time, text string) {
	const longest, most = 4096, 64
	if e.last = at; len(text) > longest {
		return
	}
	e.lines = slices.DeleteFunc(e.lines, func(line enteredLine) bool { return at.Sub(line.at) >= enterTime })
	for line := range strings.Lines(text) {
		e.lines = append(e.lines[max(0, len(e.lines)-most+1):], enteredLine{strings.TrimSpace(line), at})
	}
}

// Start takes a command's start, and reports that an agent has entered it. The first after an Enter is the agent's
// whatever its text. A line that was entered before the one ahead of it had started is known by its text.
func (e *Enters) Start(at time.Time, text string) (byAgent bool) {
	soonAfter := func(enter time.Time) bool { return at.After(enter) && at.Sub(enter) < enterTime }
	found := slices.IndexFunc(e.lines, func(line enteredLine) bool {
		return text != "" && line.text == strings.TrimSpace(text) && soonAfter(line.at)
	})
	byAgent = found >= 0 || soonAfter(e.last)
	e.last, e.lines = time.Time{}, e.lines[found+1:]
	return byAgent
}
