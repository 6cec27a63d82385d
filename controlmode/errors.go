package controlmode

import "errors"

var (
	// ErrTimeout means that tmux answered nothing for [Options.Timeout]. The
	// connection stays open, and works again when tmux does.
	ErrTimeout = errors.New("tmux did not answer")

	// ErrClosed means that the connection has ended.
	ErrClosed = errors.New("the connection to tmux is closed")

	// ErrNotSent accompanies another error when no byte of the request reached
	// tmux, and none ever will. A request that was cancelled, timed out or cut
	// off without ErrNotSent may have run, or may still run.
	ErrNotSent = errors.New("the command was not sent")

	// ErrReplyLost means that tmux answered, but the reply was over the size
	// limit or could not be told from text that imitates it.
	ErrReplyLost = errors.New("tmux's reply was lost")
)

// CommandError is tmux's refusal of a command. The commands before it on the
// line have run, unless Message starts with "parse error".
type CommandError struct {
	Message string // tmux's own words
}

func (e *CommandError) Error() string { return e.Message }
