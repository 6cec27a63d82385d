package panestate

import (
	"slices"
	"strings"
	"time"

	"github.com/panewire/panewire/controlmode/host"
	"github.com/panewire/panewire/controlmode/transcript"
	"github.com/panewire/panewire/tools/internal/shell"
)

func (l Sample) apply(m *Machine, o Observation) {
	if l.Began.Before(m.samples.triedAt) {
		return
	}
	m.samples.triedAt, m.samples.failed = l.Began, l.Failed
	inTransit := m.inTransit(l)
	if l.Synced {
		m.state.SyncedAt = o.Time
	}
	if l.Failed || l.Began.Before(m.changedAt) {
		m.samples.unconfirmed = false
		return
	}
	s, before := &m.state, m.state
	m.noteActivity(l)
	s.SampledAt, s.Occupied, s.InTransit = l.Began, "", inTransit
	s.Kind, s.Foreground = m.classify(l)
	repeated := m.samples.kind == s.Kind && before.Foreground.Is(s.Foreground) && !before.SampledAt.Before(m.changedAt)
	if !repeated {
		m.samples.kind, m.samples.since = s.Kind, l.Began
	}
	// What was printed before the sample may be on its way. Over ssh only the next sample's round trip comes after it.
	confirmed := l.Synced && (repeated || m.Sampling.Lag == 0)
	var ends []Event
	if s.Kind == Prompt || s.Kind == Relay && s.Screen.isEmptyPrompt() {
		ends = m.unmarkedEnds(l, o)
	}
	if confirmed {
		for _, e := range ends {
			m.end(o, e)
		}
	}
	m.refine(l)
	s.Stuck, s.Inside = m.stuck(l), m.inside(l.Processes)
	m.refineFar(l, o)

	blocked := (m.asksBehindRelay(l) || m.blocked(l)) && (!s.Far.PromptDue || s.Password)
	s.Blocked = blocked && (confirmed && !inTransit || before.Blocked)
	promptIsBack := m.promptIsBack() && (s.Kind == Prompt || s.Kind == Asking) &&
		s.SyncedAt.Before(s.ActiveAt.Add(promptSilence))
	m.samples.unconfirmed = blocked && !s.Blocked || !confirmed && (promptIsBack || ends != nil)
	s.Certain = m.certain(l)
}

// inTransit reports that neither output nor a round trip lies between the last input and a sample.
// tmux may confirm input before it writes it to the terminal. Over ssh, the confirmation's way back is time enough.
func (m *Machine) inTransit(l Sample) bool {
	between := func(at time.Time) bool { return at.After(m.input.Sent) && !at.After(l.Began) }
	return m.Sampling.Lag == 0 && !m.input.Sent.IsZero() && !between(m.outputAt) && !between(m.state.SyncedAt)
}

func (m *Machine) hasTypedCommand() bool {
	return m.find(func(c *openCommand) bool { return !c.Process && !c.found }) != nil
}

func (m *Machine) noteActivity(l Sample) {
	p := l.Processes
	moved := p.Activity != m.samples.activity
	m.state.Working = p.Reading == host.NotReading && !l.Unseen ||
		slices.ContainsFunc(p.Group, func(p host.Process) bool { return p.Running })
	if moved || m.state.Working || m.samples.stillSince.IsZero() {
		m.samples.activity, m.samples.stillSince = p.Activity, l.Began
	}
	if l.Began.Sub(m.state.SampledAt) > PromptGrace {
		m.samples.starvation = Starvation{} // It may have slept meanwhile.
	}
	// Between two jobs there is only the root. A system that does not tell who reads does not count CPU time either.
	m.state.Starved = m.samples.starvation.Step(append(slices.Clip(p.Group), p.Root)) &&
		p.Reading != host.ReadingUnknown
}

// still reports that the job has not run at all for a while, on a system that counts that.
func (m *Machine) still(l Sample) bool {
	return l.Processes.Activity != 0 && l.Began.Sub(m.samples.stillSince) >= stillTime
}

