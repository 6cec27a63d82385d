package catalog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode"

	"github.com/panewire/panewire/controlmode"
	"github.com/panewire/panewire/controlmode/fault"
	"github.com/panewire/panewire/controlmode/live"
	"github.com/panewire/panewire/controlmode/tmux"
)

// onePaneArgs chooses a pane for a tool that must never guess.
type onePaneArgs struct {
	PaneID string `json:"pane_id" required:"true" min:"1"`
	serverArgs
}

func (a onePaneArgs) pane() paneArgs {
	return paneArgs{PaneID: a.PaneID, sessionArgs: sessionArgs{serverArgs: a.serverArgs}}
}

func (c *call) findPane(ctx context.Context, args paneArgs) (describer, tmux.Pane, error) {
	d, err := c.describerFor(ctx, args.serverArgs)
	if err != nil {
		return d, tmux.Pane{}, err
	}
	pane, err := d.server.Tmux.FindPane(ctx, args.target())
	if err == nil {
		c.Panes().AdoptOnce(ctx, d.server)
	}
	return d, pane, err
}

// changePane runs a command with the chosen pane as its target, and describes that pane.
func (c *call) changePane(ctx context.Context, args paneArgs, command string, rest ...string) (paneInfo, error) {
	server, id, err := c.paneID(ctx, args)
	if err != nil {
		return paneInfo{}, err
	}
	return c.describer(server, args.serverArgs).changePane(ctx, id, append(controlmode.Cmd(command, "-t", id), rest...))
}

func (d describer) changePane(ctx context.Context, ref string, cmds ...controlmode.Command) (paneInfo, error) {
	pane, err := d.server.Tmux.ChangePane(ctx, ref, cmds...)
	if err != nil {
		return paneInfo{}, explainRefusal(err)
	}
	return d.pane(pane), nil
}

func getPaneInfo(ctx context.Context, c *call, in paneArgs) (paneInfo, error) {
	d, pane, err := c.findPane(ctx, in)
	if err != nil {
		return paneInfo{}, err
	}
	return d.pane(pane), nil
}

type setPaneTitleInput struct {
	Title string `json:"title" required:"true" private:"true"`
	paneArgs
}

func setPaneTitle(ctx context.Context, c *call, in setPaneTitleInput) (out notedPane, err error) {
	if strings.ContainsFunc(in.Title, unicode.IsControl) {
		return out, errors.New("title holds a control character such as a newline or tab, " +
			"and tmux ignores such a title; remove it")
	}
	out.paneInfo, err = c.changePane(ctx, in.paneArgs, "select-pane", "-T", controlmode.EscapeFormat(in.Title))
	if out.PaneTitle != in.Title {
		out.Note = "tmux did not keep the title as it was given; pane_title is what the pane has"
	}
	return out, err
}

func closePane(ctx context.Context, c *call, in onePaneArgs) (message, error) {
	d, found, err := c.findPane(ctx, in.pane())
	if d.server == nil {
		return message{}, err
	}
	in.PaneID = cmp.Or(found.ID, in.PaneID)
	// Asked only now, as the look-up has found out whether tmux was restarted and the id given to another pane.
	owned := c.Panes().Owns(d.server, in.PaneID) || err == nil && c.Panes().Reclaim(ctx, d.server, in.PaneID)
	switch {
	case err == nil && owned && c.runsPersons(ctx, d.server, in.PaneID):
		err = fmt.Errorf("refusing to close pane %s: a person has started a program there, which may hold their work; "+
			"leave it to them, or use kill_pane where that is allowed", in.PaneID)
	case err == nil && owned:
		var survivors string
		survivors, err = c.Panes().HangUp(ctx, d.server, in.PaneID, func() error {
			return d.server.Tmux.KillPane(ctx, in.PaneID)
		})
		if err == nil {
			return message{strings.TrimSpace("Pane closed: " + in.PaneID + "\n" + survivors)}, nil
		}
	case err == nil:
		err = fmt.Errorf("refusing to close pane %s: this client did not create it, so it may hold somebody's work; "+
			"leave it to the person, or use kill_pane where that is allowed", in.PaneID)
	}
	if owned && errors.Is(err, fault.ErrNotFound) {
		return message{"Pane had already ended: " + in.PaneID}, nil
	}
	return message{}, err
}

func (c *call) runsPersons(ctx context.Context, server *live.Server, paneID string) bool {
	p, err := c.Panes().Follow(ctx, server, paneID)
	return err == nil && p.Sync(ctx) == nil && c.Shells().RunsPersons(p)
}

func killPane(ctx context.Context, _ *call, d describer, id string, _ onePaneArgs) (message, error) {
	return message{"Pane killed: " + id}, d.server.Tmux.KillPane(ctx, id)
}
