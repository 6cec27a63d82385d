package live

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/panewire/panewire/controlmode"
)

// Target names a session, window or pane. Names match exactly, never by prefix
// or pattern as in tmux. The most specific field decides; what is left out is
// the first session, its current window, and that window's active pane.
// PaneID and WindowID also take a place, such as main:0.1, main:0 or main:editor.
type Target struct {
	PaneID      string
	WindowID    string
	WindowIndex string
	SessionID   string
	SessionName string
}

func isID(id string, sigil byte) bool {
	if len(id) < 2 || id[0] != sigil {
		return false
	}
	n, err := strconv.ParseUint(id[1:], 10, 32)
	return err == nil && strconv.FormatUint(n, 10) == id[1:]
}

func checkID(argument, id string, sigil byte) error {
	if isID(id, sigil) {
		return nil
	}
	return invalid("%s %q is not an id; it looks like %q, as in the listings", argument, id, string(sigil)+"3")
}

// FindSession resolves a target's session.
func (s *Server) FindSession(ctx context.Context, t Target) (Session, error) {
	t, err := s.withDefault(ctx, t)
	if err != nil {
		return Session{}, err
	}
	if t.SessionID != "" {
		if err := checkID("session_id", t.SessionID, '$'); err != nil {
			return Session{}, err
		}
	}
	sessions, err := s.Sessions(ctx)
	if err != nil {
		return Session{}, err
	}
	if len(sessions) == 0 {
		return Session{}, fail(ErrNotFound, "there is no tmux session on socket %s; create_session makes one", s.socket.name)
	}
	var names []string
	for _, session := range sessions {
		if (t.SessionID == "" || t.SessionID == session.ID) && (t.SessionName == "" || t.SessionName == session.Name) {
			return session, nil
		}
		names = append(names, strconv.Quote(session.Name)+" ("+session.ID+")")
	}
	if t.SessionID != "" && t.SessionName != "" {
		return Session{}, fail(ErrNotFound, "no session has both id %s and name %q; there are: %s", t.SessionID, t.SessionName, some(names))
	}
	return Session{}, fail(ErrNotFound, "session %q does not exist; there are: %s", cmp.Or(t.SessionID, t.SessionName), some(names))
}

// some keeps a list in an error message short.
func some(items []string) string {
	const shown = 10
	if len(items) > shown {
		items = append(items[:shown:shown], "and "+strconv.Itoa(len(items)-shown)+" more")
	}
	return strings.Join(items, ", ")
}

// FindWindow resolves a target's window. A session given with a window id must hold that window.
func (s *Server) FindWindow(ctx context.Context, t Target) (Window, error) {
	t, err := s.withDefault(ctx, t)
	if err != nil {
		return Window{}, err
	}
	if isPlace(t.WindowID) {
		return s.windowAt(ctx, t.WindowID)
	}
	if t.WindowID != "" {
		if err := checkID("window_id", t.WindowID, '@'); err != nil {
			return Window{}, err
		}
		if t.SessionID == "" && t.SessionName == "" {
			return describe(ctx, s, windowColumns, t.WindowID, func(id string) error {
				return fail(ErrNotFound, "window %s does not exist; list_windows shows those that do", id)
			})
		}
	}
	session, err := s.FindSession(ctx, t)
	if err != nil {
		return Window{}, err
	}
	windows, err := s.Windows(ctx, session.ID)
	if err != nil {
		return Window{}, err
	}
	if at := slices.IndexFunc(windows, t.chooses); at >= 0 {
		return windows[at], nil
	}
	var names []string
	for _, window := range windows {
		names = append(names, strconv.Itoa(window.Index)+" ("+window.ID+")")
	}
	return Window{}, fail(ErrNotFound, "session %q has no window %q; it has: %s", session.Name, cmp.Or(t.WindowID, t.WindowIndex), some(names))
}

func (t Target) chooses(w Window) bool {
	switch {
	case t.WindowID != "":
		return w.ID == t.WindowID
	case t.WindowIndex != "":
		return strconv.Itoa(w.Index) == t.WindowIndex
	}
	return w.Active
}

// SessionID resolves a target to a session's id. A lone id is checked only for its form.
func (s *Server) SessionID(ctx context.Context, t Target) (string, error) {
	if t.SessionID != "" && t.SessionName == "" {
		return t.SessionID, checkID("session_id", t.SessionID, '$')
	}
	session, err := s.FindSession(ctx, t)
	return session.ID, err
}

