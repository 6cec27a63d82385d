package panestate

import (
	"slices"
	"time"
)

const (
	// Silence passes without output or input before a program counts as waiting.
	Silence = 100 * time.Millisecond
	// DefaultQuiet passes without output before a reply counts as whole.
	DefaultQuiet = 250 * time.Millisecond
	// promptSilence is enough when the prompt at which input was typed has come back.
	promptSilence = 15 * time.Millisecond
	// loopSilence is needed of a program that watches its terminal among other things,
	// since it may be waiting for those.
	loopSilence = 600 * time.Millisecond
	// stillTime is how long a job must not run at all to be taken for waiting, where the system tells no more.
	stillTime = 500 * time.Millisecond
	// animationTime is how long a full-screen program may keep drawing before it is reported.
	animationTime = time.Second
	// A program can start to read without printing anything, so it is sampled this often while a call waits.
	interval = 250 * time.Millisecond

	// endSilence passes before a command without its end mark is suspected of having ended.
	endSilence = 25 * time.Millisecond
	// endPatience is how long after the last output that suspicion is checked.
	endPatience = 2 * time.Second
	// retryTime parts the samples under constant output, and after one that failed.
	retryTime = 500 * time.Millisecond

	// StartingAge is how long a shell that has not yet shown a prompt counts as starting.
	StartingAge = 30 * time.Second
	// slowPrompt is how long a shell may take to draw its prompt after a command.
	slowPrompt = 10 * time.Second
)

// nextSample is when a sample could next tell something that somebody needs.
func (m *Machine) nextSample() time.Time {
	typed := m.hasTypedCommand()
	watched := !m.watchedAt.IsZero()
	var next time.Time
	switch tried := m.samples.triedAt; {
	case m.state.Kind == Dead || !typed && !watched:
		return time.Time{}
	case m.samples.failed:
		return tried.Add(retryTime)
	case m.samples.unconfirmed && m.Sampling.Lag > 0 && tried.After(m.changedAt):
		return m.state.SyncedAt.Add(m.Sampling.Lag)
	case m.samples.unconfirmed && tried.After(m.changedAt):
		return tried
	}
	if watched {
		next = m.nextForWait()
	}
	if end := m.nextForEnd(); typed && !end.IsZero() && (!watched || end.Before(next)) {
		return end
	}
	return next
}

func (m *Machine) nextForWait() time.Time {
	tried, active := m.samples.triedAt, m.state.ActiveAt
	switch early := active.Add(max(promptSilence, m.Sampling.Silence)); {
	case m.promptIsBack() && tried.Before(early):
		return early
	case tried.Before(active.Add(Silence)):
		return active.Add(Silence)
	case tried.Before(m.watchedAt):
		return m.watchedAt
	}
	return tried.Add(max(interval, m.Sampling.Interval))
}

// nextForEnd samples less and less often after output, and at last not at all: a prompt is output too.
func (m *Machine) nextForEnd() time.Time {
	tried, active := m.samples.triedAt, m.state.ActiveAt
	switch silence := tried.Sub(active); {
	case silence >= endPatience &&
		slices.ContainsFunc(m.commands, func(c *openCommand) bool { return !c.doubtedAt.IsZero() && !c.started }):
		return tried.Add(retryTime)
	case silence >= endPatience:
		return time.Time{}
	case m.state.Screen.Before == "" && !m.state.Screen.Paste:
		return active.Add(endPatience) // No prompt is showing.
	case silence >= endSilence:
		return tried.Add(min(silence, endPatience-silence))
	}
	if regular := latest(tried, m.changedAt).Add(retryTime); regular.Before(active.Add(endSilence)) {
		return regular
	}
	return active.Add(endSilence)
}
