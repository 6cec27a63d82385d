package panestate

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/panewire/panewire/controlmode/transcript"
	"github.com/panewire/panewire/tools/internal/shell"
)

// command is one that has not ended.
type command struct {
	Command
	shell   Foreground // into which it was typed
	relayed bool       // that shell is behind a relay
	prompt  string     // at which it was typed
	from    transcript.Pos
	typedAt time.Time

	started   bool
	gap       bool
	signalled bool
	doubtedAt time.Time // when its shell was first found at the prompt without having begun it
}

func (f Command) apply(m *Machine, o Observation) {
	c := &command{Command: f, from: o.Pos, typedAt: o.Time}
	if !f.Process {
		c.shell, c.relayed, c.prompt = m.state.Foreground, m.state.Kind == Relay, m.state.Screen.Before
		m.prompts.last = c.prompt
	}
	m.commands, m.changedAt = append(m.commands, c), latest(m.changedAt, o.Time)
	m.guess(o.Time, Running)
}

func (f Withdrawn) apply(m *Machine, o Observation) {
	m.end(o, Event{ID: f.ID, Outcome: Unknown, AtPrompt: true})
}

func (Signal) apply(m *Machine, _ Observation) {
	if n := len(m.commands); n > 0 {
		m.commands[n-1].signalled = true
	}
}

func (f Mark) apply(m *Machine, o Observation) {
	at := slices.IndexFunc(m.commands, func(c *command) bool { return c.Mark == f.ID })
	if at < 0 || !f.End && m.commands[at].started {
		return
	}
	c := m.commands[at]
	m.changedAt = latest(m.changedAt, o.Time)
	if !f.End {
		c.started, c.from = true, o.Pos
		m.events = append(m.events, Event{ID: c.ID})
		m.guess(o.Time, Running)
		return
	}
	m.endFrom(at+1, o) // Their shells were part of what has ended.
	e := c.endAt(f, c.own(f.Recent, o.Pos))
	e.ID = c.ID
	m.end(o, e)
	m.guess(o.Time, Starting)
}

// end is the only way in which a command ends, so that each does once.
func (m *Machine) end(o Observation, e Event) {
	if at := slices.IndexFunc(m.commands, func(c *command) bool { return c.ID == e.ID }); at >= 0 {
		e.Signalled = m.commands[at].signalled
		m.events, m.commands = append(m.events, e), slices.Delete(m.commands, at, at+1)
		m.prompts.owedAt, m.prompts.endPos = o.Time, o.Pos
	}
}

// endFrom ends the commands from an index on, whose shell has died.
func (m *Machine) endFrom(at int, o Observation) {
	for len(m.commands) > at {
		m.end(o, Event{ID: m.commands[len(m.commands)-1].ID, Outcome: PaneDied})
	}
}

// jobNotice is how a shell starts to tell of a stopped job, in any language.
var jobNotice = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?s)\^Z.*(\[\d+\][ +-]|zsh: )`) })

// endAt reads an end mark. After Ctrl-Z, a shell goes on as if the job had ended.
func (c *command) endAt(mark Mark, output string) Event {
	const byCtrlC, firstStop, lastStop = 130, 145, 150
	ctrlZ := !c.Process && echoed(output, "^Z")
	switch {
	case ctrlZ && (mark.Status >= firstStop && mark.Status <= lastStop || jobNotice().MatchString(output)):
		return Event{Outcome: Interrupted, Suspended: true}
	case c.signalled, mark.Status == byCtrlC && strings.Contains(output, "^C"):
		return Event{Outcome: Interrupted, Status: &mark.Status}
	}
	// The other shells tell of a stopped job only at their next prompt.
	tellsAtOnce := c.shell.Dialect == shell.Bash || c.shell.Dialect == shell.Zsh
	return Event{Outcome: Exited, Status: &mark.Status, Suspended: ctrlZ && !tellsAtOnce}
}

// own is the command's part of the text that ends at a position.
func (c *command) own(recent string, end transcript.Pos) string {
	return recent[len(recent)-int(min(transcript.Pos(len(recent)), end-min(end, c.from))):]
}

// echoed reports what may be the terminal's echo of a control key, and not a mention of it inside a line.
func echoed(output, key string) bool {
	return strings.HasPrefix(output, key) || strings.HasSuffix(output, key) ||
		strings.Contains(output, "\n"+key) || strings.Contains(output, key+"\n") || strings.Contains(output, key+"\r")
}

// commandIn returns the command that was typed into a process.
func (m *Machine) commandIn(process Foreground) *command {
	for _, c := range m.commands {
		if !c.Process && c.shell.Is(process) {
			return c
		}
	}
	return nil
}

// unmarkedEnds finds the ends that leave no mark: Ctrl-C, a nested shell's death, and a mark lost in a gap.
// The foreground is a shell in its line editor, or a relay that shows an empty prompt.
func (m *Machine) unmarkedEnds(l Look, o Observation) (ends []Event) {
	front := m.state.Foreground
	for _, c := range slices.Backward(m.commands) {
		var e Event
		switch {
		case c.Process:
		case c.shell.Is(front):
			e = m.unmarkedEnd(c, l, o)
		case front.Shell && (front.PID == c.shell.Parent || front.PID == l.Processes.Root.PID):
			e.Outcome = PaneDied
		}
		if e.ID, e.AtPrompt = c.ID, true; e.Outcome != "" {
			ends = append(ends, e)
		}
	}
	return ends
}

// unmarkedEnd needs evidence that the line editor is that of a prompt, and not of a read.
func (m *Machine) unmarkedEnd(c *command, l Look, o Observation) Event {
	line, output := m.state.Screen, c.own(l.Recent, o.Pos)
	silence := l.Began.Sub(m.state.ActiveAt)
	usual := line.Before == c.prompt || line.isEmptyPrompt()
	possible := usual || line.hasPromptSign()
	switch {
	case c.relayed && silence < 0:
	case m.input.CtrlC && m.input.Sent.After(c.typedAt) && m.outputAt.After(m.input.Sent) && (usual || line.Before != m.input.Line):
		return Event{Outcome: Interrupted}
	case possible && (echoed(output, "^C") || echoed(output, "^Z")):
		return Event{Outcome: Interrupted, Suspended: echoed(output, "^Z")}
	case c.gap && possible && (!c.Reads || silence >= endPatience && usual):
		return Event{Outcome: Unknown}
	case c.relayed:
	case c.started && usual && !c.Reads && silence >= 0 && (line.Paste || l.Processes.Modes.Canonical):
		return Event{Outcome: Interrupted}
	case !c.started && silence >= endPatience && c.doubtedAt.IsZero():
		c.doubtedAt = l.Began // A tmux that was stopped has only now handed the keys over, so one look proves nothing.
	case !c.started && silence >= endPatience && l.Began.Sub(c.doubtedAt) >= retryTime:
		return Event{Outcome: Unknown}
	}
	return Event{}
}