// classify goes by the processes and the cursor's line alone. Its Prompt is a shell in its line editor.
func (m *Machine) classify(l Sample) (Kind, Foreground) {
	p, s := l.Processes, &m.state
	front := Foreground{Process: p.Leader}
	dialect, isShell, interactive := shell.Detect(front.Name, front.Args)
	front.Dialect = dialect
	s.Reading, s.Password, s.Relayed = false, false, isRelay(p, s.Screen)
	if l.Unseen {
		return m.classifyUnseen(front, isShell)
	}
	front.Shell = isShell && interactive && front.PID != 0
	unknown := p.Reading == host.ReadingUnknown && !p.Unread && !s.Working && s.Screen.Before != ""
	// A shell that was seen both running and blocked has changed during the sample, and may be at its prompt.
	torn := front.Shell && p.Leader.Running && p.Reader.PID == front.PID
	// A build may keep a thread on its input all the while.
	s.Reading = p.Reading == host.ReadingTerminal && !p.Unread && !s.Relayed && !torn && (!p.SideThread || m.asks(true))
	switch {
	case front.Shell && inLineEditor(p, dialect, s.Screen):
		return Prompt, front
	case s.Screen.Alternate:
		return FullScreen, front
	case p.Modes.Canonical && !p.Modes.Echo && (s.Reading || unknown):
		// A setuid program hides what it waits for, but nothing else turns off echo in line mode after a question.
		s.Password = true
		return Asking, front
	case s.Relayed:
		front.Dialect = shell.Unknown
		return Relay, front
	case s.Reading && (p.ReadSize > 0 || m.asks(false)), unknown && (s.Screen.isQuestion() || m.still(l)):
		if front.Shell && s.Reading && p.Reader.PID != 0 && p.Reader.PID != front.PID {
			front.Process = p.Reader
		}
		return Asking, front
	}
	return Running, front
}

func (m *Machine) classifyUnseen(front Foreground, isShell bool) (Kind, Foreground) {
	hidden := isShell || slices.Contains(relays, front.Name)
	if n := len(m.commands); front.Name == "" && n > 0 && m.commands[n-1].relayed {
		front, hidden = m.commands[n-1].shell, true
	}
	switch {
	case m.state.Screen.Alternate:
		return FullScreen, front
	case hidden:
		return Relay, front
	}
	return Running, front
}

// asks reports that the screen has something to answer. A server with keyboard shortcuts always
// watches its terminal, and so says nothing by doing so.
func (m *Machine) asks(strictly bool) bool {
	line := m.state.Screen
	return line.Alternate || line.Before != "" && (line.Paste || line.isQuestion() || m.promptIsBack() ||
		!strictly && (m.unsent() || strings.ContainsAny(line.Before[len(line.Before)-1:], " ])")))
}

func (m *Machine) promptIsBack() bool {
	return m.input.Line != "" && m.input.Line == m.state.Screen.Before && m.outputAt.After(m.input.Sent)
}

// inLineEditor reports whether a shell that has the terminal reads a line as it does at its prompt,
// and is not running a builtin.
func inLineEditor(p host.State, dialect shell.Dialect, line Screen) bool {
	if p.Unread || p.Leader.Running || p.Reading == host.NotReading {
		return false
	}
	known := p.Reading == host.ReadingTerminal
	// Another member of the shell's group is a command in $(...), or a helper that its rc file left behind.
	if known && p.Reader.PID != p.Leader.PID || !known && len(p.Group) > 1 && !line.Paste && !line.hasPromptSign() {
		return false
	}
	switch modes := p.Modes; {
	case !modes.Canonical:
		// Unlike bash's `read -sn1`, readline takes carriage returns as they come.
		return !modes.Echo && (dialect != shell.Bash || !modes.MapCR)
	case dialect == shell.Dash && known && p.ReadSize > 0:
		// The read builtin takes one byte at a time.
		return p.ReadSize > 1
	case dialect == shell.Dash || slices.Contains(p.Leader.Args, "--noediting"):
		return modes.Echo && line.isEmptyPrompt()
	}
	return false
}

