package main

import "github.com/panewire/panewire/controlmode"

// serverHeader opens every line of events.
type serverHeader struct {
	header
	Host string `json:"host,omitempty"`
}

type connectionEvent struct {
	serverHeader
	State  string `json:"state"`
	Socket string `json:"socket"`
	Reason string `json:"reason,omitempty"`
}

type outputEvent struct {
	serverHeader
	PaneID  string `json:"pane_id"`
	Data    string `json:"data"`
	Earlier bool   `json:"earlier,omitempty"`
}

type gapEvent struct {
	serverHeader
	Missed int    `json:"missed,omitempty"`
	PaneID string `json:"pane_id,omitempty"`
	Reason string `json:"reason"`
}

type notificationEvent struct {
	serverHeader
	notification
}

// notification is what tmux announced, without whatever depends on the connection that heard it.
type notification struct {
	kind      string
	SessionID string `json:"session_id,omitempty"`
	WindowID  string `json:"window_id,omitempty"`
	PaneID    string `json:"pane_id,omitempty"`
	Client    string `json:"client,omitempty"`
	Name      string `json:"name,omitempty"`
	Layout    string `json:"layout,omitempty"`
	Text      string `json:"text,omitempty"`
}

func notificationOf(wire controlmode.Event) notification {
	n := notification{kind: wire.Kind()}
	switch e := wire.(type) {
	case *controlmode.SessionsChanged:
	case *controlmode.SessionRenamed:
		n.SessionID, n.Name = e.Session, e.Name
	case *controlmode.SessionWindowChanged:
		n.SessionID, n.WindowID = e.Session, e.Window
	case *controlmode.WindowAdd:
		n.kind, n.WindowID = "window-add", e.Window
	case *controlmode.WindowClose:
		n.kind, n.WindowID = "window-close", e.Window
	case *controlmode.WindowRenamed:
		n.kind, n.WindowID, n.Name = "window-renamed", e.Window, e.Name
	case *controlmode.WindowPaneChanged:
		n.WindowID, n.PaneID = e.Window, e.Pane
	case *controlmode.LayoutChange:
		n.WindowID, n.Layout = e.Window, e.VisibleLayout
	case *controlmode.PaneModeChanged:
		n.PaneID = e.Pane
	case *controlmode.ClientSessionChanged:
		n.Client, n.SessionID = e.Client, e.Session
	case *controlmode.ClientDetached:
		n.Client = e.Client
	default:
		n.kind, n.Text = "other", wire.String()
	}
	return n
}

// mayBringPanes reports whether a pane may have appeared.
func (n notification) mayBringPanes() bool {
	return n.kind == "window-add" || n.kind == "layout-change" || n.kind == "sessions-changed" ||
		n.kind == "window-pane-changed"
}
