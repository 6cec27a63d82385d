package tmux

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/panewire/panewire/controlmode"
	"github.com/panewire/panewire/controlmode/conn"
	"github.com/panewire/panewire/controlmode/fault"
	"github.com/panewire/panewire/controlmode/internal/workers"
	"github.com/panewire/panewire/controlmode/parse"
	"github.com/panewire/panewire/controlmode/socket"
)

// HomeName is the name of the home session, which holds the agents' own panes. Connections rest there, since being
// attached to a person's session has effects that cannot be undone. It is known by [socket.HomeOption], as a person may
// have taken its name.
const HomeName = "panewire"

type homeRow struct {
	id, name string
	marked   bool
}

var homeColumns = parse.Table[homeRow]{
	parse.Text("session_id", func(r *homeRow) *string { return &r.id }),
	parse.FreeText("session_name", func(r *homeRow) *string { return &r.name }),
	parse.Flag(socket.HomeOption, func(r *homeRow) *bool { return &r.marked }),
}

// Home returns the id of the agents' session, and leaves every other session in which no pane is followed.
// If there is none, create makes it, with a name that is free. It is called again if another process
// was quicker, or the server was just exiting.
func (s *Commands) Home(ctx context.Context, create func(name string) (Session, error)) (id string, err error) {
	for try := range conn.Attempts {
		id, err = s.home(ctx, create)
		if !lostRace(err) || workers.Sleep(ctx, time.Duration(try)*conn.ReattachDelay) != nil {
			break
		}
	}
	return id, err
}

func lostRace(err error) bool {
	if refused, ok := errors.AsType[*controlmode.CommandError](err); ok {
		return socket.HungUp(refused.Message) || strings.HasPrefix(refused.Message, "no server running") ||
			strings.HasPrefix(refused.Message, "duplicate session") || errors.Is(err, fault.ErrNotFound)
	}
	return errors.Is(err, controlmode.ErrClosed) || fault.NothingRuns(err)
}

func (s *Commands) home(ctx context.Context, create func(name string) (Session, error)) (string, error) {
	home, err := s.findHome(ctx)
	if err == nil && home.id == "" && home.name != HomeName {
		// Another process may have made it, and be about to mark it.
		if err = workers.Sleep(ctx, 300*time.Millisecond); err == nil {
			home, err = s.findHome(ctx)
		}
	}
	if err != nil {
		return "", err
	}
	var before []conn.Attachment
	if home.id == "" {
		before = s.link.Current(ctx, "")
		made, err := create(home.name)
		if home.id = made.ID; err != nil {
			return "", err
		}
	}
	if !home.marked {
		mark := controlmode.Cmd("set-option", "-t", home.id, socket.HomeOption, "1")
		if _, err := s.link.Change(ctx, mark); err != nil {
			return "", err
		}
	}
	return home.id, s.link.Rest(ctx, home.id, before)
}

// findHome returns the agents' session, or else only a name that is free. On their own server the name is enough.
func (s *Commands) findHome(ctx context.Context) (homeRow, error) {
	rows, err := list(ctx, s, homeColumns, "list-sessions")
	if at := slices.IndexFunc(rows, func(r homeRow) bool { return r.marked }); at >= 0 {
		return rows[at], nil
	}
	for n, name := 2, HomeName; ; n, name = n+1, HomeName+"-"+strconv.Itoa(n) {
		switch at := slices.IndexFunc(rows, func(r homeRow) bool { return r.name == name }); {
		case at < 0:
			return homeRow{name: name}, err
		case s.socket.Agents:
			return rows[at], nil
		}
	}
}
