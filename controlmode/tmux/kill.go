package tmux

import (
	"context"
	"errors"
	"slices"

	"github.com/panewire/panewire/controlmode"
	"github.com/panewire/panewire/controlmode/fault"
	"github.com/panewire/panewire/controlmode/parse"
)

// KillPane ends a pane, unless this process runs inside it.
func (s *Commands) KillPane(ctx context.Context, id string) error {
	if err := parse.CheckID("pane_id", id, '%'); err != nil {
		return err
	}
	return s.kill(ctx, "pane", id, func(p Pane) bool { return p.ID == id })
}

// KillWindow ends a window in every session that holds it, unless this process runs inside it.
func (s *Commands) KillWindow(ctx context.Context, id string) error {
	if err := parse.CheckID("window_id", id, '@'); err != nil {
		return err
	}
	return s.kill(ctx, "window", id, func(p Pane) bool { return p.WindowID == id })
}

// KillSession ends a session, unless this process runs inside any of its windows, shared ones too.
func (s *Commands) KillSession(ctx context.Context, id string) error {
	if err := parse.CheckID("session_id", id, '$'); err != nil {
		return err
	}
	return s.kill(ctx, "session", id, func(p Pane) bool { return p.SessionID == id })
}

func (s *Commands) kill(ctx context.Context, kind, id string, within func(Pane) bool) error {
	panes, err := s.panesWithin(ctx, within)
	if err != nil {
		return err
	}
	if len(panes) == 0 {
		return fault.NotFound("%s %s does not exist; list_%ss shows those that do", kind, id, kind)
	}
	if err := s.spare(ctx, "kill "+kind+" "+id, panes); err != nil {
		return err
	}
	epoch := s.link.Epoch()
	if kind != "session" && len(panes) > 1 {
		if err := s.unlinkCopies(ctx, panes[0].WindowID, kind == "pane"); err != nil {
			return err
		}
	}
	_, err = s.link.Change(ctx, controlmode.Cmd("kill-"+kind, "-t", id))
	if errors.Is(err, fault.ErrOutcomeUnknown) && errors.Is(err, controlmode.ErrClosed) {
		// Ending the session that a connection is attached to can take the reply with it.
		if left, lookErr := s.panesWithin(ctx, within); lookErr == nil && (len(left) == 0 || epoch != s.link.Epoch()) {
			return nil
		}
	}
	return err
}

// unlinkCopies leaves each session one copy of a window that is about to close. tmux
// would drop them all in one pass, and crashes if a session ends with that.
func (s *Commands) unlinkCopies(ctx context.Context, windowID string, ifLastPane bool) error {
	// Unlinking can renumber windows and changes grouped sessions too, so each needs a new listing.
	for {
		windows, err := s.Windows(ctx, "")
		held := map[string]int{}
		at := slices.IndexFunc(windows, func(w Window) bool {
			if w.ID == windowID && (w.Panes == 1 || !ifLastPane) {
				held[w.SessionID]++
			}
			return held[w.SessionID] > 1
		})
		if at < 0 {
			return err
		}
		if _, err := s.link.Change(ctx, controlmode.Cmd("unlink-window", "-t", windows[at].Ref())); err != nil {
			return err
		}
	}
}

func (s *Commands) panesWithin(ctx context.Context, within func(Pane) bool) ([]Pane, error) {
	panes, err := s.Panes(ctx, "")
	return slices.DeleteFunc(panes, func(p Pane) bool { return !within(p) }), err
}

// Kill ends the tmux server and waits until it has gone, unless this process runs inside it.
func (s *Commands) Kill(ctx context.Context) error {
	panes, err := s.Panes(ctx, "")
	if err != nil {
		return err
	}
	if err := s.spare(ctx, "kill the tmux server", panes); err != nil {
		return err
	}
	return s.link.KillServer(ctx)
}
