package tmux

import (
	"context"
	"errors"
	"slices"

	"github.com/panewire/panewire/controlmode"
	"github.com/panewire/panewire/controlmode/fault"
	"github.com/panewire/panewire/controlmode/parse"
)

// NewSession runs new-session with args, detached, and starts a server if there is none.
// The session is described as it was born.
func (s *Commands) NewSession(ctx context.Context, args ...string) (Session, error) {
	if err := s.checkWindowSize(ctx); err != nil {
		return Session{}, err
	}
	// Without -E, tmux would remove from the session each variable of update-environment that our client lacks.
	cmd := controlmode.Cmd("new-session", "-d", "-E")
	session, err := create(ctx, s, s.link.ChangeOrStart, sessionColumns, cmd, args)
	if err != nil || s.link.Connected("") != nil {
		return session, err
	}
	// The ids mean nothing until the new server's epoch is known.
	switch _, err = s.link.Connect(ctx, ""); {
	case fault.NothingRuns(err):
		err = fault.NotFound("session %q was created and ended at once; "+
			"check tmux's default-shell, default-command and destroy-unattached", session.Name)
	case err != nil:
		const lost = "session %q was created, but tmux then could not be reached"
		err = errors.Join(fault.Unreachable(lost, session.Name), err)
	}
	return session, err
}

// NewWindow runs new-window with args, and describes the window as it was born.
func (s *Commands) NewWindow(ctx context.Context, args ...string) (Window, error) {
	if err := s.checkWindowSize(ctx); err != nil {
		return Window{}, err
	}
	return create(ctx, s, s.link.Change, windowColumns, controlmode.Cmd("new-window"), args)
}

// SplitPane runs split-window with args, and describes the new pane as it was born, which is before its program starts.
func (s *Commands) SplitPane(ctx context.Context, args ...string) (Pane, error) {
	if _, err := s.link.Connect(ctx, ""); err != nil && !fault.NothingRuns(err) {
		return Pane{}, err
	}
	return create(ctx, s, s.link.Change, paneColumns, controlmode.Cmd("split-window"), args)
}

type changer func(context.Context, ...controlmode.Command) (controlmode.Reply, error)

func create[T any](
	ctx context.Context, s *Commands, change changer, columns parse.Table[T], cmd controlmode.Command, args []string,
) (row T, err error) {
	if s.link.Connected("") != nil || s.pauseFile.Exists() { // The callers have made one if a server runs.
		if err := s.CheckTakenOver(ctx, ""); err != nil {
			return row, err
		}
	}
	tag := parse.NewTag()
	reply, err := change(ctx, slices.Concat(cmd, []string{"-P", "-F", tag + columns.Format(true)}, args))
	if err != nil {
		return row, err
	}
	return columns.Tagged(reply, tag)
}

// checkWindowSize refuses to make a window where that crashes tmux. Changing
// the option for a moment is no way round, as it would resize the person's windows.
func (s *Commands) checkWindowSize(ctx context.Context) error {
	crashes := func(v controlmode.Version) bool { return v.AtLeast("3.3") && !v.AtLeast("3.7") }
	if s.link.Connected("") != nil && !crashes(s.link.Version()) {
		return nil
	}
	reply, err := s.link.Query(ctx, controlmode.Cmd("show-options", "-gwv", "window-size"))
	if errors.Is(err, fault.ErrNoServer) {
		return nil
	}
	if err != nil || !slices.Contains(reply.Lines(), "manual") {
		return err
	}
	info, err := s.link.Info(ctx)
	if err == nil && crashes(info.Version) {
		return fault.Invalid("nothing was created: tmux %s crashes on a new window while window-size is manual "+
			"globally; set it to latest, and use resize_window for the windows that need a fixed size", info.Version)
	}
	return err
}

// Surroundings is what tmux would start a program with, in a pane or beside it.
type Surroundings struct {
	Shell      string // default-shell
	Path       string // $PATH
	SessionDir string // where new panes start
	StartDir   string // where the pane's process started; empty where tmux does not tell
	CurrentDir string
	paneID     string
}

var surroundingsColumns = parse.Table[Surroundings]{
	parse.Text("pane_id", func(s *Surroundings) *string { return &s.paneID }),
	parse.FreeText("default-shell", func(s *Surroundings) *string { return &s.Shell }),
	parse.FreeText("PATH", func(s *Surroundings) *string { return &s.Path }),
	parse.FreeText("session_path", func(s *Surroundings) *string { return &s.SessionDir }),
	parse.FreeText("pane_start_path", func(s *Surroundings) *string { return &s.StartDir }),
	parse.FreeText("pane_current_path", func(s *Surroundings) *string { return &s.CurrentDir }),
}

// Surroundings reads a pane's surroundings.
func (s *Commands) Surroundings(ctx context.Context, paneID string) (Surroundings, error) {
	return describePane(ctx, s, surroundingsColumns, paneID)
}
