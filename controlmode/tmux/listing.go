package tmux

import (
	"context"
	"slices"
	"time"

	"github.com/panewire/panewire/controlmode"
	"github.com/panewire/panewire/controlmode/conn"
	"github.com/panewire/panewire/controlmode/fault"
	"github.com/panewire/panewire/controlmode/internal/takeover"
	"github.com/panewire/panewire/controlmode/parse"
	"github.com/panewire/panewire/controlmode/secret"
)

// Session is a tmux session.
type Session struct {
	ID           string
	Name         string
	Windows      int
	Attached     int // clients, not counting any panewire's
	Created      int // Unix seconds
	ActiveWindow string
	ActivePane   string
}

// Window is a window as one session holds it. A linked window is one Window in each.
type Window struct {
	ID          string
	Name        string
	Index       int
	SessionID   string
	SessionName string
	Panes       int
	Layout      string
	Active      bool
	Width       int
	Height      int
	ActivePane  string

	secrets string // the active pane's [secret.Option], until it has been read
}

// Pane is a pane as one session holds it.
type Pane struct {
	ID                               string
	Index                            int
	Width, Height                    int
	Left, Top, Right, Bottom         int
	AtLeft, AtRight, AtTop, AtBottom bool
	TTY, Command, Path, Title        string
	PID                              int
	Active, Dead                     bool
	WindowZoomed                     bool
	WindowID, SessionID, SessionName string
	WindowIndex                      int
	TakenOver                        bool // a person has paused the input of agents
	Caller                           bool // the caller runs inside it

	secrets string // its [secret.Option], until that has been read
}

var sessionColumns = parse.Table[Session]{
	parse.Text("session_id", func(s *Session) *string { return &s.ID }),
	parse.FreeText("session_name", func(s *Session) *string { return &s.Name }),
	parse.Number("session_windows", func(s *Session) *int { return &s.Windows }),
	parse.Number("session_created", func(s *Session) *int { return &s.Created }),
	parse.Text("window_id", func(s *Session) *string { return &s.ActiveWindow }),
	parse.Text("pane_id", func(s *Session) *string { return &s.ActivePane }),
}

var windowColumns = parse.Table[Window]{
	parse.Text("window_id", func(w *Window) *string { return &w.ID }),
	parse.FreeText("window_name", func(w *Window) *string { return &w.Name }),
	parse.Number("window_index", func(w *Window) *int { return &w.Index }),
	parse.Text("session_id", func(w *Window) *string { return &w.SessionID }),
	parse.FreeText("session_name", func(w *Window) *string { return &w.SessionName }),
	parse.Number("window_panes", func(w *Window) *int { return &w.Panes }),
	parse.Text("window_layout", func(w *Window) *string { return &w.Layout }),
	parse.Flag("window_active", func(w *Window) *bool { return &w.Active }),
	parse.Number("window_width", func(w *Window) *int { return &w.Width }),
	parse.Number("window_height", func(w *Window) *int { return &w.Height }),
	parse.Text("pane_id", func(w *Window) *string { return &w.ActivePane }),
	parse.Text(secret.Option, func(w *Window) *string { return &w.secrets }),
}

var paneColumns = parse.Table[Pane]{
	parse.Text("pane_id", func(p *Pane) *string { return &p.ID }),
	parse.Number("pane_index", func(p *Pane) *int { return &p.Index }),
	parse.Number("pane_width", func(p *Pane) *int { return &p.Width }),
	parse.Number("pane_height", func(p *Pane) *int { return &p.Height }),
	parse.Number("pane_left", func(p *Pane) *int { return &p.Left }),
	parse.Number("pane_top", func(p *Pane) *int { return &p.Top }),
	parse.Number("pane_right", func(p *Pane) *int { return &p.Right }),
	parse.Number("pane_bottom", func(p *Pane) *int { return &p.Bottom }),
	parse.Flag("pane_at_left", func(p *Pane) *bool { return &p.AtLeft }),
	parse.Flag("pane_at_right", func(p *Pane) *bool { return &p.AtRight }),
	parse.Flag("pane_at_top", func(p *Pane) *bool { return &p.AtTop }),
	parse.Flag("pane_at_bottom", func(p *Pane) *bool { return &p.AtBottom }),
	parse.Text("pane_tty", func(p *Pane) *string { return &p.TTY }),
	parse.FreeText("pane_current_command", func(p *Pane) *string { return &p.Command }),
	parse.FreeText("pane_current_path", func(p *Pane) *string { return &p.Path }),
	parse.FreeText("pane_title", func(p *Pane) *string { return &p.Title }),
	parse.Number("pane_pid", func(p *Pane) *int { return &p.PID }),
	parse.Flag("pane_active", func(p *Pane) *bool { return &p.Active }),
	parse.Flag(parse.NoProgram, func(p *Pane) *bool { return &p.Dead }),
	parse.Flag(takeover.Format, func(p *Pane) *bool { return &p.TakenOver }),
	parse.Flag("window_zoomed_flag", func(p *Pane) *bool { return &p.WindowZoomed }),
	parse.Text("window_id", func(p *Pane) *string { return &p.WindowID }),
	parse.Text("session_id", func(p *Pane) *string { return &p.SessionID }),
	parse.FreeText("session_name", func(p *Pane) *string { return &p.SessionName }),
	parse.Number("window_index", func(p *Pane) *int { return &p.WindowIndex }),
	parse.Text(secret.Option, func(p *Pane) *string { return &p.secrets }),
}

