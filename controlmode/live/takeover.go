package live

import (
	"cmp"
	"context"
	"slices"

	"github.com/panewire/panewire/controlmode"
)

// takenOption says that a person has taken over a pane, or as a server option all of them. Kept in
// tmux, it holds for every panewire process, and tmux tests it in the same step as it delivers input.
const (
	takenOption = "@panewire-paused"
	takenOver   = "?" + takenOption + ",1,0"
)

func takenError(what string) error {
	return invalid("a person has taken over %s, so nothing was sent or changed. You can still read and wait; "+
		"go on when they hand it back, which they do with panewire resume", what)
}

// checkAllTakenOver costs one stat, so that it can stand before all input.
func (s *Server) checkAllTakenOver() error {
	if s.pool.AllTakenOver() {
		return takenError("every pane")
	}
	return nil
}

// TakeOver refuses, from now on, all input from any panewire to a pane, or to every pane if paneID is empty.
// It makes no connection, so that it can be bound to a person's key.
func (s *Server) TakeOver(ctx context.Context, paneID string) error {
	if paneID == "" {
		_, err := s.runPlain(ctx, nil, "set-optio", "-s", takenOption, "1")
		return err
	}
	if err := checkID("the pane", paneID, '%'); err != nil {
		return err
	}
	_, err := s.runPlain(ctx, nil, "set-optio", "-p", "-t", paneID, takenOption, "1")
	return err
}

// HandBack undoes TakeOver for a pane, or every TakeOver if paneID is empty.
func (s *Server) HandBack(ctx context.Context, paneID string) error {
	panes := []string{paneID}
	if paneID == "" {
		taken, err := s.runPlain(ctx, nil, "set-optio", "-su", takenOption, ";", "list-pane", "-a", "-F", "#{?"+takenOption+",paused #{pane_id},}")
		if err != nil {
			return err
		}
		panes = tagged(taken, "paused ")
	}
	for _, id := range panes {
		if err := checkID("the pane", id, '%'); err != nil {
			return err
		}
		still, err := s.runPlain(ctx, nil, "set-optio", "-pu", "-t", id, takenOption, ";", "display-messag", "-p", "-t", id, "paused #{"+takenOver+"}")
		if err != nil {
			return err
		}
		if slices.Contains(tagged(still, "paused "), "1") {
			return invalid("pane %s is still paused, since %s is set for more than this pane; "+
				"panewire resume without a pane ends the pause of all", id, takenOption)
		}
	}
	if s.pool.AllTakenOver() {
		return invalid("all agents are still paused; panewire resume with no pane and no socket ends that")
	}
	return nil
}

// CheckTakenOver fails if a person has taken over the pane, or with an empty id the whole server.
// Whatever else is wrong is left for the action itself to find.
func (s *Server) CheckTakenOver(ctx context.Context, paneID string) error {
	if err := s.checkAllTakenOver(); err != nil {
		return err
	}
	cmd, what := controlmode.Cmd("display-message", "-p", "-t", paneID, "#{?#{==:#{pane_id},"+paneID+"},#{"+takenOver+"},}"), "pane "+paneID
	if paneID == "" {
		cmd, what = controlmode.Cmd("show-options", "-sqv", takenOption), "this tmux"
	} else if err := checkID("pane_id", paneID, '%'); err != nil {
		return err
	}
	reply, err := s.query(ctx, cmd)
	if unanswered(err) {
		return nothingSent(err)
	}
	if slices.Contains(reply.Lines(), "1") {
		return takenError(what)
	}
	return nil
}

// spare refuses an action that would end the caller's pane, or one that a person has taken over.
func (s *Server) spare(ctx context.Context, action string, panes []Pane) error {
	if at := slices.IndexFunc(panes, func(p Pane) bool { return p.TakenOver }); at >= 0 {
		return takenError("pane " + panes[at].ID)
	}
	return cmp.Or(s.checkAllTakenOver(), s.SpareCaller(ctx, action, panes...))
}
