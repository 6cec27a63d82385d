package catalog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/panewire/panewire/controlmode"
	"github.com/panewire/panewire/controlmode/tmux"
	"github.com/panewire/panewire/tools/internal/dispatch"
)

var (
	createSession = define(dispatch.Spec{
		Name: "create_session", Tier: dispatch.Mutating, Core: true, Ordered: true, OpenWorld: true, Destructive: true,
		Description: "Create a detached session, starting tmux if need be. x and y are its size.",
	}, runCreateSession)

	getSessionInfo = define(dispatch.Spec{
		Name: "get_session_info", Tier: dispatch.Readonly, Idempotent: true,
		Description: "Describe one session.",
	}, runGetSessionInfo)

	renameSession = define(dispatch.Spec{
		Name: "rename_session", Tier: dispatch.Mutating, Ordered: true, Idempotent: true,
		Description: "Rename a session.",
	}, runRenameSession)

	killSession = define(dispatch.Spec{
		Name: "kill_session", Tier: dispatch.Destructive, Ordered: true,
		Description: "Kill the named session and its processes.",
	}, runKillSession)
)

// largestWindow is tmux's limit on a window's width and height.
const largestWindow = 10000

type createSessionInput struct {
	SessionName string `json:"session_name"`
	WindowName  string `json:"window_name"`
	X           *int   `json:"x"`
	Y           *int   `json:"y"`
	spawnArgs
	serverArgs
}

// sizeFlags checks a width and a height, and returns those given as tmux's -x and -y.
func sizeFlags(width, height *int) ([]string, error) {
	var flags []string
	for i, cells := range []*int{width, height} {
		if cells == nil {
			continue
		}
		if *cells < 1 || *cells > largestWindow {
			return nil, fmt.Errorf("a width or height is 1 to %d cells, not %d", largestWindow, *cells)
		}
		flags = append(flags, []string{"-x", "-y"}[i], strconv.Itoa(*cells))
	}
	return flags, nil
}

func runCreateSession(ctx context.Context, c *call, in createSessionInput) (sessionInfo, error) {
	size, err := sizeFlags(in.X, in.Y)
	if err != nil {
		return sessionInfo{}, err
	}
	d, err := c.describerFor(ctx, in.serverArgs)
	if err != nil {
		return sessionInfo{}, err
	}
	flags, err := in.flags(ctx, d.server)
	if err != nil {
		return sessionInfo{}, err
	}
	session, err := c.newSession(ctx, d.server, in.SessionName, program(flags),
		slices.Concat(flags, size, nameFlag("-n", in.WindowName))...)
	if err != nil {
		return sessionInfo{}, err
	}
	if size != nil {
		// tmux prefers the size of a client, even one of another session, to -x and -y.
		// The option is unset again so that the window still follows a person who attaches.
		_, err = d.server.Link.Change(ctx,
			append(controlmode.Cmd("resize-window", "-t", session.ActiveWindow), size...),
			controlmode.Cmd("set-option", "-wu", "-t", session.ActiveWindow, "window-size"))
		if err != nil {
			return sessionInfo{}, fmt.Errorf("session %q was created, but its size could not be set: %w",
				session.Name, err)
		}
	}
	return d.session(session), nil
}

func runGetSessionInfo(ctx context.Context, c *call, in sessionArgs) (sessionInfo, error) {
	d, err := c.describerFor(ctx, in.serverArgs)
	if err != nil {
		return sessionInfo{}, err
	}
	session, err := d.server.Tmux.FindSession(ctx, in.target())
	return d.session(session), err
}

type renameSessionInput struct {
	NewName string `json:"new_name" required:"true" min:"1"`
	sessionArgs
}

func runRenameSession(ctx context.Context, c *call, in renameSessionInput) (sessionInfo, error) {
	d, err := c.describerFor(ctx, in.serverArgs)
	if err != nil {
		return sessionInfo{}, err
	}
	id, err := d.server.Tmux.SessionID(ctx, in.target())
	if err != nil {
		return sessionInfo{}, err
	}
	rename := controlmode.Cmd("rename-session", "-t", id, "--", controlmode.EscapeFormat(in.NewName))
	if _, err := d.server.Link.Change(ctx, rename); err != nil {
		return sessionInfo{}, explainRefusal(err)
	}
	session, err := d.server.Tmux.FindSession(ctx, tmux.Target{SessionID: id})
	if err != nil {
		return sessionInfo{}, fmt.Errorf("the session was renamed, but could not be described: %w", err)
	}
	return d.session(session), nil
}

func runKillSession(ctx context.Context, c *call, in sessionArgs) (message, error) {
	if cmp.Or(in.SessionName, in.SessionID) == "" {
		return message{}, errors.New("refusing to guess which session to kill; give session_name or session_id")
	}
	server, err := c.server(ctx, in.serverArgs)
	if err != nil {
		return message{}, err
	}
	session, err := server.Tmux.FindSession(ctx, in.target())
	if err != nil {
		return message{}, err
	}
	return message{"Session killed: " + session.Name}, server.Tmux.KillSession(ctx, session.ID)
}
