package tmux

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/panewire/panewire/controlmode/conn"
	"github.com/panewire/panewire/controlmode/fault"
	"github.com/panewire/panewire/controlmode/parse"
)

// Target names a session, window or pane. Names match exactly, never by prefix
// or pattern as in tmux. The most specific field decides; what is left out is
// the first session, its current window, and that window's active pane.
// PaneID and WindowID also take a position, such as main:0.1, main:0 or main:editor.
type Target struct {
	PaneID      string
	WindowID    string
	WindowIndex string
	SessionID   string
	SessionName string
}

// FindSession resolves a target's session.
func (s *Commands) FindSession(ctx context.Context, t Target) (Session, error) {
	t, err := s.withDefault(ctx, t)
	if err != nil {
		return Session{}, err
	}
	if t.SessionID != "" {
		if err := parse.CheckID("session_id", t.SessionID, '$'); err != nil {
			return Session{}, err
		}
	}
	sessions, err := s.Sessions(ctx)
	if err != nil {
		return Session{}, err
	}
	if len(sessions) == 0 {
		return Session{}, fault.NotFound("there is no tmux session on socket %s; create_session makes one",
			s.socket.Name)
	}
	var names []string
	for _, session := range sessions {
		if (t.SessionID == "" || t.SessionID == session.ID) && (t.SessionName == "" || t.SessionName == session.Name) {
			return session, nil
		}
		names = append(names, strconv.Quote(session.Name)+" ("+session.ID+")")
	}
	if t.SessionID != "" && t.SessionName != "" {
		return Session{}, fault.NotFound("no session has both id %s and name %q; there are: %s",
			t.SessionID, t.SessionName, some(names))
	}
	return Session{}, fault.NotFound("session %q does not exist; there are: %s",
		cmp.Or(t.SessionID, t.SessionName), some(names))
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
func (s *Commands) FindWindow(ctx context.Context, t Target) (Window, error) {
	t, err := s.withDefault(ctx, t)
	if err != nil {
		return Window{}, err
	}
	if isPosition(t.WindowID) {
		return s.windowAt(ctx, t.WindowID)
	}
	if t.WindowID != "" {
		if err := parse.CheckID("window_id", t.WindowID, '@'); err != nil {
			return Window{}, err
		}
		if t.SessionID == "" && t.SessionName == "" {
			window, err := describe(ctx, s, windowColumns, t.WindowID, func(id string) error {
				return fault.NotFound("window %s does not exist; list_windows shows those that do", id)
			})
			return s.maskNames(window)[0], err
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
	return Window{}, fault.NotFound("session %q has no window %q; it has: %s",
		session.Name, cmp.Or(t.WindowID, t.WindowIndex), some(names))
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
func (s *Commands) SessionID(ctx context.Context, t Target) (string, error) {
	if t.SessionID != "" && t.SessionName == "" {
		return t.SessionID, parse.CheckID("session_id", t.SessionID, '$')
	}
	session, err := s.FindSession(ctx, t)
	return session.ID, err
}

// WindowRef resolves a target to a window as tmux's -t takes it. A lone id is checked only for its form.
func (s *Commands) WindowRef(ctx context.Context, t Target) (string, error) {
	if t.WindowID != "" && !isPosition(t.WindowID) && t.SessionID == "" && t.SessionName == "" {
		return t.WindowID, parse.CheckID("window_id", t.WindowID, '@')
	}
	window, err := s.FindWindow(ctx, t)
	return window.Ref(), err
}

// Ref names the window within its session, as tmux's -t takes it.
func (w Window) Ref() string { return w.SessionID + ":" + w.ID }

// PaneID resolves a target to a pane's id. An id that is given is checked only
// for its form, which saves a round trip where the next command checks it anyway.
func (s *Commands) PaneID(ctx context.Context, t Target) (string, error) {
	t, err := s.withDefault(ctx, t)
	switch {
	case err != nil:
		return "", err
	case isPosition(t.PaneID):
		return s.paneAt(ctx, t.PaneID)
	case t.PaneID != "":
		return t.PaneID, parse.CheckID("pane_id", t.PaneID, '%')
	case t.WindowID == "" && t.WindowIndex == "":
		session, err := s.FindSession(ctx, t)
		return session.ActivePane, err
	}
	window, err := s.FindWindow(ctx, t)
	return window.ActivePane, err
}

// FindPane resolves a target's pane.
func (s *Commands) FindPane(ctx context.Context, t Target) (Pane, error) {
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
func (s *Commands) WindowsIn(ctx context.Context, t Target) ([]Window, error) {
	if t == (Target{}) {
		windows, err := list(ctx, s, windowColumns, "list-windows", "-a")
		return s.maskNames(windows...), err
	}
	id, err := s.SessionID(ctx, t)
	if err != nil {
		return nil, err
	}
	windows, err := listIn(ctx, s, windowColumns, id, "list-windows")
	return s.maskNames(windows...), err
}

// PanesIn lists the panes of a target's window if it names one, or else of its session, or all for the zero Target.
func (s *Commands) PanesIn(ctx context.Context, t Target) (panes []Pane, err error) {
	var ref string
	args := []string{"list-panes"}
	switch {
	case t == (Target{}):
		panes, err = list(ctx, s, paneColumns, "list-panes", "-a")
		return s.complete(ctx, panes...), err
	case t.WindowID == "" && t.WindowIndex == "":
		ref, err = s.SessionID(ctx, t)
		args = append(args, "-s")
	default:
		ref, err = s.WindowRef(ctx, t)
	}
	if err != nil {
		return nil, err
	}
	panes, err = listIn(ctx, s, paneColumns, ref, args...)
	return s.complete(ctx, panes...), err
}

// describePane reads one row about a pane. Its first column is the pane's id.
func describePane[T any](ctx context.Context, s *Commands, columns parse.Table[T], paneID string) (row T, err error) {
	if err := parse.CheckID("pane_id", paneID, '%'); err != nil {
		return row, err
	}
	return describe(ctx, s, columns, paneID, fault.PaneNotFound)
}

// describe reads one row, whose first column is the id: display-message succeeds on a missing target.
func describe[T any](
	ctx context.Context, s *Commands, columns parse.Table[T], id string, notFound func(id string) error,
) (row T, err error) {
	reply, err := s.link.QueryAttached(ctx, conn.Display(id, columns.Format(true)))
	switch lines := reply.Lines(); {
	case fault.NothingRuns(err):
		err = fault.Mark(err, fault.ErrNotFound)
	case err == nil && (len(lines) == 0 || !strings.HasPrefix(lines[0], id+"\t") || !columns.Read(lines[0], &row)):
		err = notFound(id)
	}
	return row, err
}

// isPosition reports that a window or pane is named as SESSION:WINDOW, and not by its id.
func isPosition(name string) bool { return strings.Contains(name, ":") }

// windowAt finds SESSION:WINDOW. The window is an index, or else a name that no other in the session has.
func (s *Commands) windowAt(ctx context.Context, position string) (Window, error) {
	sessionName, name, _ := strings.Cut(position, ":")
	if unquoted, err := strconv.Unquote(sessionName); err == nil {
		sessionName = unquoted // as list_panes prints a name with a space
	}
	if sessionName == "" || name == "" {
		return Window{}, fault.Invalid("%q is neither an id such as %%3 nor a whole place such as main:0.1", position)
	}
	windows, err := s.WindowsIn(ctx, Target{SessionName: sessionName})
	if err != nil {
		return Window{}, err
	}
	if at := slices.IndexFunc(windows, Target{WindowIndex: name}.chooses); at >= 0 {
		return windows[at], nil
	}
	windows = slices.DeleteFunc(windows, func(w Window) bool { return w.Name != name })
	if len(windows) != 1 {
		return Window{}, fault.NotFound("session %q has %d windows with the index or name %q; "+
			"list_windows gives their ids", sessionName, len(windows), name)
	}
	return windows[0], nil
}

// paneAt finds SESSION:WINDOW.PANE, or the active pane of SESSION:WINDOW.
func (s *Commands) paneAt(ctx context.Context, position string) (string, error) {
	dot := strings.LastIndexByte(position, '.')
	index, err := strconv.Atoi(position[dot+1:])
	if err != nil {
		window, err := s.windowAt(ctx, position)
		return window.ActivePane, err
	}
	window, err := s.windowAt(ctx, position[:dot])
	if err != nil {
		return "", err
	}
	panes, err := s.PanesIn(ctx, Target{WindowID: window.ID})
	if err != nil {
		return "", err
	}
	if at := slices.IndexFunc(panes, func(p Pane) bool { return p.Index == index }); at >= 0 {
		return panes[at].ID, nil
	}
	return "", fault.NotFound("there is no pane at %q; list_panes shows those that exist", position)
}
