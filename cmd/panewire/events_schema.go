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

func notificationOf(e *controlmode.Notification) notification {
	n := notification{
		kind: string(e.Kind), SessionID: e.Session, WindowID: e.Window, PaneID: e.Pane, Client: e.Client,
		Layout: e.Layout,
	}
	switch e.Kind {
	case controlmode.SessionRenamed, controlmode.WindowRenamed:
		n.Name = e.Text
	case controlmode.SessionsChanged, controlmode.SessionWindowChanged, controlmode.WindowAdd, controlmode.WindowClose,
		controlmode.WindowPaneChanged, controlmode.LayoutChange, controlmode.PaneModeChanged,
		controlmode.ClientSessionChanged, controlmode.ClientDetached:
	default:
		return notification{kind: "other", Text: e.Line}
	}
	return n
}

// mayBringPanes reports whether a pane may have appeared.
func (n notification) mayBringPanes() bool {
	return n.kind == "window-add" || n.kind == "layout-change" || n.kind == "sessions-changed" ||
		n.kind == "window-pane-changed"
}
