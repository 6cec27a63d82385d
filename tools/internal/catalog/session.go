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

func createSession(ctx context.Context, c *call, d describer, in createSessionInput) (sessionInfo, error) {
	size, err := sizeFlags(in.X, in.Y)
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

func getSessionInfo(ctx context.Context, _ *call, d describer, in sessionArgs) (sessionInfo, error) {
	session, err := d.server.Tmux.FindSession(ctx, in.target())
	return d.session(session), err
}

type renameSessionInput struct {
	NewName string `json:"new_name" required:"true" min:"1"`
	sessionArgs
}

func renameSession(ctx context.Context, _ *call, d describer, in renameSessionInput) (sessionInfo, error) {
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

func killSession(ctx context.Context, _ *call, d describer, in sessionArgs) (message, error) {
	if cmp.Or(in.SessionName, in.SessionID) == "" {
		return message{}, errors.New("refusing to guess which session to kill; give session_name or session_id")
	}
	session, err := d.server.Tmux.FindSession(ctx, in.target())
	if err != nil {
		return message{}, err
	}
	return message{"Session killed: " + session.Name}, d.server.Tmux.KillSession(ctx, session.ID)
}
