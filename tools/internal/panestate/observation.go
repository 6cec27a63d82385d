package panestate

import (
	"time"

	"github.com/panewire/panewire/controlmode/host"
	"github.com/panewire/panewire/controlmode/transcript"
	"github.com/panewire/panewire/tools/internal/shell"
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
	Quiet bool // they are a hosted shell's private keys
}

// Submitted is a command that is about to be typed into the foreground shell, or let go by a process's wrapper.
type Submitted struct {
	ID      string
	Mark    string // the id in its wrapper's marks
	Plain   bool   // it has no wrapper: the shell's hooks mark it, at the prompt that they say it has claimed
	Handed  bool   // it goes to a hosted shell, in a file
	Process bool   // it is the pane's own process, in a wrapper
	Reads   bool   // it uses the shell's own read, which can look like a prompt
	Opens   bool   // it may give the terminal to another shell
	Greets  bool   // that one is to be introduced
	In      string // the key of the far shell that it is for
	Leaves  bool   // it is that shell's exit
}

// Introduced says that the shell which a command has opened is about to get its introduction.
// With no key, it says that this could not be sent.
type Introduced struct{ Key string }

// Identified is that shell's answer.
type Identified struct{ shell.Identity }

// Recalled is the far shells that another process has introduced.
type Recalled struct{ Levels []Level }

// Typing is raw input that is about to be sent to a far shell.
type Typing struct {
	Leaves bool // it is an exit or an end of file
	Opens  bool // it may open yet another shell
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

// Hook is a mark from a shell's own hooks.
type Hook struct {
	shell.HookMark
	ID     string // for the command that it starts, should that not be ours
	Above  string // the last lines before a start
	Recent string // the journal up to an end
}

// Notice is any other mark from those hooks.
type Notice struct{ shell.Notice }

// Editor is what the stream shows of a line editor that has asked for bracketed pastes.
type Editor struct {
	Lines  int  // how many it has begun to read since State.PromptFrom; 0 if that is not known
	Silent bool // it has printed nothing since it began
	AtOnce bool // it has printed the cursor's line in one go, and nothing later
}

// Sample is a sample of the pane's processes. The screen is observed after it was taken, and before it is applied.
type Sample struct {
	Began     time.Time
	Processes host.State
	Unseen    bool // they cannot be seen; Processes.Leader has tmux's name for the program, if it was asked
	Synced    bool // tmux has since confirmed that all output is in; over ssh, it was asked at the same time
	Failed    bool // nothing was learnt
	Rows      []transcript.ScreenLine
	Recent    string // the end of the journal, while a command runs
	Editor    Editor
}

// EmptyPrompt says that the cursor's line is a prompt with nothing typed, however it looks.
type EmptyPrompt struct{}

// Signal says that the foreground job is about to get SIGTERM or SIGKILL from us.
type Signal struct {
	Interrupt bool // it is SIGINT instead, in place of Ctrl-C
}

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
	// SampleAt is when to take the next sample, unless something is observed before. It is zero for never.
	SampleAt time.Time
	// Sync says that the next sample must also make sure that all output is in.
	Sync bool
}

// Event is the start or the end of a command.
type Event struct {
	ID      string
	Outcome Outcome // empty for a start
	Status  *int

	Found     bool   // it starts, and was not announced by a Submitted
	Text      string // at a start, the command as the shell or the screen gives it
	Declined  bool   // its hosted shell did not take it, since Text is half typed there
	LostShell bool   // it has ended its hosted shell
	Unstarted bool   // its shell gave a new prompt without starting it
	AtPrompt  bool   // the cursor's line is a prompt, and not the command's own
	Suspended bool   // its job lives on, stopped; if it exited, one may
	Crashed   int    // the status of a part of it that a signal seems to have killed
	Signalled bool   // we sent one of its jobs a signal
	Host      string // where the shell is that it has opened
	Left      bool   // the far shell that it ran in has ended
	Strayed   bool   // it has reached another shell than its far one, and has not run
}
