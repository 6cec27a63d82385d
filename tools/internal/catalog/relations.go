package catalog

import (
	"context"
	"reflect"
	"sync"

	"github.com/panewire/panewire/controlmode/tmux"
	"github.com/panewire/panewire/tools/internal/filter"
)

// relations lets a filter go from a session, window or pane to those around it.
type relations struct {
	describers                        []describer
	sessionKind, windowKind, paneKind filter.Kind

	// Filled by load, and keyed by the id of the row itself and by those of the rows that hold it.
	sessions, windows, panes rowIndex
	loading                  sync.Mutex
}

type rowIndex map[string][]any

func (index rowIndex) add(row any, keys ...string) {
	for _, key := range keys {
		index[key] = append(index[key], row)
	}
}

func (c *call) relations(ctx context.Context, args serverArgs, target tmux.Target) (*relations, error) {
	describers, err := c.describers(ctx, args, target)
	r := &relations{describers: describers, sessions: rowIndex{}, windows: rowIndex{}, panes: rowIndex{}}
	sessionPane := func(s sessionInfo) string { return s.SessionID + s.ActivePaneID }
	r.sessionKind = filter.Kind{
		Row: reflect.TypeFor[sessionInfo](),
		Relations: map[string]filter.Relation{
			"windows":       relation(&r.windowKind, r.windows, func(s sessionInfo) string { return s.SessionID }),
			"panes":         relation(&r.paneKind, r.panes, func(s sessionInfo) string { return s.SessionID }),
			"active_window": relation(&r.windowKind, r.windows, sessionPane),
			"active_pane":   relation(&r.paneKind, r.panes, sessionPane),
		},
		Aliases: map[string]string{"id": "session_id", "name": "session_name", "session_windows": "window_count"},
	}
	r.windowKind = filter.Kind{
		Row: reflect.TypeFor[windowInfo](),
		Relations: map[string]filter.Relation{
			"session": relation(&r.sessionKind, r.sessions, func(w windowInfo) string { return w.SessionID }),
			"panes": relation(&r.paneKind, r.panes, func(w windowInfo) string {
				return w.SessionID + w.WindowID
			}),
			"active_pane": relation(&r.paneKind, r.panes, func(w windowInfo) string {
				return w.SessionID + w.ActivePaneID
			}),
		},
		Aliases: map[string]string{
			"id": "window_id", "name": "window_name", "index": "window_index", "window_panes": "pane_count",
		},
	}
	r.paneKind = filter.Kind{
		Row: reflect.TypeFor[paneInfo](),
		Relations: map[string]filter.Relation{
			"session": relation(&r.sessionKind, r.sessions, func(p paneInfo) string { return p.SessionID }),
			"window":  relation(&r.windowKind, r.windows, func(p paneInfo) string { return p.SessionID + p.WindowID }),
		},
		Aliases: map[string]string{
			"id": "pane_id", "index": "pane_index", "title": "pane_title",
			"window_name": "window__window_name", "window_active": "window__window_active",
		},
	}
	return r, err
}

func relation[From any](to *filter.Kind, index rowIndex, key func(From) string) filter.Relation {
	return filter.Relation{To: to, Follow: func(row any) []any { return index[key(row.(From))] }}
}

func (r *relations) load(ctx context.Context, d describer) (err error) {
	sessions, err := d.server.Tmux.Sessions(ctx)
	if err != nil {
		return err
	}
	windows, err := d.server.Tmux.Windows(ctx, "")
	if err != nil {
		return err
	}
	panes, err := d.server.Tmux.Panes(ctx, "")
	r.loading.Lock()
	defer r.loading.Unlock()
	for _, s := range describeEach(sessions, d.session) {
		r.sessions.add(s, s.SessionID)
	}
	for _, w := range describeEach(windows, d.window) {
		r.windows.add(w, w.SessionID, w.SessionID+w.WindowID, w.SessionID+w.ActivePaneID)
	}
	for _, p := range describeEach(panes, d.pane) {
		r.panes.add(p, p.SessionID, p.SessionID+p.WindowID, p.SessionID+p.PaneID)
	}
	return err
}
