package panestate

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/panewire/panewire/controlmode/host"
	"github.com/panewire/panewire/tools/internal/shell"
)

// Hosted is what is known of a shell that panewire started, and that takes its commands from a file.
type Hosted struct {
	PID     int  // 0 if the pane has no such shell
	Ready   bool // its line editor waits for a command, and has had no input from us
	Touched bool // it has had other input since the last handover, which may still be on its way
	Saving  bool // a command has ended, and the report that follows has not been written
	Saved   int  // how many reports there may have been
	Prompts int  // how often its line editor has started
	Exiting bool
	Jobs    bool // earlier commands have left processes in the running one's group
}

func (f Notice) apply(m *Machine, o Observation) {
	at := slices.IndexFunc(m.hooked, func(h hooks) bool { return h.key == f.Key })
	if at < 0 {
		return
	}
	h, hosted := m.hooked[at], &m.state.Hosted
	ours := m.find(func(c *openCommand) bool { return c.shell.PID == h.pid && !c.found })
	switch waiting, current := ours != nil && !ours.started, f.Count >= h.count; {
	case f.Kind == shell.Claimed && waiting && current && ours.Plain:
		ours.key, ours.count = f.Key, f.Count
	case f.Kind == shell.Ready && !h.announced: // A prompt that is drawn again says it again.
		hosted.Ready, hosted.Prompts = hosted.Ready || h.ready && len(m.commands) == 0, hosted.Prompts+1
		m.hooked[at].announced, hosted.Saving = true, false // A report comes before the prompt, if at all.
	case f.Kind == shell.Saved:
		hosted.Saving, hosted.Saved = false, hosted.Saved+1
	case f.Kind == shell.Declined && waiting && strings.HasPrefix(f.Text, ours.Mark+";"):
		m.end(o, Event{ID: ours.ID, Outcome: Unknown, AtPrompt: true, Declined: true, Text: f.Text[len(ours.Mark)+1:]})
		if len(m.commands) == 0 { // Otherwise the line editor may be that of a person's read.
			m.guess(o.Time, Prompt)
		}
	case f.Kind == shell.Jobs && waiting && current:
		for word := range strings.FieldsSeq(f.Text) {
			pid, _ := strconv.Atoi(word)
			ours.earlier = append(ours.earlier, pid)
		}
		hosted.Jobs = true
	case f.Kind == shell.Crashed && ours != nil && ours.count == f.Count:
		ours.crashed, _ = strconv.Atoi(f.Text)
	case f.Kind == shell.Exiting && ours != nil && ours.count == f.Count:
		hosted.Exiting = true
	}
}

// OfCommand describes the processes as if a command that was handed over were a job. It runs without job control,
// so that its processes share the shell's group with those that earlier commands have left in the background.
func (m *Machine) OfCommand(p host.State, now time.Time) host.State {
	const tick = 20 * time.Millisecond // An age is counted in these, at worst.
	c := m.find(func(c *openCommand) bool { return c.Handed && c.started })
	if c == nil || p.Leader.PID != c.shell.PID {
		return p
	}
	all := slices.Concat(p.Group, p.Background)
	children := func(parent int) []host.Process {
		return slices.DeleteFunc(slices.Clone(all), func(each host.Process) bool { return each.Parent != parent })
	}
	group := slices.DeleteFunc(children(c.shell.PID), func(child host.Process) bool {
		return slices.Contains(c.earlier, child.PID) || child.Age > now.Sub(c.typedAt)+tick
	})
	for i := 0; i < len(group); i++ {
		group = append(group, children(group[i].PID)...)
		// A shell that leaves the terminal to this group takes no commands from it.
		if _, _, interactive := shell.Detect(group[i].Name, group[i].Args); interactive {
			group[i].Args = []string{group[i].Name, "-c", "…"}
		}
	}
	p.Background = slices.DeleteFunc(slices.Clone(group), func(each host.Process) bool {
		return each.Group == p.Leader.Group
	})
	if len(group) == 0 || p.Reader.PID == c.shell.PID {
		p.Group = append([]host.Process{p.Leader}, group...)
		return p
	}
	p.Group, p.Leader = group, group[0]
	for pid := p.Reader.PID; pid != c.shell.PID; pid = p.Leader.Parent {
		at := slices.IndexFunc(group, func(each host.Process) bool { return each.PID == pid })
		if at < 0 {
			break
		}
		p.Leader = group[at]
	}
	p.Leader.Group = 0 // It has none to itself.
	return p
}

// Stuck says why a command can never end, though nothing on the screen asks for input.
type Stuck struct {
	host.Process
	Editor bool // its output goes to a pipe; otherwise it was stopped for using the terminal from the background
}

var editors = strings.Fields("vi vim nvim view nano pico emacs editor micro hx helix kak joe mcedit")

func (m *Machine) stuck(l Sample) Stuck {
	s, p := m.state, l.Processes
	if l.Began.Sub(s.ActiveAt) < loopSilence || s.Kind != Running {
		return Stuck{}
	}
	name, _, _ := strings.Cut(p.Reader.Name, ".")
	if s.Reading && !p.Modes.Canonical && slices.Contains(editors, name) {
		return Stuck{p.Reader, true}
	}
	at := slices.IndexFunc(p.Background, func(p host.Process) bool { return p.Stopped })
	if at >= 0 && p.Leader.Group == 0 && p.Leader.PID != 0 {
		return Stuck{Process: p.Background[at]}
	}
	return Stuck{}
}

// inside reports that what is typed goes to another shell than the pane's own, or soon will.
func (m *Machine) inside(p host.State) bool {
	front := m.state.Foreground
	opens := func(each host.Process) bool { return each.PID != p.Root.PID && shell.IsShellOpener(each.Args) }
	switch {
	case front.PID == 0:
		return m.state.Inside // Between two jobs, nobody has the terminal.
	case front.PID == p.Root.PID:
		return false
	case front.Shell || slices.ContainsFunc(p.Group, opens):
		return true
	case m.state.Relayed:
		return p.InnerJob || front.Name != "sudo" // It gives any command a terminal of its own.
	}
	return front.Parent != p.Root.PID // Something else has made it a job.
}
