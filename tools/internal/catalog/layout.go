package catalog

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/panewire/panewire/controlmode"
	"github.com/panewire/panewire/controlmode/fault"
	"github.com/panewire/panewire/controlmode/tmux"
	"github.com/panewire/panewire/tools/internal/nearmiss"
)

type selectLayoutInput struct {
	Layout string `json:"layout" required:"true"`
	windowArgs
}

func selectLayout(ctx context.Context, _ *call, d describer, in selectLayoutInput) (windowInfo, error) {
	window, err := d.server.Tmux.FindWindow(ctx, in.target())
	if err != nil {
		return windowInfo{}, err
	}
	window, err = d.server.Tmux.SelectLayout(ctx, window, in.Layout)
	if errors.Is(err, fault.ErrInvalid) && !strings.Contains(in.Layout, ",") &&
		!slices.Contains(d.server.Tmux.Layouts(), in.Layout) {
		err = fmt.Errorf("%w%s", err, nearmiss.Hint(in.Layout, d.server.Tmux.Layouts()))
	}
	return d.window(window), err
}

type findPaneByPositionInput struct {
	Corner string `json:"corner" required:"true" enum:"top-left,top-right,bottom-left,bottom-right"`
	windowArgs
}

func findPaneByPosition(ctx context.Context, _ *call, d describer, in findPaneByPositionInput) (notedPane, error) {
	panes, err := d.windowPanes(ctx, in.target())
	if err != nil {
		return notedPane{}, err
	}
	if at := slices.IndexFunc(panes, func(p tmux.Pane) bool { return p.WindowZoomed && p.Active }); at >= 0 {
		return notedPane{d.pane(panes[at]), "this pane is zoomed, so it fills every corner"}, nil
	}
	vertical, horizontal, _ := strings.Cut(in.Corner, "-")
	for _, p := range panes {
		touches := map[string]bool{"top": p.AtTop, "bottom": p.AtBottom, "left": p.AtLeft, "right": p.AtRight}
		if touches[vertical] && touches[horizontal] {
			return notedPane{paneInfo: d.pane(p)}, nil
		}
	}
	return notedPane{}, fmt.Errorf("no pane of window %s reaches its %s corner; list_panes shows where each is",
		panes[0].WindowID, in.Corner)
}

// windowPanes lists the panes of the window that a target chooses, by default too.
func (d describer) windowPanes(ctx context.Context, target tmux.Target) ([]tmux.Pane, error) {
	if target.WindowID == "" {
		window, err := d.server.Tmux.FindWindow(ctx, target)
		if err != nil {
			return nil, err
		}
		target = tmux.Target{WindowID: window.ID}
	}
	return d.server.Tmux.PanesIn(ctx, target)
}

type selectPaneInput struct {
	PaneID    string `json:"pane_id" target:"true"`
	Direction string `json:"direction" enum:"up,down,left,right,last,next,previous"`
	windowArgs
}

var paneStepFlags = map[string]string{"up": "-U", "down": "-D", "left": "-L", "right": "-R", "last": "-l"}

func selectPane(ctx context.Context, c *call, d describer, in selectPaneInput) (paneInfo, error) {
	if (in.PaneID == "") == (in.Direction == "") {
		return paneInfo{}, errors.New("say which pane to select: " +
			"give either pane_id or direction, which counts from the active one")
	}
	if in.PaneID != "" {
		return c.changePane(ctx, paneArgs{PaneID: in.PaneID, sessionArgs: in.sessionArgs}, "select-pane")
	}
	ref, err := d.server.Tmux.WindowRef(ctx, in.target())
	if err != nil {
		return paneInfo{}, err
	}
	if flag := paneStepFlags[in.Direction]; flag != "" {
		return d.changePane(ctx, ref, controlmode.Cmd("select-pane", "-t", ref, flag))
	}
	// By id: up to 3.3a, tmux counts ".+" and ".-" from a pane of the current window, and later crashes.
	panes, err := d.windowPanes(ctx, in.target())
	if err != nil {
		return paneInfo{}, err
	}
	if in.Direction == "previous" {
		slices.Reverse(panes)
	}
	next := panes[(slices.IndexFunc(panes, func(p tmux.Pane) bool { return p.Active })+1)%len(panes)]
	return d.changePane(ctx, ref, controlmode.Cmd("select-pane", "-t", ref+"."+next.ID))
}

type swapPaneInput struct {
	SourcePaneID string `json:"source_pane_id" required:"true" min:"1"`
	TargetPaneID string `json:"target_pane_id" required:"true" min:"1"`
	serverArgs
}

func swapPane(ctx context.Context, _ *call, d describer, in swapPaneInput) (paneInfo, error) {
	source, err := d.server.Tmux.PaneID(ctx, tmux.Target{PaneID: in.SourcePaneID})
	if err != nil {
		return paneInfo{}, fmt.Errorf("source_pane_id: %w", err)
	}
	target, err := d.server.Tmux.FindPane(ctx, tmux.Target{PaneID: in.TargetPaneID})
	if err != nil {
		return paneInfo{}, fmt.Errorf("target_pane_id: %w", err)
	}
	// Within one window, -d keeps the active pane active only if that is not the one after -t.
	from, to := source, target.ID
	if target.Active {
		from, to = to, from
	}
	return d.changePane(ctx, source, controlmode.Cmd("swap-pane", "-d", "-Z", "-s", from, "-t", to))
}

type resizePaneInput struct {
	Height *int  `json:"height"`
	Width  *int  `json:"width"`
	Zoom   *bool `json:"zoom"`
	paneArgs
}

func resizePane(ctx context.Context, c *call, in resizePaneInput) (out notedPane, err error) {
	size, err := sizeFlags(in.Width, in.Height)
	switch {
	case err != nil:
		return out, err
	case size == nil && in.Zoom == nil:
		return out, errors.New("say how to resize the pane: give width, height or zoom")
	case size != nil && in.Zoom != nil:
		return out, errors.New("zoom cannot be combined with width or height; use two calls")
	case in.Zoom != nil:
		return c.zoomPane(ctx, in.paneArgs, *in.Zoom)
	}
	out.paneInfo, err = c.changePane(ctx, in.paneArgs, "resize-pane", size...)
	out.Note = sizeNote(in.Width, in.Height, out.PaneWidth, out.PaneHeight,
		"a pane only trades room with its neighbours; resize_window changes the whole")
	return out, err
}

func (c *call) zoomPane(ctx context.Context, args paneArgs, zoom bool) (out notedPane, err error) {
	d, pane, err := c.findPane(ctx, args)
	if err != nil {
		return out, err
	}
	toggle := controlmode.Cmd("resize-pane", "-Z", "-t", pane.ID)
	switch {
	case zoom != pane.WindowZoomed:
		out.paneInfo, err = d.changePane(ctx, pane.ID, toggle)
	case zoom && !pane.Active:
		// Another pane is zoomed, and the first toggle only undoes that.
		out.paneInfo, err = d.changePane(ctx, pane.ID, toggle, toggle)
	default:
		out.paneInfo = d.pane(pane)
	}
	if zoom && !out.WindowZoomed {
		out.Note = "not zoomed: the pane is alone in its window"
	}
	return out, err
}
