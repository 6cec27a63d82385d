package catalog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/panewire/panewire/controlmode"
	"github.com/panewire/panewire/controlmode/live"
	"github.com/panewire/panewire/controlmode/tmux"
)

// changeWindow runs a command with the chosen window as its target, and describes that window.
func (c *call) changeWindow(ctx context.Context, args windowArgs, command string, rest ...string) (windowInfo, error) {
	d, err := c.describerFor(ctx, args.serverArgs)
	if err != nil {
		return windowInfo{}, err
	}
	ref, err := d.server.Tmux.WindowRef(ctx, args.target())
	if err != nil {
		return windowInfo{}, err
	}
	return d.changeWindow(ctx, ref, append(controlmode.Cmd(command, "-t", ref), rest...))
}

func (d describer) changeWindow(ctx context.Context, ref string, cmd controlmode.Command) (windowInfo, error) {
	window, err := d.server.Tmux.ChangeWindow(ctx, ref, cmd)
	return d.window(window), explainRefusal(err)
}

type createWindowInput struct {
	WindowName string `json:"window_name"`
	Attach     bool   `json:"attach"`
	Direction  string `json:"direction" enum:"before,after"`
	spawnArgs
	sessionArgs
}

func createWindow(ctx context.Context, c *call, d describer, in createWindowInput) (windowInfo, error) {
	flags, err := in.flags(ctx, d.server)
	if err != nil {
		return windowInfo{}, err
	}
	sessionID, err := d.server.Tmux.SessionID(ctx, in.target())
	if err != nil {
		return windowInfo{}, err
	}
	if !in.Attach {
		flags = append(flags, "-d")
	}
	position := map[string][]string{"before": {"-b"}, "after": {"-a"}}[in.Direction]
	window, err := c.openWindow(ctx, d.server, sessionID, program(flags),
		slices.Concat(flags, position, nameFlag("-n", in.WindowName)))
	return d.window(window), err
}

func getWindowInfo(ctx context.Context, _ *call, d describer, in windowArgs) (windowInfo, error) {
	window, err := d.server.Tmux.FindWindow(ctx, in.target())
	return d.window(window), err
}

type renameWindowInput struct {
	NewName string `json:"new_name" required:"true"`
	windowArgs
}

func renameWindow(ctx context.Context, c *call, in renameWindowInput) (windowInfo, error) {
	return c.changeWindow(ctx, in.windowArgs, "rename-window", "--", controlmode.EscapeFormat(in.NewName))
}

type selectWindowInput struct {
	Direction string `json:"direction" enum:"next,previous,last"`
	windowArgs
}

func selectWindow(ctx context.Context, c *call, d describer, in selectWindowInput) (windowInfo, error) {
	named := in.WindowID != "" || in.WindowIndex != ""
	if named == (in.Direction != "") {
		return windowInfo{}, errors.New("say which window to select: " +
			"give window_id or window_index, or else direction, which counts from the current one")
	}
	if named {
		return c.changeWindow(ctx, in.windowArgs, "select-window")
	}
	id, err := d.server.Tmux.SessionID(ctx, in.target())
	if err != nil {
		return windowInfo{}, err
	}
	return d.changeWindow(ctx, id+":", controlmode.Cmd(in.Direction+"-window", "-t", id))
}

type resizeWindowInput struct {
	Height *int `json:"height"`
	Width  *int `json:"width"`
	windowArgs
}

type notedWindow struct {
	windowInfo
	Note string `json:"note,omitempty"`
}

func resizeWindow(ctx context.Context, c *call, in resizeWindowInput) (out notedWindow, err error) {
	size, err := sizeFlags(in.Width, in.Height)
	if err != nil {
		return out, err
	}
	if size == nil {
		return out, errors.New("say what size the window should have: give width, height or both")
	}
	out.windowInfo, err = c.changeWindow(ctx, in.windowArgs, "resize-window", size...)
	out.Note = sizeNote(in.Width, in.Height, out.WindowWidth, out.WindowHeight, "its panes need the room")
	return out, err
}

// sizeNote says so when tmux has silently chosen another size.
func sizeNote(width, height *int, gotWidth, gotHeight int, why string) string {
	if (width == nil || *width == gotWidth) && (height == nil || *height == gotHeight) {
		return ""
	}
	return fmt.Sprintf("it is %dx%d, not the size asked for: %s", gotWidth, gotHeight, why)
}

type moveWindowInput struct {
	DestinationIndex   looseText `json:"destination_index"`
	DestinationSession string    `json:"destination_session"`
	windowArgs
}

func moveWindow(ctx context.Context, _ *call, d describer, in moveWindowInput) (out notedWindow, err error) {
	index := string(in.DestinationIndex)
	if _, err := strconv.ParseUint(cmp.Or(index, "0"), 10, 31); err != nil {
		return out, fmt.Errorf("destination_index %q is not a window index; "+
			"give a number, or leave it out for the first free one", index)
	}
	if index+in.DestinationSession+in.WindowID+string(in.WindowIndex) == "" {
		return out, errors.New("say what to move or where: give a window, destination_index or destination_session")
	}
	window, err := d.server.Tmux.FindWindow(ctx, in.target())
	if err != nil {
		return out, err
	}
	to := window.SessionID
	if in.DestinationSession != "" {
		destination, err := sessionByNameOrID(ctx, d.server, in.DestinationSession)
		if err != nil {
			return out, fmt.Errorf("destination_session: %w", err)
		}
		to = destination.ID
	}
	if to == window.SessionID && index == strconv.Itoa(window.Index) {
		return notedWindow{windowInfo: d.window(window)}, nil
	}
	if to != window.SessionID {
		if out.Note, err = lastWindowNote(ctx, d.server, window.SessionID); err != nil {
			return out, err
		}
	}
	move := controlmode.Cmd("move-window", "-s", window.Ref(), "-t", to+":"+index)
	// The current window stays current when it is only renumbered; no other takes the focus.
	if to != window.SessionID || !window.Active {
		move = append(move, "-d")
	}
	out.windowInfo, err = d.changeWindow(ctx, to+":"+window.ID, move)
	return out, err
}

// lastWindowNote says that a session ends with the loss of a window, or refuses if that would throw a person out.
func lastWindowNote(ctx context.Context, server *live.Server, sessionID string) (string, error) {
	session, err := server.Tmux.FindSession(ctx, tmux.Target{SessionID: sessionID})
	switch {
	case err != nil || session.Windows > 1:
		return "", err
	case session.Attached > 0:
		return "", fmt.Errorf("nothing was moved: "+
			"it is the last window of session %q, which would end and detach the person in it; "+
			"make another window there first", session.Name)
	}
	return fmt.Sprintf("it was the last window of session %q, which has ended", session.Name), nil
}

type killWindowInput struct {
	WindowID string `json:"window_id" required:"true" min:"1"`
	serverArgs
}

func killWindow(ctx context.Context, _ *call, d describer, in killWindowInput) (message, error) {
	window, err := d.server.Tmux.FindWindow(ctx, tmux.Target{WindowID: in.WindowID})
	if err != nil {
		return message{}, err
	}
	return message{"Window killed: " + window.ID}, d.server.Tmux.KillWindow(ctx, window.ID)
}