// Sessions lists the sessions, by name. With no server the list is empty, and none is started.
func (s *Commands) Sessions(ctx context.Context) ([]Session, error) {
	reply, err := s.link.QueryAttached(ctx,
		controlmode.Cmd("list-sessions", "-F", sessionColumns.Format(true)),
		controlmode.Cmd("list-clients", "-F", "#{?#{==:#{client_termname},"+conn.ClientTerm+"},,#{session_id}}"))
	if fault.NothingRuns(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	if len(reply.Blocks) != 2 {
		return nil, fault.Unreachable("tmux gave an unexpected answer: %q", reply.Lines())
	}
	sessions, err := sessionColumns.Rows(reply.Blocks[0].Lines)
	for _, attachedTo := range reply.Blocks[1].Lines {
		if at := slices.IndexFunc(sessions, func(s Session) bool { return s.ID == attachedTo }); at >= 0 {
			sessions[at].Attached++
		}
	}
	return sessions, err
}

// Windows lists the windows of the session with that id, or of all if it is empty.
func (s *Commands) Windows(ctx context.Context, sessionID string) ([]Window, error) {
	return s.WindowsIn(ctx, Target{SessionID: sessionID})
}

// maskNames is for windows that exist already: a program can make a secret their name.
func (s *Commands) maskNames(windows ...Window) []Window {
	for i, w := range windows {
		s.streams.ReadSecrets(w.ActivePane, w.secrets)
		windows[i].Name, windows[i].secrets = s.vault.Secrets().RedactLabel(w.Name), ""
	}
	return windows
}

// Panes lists the panes of the session or window with that id, or all if it is empty.
func (s *Commands) Panes(ctx context.Context, id string) ([]Pane, error) {
	if parse.IsID(id, '$') {
		return s.PanesIn(ctx, Target{SessionID: id})
	}
	return s.PanesIn(ctx, Target{WindowID: id})
}

// complete adds to tmux's description of panes what only we know: which is ours, and what a title must not show.
func (s *Commands) complete(ctx context.Context, panes ...Pane) []Pane {
	seemsOurs, shared := s.callerTest(ctx)
	allTaken := s.pauseFile.Exists()
	for i := range panes {
		pane := &panes[i]
		pane.TakenOver = pane.TakenOver || allTaken
		pane.Caller = seemsOurs(*pane) && !slices.Contains(shared(), pane.PID)
		s.streams.ReadSecrets(pane.ID, pane.secrets)
		pane.Title, pane.secrets = s.streams.Secrets(pane.ID).RedactLabel(pane.Title), ""
	}
	return panes
}

// list runs a list-* command. With nothing running, a listing is empty.
//
// Encoding free text losslessly doubles tmux's work, so it first asks plainly,
// and keeps that answer if no value in it could have been misread. It does not
// where asking again would cost more than that saves.
func list[T any](ctx context.Context, s *Commands, t parse.Table[T], args ...string) ([]T, error) {
	ask := func(format string) ([]string, error) {
		reply, err := s.link.QueryAttached(ctx, append(controlmode.Command(args), "-F", format))
		if fault.NothingRuns(err) {
			return nil, nil
		}
		return reply.Lines(), err
	}
	if s.link.RoundTrip() < time.Millisecond && !s.link.ReadsUnattached(ctx) {
		tag := parse.NewTag()
		lines, err := ask(tag + t.Format(false))
		if err != nil {
			return nil, err
		}
		if t.Untag(lines, tag) {
			return t.Rows(lines)
		}
	}
	lines, err := ask(t.Format(true))
	if err != nil {
		return nil, err
	}
	return t.Rows(lines)
}

// listIn is list for one session or window. Neither is ever empty, so no row means that nothing runs.
func listIn[T any](ctx context.Context, s *Commands, t parse.Table[T], ref string, args ...string) ([]T, error) {
	rows, err := list(ctx, s, t, append(args, "-t", ref)...)
	if err == nil && len(rows) == 0 {
		err = fault.NotFound("%s does not exist: there is no tmux session on socket %s; create_session makes one",
			ref, s.socket.Name)
	}
	return rows, err
}
