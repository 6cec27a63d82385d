package panestate

import (
	"time"

	"github.com/panewire/panewire/controlmode/host"
	"github.com/panewire/panewire/controlmode/transcript"
)

// Observation is one fact about a pane, with when it came about and where its transcript then ended.
type Observation struct {
	Time time.Time
	Pos  transcript.Pos
	Fact Fact
}

// Fact is one of the types of this file.
type Fact interface{ apply(*Machine, Observation) }

// Screen is the cursor's line after output. Its observation has the time of that output.
type Screen struct {
	Before, After string // the text on each side of the cursor
	Width         int
	Alternate     bool
	Drawn         bool // the alternate screen has text
	Paste         bool // bracketed paste is on, as in most line editors
}

// Input is text or keys that have reached tmux.
type Input struct {
	Sent  time.Time // when they left
	Line  string    // what stood before the cursor
	Paste bool      // whether bracketed paste was on
	Enter bool      // they end in Enter
	CtrlC bool
}

// Command is a command that is about to be typed into the foreground shell, or let go by a process's wrapper.
type Command struct {
	ID      string
	Mark    string // the id in its marks
	Process bool   // it is the pane's own process, in a wrapper
	Reads   bool   // it uses the shell's own read, which can look like a prompt
}

// Withdrawn says that a command could not be sent after all.
type Withdrawn struct{ ID string }

// Mark is the start or end of a command, as its wrapper printed it.
type Mark struct {
	ID     string
	End    bool
	Status int
	Recent string // the journal up to an end
}

// Look is a sample of the pane's processes. The screen is observed after it was taken, and before it is applied.
type Look struct {
	Began     time.Time
	Processes host.State
	Unseen    bool // they cannot be seen; Processes.Leader has tmux's name for the program, if it was asked
	Synced    bool // tmux has since confirmed that all output is in; over ssh, it was asked at the same time
	Failed    bool // nothing was learnt
	Rows      []transcript.ScreenLine
	Recent    string // the end of the journal, while a command runs
}

// EmptyPrompt says that the cursor's line is a prompt with nothing typed, however it looks.
type EmptyPrompt struct{}

// Signal says that the foreground job is about to get SIGTERM or SIGKILL from us.
type Signal struct{}

// Gap says that output may have been lost.
type Gap struct{}

// Death says that the pane's process has ended.
type Death struct{}

// Respawn says that the pane has a new process.
type Respawn struct{}

// Watch says that a call has begun to wait for the state to change, or that the last such call has ended.
type Watch struct{ On bool }

// Result is what a step has led to.
type Result struct {
	State  State
	Events []Event
	// LookAt is when to take the next look, unless something is observed before. It is zero for never.
	LookAt time.Time
	// Sync says that the next look must also make sure that all output is in.
	Sync bool
}

// Event is the start or the end of a command.
type Event struct {
	ID      string
	Outcome Outcome // empty for a start
	Status  *int

	AtPrompt  bool // the cursor's line is a prompt, and not the command's own
	Suspended bool // its job lives on, stopped; if it exited, one may
	Signalled bool // we sent one of its jobs a signal
}
