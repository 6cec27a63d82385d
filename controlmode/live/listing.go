package live

import (
	"context"
	"slices"

	"github.com/panewire/panewire/controlmode"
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

	secrets string // the active pane's [SecretsOption], until it has been read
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

	secrets string // its [SecretsOption], until that has been read
}

// noProgram is pane_dead, which from tmux 3.7 on leaves out a pane that never had a program.
const noProgram = "?pane_pid,#{pane_dead},1"

var sessionColumns = table[Session]{
	text("session_id", func(s *Session) *string { return &s.ID }),
	freeText("session_name", func(s *Session) *string { return &s.Name }),
	number("session_windows", func(s *Session) *int { return &s.Windows }),
	number("session_created", func(s *Session) *int { return &s.Created }),
	text("window_id", func(s *Session) *string { return &s.ActiveWindow }),
	text("pane_id", func(s *Session) *string { return &s.ActivePane }),
}

var windowColumns = table[Window]{
	text("window_id", func(w *Window) *string { return &w.ID }),
	freeText("window_name", func(w *Window) *string { return &w.Name }),
	number("window_index", func(w *Window) *int { return &w.Index }),
	text("session_id", func(w *Window) *string { return &w.SessionID }),
	freeText("session_name", func(w *Window) *string { return &w.SessionName }),
	number("window_panes", func(w *Window) *int { return &w.Panes }),
	text("window_layout", func(w *Window) *string { return &w.Layout }),
	flag("window_active", func(w *Window) *bool { return &w.Active }),
	number("window_width", func(w *Window) *int { return &w.Width }),
	number("window_height", func(w *Window) *int { return &w.Height }),
	text("pane_id", func(w *Window) *string { return &w.ActivePane }),
	text(SecretsOption, func(w *Window) *string { return &w.secrets }),
}

var paneColumns = table[Pane]{
	text("pane_id", func(p *Pane) *string { return &p.ID }),
	number("pane_index", func(p *Pane) *int { return &p.Index }),
	number("pane_width", func(p *Pane) *int { return &p.Width }),
	number("pane_height", func(p *Pane) *int { return &p.Height }),
	number("pane_left", func(p *Pane) *int { return &p.Left }),
	number("pane_top", func(p *Pane) *int { return &p.Top }),
	number("pane_right", func(p *Pane) *int { return &p.Right }),
	number("pane_bottom", func(p *Pane) *int { return &p.Bottom }),
	flag("pane_at_left", func(p *Pane) *bool { return &p.AtLeft }),
	flag("pane_at_right", func(p *Pane) *bool { return &p.AtRight }),
	flag("pane_at_top", func(p *Pane) *bool { return &p.AtTop }),
	flag("pane_at_bottom", func(p *Pane) *bool { return &p.AtBottom }),
	text("pane_tty", func(p *Pane) *string { return &p.TTY }),
	freeText("pane_current_command", func(p *Pane) *string { return &p.Command }),
	freeText("pane_current_path", func(p *Pane) *string { return &p.Path }),
	freeText("pane_title", func(p *Pane) *string { return &p.Title }),
	number("pane_pid", func(p *Pane) *int { return &p.PID }),
	flag("pane_active", func(p *Pane) *bool { return &p.Active }),
	flag(noProgram, func(p *Pane) *bool { return &p.Dead }),
	flag(takenOver, func(p *Pane) *bool { return &p.TakenOver }),
	flag("window_zoomed_flag", func(p *Pane) *bool { return &p.WindowZoomed }),
	text("window_id", func(p *Pane) *string { return &p.WindowID }),
	text("session_id", func(p *Pane) *string { return &p.SessionID }),
	freeText("session_name", func(p *Pane) *string { return &p.SessionName }),
	number("window_index", func(p *Pane) *int { return &p.WindowIndex }),
	text(SecretsOption, func(p *Pane) *string { return &p.secrets }),
}

// Sessions lists the sessions, by name. With no server the list is empty, and none is started.
func (s *Server) Sessions(ctx context.Context) ([]Session, error) {
	reply, err := s.query(ctx,
		controlmode.Cmd("list-sessions", "-F", sessionColumns.format(true)),
		controlmode.Cmd("list-clients", "-F", "#{?#{==:#{client_termname},"+clientTerm+"},,#{session_id}}"))
	if nothingRuns(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	if len(reply.Blocks) != 2 {
		return nil, fail(ErrUnreachable, "tmux gave an unexpected answer: %q", reply.Lines())
	}
	sessions, err := sessionColumns.rows(reply.Blocks[0].Lines)
	for _, attachedTo := range reply.Blocks[1].Lines {
		if at := slices.IndexFunc(sessions, func(s Session) bool { return s.ID == attachedTo }); at >= 0 {
			sessions[at].Attached++
		}
	}
	return sessions, err
}

// Windows lists the windows of the session with that id, or of all if it is empty.
func (s *Server) Windows(ctx context.Context, sessionID string) ([]Window, error) {
	args := []string{"list-windows", "-a"}
	if sessionID != "" {
		if err := checkID("session_id", sessionID, '$'); err != nil {
			return nil, err
		}
		args = []string{"list-windows", "-t", sessionID}
	}
	windows, err := windowColumns.list(ctx, s, args...)
	for i, w := range windows {
		s.ReadSecrets(w.ActivePane, w.secrets)
		windows[i].Name, windows[i].secrets = s.pool.Secrets().RedactLabel(w.Name), ""
	}
	return windows, err
}

// Panes lists the panes of the session or window with that id, or all if it is empty.
func (s *Server) Panes(ctx context.Context, id string) ([]Pane, error) {
	args := []string{"list-panes", "-a"}
	switch {
	case isID(id, '$'):
		args = []string{"list-panes", "-s", "-t", id}
	case id != "":
		if err := checkID("window_id", id, '@'); err != nil {
			return nil, err
		}
		args = []string{"list-panes", "-t", id}
	}
	panes, err := paneColumns.list(ctx, s, args...)
	return s.complete(ctx, panes...), err
}

// complete adds to tmux's description of panes what only we know: which is ours, and what a title must not show.
func (s *Server) complete(ctx context.Context, panes ...Pane) []Pane {
	seemsOurs, shared := s.callerTest(ctx)
	allTaken := s.pool.AllTakenOver()
	for i := range panes {
		pane := &panes[i]
		pane.TakenOver = pane.TakenOver || allTaken
		pane.Caller = seemsOurs(pane.ID, pane.PID) && !slices.Contains(shared(), pane.PID)
		s.ReadSecrets(pane.ID, pane.secrets)
		pane.Title, pane.secrets = s.Secrets(pane.ID).RedactLabel(pane.Title), ""
	}
	return panes
}
