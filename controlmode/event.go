package controlmode

import (
	"bytes"
	"fmt"
)

// Event is one thing that tmux said: an [*Output], a [*Notification], an [*Edge], an [*Answered] or a [*Gap].
// An Output is reused once the handler returns, so keep only a [Clone] of it.
type Event interface {
	// String is the event much as tmux wrote it.
	String() string
}

// Clone returns an event that stays valid after the handler returns. Only an
// [*Output] needs copying; any other event is returned as it is.
func Clone(e Event) Event {
	if out, ok := e.(*Output); ok {
		return &Output{Pane: out.Pane, Data: bytes.Clone(out.Data), Age: out.Age}
	}
	return e
}

// Guard identifies a block, the output of one command.
type Guard struct {
	Time   int64 // Unix seconds
	Number uint32
	Flags  int // 1 for a command that this client sent; 0 for hooks and tmux's own arguments
}

func (g Guard) requested() bool { return g.Flags&1 != 0 }

// The kinds of [Edge]. The event after a Begin is its End or, if the command failed, its Error.
const (
	Begin Kind = "begin"
	End   Kind = "end"
	Error Kind = "error"
)

// Edge opens or closes a block.
type Edge struct {
	Kind Kind
	Guard
	Lines []string // of the block that it closes
}

func (e *Edge) String() string {
	return fmt.Sprintf("%%%s %d %d %d", e.Kind, e.Time, e.Number, e.Flags)
}

// Answered follows the last block of the oldest pending request. Only a
// [Parser] reports it; a [Conn] turns it into a [Reply].
type Answered struct {
	// Err is [ErrReplyLost] when the blocks were dropped, and [ErrClosed] when
	// tmux detached in good order before the sentinel, so that some may be missing.
	Err error
}

func (e *Answered) String() string {
	if e.Err != nil {
		return "answered: " + e.Err.Error()
	}
	return "answered"
}

// Gap stands where events of any kind were lost. State built from events
// should be read from tmux again.
type Gap struct{ Reason string }

func (e *Gap) String() string { return "gap: " + e.Reason }
