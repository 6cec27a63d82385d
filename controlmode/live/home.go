package live

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/panewire/panewire/controlmode"
)

// HomeName is the name of the home session, which holds the agents' own panes. Connections rest there, since being attached to a person's session has
// effects that cannot be undone. It is known by its user option, as a person may have taken its name.
const HomeName, homeOption = "panewire", "@panewire"

type homeRow struct {
	id, name string
	marked   bool
}

var homeColumns = table[homeRow]{
	text("session_id", func(r *homeRow) *string { return &r.id }),
	freeText("session_name", func(r *homeRow) *string { return &r.name }),
	flag(homeOption, func(r *homeRow) *bool { return &r.marked }),
}

// Home returns the id of the agents' session, and leaves every other session in which no pane is followed.
// If there is none, create makes it, with a name that is free. It is called again if another process
// was quicker, or the server was just exiting.
func (s *Server) Home(ctx context.Context, create func(name string) (Session, error)) (id string, err error) {
	for try := range attempts {
		if id, err = s.home(ctx, create); !lostRace(err) || sleep(ctx, time.Duration(try)*reattachDelay) != nil {
			break
		}
	}
	return id, err
}

func lostRace(err error) bool {
	if refused, ok := errors.AsType[*controlmode.CommandError](err); ok {
		return hungUp(refused.Message) || strings.HasPrefix(refused.Message, "no server running") ||
			strings.HasPrefix(refused.Message, "duplicate session") || errors.Is(err, ErrNotFound)
	}
	return errors.Is(err, controlmode.ErrClosed) || nothingRuns(err)
}

func (s *Server) home(ctx context.Context, create func(name string) (Session, error)) (string, error) {
	home, err := s.findHome(ctx)
	if err == nil && home.id == "" && home.name != HomeName {
		// Another process may have made it, and be about to mark it.
		if err = sleep(ctx, 300*time.Millisecond); err == nil {
			home, err = s.findHome(ctx)
		}
	}
	if err != nil {
		return "", err
	}
	var before []attachment
	if home.id == "" {
		before = s.current(ctx, "")
		made, err := create(home.name)
		if home.id = made.ID; err != nil {
			return "", err
		}
	}
	if !home.marked {
		if _, err := s.Change(ctx, controlmode.Cmd("set-option", "-t", home.id, homeOption, "1")); err != nil {
			return "", err
		}
	}
	return home.id, s.rest(ctx, home.id, before)
}

// findHome returns the agents' session, or else only a name that is free. On their own server the name is enough.
func (s *Server) findHome(ctx context.Context) (homeRow, error) {
	rows, err := homeColumns.list(ctx, s, "list-sessions")
	if at := slices.IndexFunc(rows, func(r homeRow) bool { return r.marked }); at >= 0 {
		return rows[at], nil
	}
	for n, name := 2, HomeName; ; n, name = n+1, HomeName+"-"+strconv.Itoa(n) {
		switch at := slices.IndexFunc(rows, func(r homeRow) bool { return r.name == name }); {
		case at < 0:
			return homeRow{name: name}, err
		case s.IsAgents():
			return rows[at], nil
		}
	}
}

// rest attaches to home and drops the idle connections. A new session is tmux's current one, so before is given that place back.
func (s *Server) rest(ctx context.Context, home string, before []attachment) error {
	if _, err := s.connection(ctx, home); err != nil {
		return err
	}
	idle := func(c *connection) bool { return c.sessionID() != home && len(c.streams()) == 0 }
	return s.exclusively(ctx, func(ctx context.Context) error {
		if leaving := slices.DeleteFunc(s.attached(), func(c *connection) bool { return !idle(c) }); len(leaving) > 0 {
			stepAside(ctx, leaving...)
			s.detach(idle)
		}
		if len(before) > 0 {
			s.restoreCurrent(ctx, home, before)
		}
		return nil
	})
}

type defaultKey struct{}

// WithDefault returns a context in which what a Target leaves out comes from choose, and not from the first session.
// choose gives a session's, a window's and a pane's id. It may be nil.
func WithDefault(ctx context.Context, choose func(context.Context, *Server) (Target, error)) context.Context {
	return context.WithValue(ctx, defaultKey{}, choose)
}

// withDefault completes a target that names no session, window or pane.
func (s *Server) withDefault(ctx context.Context, t Target) (Target, error) {
	choose, _ := ctx.Value(defaultKey{}).(func(context.Context, *Server) (Target, error))
	if choose == nil || t != (Target{WindowIndex: t.WindowIndex}) {
		return t, nil
	}
	chosen, err := choose(WithDefault(ctx, nil), s)
	if t.WindowIndex != "" {
		return Target{SessionID: chosen.SessionID, WindowIndex: t.WindowIndex}, err
	}
	return chosen, err
}
