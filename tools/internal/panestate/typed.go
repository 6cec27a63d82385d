package panestate

import (
	"strings"

	"github.com/panewire/panewire/controlmode/host"
	"github.com/panewire/panewire/controlmode/lazy"
)

// Line says whether input would be joined to something that is already typed.
type Line int

// The states of a line.
const (
	LineClear      Line = iota // nothing is typed, or no line is being edited
	LineTyped                  // text follows a prompt, or a command is continued
	LineUnfamiliar             // a shell's line may be all prompt, or end in typed text
	LineHidden                 // output has covered a shell's prompt
	LineBusy                   // a shell's line editor is at work, and may not have shown what is typed
	// A shell runs something of its own, such as a key binding, and may come back to its line.
	LineAway
	LineAhead // nothing reads the terminal, and its line may have been typed ahead
)

var (
	// Behind a relay only the words tell a command line from a program's question.
	relayedCommand  = lazy.Regexp(`([$❯]|[^\d ]%|[^ #]#)[ \x{a0}].*[^$#%❯?: \x{a0}]\s*$`)
	choices         = lazy.Regexp(`[\[(][^\[(]*/[^\[(]*[\])] *$`)
	replLine        = lazy.Regexp(`^(>>>|\.\.\.|\(\w*db\)|In \[\d+\]:|\w+(=[#>]|>)) `)
	bareSecondLine  = lazy.Regexp(`^[a-z ]*> $`)
	continuedMarker = lazy.Regexp(`(\\|\||&&)\s*$`)
)

// Line judges the cursor's line.
func (s Sampled) Line() Line {
	line, p := s.Screen, s.Processes
	switch {
	case s.Empty, s.Password, s.Kind == Dead, s.Kind == FullScreen:
		return LineClear
	case s.Kind == Prompt && (s.Continued || !line.NothingAfter() || plainSign().MatchString(line.Before)):
		return LineTyped
	case s.Kind == Prompt && line.Before == "":
		return LineHidden
	case s.Kind == Prompt:
		return LineUnfamiliar
	case s.Kind == Relay:
		return typedIf(relayedCommand().MatchString(line.Before) && !choices().MatchString(line.Before) ||
			line.hasPromptSign() && !line.textAfterSign() && !line.NothingAfter())
	case s.Kind == Asking, s.Reading:
		return typedIf(s.inREPL() && strings.TrimSpace(replLine().ReplaceAllString(line.Before, "")) != "")
	case p.Reading != host.NotReading && !p.Unread && !p.Leader.Running:
		return LineClear
	case s.Foreground.Shell && !p.Modes.Canonical:
		return LineBusy
	case p.Modes.Canonical && p.Modes.Echo && line.Before != "" && !line.isEmptyPrompt():
		return LineAhead
	case s.Foreground.Shell && s.Kind == Running && s.Command == "":
		return LineAway
	}
	return LineClear
}

func typedIf(typed bool) Line {
	if typed {
		return LineTyped
	}
	return LineClear
}

// inREPL reports a program whose own line editor shows a well-known prompt.
func (s Sampled) inREPL() bool {
	return (s.Kind == Asking || s.Reading) && !s.Foreground.Shell && !s.Processes.Modes.Canonical &&
		replLine().MatchString(s.Screen.Before)
}

// Typed is the best guess at what has been typed on a line that is not clear.
func (s State) Typed() string {
	line := s.Screen
	if !s.Foreground.Shell && replLine().MatchString(line.Before) {
		return replLine().ReplaceAllString(line.Before, "")
	}
	return line.AfterSign()
}

// awaitsNextLine reports a continued command, on whose newest line nothing is typed.
func (s State) awaitsNextLine() bool {
	before := s.Screen.Before
	return s.Continued && s.Screen.NothingAfter() &&
		(bareSecondLine().MatchString(before) || !continuation().MatchString(before) && !s.Screen.textAfterSign())
}

// continued reports that a shell's prompt is not the first of its command.
func (m *Machine) continued(l Sample) bool {
	line := m.state.Screen
	if continuation().MatchString(line.Before) {
		return true
	}
	if line.Before == "" || !laterPrompt().MatchString(line.Before) {
		return false
	}
	above := line.rowsAbove(l.Rows)
	return l.Editor.Lines > 1 || m.prompts.last != "" && !laterPrompt().MatchString(m.prompts.last) ||
		len(above) > 0 && continuedMarker().MatchString(above[len(above)-1].Text)
}
