package controlmode

import (
	"bytes"
	"fmt"
	"strings"
)

// Event is one thing that tmux said. It is always a pointer to one of this
// package's event types. Ids keep their sigil: "%1" is a pane, "@2" a window
// and "$3" a session.
//
// An [*Output] is reused once the handler returns, so keep only a [Clone] of it.
type Event interface {
	// Kind is the event's name without the "%", such as "window-add".
	Kind() string
	// String is the event much as tmux wrote it.
	String() string

	sealed()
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

func (g Guard) text(kind string) string {
	return fmt.Sprintf("%%%s %d %d %d", kind, g.Time, g.Number, g.Flags)
}

// Begin opens a block. The next event is its [*End] or [*Error].
type Begin struct{ Guard }

// Kind implements [Event].
func (*Begin) Kind() string { return "begin" }

func (e *Begin) String() string { return e.text("begin") }

// End closes the block of a command that succeeded.
type End struct {
	Guard
	Lines []string
}

// Kind implements [Event].
func (*End) Kind() string { return "end" }

func (e *End) String() string { return e.text("end") }

// Error closes the block of a command that failed.
type Error struct {
	Guard
	Lines []string
}

// Kind implements [Event].
func (*Error) Kind() string { return "error" }

func (e *Error) String() string { return e.text("error") }

// Answered follows the last block of the oldest pending request. Only a
// [Parser] reports it; a [Conn] turns it into a [Reply].
type Answered struct {
	// Err is [ErrReplyLost] when the blocks were dropped, and [ErrClosed] when
	// tmux detached in good order before the sentinel, so that some may be missing.
	Err error
}

// Kind implements [Event].
func (*Answered) Kind() string { return "answered" }

func (e *Answered) String() string {
	if e.Err != nil {
		return "answered: " + e.Err.Error()
	}
	return "answered"
}

// Unknown is a notification that this package does not know or cannot parse.
type Unknown struct{ Line string }

// Kind implements [Event].
func (*Unknown) Kind() string { return "unknown" }

func (e *Unknown) String() string { return e.Line }

// Text is a line outside any block that is no notification, such as the output
// of run-shell.
type Text struct{ Line string }

// Kind implements [Event].
func (*Text) Kind() string { return "text" }

func (e *Text) String() string { return e.Line }

// Gap stands where events of any kind were lost. State built from events
// should be read from tmux again.
type Gap struct{ Reason string }

// Kind implements [Event].
func (*Gap) Kind() string { return "gap" }

func (e *Gap) String() string { return "gap: " + e.Reason }

func wire(e Event, fields ...string) string {
	if len(fields) > 0 && fields[len(fields)-1] == "" {
		fields = fields[:len(fields)-1]
	}
	return strings.Join(append([]string{"%" + e.Kind()}, fields...), " ")
}

func (*Output) sealed()               {}
func (*Pause) sealed()                {}
func (*Continue) sealed()             {}
func (*PaneModeChanged) sealed()      {}
func (*LayoutChange) sealed()         {}
func (*WindowPaneChanged) sealed()    {}
func (*SessionChanged) sealed()       {}
func (*SessionRenamed) sealed()       {}
func (*SessionWindowChanged) sealed() {}
func (*SessionsChanged) sealed()      {}
func (*ClientSessionChanged) sealed() {}
func (*ClientDetached) sealed()       {}
func (*PasteBufferChanged) sealed()   {}
func (*PasteBufferDeleted) sealed()   {}
func (*ConfigError) sealed()          {}
func (*Message) sealed()              {}
func (*Exit) sealed()                 {}
func (*WindowAdd) sealed()            {}
func (*WindowClose) sealed()          {}
func (*WindowRenamed) sealed()        {}
func (*SubscriptionChanged) sealed()  {}
func (*Begin) sealed()                {}
func (*End) sealed()                  {}
func (*Error) sealed()                {}
func (*Answered) sealed()             {}
func (*Unknown) sealed()              {}
func (*Text) sealed()                 {}
func (*Gap) sealed()                  {}
