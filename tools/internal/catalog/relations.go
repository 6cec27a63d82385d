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
	sessions, windows, panes map[string][]any
	loading                  sync.Mutex
}

func (c *call) relations(ctx context.Context, args serverArgs, target tmux.Target) (*relations, error) {
	describers, err := c.describers(ctx, args, target)
	return newRelations(describers), err
}

func newRelations(describers []describer) *relations {
	r := &relations{
		describers: describers, sessions: map[string][]any{}, windows: map[string][]any{}, panes: map[string][]any{},
	}
	r.sessionKind = filter.Kind{
		Row: reflect.TypeFor[sessionInfo](),
		Relations: map[string]filter.Relation{
			"windows": relation(&r.windowKind, &r.windows, func(s sessionInfo) string { return s.SessionID }),
			"panes":   relation(&r.paneKind, &r.panes, func(s sessionInfo) string { return s.SessionID }),
			"active_window": relation(&r.windowKind, &r.windows, func(s sessionInfo) string {
				return s.SessionID + s.ActivePaneID
			}),
			"active_pane": relation(&r.paneKind, &r.panes, func(s sessionInfo) string {
				return s.SessionID + s.ActivePaneID
			}),
		},
		Aliases: map[string]string{"id": "session_id", "name": "session_name", "session_windows": "window_count"},
	}
	r.windowKind = filter.Kind{
		Row: reflect.TypeFor[windowInfo](),
		Relations: map[string]filter.Relation{
			"session": relation(&r.sessionKind, &r.sessions, func(w windowInfo) string { return w.SessionID }),
			"panes": relation(&r.paneKind, &r.panes, func(w windowInfo) string {
				return w.SessionID + w.WindowID
			}),
			"active_pane": relation(&r.paneKind, &r.panes, func(w windowInfo) string {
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
			"session": relation(&r.sessionKind, &r.sessions, func(p paneInfo) string { return p.SessionID }),
			"window":  relation(&r.windowKind, &r.windows, func(p paneInfo) string { return p.SessionID + p.WindowID }),
		},
		Aliases: map[string]string{
			"id": "pane_id", "index": "pane_index", "title": "pane_title",
			"window_name": "window__window_name", "window_active": "window__window_active",
		},
	}
	return r
}

func relation[From any](to *filter.Kind, index *map[string][]any, key func(From) string) filter.Relation {
	return filter.Relation{To: to, Follow: func(row any) []any { return (*index)[key(row.(From))] }}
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
	indexBy(r.sessions, describeEach(sessions, d.session), func(s sessionInfo) []string {
		return []string{s.SessionID}
	})
	indexBy(r.windows, describeEach(windows, d.window), func(w windowInfo) []string {
		return []string{w.SessionID, w.SessionID + w.WindowID, w.SessionID + w.ActivePaneID}
	})
	indexBy(r.panes, describeEach(panes, d.pane), func(p paneInfo) []string {
		return []string{p.SessionID, p.SessionID + p.WindowID, p.SessionID + p.PaneID}
	})
	return err
}

func indexBy[Info any](index map[string][]any, rows []Info, keys func(Info) []string) {
	for _, row := range rows {
		for _, key := range keys(row) {
			index[key] = append(index[key], row)
		}
	}
}
