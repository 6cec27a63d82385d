// Package panestate decides what a pane is doing, and when its commands end.
//
// A [Machine] does no I/O, reads no clock and takes no lock. Its owner tells it what was observed, in
// order, and takes a sample at the pane's processes when it asks for one.
package panestate

import (
	"strings"
	"time"

	"github.com/panewire/panewire/controlmode/host"
	"github.com/panewire/panewire/controlmode/transcript"
	"github.com/panewire/panewire/tools/internal/shell"
)

// Kind is what a pane is doing.
type Kind string

// The kinds.
const (
	Starting   Kind = "starting" // a shell is on its way to a prompt
	Prompt     Kind = "prompt"   // a shell waits for a command
	Running    Kind = "running"
	Asking     Kind = "asking" // a program, or a shell's read, waits for a line or a password
	FullScreen Kind = "full_screen"
	Relay      Kind = "relay" // what runs is behind ssh or the like, or on a machine that does not tell
	Dead       Kind = "dead"
)

// State is what a pane is doing, and what that rests on.
type State struct {
	Kind       Kind
	Certain    bool // or else probable
	Foreground Foreground
	Screen     Screen
	Command    string    // the innermost command that has not ended, if there is one
	CommandAt  time.Time // when the outermost began
	EndedAt    time.Time // when the last one ended
	Hosted     Hosted
	Far        Far
	Inside     bool // at the last sample, the terminal was with ssh or another shell
	Stuck      Stuck

	Marked     bool           // some shell in the pane marks its commands
	Hooked     bool           // the foreground does, and will for the next
	Limits     shell.Limits   // of that shell's prompt
	PromptFrom transcript.Pos // where the last end mark was, after which a first prompt comes; 0 if not known

	Empty     bool   // the cursor follows a prompt at which nothing is typed
	Continued bool   // the prompt is a later one of a command that is not complete
	Password  bool   // it asks with echo off
	Reading   bool   // it watches its terminal, perhaps among other things
	Working   bool   // it was at work when it was last sampled
	Starved   bool   // it may then only have been waiting for a CPU; see [Starvation]
	InTransit bool   // when it was last sampled, tmux may not have passed the last input on
	Blocked   bool   // it has waited for input so long that a wait for it should end
	Relayed   bool   // its keys go to another terminal, even if it fills the screen
	Occupied  string // behind a relay: why the screen shows no shell that could take a command

	ActiveAt     time.Time // the last output or input
	Unechoed     time.Time // when input was sent, if no output has followed it
	SampledAt    time.Time // when the last sample began
	SyncedAt     time.Time // all output up to then has been observed
	FullScreenAt time.Time // when it went to the alternate screen
}

// IsBackAt reports that a program has come back to a prompt at which it was given input, and has printed all.
func (s State) IsBackAt(prompt string) bool {
	return prompt != "" && s.Screen.Before == prompt && s.waits() && s.SampledAt.After(s.ActiveAt) &&
		s.SyncedAt.Sub(s.ActiveAt) >= promptSilence
}

// isSeenSilent reports that a sample has followed the last output, and that tmux has had no more for a while.
func (s State) isSeenSilent() bool {
	return s.SampledAt.After(s.ActiveAt) && !s.InTransit && s.SyncedAt.Sub(s.ActiveAt) >= Silence
}

func (s State) waits() bool { return !s.Working && (s.Reading || s.Kind == Prompt || s.Kind == Asking) }

// HasResumed reports that Ctrl-C, pressed in an earlier state,
// has brought a REPL back to its prompt or handed the terminal back to a debugger.
func (s State) HasResumed(earlier State) bool {
	line := s.Screen.Before
	if !s.waits() || s.Kind == Prompt || s.SampledAt.Before(s.ActiveAt) || line == "" || strings.HasSuffix(line, "^C") {
		return false
	}
	if !s.Foreground.Is(earlier.Foreground) {
		return !s.Foreground.Shell && s.Foreground.PID == earlier.Foreground.Parent
	}
	if !earlier.Reading && earlier.Kind != Asking {
		return true
	}
	return !s.Screen.Alternate && !strings.HasPrefix(line, earlier.Screen.Before)
}

// Foreground is the process that has a pane's terminal.
type Foreground struct {
	host.Process
	Dialect shell.Dialect
	Shell   bool // an interactive shell that commands can be typed into, at its prompt or not
}

// Is reports that other is the same process, and not one that has been given its id.
func (f Foreground) Is(other Foreground) bool {
	return f.PID == other.PID && (f.Started == other.Started || f.Started == 0 || other.Started == 0)
}

// Outcome says why a command or a wait ended.
type Outcome string

// The ends of a command, and the reasons for which a program needs input.
const (
	Exited      Outcome = "exited"
	Interrupted Outcome = "interrupted"
	PaneDied    Outcome = "pane_died"
	Unknown     Outcome = "unknown"
	ShellReady  Outcome = "shell_ready" // it has opened a shell, which now takes the commands
	Lost        Outcome = "lost"        // with the far shell that it ran in

	PasswordPrompt Outcome = "password_prompt"
	AwaitingInput  Outcome = "awaiting_input"
	InFullScreen   Outcome = "full_screen"
	IsStuck        Outcome = "stuck"
)

// The other ends of a wait, and of an attempt to stop a job.
const (
	Matched      Outcome = "matched"
	AnyOutput    Outcome = "any_output"
	Stopped      Outcome = "stopped"
	Gone         Outcome = "gone"
	Quiet        Outcome = "quiet"
	TimedOut     Outcome = "timeout"
	Cancelled    Outcome = "cancelled"
	InProgress   Outcome = "running"
	StillRunning Outcome = "still_running"
	Idle         Outcome = "idle"
	Answered     Outcome = "answered"
	Nobody       Outcome = "nobody_attached"
)

// NeedsInput reports an outcome that only input can get past.
func (o Outcome) NeedsInput() bool {
	return o == PasswordPrompt || o == AwaitingInput || o == InFullScreen || o == IsStuck
}

// Wait says which needs for input end one wait.
type Wait struct {
	Began        time.Time
	InFullScreen bool // it began in a full-screen program, so that does not end it
	Patient      bool // particular text is expected
}

// Ends returns the need for input that ends the wait at now, or else how soon one may with no change of state.
// Final is set at the wait's deadline.
func (w Wait) Ends(s State, now time.Time, final bool) (Outcome, time.Duration) {
	switch {
	case s.Kind == FullScreen && !w.InFullScreen:
		left := animationTime - now.Sub(latest(w.Began, s.FullScreenAt))
		switch silence := now.Sub(latest(w.Began, s.ActiveAt)); {
		case s.Starved:
			left += StarvedLimit
		case !s.Screen.Drawn || !s.isSeenSilent():
		case w.Patient:
			left = min(left, loopSilence-silence)
		default:
			left = min(left, Silence-silence)
		}
		if left > 0 && !final {
			return "", left
		}
		return InFullScreen, 0
	case s.Stuck.PID != 0 && !s.SampledAt.Before(w.Began) && !w.Patient:
		return IsStuck, 0
	case !s.Blocked || s.SampledAt.Before(w.Began):
		return "", 0
	case s.Password:
		return PasswordPrompt, 0
	}
	return AwaitingInput, 0
}

func latest(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
