package tmux

import (
	"cmp"
	"context"
	"slices"

	"github.com/panewire/panewire/controlmode"
	"github.com/panewire/panewire/controlmode/conn"
	"github.com/panewire/panewire/controlmode/fault"
	"github.com/panewire/panewire/controlmode/internal/takeover"
	"github.com/panewire/panewire/controlmode/parse"
)

// TakeOver refuses, from now on, all input from any panewire to a pane, or to every pane if paneID is empty.
// It makes no connection, so that it can be bound to a person's key.
func (s *Commands) TakeOver(ctx context.Context, paneID string) error {
	if paneID == "" {
		_, err := s.socket.RunPlain(ctx, nil, "set-optio", "-s", takeover.Option, "1")
		return err
	}
	if err := parse.CheckID("the pane", paneID, '%'); err != nil {
		return err
	}
	_, err := s.socket.RunPlain(ctx, nil, "set-optio", "-p", "-t", paneID, takeover.Option, "1")
	return err
}

// HandBack undoes TakeOver for a pane, or every TakeOver if paneID is empty.
func (s *Commands) HandBack(ctx context.Context, paneID string) error {
	panes := []string{paneID}
	if paneID == "" {
		taken, err := s.socket.RunPlain(ctx, nil, "set-optio", "-su", takeover.Option, ";",
			"list-pane", "-a", "-F", "#{?"+takeover.Option+",paused #{pane_id},}")
		if err != nil {
			return err
		}
		panes = parse.Tagged(taken, "paused ")
	}
	for _, id := range panes {
		if err := parse.CheckID("the pane", id, '%'); err != nil {
			return err
		}
		still, err := s.socket.RunPlain(ctx, nil, "set-optio", "-pu", "-t", id, takeover.Option, ";",
			"display-messag", "-p", "-t", id, "paused #{"+takeover.Format+"}")
		if err != nil {
			return err
		}
		if slices.Contains(parse.Tagged(still, "paused "), "1") {
			return fault.Invalid("pane %s is still paused, since %s is set for more than this pane; "+
				"panewire resume without a pane ends the pause of all", id, takeover.Option)
		}
	}
	if s.pauseFile.Exists() {
		return fault.Invalid("all agents are still paused; panewire resume with no pane and no socket ends that")
	}
	return nil
}

// CheckTakenOver fails if a person has taken over the pane, or with an empty id the whole server.
// Whatever else is wrong is left for the action itself to find.
func (s *Commands) CheckTakenOver(ctx context.Context, paneID string) error {
	if err := s.pauseFile.Check(ctx); err != nil || takeover.Lifted(ctx) {
		return err
	}
	cmd, what := conn.Display(paneID, "#{?#{==:#{pane_id},"+paneID+"},#{"+takeover.Format+"},}"), "pane "+paneID
	if paneID == "" {
		cmd, what = controlmode.Cmd("show-options", "-sqv", takeover.Option), "this tmux"
	} else if err := parse.CheckID("pane_id", paneID, '%'); err != nil {
		return err
	}
	reply, err := s.link.QueryAttached(ctx, cmd)
	if fault.Unanswered(err) {
		return fault.NothingSent(err)
	}
	if slices.Contains(reply.Lines(), "1") {
		return takeover.Error(what)
	}
	return nil
}

// DespitePause returns a context for what the person does themselves, in which input reaches a pane that is taken over.
func DespitePause(ctx context.Context) context.Context { return takeover.Lift(ctx) }

// PaneTakenOver reports that a person has taken over this pane by itself.
func (s *Commands) PaneTakenOver(ctx context.Context, paneID string) bool {
	// One that cannot be asked about cannot be acted on either.
	reply, _ := s.link.Query(ctx, controlmode.Cmd("show-options", "-pqv", "-t", paneID, takeover.Option))
	return slices.Contains(reply.Lines(), "1")
}

// spare refuses an action that would end the caller's pane, or one that a person has taken over.
func (s *Commands) spare(ctx context.Context, action string, panes []Pane) error {
	if at := slices.IndexFunc(panes, func(p Pane) bool { return p.TakenOver }); at >= 0 {
		return takeover.Error("pane " + panes[at].ID)
	}
	return cmp.Or(s.pauseFile.Check(ctx), s.SpareCaller(ctx, action, panes...))
}
