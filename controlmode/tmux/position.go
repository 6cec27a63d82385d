package tmux

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/panewire/panewire/controlmode/fault"
)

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
