package panestate

import (
	"slices"
	"strings"

	"github.com/panewire/panewire/tools/internal/shell"
)

// maxHooked bounds the shells of one pane whose hooks are remembered.
const maxHooked = 8

// hooks is what one shell's hooks have said.
type hooks struct {
	pid, count int
	key        string
	limits     shell.Limits
	ready      bool // their last mark was an end, so they are still in place
	announced  bool // they have since said that the line editor is ready
	broken     bool // they have marked an end without its start
}

func (m *Machine) hooksOf(pid int) *hooks {
	if at := slices.IndexFunc(m.hooked, func(h hooks) bool { return h.pid == pid }); at >= 0 {
		return &m.hooked[at]
	}
	return nil
}

func (f Hook) apply(m *Machine, o Observation) {
	m.state.Marked = true
	if f.Key == "" {
		f.applyForeign(m, o)
		return
	}
	h := m.hooksOf(f.PID)
	if h == nil {
		m.hooked = append(m.hooked[max(0, len(m.hooked)-maxHooked+1):], hooks{pid: f.PID})
		h = m.hooksOf(f.PID)
	}
	ours := m.find(func(c *openCommand) bool { return c.shell.PID == f.PID && !c.found })
	if h.key == f.Key && f.Count < h.count || ours != nil && ours.started && h.key != f.Key {
		return // A program has printed an old mark.
	}
	later := f.Count > h.count
	h.key, h.count, h.ready, h.announced = f.Key, f.Count, f.End, false
	hosted := &m.state.Hosted
	if hosted.Ready = false; f.Limits.Hosted() {
		hosted.PID, hosted.Saving = f.PID, f.Status >= 0
	}
	marked := m.find(func(c *openCommand) bool { return c.key == f.Key && c.count == f.Count })
	stale := m.find(func(c *openCommand) bool { return c.found && c.shell.PID == f.PID && c != marked })
	if stale != nil {
		m.end(o, Event{ID: stale.ID, Outcome: Unknown})
	}
	if !f.End {
		h.broken = false
		f.start(m, o, marked, ours)
		return
	}
	if h.limits = f.Limits; f.Status < 0 {
		return
	}
	unstarted := ours != nil && ours.Plain && !ours.started && later
	switch {
	case marked != nil && marked.started:
		m.endAtMark(marked, o, Mark{Status: f.Status, Recent: f.Recent})
	case unstarted && ours.gap:
		m.endAtMark(ours, o, Mark{Status: f.Status, Recent: f.Recent})
	case unstarted:
		h.broken = true
		m.end(o, Event{ID: ours.ID, Outcome: Unknown, Unstarted: true})
	}
	m.state.PromptFrom = o.Pos
}

// start takes a start mark for that of our command if it has claimed that prompt, and for a person's if not.
func (f Hook) start(m *Machine, o Observation, marked, ours *openCommand) {
	switch {
	case marked != nil && marked.Plain && !marked.started:
		m.start(marked, o, Event{})
	case marked != nil, ours != nil && ours.started: // It is one more line of the same.
	case ours != nil && !ours.Plain:
		ours.key, ours.count = f.Key, f.Count // Its wrapper marks the start, and may lose the end.
	default:
		f.found(m, o)
	}
}

// found begins a command that we did not type as one.
func (f Hook) found(m *Machine, o Observation) {
	if m.find(func(c *openCommand) bool { return !c.isLevel() && (c.In != "" || c.opened.Key != "") }) != nil {
		return // A far shell has hooks too, and marks our own line.
	}
	text := f.Text
	if text == "" {
		text = afterPrompt(f.Above[strings.LastIndexByte(f.Above, '\n')+1:])
	}
	c := &openCommand{
		Submitted: Submitted{ID: f.ID, Reads: shell.ReadsTerminal(text)},
		found:     true, key: f.Key, count: f.Count, typedAt: o.Time,
	}
	c.shell.PID, c.shell.Dialect = f.PID, shell.Bash
	m.commands = append(m.commands, c)
	m.start(c, o, Event{Found: true, Text: text})
}

// applyForeign uses OSC 133 and 633 only for a person's commands, since any program can print them.
func (f Hook) applyForeign(m *Machine, o Observation) {
	if len(m.hooked) > 0 || m.find(func(c *openCommand) bool { return !c.found }) != nil {
		return
	}
	switch open := m.find(func(*openCommand) bool { return true }); {
	case open == nil && !f.End:
		f.found(m, o)
	case open != nil && f.End && f.Status >= 0:
		m.endAtMark(open, o, Mark{Status: f.Status, Recent: f.Recent})
		m.state.PromptFrom = 0 // Some print it as part of the prompt.
	case open != nil && f.End:
		m.end(o, Event{ID: open.ID, Outcome: Unknown})
	}
}
