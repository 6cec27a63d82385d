package panestate

import (
	"cmp"
	"slices"
	"time"

	"github.com/panewire/panewire/controlmode/host"
	"github.com/panewire/panewire/controlmode/lazy"
	"github.com/panewire/panewire/controlmode/transcript"
	"github.com/panewire/panewire/tools/internal/shell"
)

// This file keeps track of where a pane's shell is. A command that opens another shell ends, for its owner, when that
// shell has answered its introduction. It stays among the open commands, since its end is that shell's.

// UnknownHost stands for a user@host that no shell has told.
const UnknownHost = "unknown"

// Far is where a pane's shell is, if a command has taken it somewhere.
type Far struct {
	Host      string         // user@host or UnknownHost; empty in the pane's own shell
	Shell     shell.Identity // that takes the next command; its Key is empty if none is known to
	Levels    []Level        // outermost first
	Stranger  bool           // a shell that was just opened shows a prompt, and should be introduced
	PromptDue bool           // a login, an answer or a prompt is on its way
	Loss      Loss           // the latest
}

// Level is a far shell that has answered.
type Level struct {
	shell.Identity
	Opener    Submitted
	Began     time.Time
	Outer     int    // the process into which that was typed
	Relay     int    // the process that had the terminal when it answered
	HookKey   string // with HookCount, the mark that the outer shell's hooks gave the opener
	HookCount int
}

// Loss says that a pane's shell has left a far one, or never reached it, though nobody asked for that.
type Loss struct {
	At     time.Time
	Host   string
	Opener string // the command, if it has ended with no shell that answered
}

// farShell is what is known of the shell that a command opens.
type farShell struct {
	shell.Identity           // it has only a Key until the shell has answered
	askedAt        time.Time // when it was introduced
	relay          int
	covered        bool // what is typed now goes to some other shell
	gone           bool // it has ended before its command, and that was a Loss
	forced         bool // it has not answered, but has been given commands
}

func (c *openCommand) isLevel() bool { return c.opened.Host != "" }

// innermost returns the last command that is wanted, or nil.
func (m *Machine) innermost(wanted func(*openCommand) bool) *openCommand {
	for _, c := range slices.Backward(m.commands) {
		if wanted(c) {
			return c
		}
	}
	return nil
}

func (m *Machine) opener() *openCommand {
	return m.innermost(func(c *openCommand) bool { return c.Opens })
}

func (m *Machine) isInnermost(c *openCommand) bool {
	return c != nil && m.commands[len(m.commands)-1] == c
}

// locate brings the state up to date with the open commands.
func (m *Machine) locate() {
	far := &m.state.Far
	far.Host, far.Shell, far.Levels = "", shell.Identity{}, nil
	for _, c := range m.commands {
		if c.isLevel() {
			far.Levels = append(far.Levels,
				Level{c.opened.Identity, c.Submitted, c.typedAt, c.shell.PID, c.opened.relay, c.key, c.count})
		}
		if c.isLevel() && !c.opened.covered {
			far.Host, far.Shell = c.opened.Host, c.opened.Identity
		} else if c.Greets || c.opened.forced || c.Opens && far.Host != "" {
			far.Host, far.Shell = UnknownHost, shell.Identity{}
		}
	}
}

// noteForced takes the command that runs for one that has opened a shell, since another is typed behind it.
func (m *Machine) noteForced() {
	if c := m.innermost(func(c *openCommand) bool { return !c.Process }); c != nil && !c.isLevel() {
		c.Opens, c.opened.forced = true, true
	}
}

func (f Introduced) apply(m *Machine, o Observation) {
	if c := m.opener(); c != nil && !c.isLevel() {
		c.opened = farShell{Identity: shell.Identity{Key: f.Key}, askedAt: o.Time, relay: m.state.Foreground.PID}
		m.changedAt = latest(m.changedAt, o.Time)
		m.guess(o.Time, Running)
	}
}

func (f Identified) apply(m *Machine, o Observation) {
	c := m.find(func(c *openCommand) bool { return c.opened.Key == f.Key && !c.isLevel() })
	if c == nil {
		return
	}
	c.opened.Identity = f.Identity
	m.events = append(m.events, Event{ID: c.ID, Outcome: ShellReady, AtPrompt: true, Host: f.Host})
	m.prompts.pendingAt, m.prompts.endPos, m.state.EndedAt = o.Time, o.Pos, o.Time
	m.changedAt, m.state.PromptFrom = latest(m.changedAt, o.Time), o.Pos
	m.guess(o.Time, Starting)
}

