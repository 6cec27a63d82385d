package pane

import (
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/panewire/panewire/controlmode/live"
	"github.com/panewire/panewire/controlmode/stream"
	"github.com/panewire/panewire/controlmode/tmux"
	"github.com/panewire/panewire/tools/internal/cells"
)

// Display is what a pane shows at one moment, as tmux has it and without secrets.
type Display struct {
	tmux.Snapshot
	Grid cells.Grid
}

// ReadDisplay asks tmux, in one round trip. The pane need not be followed.
func ReadDisplay(ctx context.Context, server *live.Server, paneID string) (Display, error) {
	shot, err := server.Tmux.Snapshot(ctx, paneID)
	joining := cells.JoinsMarks
	if version := server.Link.Version(); version.AtLeast("3.5") {
		joining = cells.WidensEmoji
	} else if version.AtLeast("3.4") {
		joining = cells.JoinsModifiers
	} else if version.AtLeast("3.3") {
		joining = cells.JoinsSequences
	}
	return Display{shot, cells.Parse(shot.StyledRows, shot.Width, joining)}, err
}

// ReadWindow returns the displays of the panes that a window shows.
func ReadWindow(ctx context.Context, server *live.Server, windowID string) ([]Display, error) {
	panes, err := server.Tmux.Panes(ctx, windowID)
	if err != nil {
		return nil, err
	}
	panes = slices.DeleteFunc(panes, func(p tmux.Pane) bool { return p.WindowZoomed && !p.Active })
	// Together, so that a slow link costs one round trip for all.
	displays := make([]Display, len(panes))
	var reads errgroup.Group
	for i, p := range panes {
		reads.Go(func() (err error) {
			displays[i], err = ReadDisplay(ctx, server, p.ID)
			return err
		})
	}
	return displays, reads.Wait()
}

// Cursor is where the pane shows its cursor, or nil.
func (d Display) Cursor() *cells.Point {
	if !d.CursorShown {
		return nil
	}
	// After the last column has been printed, tmux has the cursor beyond it.
	return &cells.Point{Row: d.CursorY, Column: min(d.CursorX, d.Width-1)}
}

// Drawing is the pane's display if its program draws a screen rather than prints lines, and otherwise nil.
func (p *Pane) Drawing(ctx context.Context) (*Display, error) {
	var draws bool
	p.View(func(v stream.View) { draws = v.Text.Drawn() && !v.Status.Gone })
	if !draws {
		return nil, nil //nolint:nilnil // There is none, and that is no failure.
	}
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second+4*p.Server().Link.RoundTrip())
	defer cancel()
	d, err := ReadDisplay(ctx, p.Server(), p.ID())
	if err != nil {
		return nil, err
	}
	return &d, nil
}