// WindowRef resolves a target to a window as tmux's -t takes it. A lone id is checked only for its form.
func (s *Server) WindowRef(ctx context.Context, t Target) (string, error) {
	if t.WindowID != "" && !isPlace(t.WindowID) && t.SessionID == "" && t.SessionName == "" {
		return t.WindowID, checkID("window_id", t.WindowID, '@')
	}
	window, err := s.FindWindow(ctx, t)
	return window.Ref(), err
}

// Ref names the window within its session, as tmux's -t takes it.
func (w Window) Ref() string { return w.SessionID + ":" + w.ID }

// PaneID resolves a target to a pane's id. An id that is given is checked only
// for its form, which saves a round trip where the next command checks it anyway.
func (s *Server) PaneID(ctx context.Context, t Target) (string, error) {
	t, err := s.withDefault(ctx, t)
	switch {
	case err != nil:
		return "", err
	case isPlace(t.PaneID):
		return s.paneAt(ctx, t.PaneID)
	case t.PaneID != "":
		return t.PaneID, checkID("pane_id", t.PaneID, '%')
	case t.WindowID == "" && t.WindowIndex == "":
		session, err := s.FindSession(ctx, t)
		return session.ActivePane, err
	}
	window, err := s.FindWindow(ctx, t)
	return window.ActivePane, err
}

// FindPane resolves a target's pane.
func (s *Server) FindPane(ctx context.Context, t Target) (Pane, error) {
	id, err := s.PaneID(ctx, t)
	if err != nil {
		return Pane{}, err
	}
	pane, err := describePane(ctx, s, paneColumns, id)
	if err != nil {
		return Pane{}, err
	}
	return s.complete(ctx, pane)[0], nil
}

// WindowsIn lists the windows of a target's session, or all for the zero Target.
func (s *Server) WindowsIn(ctx context.Context, t Target) ([]Window, error) {
	if t == (Target{}) {
		return s.Windows(ctx, "")
	}
	id, err := s.SessionID(ctx, t)
	if err != nil {
		return nil, err
	}
	return windowColumns.listIn(ctx, s, id, "list-windows")
}

// PanesIn lists the panes of a target's window if it names one, or else of its session, or all for the zero Target.
func (s *Server) PanesIn(ctx context.Context, t Target) (panes []Pane, err error) {
	var ref string
	args := []string{"list-panes"}
	switch {
	case t == (Target{}):
		return s.Panes(ctx, "")
	case t.WindowID == "" && t.WindowIndex == "":
		ref, err = s.SessionID(ctx, t)
		args = append(args, "-s")
	default:
		ref, err = s.WindowRef(ctx, t)
	}
	if err != nil {
		return nil, err
	}
	panes, err = paneColumns.listIn(ctx, s, ref, args...)
	return s.complete(ctx, panes...), err
}

// listIn is list for one session or window. Neither is ever empty, so no row means that nothing runs.
func (t table[T]) listIn(ctx context.Context, s *Server, ref string, args ...string) ([]T, error) {
	rows, err := t.list(ctx, s, append(args, "-t", ref)...)
	if err == nil && len(rows) == 0 {
		err = fail(ErrNotFound, "%s does not exist: there is no tmux session on socket %s; create_session makes one", ref, s.socket.name)
	}
	return rows, err
}

// describePane reads one row about a pane. Its first column is the pane's id.
func describePane[T any](ctx context.Context, s *Server, columns table[T], paneID string) (row T, err error) {
	if err := checkID("pane_id", paneID, '%'); err != nil {
		return row, err
	}
	return describe(ctx, s, columns, paneID, paneNotFound)
}

// describe reads one row, whose first column is the id: display-message succeeds on a missing target.
func describe[T any](ctx context.Context, s *Server, columns table[T], id string, notFound func(id string) error) (row T, err error) {
	reply, err := s.query(ctx, controlmode.Cmd("display-message", "-p", "-t", id, columns.format(true)))
	switch lines := reply.Lines(); {
	case nothingRuns(err):
		err = failure{err, ErrNotFound}
	case err == nil && (len(lines) == 0 || !strings.HasPrefix(lines[0], id+"\t") || !columns.read(lines[0], &row)):
		err = notFound(id)
	}
	return row, err
}