func (f Recalled) apply(m *Machine, o Observation) {
	if m.opener() != nil {
		return
	}
	for i, level := range f.Levels {
		c := &openCommand{Submitted: level.Opener, typedAt: level.Began, started: true}
		c.relayed = level.Outer == level.Relay
		c.shell.PID, c.opened = level.Outer, farShell{Identity: level.Identity, relay: level.Relay}
		if c.key, c.count = level.HookKey, level.HookCount; c.key != "" && m.hooksOf(level.Outer) == nil {
			m.hooked = append(m.hooked, hooks{pid: level.Outer, key: c.key, count: c.count})
		}
		m.commands = slices.Insert(m.commands, i, c)
	}
	m.changedAt = latest(m.changedAt, o.Time)
}

func (f Typing) apply(m *Machine, _ Observation) {
	m.prompts.marked.touched = true
	if c := m.opener(); m.isInnermost(c) {
		m.leaving, c.opened.covered = f.Leaves, c.opened.covered || f.Opens
	}
}

// atFarPrompt takes the mark of a far shell's prompt, which also ends a command whose line that shell has dropped.
func (m *Machine) atFarPrompt(level *openCommand, o Observation, mark Mark) {
	level.opened.covered, m.prompts.marked = false, markedPrompt{at: o.Time, pos: o.Pos}
	if next := slices.Index(m.commands, level) + 1; next == len(m.commands) {
		m.leaving = false
	} else if m.commands[next].started {
		m.endAtMark(m.commands[next], o, mark)
	}
}

// endExit ends an exit with the command that had opened its shell, whose last output and status it gets.
func (m *Machine) endExit(opener *openCommand, o Observation, mark Mark) {
	next := slices.Index(m.commands, opener) + 1
	if next == len(m.commands)-1 && m.commands[next].Leaves && opener.Opens {
		m.end(o, Event{ID: m.commands[next].ID, Outcome: Exited, Status: new(mark.Status), Left: true})
	}
}

// noteEnd tells a far shell's end that was asked for from one that was not.
func (m *Machine) noteEnd(c *openCommand, o Observation, e *Event) {
	if c.In != "" && e.Outcome == PaneDied {
		e.Outcome, e.Left = Lost, true
	}
	switch {
	case c.Leaves:
		m.leaving = e.Left
	case c.Opens && m.leaving:
		m.leaving = false
	case c.opened.gone:
	case c.isLevel(), c.opened.forced:
		m.state.Far.Loss = Loss{At: o.Time, Host: cmp.Or(c.opened.Host, UnknownHost)}
	case c.Greets && c.started:
		m.state.Far.Loss = Loss{At: o.Time, Host: UnknownHost, Opener: c.ID}
	}
}

// A prompt must look more like a shell's before anything is sent to it unasked: it may want a one-time code.
var shellPromptEnd = lazy.Regexp(`(\$|(^|[^#])#|(^|\D)%|[❯➜λ»›]|[@~/].*>)[ \x{a0}]$`)

func (s Screen) looksLikeShell() bool {
	return s.notAPrompt() == "" && s.NothingAfter() &&
		(shellPromptEnd().MatchString(s.Before) || s.Paste && !s.isQuestion())
}

// markedPrompt is what a shell has drawn after its last mark, which is its prompt however it looks.
type markedPrompt struct {
	at      time.Time
	pos     transcript.Pos
	line    string
	touched bool // we have typed since
}

func (p *markedPrompt) learn(s Screen, o Observation) {
	if p.line == "" && !p.touched && o.Pos > p.pos && o.Time.Sub(p.at) < slowPrompt {
		p.line = s.Before
	}
}

