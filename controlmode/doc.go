// Package controlmode is a client for tmux's control mode (tmux -C): one
// connection that carries commands, their replies, pane output and
// notifications, with no process per command and no polling. It works with
// tmux 3.2a and later.
//
// [Start] opens a [Conn]. [Conn.Do] runs commands and waits for the reply;
// [Conn.Send] pipelines them. Everything else that tmux says reaches
// [Options.OnEvent] as a typed [Event], and a [Bus] fans events out to
// goroutines that may be slow. [Parser] is the protocol without the I/O.
//
// # Text stays text
//
// Arguments are never interpolated: [Line] encodes any byte but NUL. Where tmux
// expands an argument as a format, pass it through [EscapeFormat]. To read
// names and paths back exactly, ask for them with [Field] and [SplitFields].
//
// # Replies stay matched
//
// Counting tmux's blocks does not work, since hooks and if-shell add some and a
// failure skips some. Nor does trusting %end, since a captured pane can hold an
// exact copy of it. So each request is followed by a random word, and its reply
// is what comes before tmux rejects that word. Text in a reply never becomes an
// event. A reply of one block always has one reading; where text makes several
// blocks readable in two ways, the request fails with [ErrReplyLost].
//
// # Order
//
// One goroutine reads the connection, and calls OnEvent and [Request.OnReply]
// in the order of the stream. Events that arrive during a reply are held until
// it is complete, so a command that waits (wait-for, or run-shell without -b)
// delays both them and later requests. Run those in a process of their own.
//
// # Failure
//
// A [*CommandError] is tmux's refusal. After [ErrTimeout], [ErrClosed] or a
// context's error the command may have run, unless the error also matches
// [ErrNotSent]. Nothing is ever sent twice.
//
// A reply, with the events held during it, may take 32 MiB. Past that the
// request fails with [ErrReplyLost], a [Gap] is reported and the connection
// carries on. A notification may take 1 MiB; output has no limit.
//
// # Sharing a server
//
// To disturb a person's tmux least, attach with
//
//	tmux -u -N -C attach -E -f ignore-size
//
// A client gets output only from the session it is attached to. Up to 3.6a,
// tmux can crash when it notifies a control client that is still connecting, so
// connect rarely, and not while detaching another client or changing sessions.
package controlmode
