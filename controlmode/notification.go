package controlmode

import "strings"

// Kind is the name of a line from tmux, without the "%".
type Kind string

// The kinds of [Notification], with the fields that each sets.
const (
	Pause                Kind = "pause"                  // Pane, whose output tmux drops from now on
	Continue             Kind = "continue"               // Pane
	PaneModeChanged      Kind = "pane-mode-changed"      // Pane
	LayoutChange         Kind = "layout-change"          // Window, Layout
	WindowAdd            Kind = "window-add"             // Window
	WindowClose          Kind = "window-close"           // Window, which may live on in another session
	WindowRenamed        Kind = "window-renamed"         // Window, and its name as Text
	WindowPaneChanged    Kind = "window-pane-changed"    // Window, and its active Pane
	SessionChanged       Kind = "session-changed"        // the Session that this client is now in, and its name
	SessionRenamed       Kind = "session-renamed"        // Session, and its name
	SessionWindowChanged Kind = "session-window-changed" // Session, and its current Window
	SessionsChanged      Kind = "sessions-changed"       // none: a session was created or destroyed
	ClientSessionChanged Kind = "client-session-changed" // another Client, its Session, and that one's name
	ClientDetached       Kind = "client-detached"        // Client
	SubscriptionChanged  Kind = "subscription-changed"   // Text
	Exit                 Kind = "exit"                   // the reason as Text; an ordinary detach has none
	Text                 Kind = "text"                   // Text: a line that is no notification, as from run-shell
	Unknown              Kind = "unknown"                // none: this package does not know it, or cannot parse it
)

// Notification is a line outside any block, other than output. Ids keep their sigil:
// "%1" is a pane, "@2" a window and "$3" a session.
type Notification struct {
	Kind Kind   // without the "unlinked-" that tmux adds for a window of another session
	Line string // as tmux wrote it

	Session, Window, Pane, Client string
	Layout                        string // the visible one; see [LayoutSizes]
	Text                          string // the rest of the line
}

func (n *Notification) String() string { return n.Line }

func parseNotification(line string) *Notification {
	rest, isNotification := strings.CutPrefix(line, "%")
	if !isNotification {
		return &Notification{Kind: Text, Line: line, Text: line}
	}
	valid := true
	word := func() (word string) {
		word, rest, _ = strings.Cut(rest, " ")
		return word
	}
	id := func(sigil byte) string {
		id := word()
		valid = valid && isID(id, sigil)
		return id
	}
	n := &Notification{Kind: Kind(strings.TrimPrefix(word(), "unlinked-")), Line: line}
	switch n.Kind {
	case Pause, Continue, PaneModeChanged:
		n.Pane = id('%')
	case LayoutChange:
		n.Window, _, n.Layout = id('@'), word(), word()
	case WindowAdd, WindowClose, WindowRenamed:
		n.Window = id('@')
	case WindowPaneChanged:
		n.Window, n.Pane = id('@'), id('%')
	case SessionChanged, SessionRenamed:
		n.Session = id('$')
	case SessionWindowChanged:
		n.Session, n.Window = id('$'), id('@')
	case ClientSessionChanged:
		n.Client, n.Session = word(), id('$')
	case ClientDetached:
		n.Client = word()
	case SessionsChanged, SubscriptionChanged, Exit,
		"paste-buffer-changed", "paste-buffer-deleted", "config-error", "message":
	default:
		valid = false
	}
	if !valid {
		return &Notification{Kind: Unknown, Line: line}
	}
	n.Text = rest
	return n
}