// refine adds what is known of the pane's past.
func (m *Machine) refine(l Sample) {
	s := &m.state
	c := m.commandIn(s.Foreground)
	learnt := s.Screen.Before == m.prompts.empty && s.Screen.Before != "" && s.Screen.NothingAfter()
	empty := s.Screen.isEmptyPrompt() || learnt || s.Screen.isUntouched(l.Editor)
	switch {
	case s.Kind == Prompt && c != nil && (!c.started && !c.gap || c.gap && empty):
		s.Kind = Running // It has yet to start, or may have ended unseen.
	case s.Password && c != nil:
		c.unechoed = true
	case s.Kind == Prompt && (c != nil || m.inRead(l.Rows, empty)):
		s.Kind = Asking
	case s.Kind == Prompt:
		m.prompts.shownBy, m.prompts.pendingAt = s.Foreground, time.Time{}
		s.Working = false // Only a helper of the shell's can be.
	case s.Kind == Relay && c != nil:
		s.Occupied = "where a command is still running"
	case s.Kind == Relay:
		s.Occupied = s.Screen.notAPrompt()
	case s.Kind == Running && c == nil && m.starting(l):
		s.Kind = Starting
	}
	s.Empty = empty && (s.Kind == Prompt || s.Kind == Relay)
	s.Continued = s.Kind == Prompt && !empty && m.continued(l)
}

// unsent reports that our last input has left its line open.
func (m *Machine) unsent() bool { return !m.input.Sent.IsZero() && !m.input.Enter && !m.input.CtrlC }

// inRead reports that a line editor is that of a read which somebody typed at the prompt.
func (m *Machine) inRead(rows []transcript.ScreenLine, empty bool) bool {
	line := m.state.Screen
	// zsh's `read -k` shows only in that the editor, which had asked for pastes, has given up the terminal.
	if m.state.Foreground.Dialect == shell.Zsh && !empty && m.input.Paste &&
		!line.Paste && m.gapAt.Before(m.input.Sent) {
		return true
	}
	// Output can look like a command line too.
	above := line.rowsAbove(rows)
	known := line.Before != "" && (line.Before == m.prompts.last || line.Before == m.input.Line)
	return len(above) > 0 && !known && above[len(above)-1].Changed > m.prompts.endPos &&
		line.answers(above[len(above)-1].Text)
}

// starting reports that a shell has yet to show its first prompt, or the one after a command.
func (m *Machine) starting(l Sample) bool {
	front, root := m.state.Foreground, l.Processes.Root
	if !m.prompts.pendingAt.IsZero() && l.Began.Sub(m.prompts.pendingAt) < slowPrompt &&
		!showsPrompt(l.Rows, m.prompts.endPos+1) {
		return true
	}
	if front.Shell && front.PID != root.PID {
		return front.Age < StartingAge && m.state.Screen.Before == "" && !m.prompts.shownBy.Is(front)
	}
	// An instant prompt is drawn before the rc file has run. A command would have moved the cursor off its prompt.
	_, isShell, _ := shell.Detect(root.Name, root.Args)
	return root.Age < StartingAge && len(m.commands) == 0 && m.prompts.shownBy.PID == 0 &&
		(isShell || strings.HasPrefix(root.Name, "tmux")) && !showsPrompt(m.state.Screen.rowsAbove(l.Rows), 0)
}

// blocked reports that the pane has waited for input for long enough.
func (m *Machine) blocked(l Sample) bool {
	s, p := m.state, l.Processes
	needed := loopSilence
	if s.Password || s.Screen.Paste || p.ReadSize > 0 && !p.SideThread {
		needed = Silence
	}
	if s.Kind == Prompt && m.input.Enter && m.outputAt.Before(m.input.Sent) {
		needed = PromptGrace // A shell answers every Enter, so this one has hardly reached it.
	}
	waits := s.Kind == Prompt || s.Kind == Asking || s.Kind == FullScreen && !s.Relayed
	return waits && !s.Working && !s.Starved && (s.Reading || s.Password || m.still(l)) &&
		l.Began.Sub(s.ActiveAt) >= needed
}

func (m *Machine) certain(l Sample) bool {
	s, p := m.state, l.Processes
	switch s.Kind {
	case Prompt:
		return p.Reading == host.ReadingTerminal
	case Asking:
		return s.Reading && (s.Password || s.Foreground.Shell || p.ReadSize > 0 && !p.SideThread)
	case Running:
		// For a moment between two jobs, or before its prompt, a shell or a wrapper has the terminal, or nobody has.
		passing := s.Foreground.Shell || s.Foreground.PID == 0 || s.Foreground.PID == p.Root.PID && len(m.commands) > 0
		return !l.Unseen && (!passing || l.Began.Sub(m.samples.since) >= Silence)
	}
	return s.Kind != Starting && !l.Unseen
}
