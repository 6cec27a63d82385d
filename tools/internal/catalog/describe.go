package catalog

import (
	"context"

	"github.com/panewire/panewire/controlmode/live"
	"github.com/panewire/panewire/controlmode/socket"
	"github.com/panewire/panewire/controlmode/tmux"
	"github.com/panewire/panewire/tools/internal/pane"
)

type sessionInfo struct {
	SessionID       string `json:"session_id"`
	SessionName     string `json:"session_name"`
	WindowCount     int    `json:"window_count"`
	SessionAttached int    `json:"session_attached"`
	SessionCreated  int    `json:"session_created"`
	ActivePaneID    string `json:"active_pane_id"`
	URI             string `json:"uri"`
}

type windowInfo struct {
	WindowID     string `json:"window_id"`
	WindowName   string `json:"window_name"`
	WindowIndex  int    `json:"window_index"`
	SessionID    string `json:"session_id"`
	SessionName  string `json:"session_name"`
	PaneCount    int    `json:"pane_count"`
	WindowLayout string `json:"window_layout"`
	WindowActive bool   `json:"window_active"`
	WindowWidth  int    `json:"window_width"`
	WindowHeight int    `json:"window_height"`
	ActivePaneID string `json:"active_pane_id"`
	URI          string `json:"uri"`
}

// paneDetails is where a pane lies in its window, and what runs in it.
type paneDetails struct {
	PaneID             string `json:"pane_id"`
	PaneLeft           int    `json:"pane_left" usual:"0"`
	PaneTop            int    `json:"pane_top" usual:"0"`
	PaneRight          int    `json:"pane_right" usual:"*"`
	PaneBottom         int    `json:"pane_bottom" usual:"*"`
	PaneAtLeft         bool   `json:"pane_at_left" usual:"*"`
	PaneAtRight        bool   `json:"pane_at_right" usual:"*"`
	PaneAtTop          bool   `json:"pane_at_top" usual:"*"`
	PaneAtBottom       bool   `json:"pane_at_bottom" usual:"*"`
	PaneTTY            string `json:"pane_tty" usual:"*"`
	PaneCurrentCommand string `json:"pane_current_command"`
	PaneCurrentPath    string `json:"pane_current_path"`
	On                 string `json:"on,omitempty" doc:"user@host, while its shell is inside ssh or another shell"`
	IsCaller           bool   `json:"is_caller"`
	IsOwn              bool   `json:"is_own,omitempty" doc:"It is your own shell"`
}

func (d describer) details(p tmux.Pane) paneDetails {
	return paneDetails{
		PaneID: d.name(p.ID), PaneLeft: p.Left, PaneTop: p.Top, PaneRight: p.Right, PaneBottom: p.Bottom,
		PaneAtLeft: p.AtLeft, PaneAtRight: p.AtRight, PaneAtTop: p.AtTop, PaneAtBottom: p.AtBottom,
		PaneTTY: p.TTY, PaneCurrentCommand: d.client.Program(d.server, p), PaneCurrentPath: p.Path, IsCaller: p.Caller,
		IsOwn: d.isOwn(d.server, p.ID), On: d.client.FarHost(d.server, p.ID),
	}
}

type paneInfo struct {
	paneDetails
	PaneIndex    int    `json:"pane_index"`
	PaneWidth    int    `json:"pane_width"`
	PaneHeight   int    `json:"pane_height"`
	PanePID      int    `json:"pane_pid"`
	PaneTitle    string `json:"pane_title"`
	PaneActive   bool   `json:"pane_active"`
	PaneDead     bool   `json:"pane_dead"`
	TakenOver    bool   `json:"taken_over,omitempty"`
	WindowID     string `json:"window_id"`
	WindowIndex  int    `json:"window_index"`
	WindowZoomed bool   `json:"window_zoomed,omitempty"`
	SessionID    string `json:"session_id"`
	SessionName  string `json:"session_name"`
	Busy         bool   `json:"busy"`
	Unread       int    `json:"unread" usual:"0"`
	URI          string `json:"uri"`
}

// notedPane is a pane with a word on how it differs from what was asked for.
type notedPane struct {
	paneInfo
	Note string `json:"note,omitempty"`
}

// describer turns the model's sessions, windows and panes into results, for one client and one server.
type describer struct {
	client *pane.Agent
	server *live.Server
	args   serverArgs
	isOwn  func(server *live.Server, paneID string) bool
}

func (c *call) describer(server *live.Server, args serverArgs) describer {
	if server != nil && c.qualifies(server) {
		args.SocketName = socket.Agents // for the URIs
	}
	return describer{c.Panes(), server, args, c.Shells().IsOwn}
}

func (d describer) name(id string) string { return d.client.Name(d.server, id) }

// describerFor resolves the arguments to a server and its describer.
func (c *call) describerFor(ctx context.Context, args serverArgs) (describer, error) {
	server, err := c.server(ctx, args)
	return c.describer(server, args), err
}

func (d describer) session(s tmux.Session) sessionInfo {
	return sessionInfo{
		SessionID: d.name(s.ID), SessionName: s.Name, WindowCount: s.Windows, SessionAttached: s.Attached,
		SessionCreated: s.Created, ActivePaneID: d.name(s.ActivePane), URI: sessionURI(d.args, s.Name),
	}
}

func (d describer) window(w tmux.Window) windowInfo {
	return windowInfo{
		WindowID: d.name(w.ID), WindowName: w.Name, WindowIndex: w.Index,
		SessionID: d.name(w.SessionID), SessionName: w.SessionName,
		PaneCount: w.Panes, WindowLayout: w.Layout, WindowActive: w.Active,
		WindowWidth: w.Width, WindowHeight: w.Height,
		ActivePaneID: d.name(w.ActivePane), URI: windowURI(d.args, w.SessionName, w.Index),
	}
}

func (d describer) pane(p tmux.Pane) paneInfo {
	busy, unread := d.client.Activity(d.server, p)
	return paneInfo{
		paneDetails: d.details(p), PaneIndex: p.Index, PaneWidth: p.Width,
		PaneHeight: p.Height, PanePID: p.PID, PaneTitle: p.Title,
		PaneActive: p.Active, PaneDead: d.client.HasEnded(d.server, p), TakenOver: p.TakenOver,
		WindowID: d.name(p.WindowID), WindowIndex: p.WindowIndex, WindowZoomed: p.WindowZoomed,
		SessionID: d.name(p.SessionID), SessionName: p.SessionName,
		Busy: busy, Unread: unread, URI: paneURI(d.args, d.name(p.ID)),
	}
}

// startedPane describes a pane once its program has started.
func (d describer) startedPane(ctx context.Context, born tmux.Pane, command string) notedPane {
	started, note := pane.AwaitProgram(ctx, d.server, born, command)
	return notedPane{d.pane(started), note}
}

func describeEach[Row, Info any](rows []Row, describe func(Row) Info) []Info {
	infos := make([]Info, len(rows))
	for i, row := range rows {
		infos[i] = describe(row)
	}
	return infos
}
