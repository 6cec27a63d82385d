package panestate

import (
	"slices"
	"strings"
	"time"

	"github.com/panewire/panewire/controlmode/host"
	"github.com/panewire/panewire/controlmode/lazy"
	"github.com/panewire/panewire/controlmode/transcript"
	"github.com/panewire/panewire/tools/internal/shell"
)

// openCommand is one that has not ended.
type openCommand struct {
	Submitted
	shell   Foreground // into which it was typed
	relayed bool       // that shell is behind a relay
	prompt  string     // at which it was typed
	from    transcript.Pos
	typedAt time.Time

	found bool   // a mark has told of it
	key   string // with count, the start mark that its shell's hooks gave it
	count int

	earlier []int // processes that earlier commands have left in its hosted shell
	opened  farShell

	started     bool
	interrupted bool // we have sent its processes SIGINT
	gap         bool
	signalled   bool
	crashed     int
	unechoed    bool      // its shell has read with echo off, where Ctrl-C leaves no trace
	doubtedAt   time.Time // when its shell was first found at the prompt without having begun it
}

func (f Submitted) apply(m *Machine, o Observation) {
	if open := m.find(func(c *openCommand) bool { return c.found && c.key == "" }); open != nil {
		m.end(o, Event{ID: open.ID, Outcome: Unknown, AtPrompt: true})
	}
	c := &openCommand{Submitted: f, from: o.Pos, typedAt: o.Time}
	if !f.Process {
		c.shell, c.relayed, c.prompt = m.state.Foreground, m.state.Kind == Relay, m.state.Screen.Before
		m.prompts.last = c.prompt
	}
	if c.relayed && !f.Handed {
		m.noteForced()
	}
	if hosted := &m.state.Hosted; f.Handed {
		c.shell, c.relayed = Foreground{Process: host.Process{PID: hosted.PID}, Shell: true}, false
		m.input, hosted.Touched, hosted.Jobs = Input{}, false, false
	}
	m.state.Hosted.Ready, m.leaving = false, f.Leaves
	m.commands, m.changedAt = append(m.commands, c), latest(m.changedAt, o.Time)
	m.guess(o.Time, Running)
}

func (f Withdrawn) apply(m *Machine, o Observation) {
	m.end(o, Event{ID: f.ID, Outcome: Unknown, AtPrompt: true})
}

func (f Signal) apply(m *Machine, _ Observation) {
	if n := len(m.commands); n > 0 && f.Interrupt {
		m.commands[n-1].interrupted = true
	} else if n > 0 {
		m.commands[n-1].signalled = true
	}
}

func (f Mark) apply(m *Machine, o Observation) {
	if level := m.find(func(c *openCommand) bool { return c.isLevel() && c.opened.Key == f.ID }); level != nil {
		m.atFarPrompt(level, o, f)
	}
	switch c := m.find(func(c *openCommand) bool { return c.Mark == f.ID }); {
	case c != nil && f.End:
		m.endAtMark(c, o, f)
	case c != nil && !c.started:
		m.start(c, o, Event{})
	}
}

// find returns the outermost command that is wanted, or nil.
func (m *Machine) find(wanted func(*openCommand) bool) *openCommand {
	if at := slices.IndexFunc(m.commands, wanted); at >= 0 {
		return m.commands[at]
	}
	return nil
}

func (m *Machine) start(c *openCommand, o Observation, e Event) {
	c.started, c.from, e.ID = true, o.Pos, c.ID
	m.events, m.changedAt = append(m.events, e), latest(m.changedAt, o.Time)
	m.guess(o.Time, Running)
}

func (m *Machine) endAtMark(c *openCommand, o Observation, mark Mark) {
	m.endExit(c, o, mark)
	m.endFrom(slices.Index(m.commands, c)+1, o) // Their shells were part of what has ended.
	e := c.endAt(mark, c.own(mark.Recent, o.Pos))
	if hosted := &m.state.Hosted; c.shell.PID == hosted.PID && hosted.PID != 0 {
		e.LostShell, hosted.Saving, m.state.Inside = hosted.Exiting, !hosted.Exiting, false
	}
	e.ID = c.ID
	m.end(o, e)
	m.prompts.marked = markedPrompt{at: o.Time, pos: o.Pos}
	m.changedAt, m.state.PromptFrom = latest(m.changedAt, o.Time), o.Pos
	m.guess(o.Time, Starting)
}

// end is the only way in which a command ends, so that each does once.
func (m *Machine) end(o Observation, e Event) {
	if at := slices.IndexFunc(m.commands, func(c *openCommand) bool { return c.ID == e.ID }); at >= 0 {
		c := m.commands[at]
		e.Signalled, e.Crashed, m.commands = c.signalled, c.crashed, slices.Delete(m.commands, at, at+1)
		if m.noteEnd(c, o, &e); !c.isLevel() {
			m.events = append(m.events, e)
		}
		if level := m.opener(); e.Strayed && level != nil {
			level.opened.covered = true
		}
		m.prompts.pendingAt, m.prompts.endPos, m.state.EndedAt = o.Time, o.Pos, o.Time
	}
}

