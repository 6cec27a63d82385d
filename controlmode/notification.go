package controlmode

import "time"

// Output is what a pane's program wrote, from %output or %extended-output. It
// may end in the middle of a character or an escape sequence.
type Output struct {
	Pane string
	Data []byte        // decoded; valid only until the handler returns
	Age  time.Duration // how long tmux kept it; zero without the pause-after flag
}

// Kind implements [Event].
func (*Output) Kind() string { return "output" }

func (e *Output) String() string { return wire(e, e.Pane, escapeOutput(e.Data)) }

// Pause reports that tmux stopped sending a pane's output, and drops it from now on.
type Pause struct {
	Pane string
}

// Kind implements [Event].
func (*Pause) Kind() string { return "pause" }

func (e *Pause) String() string { return wire(e, e.Pane) }

// Continue reports that tmux sends a pane's output again.
type Continue struct {
	Pane string
}

// Kind implements [Event].
func (*Continue) Kind() string { return "continue" }

func (e *Continue) String() string { return wire(e, e.Pane) }

// PaneModeChanged reports that a pane entered or left a mode, such as copy mode.
type PaneModeChanged struct {
	Pane string
}

// Kind implements [Event].
func (*PaneModeChanged) Kind() string { return "pane-mode-changed" }

func (e *PaneModeChanged) String() string { return wire(e, e.Pane) }

// LayoutChange reports a window's new layout; see [LayoutSizes].
type LayoutChange struct {
	Window        string
	Layout        string
	VisibleLayout string
	Flags         string
}

// Kind implements [Event].
func (*LayoutChange) Kind() string { return "layout-change" }

func (e *LayoutChange) String() string { return wire(e, e.Window, e.Layout, e.VisibleLayout, e.Flags) }

// WindowAdd reports that a window was linked into a session.
type WindowAdd struct {
	Window   string
	Unlinked bool // the window is not in the attached session
}

// Kind implements [Event].
func (e *WindowAdd) Kind() string { return unlinked(e.Unlinked, "window-add") }

func (e *WindowAdd) String() string { return wire(e, e.Window) }

// WindowClose reports that a window was unlinked from a session; it may live on
// in another. A killed window is always Unlinked, having already left.
type WindowClose struct {
	Window   string
	Unlinked bool // the window is not in the attached session
}

// Kind implements [Event].
func (e *WindowClose) Kind() string { return unlinked(e.Unlinked, "window-close") }

func (e *WindowClose) String() string { return wire(e, e.Window) }

// WindowRenamed reports a window's new name.
type WindowRenamed struct {
	Window   string
	Name     string
	Unlinked bool // the window is not in the attached session
}

// Kind implements [Event].
func (e *WindowRenamed) Kind() string { return unlinked(e.Unlinked, "window-renamed") }

func (e *WindowRenamed) String() string { return wire(e, e.Window, e.Name) }

// WindowPaneChanged reports a window's new active pane.
type WindowPaneChanged struct {
	Window string
	Pane   string
}

// Kind implements [Event].
func (*WindowPaneChanged) Kind() string { return "window-pane-changed" }

func (e *WindowPaneChanged) String() string { return wire(e, e.Window, e.Pane) }

// SessionChanged reports the session that this client is now attached to.
type SessionChanged struct {
	Session string
	Name    string
}

// Kind implements [Event].
func (*SessionChanged) Kind() string { return "session-changed" }

func (e *SessionChanged) String() string { return wire(e, e.Session, e.Name) }

// SessionRenamed reports a session's new name.
type SessionRenamed struct {
	Session string
	Name    string
}

// Kind implements [Event].
func (*SessionRenamed) Kind() string { return "session-renamed" }

func (e *SessionRenamed) String() string { return wire(e, e.Session, e.Name) }

// SessionWindowChanged reports a session's new current window.
type SessionWindowChanged struct {
	Session string
	Window  string
}

// Kind implements [Event].
func (*SessionWindowChanged) Kind() string { return "session-window-changed" }

func (e *SessionWindowChanged) String() string { return wire(e, e.Session, e.Window) }

// SessionsChanged reports that a session was created or destroyed.
type SessionsChanged struct{}

// Kind implements [Event].
func (*SessionsChanged) Kind() string { return "sessions-changed" }

func (e *SessionsChanged) String() string { return wire(e) }

// ClientSessionChanged reports the session that another client is now attached to.
type ClientSessionChanged struct {
	Client  string
	Session string
	Name    string
}

// Kind implements [Event].
func (*ClientSessionChanged) Kind() string { return "client-session-changed" }

func (e *ClientSessionChanged) String() string { return wire(e, e.Client, e.Session, e.Name) }

// ClientDetached reports that another client left.
type ClientDetached struct {
	Client string
}

// Kind implements [Event].
func (*ClientDetached) Kind() string { return "client-detached" }

func (e *ClientDetached) String() string { return wire(e, e.Client) }

// PasteBufferChanged reports that a buffer was set.
type PasteBufferChanged struct {
	Name string
}

// Kind implements [Event].
func (*PasteBufferChanged) Kind() string { return "paste-buffer-changed" }

func (e *PasteBufferChanged) String() string { return wire(e, e.Name) }

// PasteBufferDeleted reports that a buffer was deleted.
type PasteBufferDeleted struct {
	Name string
}

// Kind implements [Event].
func (*PasteBufferDeleted) Kind() string { return "paste-buffer-deleted" }

func (e *PasteBufferDeleted) String() string { return wire(e, e.Name) }

// ConfigError reports a fault in a configuration file.
type ConfigError struct {
	Message string
}

// Kind implements [Event].
func (*ConfigError) Kind() string { return "config-error" }

func (e *ConfigError) String() string { return wire(e, e.Message) }

// Message carries the text of a display-message.
type Message struct {
	Text string
}

// Kind implements [Event].
func (*Message) Kind() string { return "message" }

func (e *Message) String() string { return wire(e, e.Text) }

// Exit reports that the client is ending. An ordinary detach has no reason.
type Exit struct {
	Reason string
}

// Kind implements [Event].
func (*Exit) Kind() string { return "exit" }

func (e *Exit) String() string { return wire(e, e.Reason) }

// SubscriptionChanged reports a new value of a format subscribed to with
// refresh-client -B. Fields that do not apply hold "-".
type SubscriptionChanged struct {
	Name, Session, Window, WindowIndex, Pane string
	Value                                    string
}

// Kind implements [Event].
func (*SubscriptionChanged) Kind() string { return "subscription-changed" }

func (e *SubscriptionChanged) String() string {
	return wire(e, e.Name, e.Session, e.Window, e.WindowIndex, e.Pane, ":", e.Value)
}

func unlinked(is bool, kind string) string {
	if is {
		return "unlinked-" + kind
	}
	return kind
}
