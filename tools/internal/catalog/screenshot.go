package catalog

import (
	"context"
	"fmt"

	"github.com/panewire/panewire/controlmode/tmux"
	"github.com/panewire/panewire/tools/internal/cells"
	"github.com/panewire/panewire/tools/internal/dispatch"
	"github.com/panewire/panewire/tools/internal/pane"
	"github.com/panewire/panewire/tools/internal/phrase"
	"github.com/panewire/panewire/tools/internal/picture"
)

type screenshotInput struct {
	PaneID   string `json:"pane_id" target:"true"`
	WindowID string `json:"window_id" target:"true"`
	serverArgs
}

func screenshotPane(ctx context.Context, c *call, in screenshotInput) (dispatch.Picture, error) {
	if in.PaneID == "" && in.WindowID != "" {
		return screenshotWindow(ctx, c, in)
	}
	server, id, err := c.paneID(ctx, paneArgs{PaneID: in.PaneID, sessionArgs: sessionArgs{serverArgs: in.serverArgs}})
	if err != nil {
		return dispatch.Picture{}, err
	}
	d, err := pane.ReadDisplay(ctx, server, id)
	if err != nil {
		return dispatch.Picture{}, err
	}
	return draw("Pane "+id, d.Grid, d.Cursor(), modeNote(d))
}

func screenshotWindow(ctx context.Context, c *call, in screenshotInput) (dispatch.Picture, error) {
	server, err := c.server(ctx, in.serverArgs)
	if err != nil {
		return dispatch.Picture{}, err
	}
	window, err := server.Tmux.FindWindow(ctx, tmux.Target{WindowID: in.WindowID})
	if err != nil {
		return dispatch.Picture{}, err
	}
	displays, err := pane.ReadWindow(ctx, server, window.ID)
	if err != nil {
		return dispatch.Picture{}, err
	}
	var tiles []cells.Tile
	var cursor *cells.Point
	var notes []string
	for _, d := range displays {
		tiles = append(tiles, cells.Tile{Grid: d.Grid, At: cells.Point{Row: d.Top, Column: d.Left}, Active: d.Active})
		notes = append(notes, fmt.Sprintf("%s starts at row %d, column %d.", d.ID, d.Top, d.Left), modeNote(d))
		if at := d.Cursor(); at != nil && d.Active {
			cursor = &cells.Point{Row: d.Top + at.Row, Column: d.Left + at.Column}
		}
	}
	grid := cells.Window(min(window.Width, picture.MaxColumns+1), min(window.Height, picture.MaxRows+1), tiles)
	return draw("Window "+window.ID, grid, cursor, phrase.Sentences(notes...))
}

func modeNote(d pane.Display) string {
	if d.Mode == "" {
		return ""
	}
	return d.ID + " is in " + d.Mode + ", and the picture has its program's screen instead."
}

func draw(what string, grid cells.Grid, cursor *cells.Point, note string) (dispatch.Picture, error) {
	drawn, err := picture.Draw(grid, cursor)
	caption := fmt.Sprintf("%s: %d columns and %d rows, in cells of %dx%d pixels.",
		what, drawn.Columns, drawn.Rows, drawn.Cell.X, drawn.Cell.Y)
	if drawn.Columns < grid.Width || drawn.Rows < len(grid.Rows) {
		caption += " That is only its top left; the rest did not fit."
	} else if drawn.Scaled() {
		caption += " It was scaled down to fit; snapshot_pane gives the text."
	}
	return dispatch.Picture{Caption: phrase.Sentences(caption, note), PNG: drawn.PNG}, err
}