// endFrom ends the commands from an index on, whose shell has died.
func (m *Machine) endFrom(at int, o Observation) {
	for len(m.commands) > at {
		m.end(o, Event{ID: m.commands[len(m.commands)-1].ID, Outcome: PaneDied})
	}
}

// jobNotice is how a shell starts to tell of a stopped job, in any language.
var jobNotice = lazy.Regexp(`(?s)\^Z.*(\[\d+\][ +-]|zsh: )`)

// endAt reads an end mark. After Ctrl-Z, a shell goes on as if the job had ended.
func (c *openCommand) endAt(mark Mark, output string) Event {
	const byCtrlC, firstStop, lastStop = 130, 145, 150
	status := new(mark.Status) // A pointer into the mark would keep its text for as long as the result.
	ctrlZ := !c.Process && !c.Handed && echoed(output, "^Z")
	switch {
	case ctrlZ && (mark.Status >= firstStop && mark.Status <= lastStop || jobNotice().MatchString(output)):
		return Event{Outcome: Interrupted, Suspended: true}
	case c.signalled, mark.Status == byCtrlC && (strings.Contains(output, "^C") || c.interrupted):
		return Event{Outcome: Interrupted, Status: status}
	}
	// The other shells tell of a stopped job only at their next prompt.
	tellsAtOnce := c.shell.Dialect == shell.Bash || c.shell.Dialect == shell.Zsh
	return Event{Outcome: Exited, Status: status, Suspended: ctrlZ && !tellsAtOnce}
}

// own is the command's part of the text that ends at a position.
func (c *openCommand) own(recent string, end transcript.Pos) string {
	return recent[len(recent)-int(min(transcript.Pos(len(recent)), end-min(end, c.from))):]
}

// echoed reports what may be the terminal's echo of a control key, and not a mention of it inside a line.
func echoed(output, key string) bool {
	return strings.HasPrefix(output, key) || strings.HasSuffix(output, key) ||
		strings.Contains(output, "\n"+key) || strings.Contains(output, key+"\n") || strings.Contains(output, key+"\r")
}

// commandIn returns the command that was typed into a process. One that opens a shell behind it leaves that free.
func (m *Machine) commandIn(process Foreground) *openCommand {
	return m.find(func(c *openCommand) bool {
		opensBehind := c.relayed && c.Opens && c.In != "" && c.started
		return c.shell.PID != 0 && c.shell.Is(process) && !opensBehind
	})
}

// unmarkedEnds finds the ends that leave no mark: Ctrl-C, a nested shell's death, and a mark lost in a gap.
// The foreground is a shell in its line editor, or a relay that shows an empty prompt.
func (m *Machine) unmarkedEnds(l Sample, o Observation) (ends []Event) {
	front := m.state.Foreground
	for _, c := range slices.Backward(m.commands) {
		var e Event
		switch {
		case c.Process:
		case c.found && c.key == "":
			if front.Shell {
				e.Outcome = Unknown
			}
		case c.In != "" && !c.started && shell.Strayed(c.own(l.Recent, o.Pos), c.In):
			e = Event{Outcome: Unknown, Strayed: true}
		case c.isLevel() && c.shell.Is(front):
			if !c.relayed && m.state.Kind == Prompt {
				e.Outcome = Unknown
			}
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
func (m *Machine) unmarkedEnd(c *openCommand, l Sample, o Observation) Event {
	line, output := m.state.Screen, c.own(l.Recent, o.Pos)
	silence := l.Began.Sub(m.state.ActiveAt)
	usual := line.Before == c.prompt || line.isEmptyPrompt()
	possible := usual || line.hasPromptSign()
	switch {
	case c.relayed && silence < 0:
	case m.input.CtrlC && m.input.Sent.After(c.typedAt) && m.outputAt.After(m.input.Sent) &&
		(usual || line.Before != m.input.Line):
		return Event{Outcome: Interrupted}
	case possible && (echoed(output, "^C") || echoed(output, "^Z")):
		return Event{Outcome: Interrupted, Suspended: echoed(output, "^Z")}
	case c.gap && possible && (!c.Reads || silence >= endPatience && usual):
		return Event{Outcome: Unknown}
	case c.relayed:
	case c.key != "" && c.Mark == "" && possible && !c.Reads && silence >= Silence:
		return Event{Outcome: Unknown} // Its shell has lost the hooks.
	case c.key != "" && c.Mark == "":
	case c.started && usual && (!c.Reads || c.unechoed && line.Before == c.prompt) &&
		silence >= 0 && (line.Paste || l.Processes.Modes.Canonical):
		return Event{Outcome: Interrupted}
	case !c.started && silence >= endPatience && c.doubtedAt.IsZero():
		// A tmux that was stopped has only now handed the keys over, so one sample proves nothing.
		c.doubtedAt = l.Began
	case !c.started && silence >= endPatience && l.Synced && m.Sampling.Lag == 0 &&
		(m.state.InTransit || o.Time.Sub(l.Began) >= retryTime):
		c.doubtedAt = o.Time // Nor do those from before it answered.
	case !c.started && silence >= endPatience && l.Began.Sub(c.doubtedAt) >= retryTime:
		return Event{Outcome: Unknown}
	}
	return Event{}
}