// atMarkedPrompt reports that nothing has followed that prompt. What was typed ahead comes with it, and so must be
// told by its looks.
func (m *Machine) atMarkedPrompt(l Sample, o Observation) bool {
	p, s := m.prompts.marked, m.state.Screen
	switch {
	case p.at.IsZero() || m.leaving || !s.NothingAfter():
		return false
	case o.Pos == p.pos, s.Before == "" && s.Paste && (l.Editor.Silent || p.line == ""):
		// It is empty, or so slow that a command may as well wait in the terminal.
		return !p.touched && (s.Paste || l.Began.Sub(p.at) >= loopSilence)
	}
	holdsCommand := func(row transcript.ScreenLine) bool {
		return row.Changed > p.pos && plainSign().MatchString(row.Text)
	}
	return p.line != "" && s.Before == p.line && !plainSign().MatchString(p.line) && !s.asksPassword() &&
		!slices.ContainsFunc(s.rowsAbove(l.Rows), holdsCommand)
}

// IsAtFarPrompt reports a far shell that waits for a command.
func (s State) IsAtFarPrompt() bool { return s.Far.Shell.Key != "" && s.Command == "" && s.Empty }

// AsksLogin reports a question that is no shell's or REPL's prompt.
func (s Screen) AsksLogin() bool { return s.isQuestion() && !s.hasPromptSign() }

// checkRelay finds that the far shells are gone while the command that opened the first goes on with something else.
func (m *Machine) checkRelay(l Sample, o Observation) {
	first := m.find((*openCommand).isLevel)
	if first == nil || first.opened.gone || m.leaving || l.Unseen || m.state.Foreground.PID == 0 {
		return
	}
	isRelay := func(p host.Process) bool { return p.PID == first.opened.relay }
	if slices.ContainsFunc(slices.Concat(l.Processes.Group, l.Processes.Background), isRelay) {
		return
	}
	m.state.Far.Loss = Loss{At: o.Time, Host: first.opened.Host}
	for _, c := range m.commands {
		c.opened.covered, c.opened.gone = true, c.isLevel()
	}
}

// refineFar finds what a sample tells of a far shell.
func (m *Machine) refineFar(l Sample, o Observation) {
	s, far, c := &m.state, &m.state.Far, m.opener()
	m.checkRelay(l, o)
	far.Stranger, far.PromptDue = false, false
	switch silence := l.Began.Sub(s.ActiveAt); {
	case !m.isInnermost(c) || s.Kind == FullScreen || s.Kind == Asking:
	case c.isLevel():
		if (s.Kind == Relay || s.Kind == Prompt) && !c.opened.covered && m.commandIn(s.Foreground) == nil &&
			m.atMarkedPrompt(l, o) {
			s.Empty, s.Continued, s.Occupied = true, false, ""
		}
		// Output without a final newline stands before the prompt.
		s.Empty = s.Empty || s.Kind == Relay && m.input.Sent.Before(s.EndedAt) && s.Screen.NothingAfter() &&
			shellPromptEnd().MatchString(s.Screen.Before) && s.Occupied == ""
		if s.Empty || s.Screen.Paste && s.Screen.Before != "" {
			m.prompts.pendingAt = time.Time{}
		}
		far.PromptDue = l.Began.Sub(m.prompts.pendingAt) < slowPrompt
	case !c.Greets || c.opened.forced:
	case c.opened.Key != "":
		far.PromptDue = l.Began.Sub(c.opened.askedAt) < slowPrompt &&
			(silence < endPatience || !s.Screen.looksLikeShell())
	case (s.Kind == Relay || s.Kind == Prompt && s.Foreground.Dialect != shell.Fish) && s.Inside && c.started &&
		s.Screen.looksLikeShell() && s.Unechoed.IsZero():
		far.Stranger, far.PromptDue = silence >= Silence, true
	default:
		far.PromptDue = silence < loopSilence || s.Screen.Before == "" && silence < slowPrompt
	}
}

// asksBehindRelay goes by the cursor's line, which is all that shows of a command on another machine.
func (m *Machine) asksBehindRelay(l Sample) bool {
	s := &m.state
	c := m.innermost(func(c *openCommand) bool { return !c.found })
	if s.Kind != Relay || c == nil || c.isLevel() || c.Process || !c.started || !s.Unechoed.IsZero() {
		return false
	}
	needed := loopSilence
	if s.Password = s.Screen.asksPassword(); s.Password {
		needed = Silence
	}
	return s.Screen.isQuestion() && l.Began.Sub(s.ActiveAt) >= needed
}
