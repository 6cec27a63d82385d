package pane

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/panewire/panewire/controlmode/stream"
	"github.com/panewire/panewire/controlmode/transcript"
	"github.com/panewire/panewire/tools/internal/cells"
	"github.com/panewire/panewire/tools/internal/cut"
	"github.com/panewire/panewire/tools/internal/mouse"
	"github.com/panewire/panewire/tools/internal/panestate"
)

// Click is a use of the mouse on a label or a cell, or with neither in the middle of the pane.
type Click struct {
	Label  string
	At     *cells.Point
	Button mouse.Button
	Count  int
}

// Click sends the reports that the pane's program has asked for.
func (a *Agent) Click(ctx context.Context, p *Pane, click Click) (Message, error) {
	defer p.queue(ctx)()
	d, err := ReadDisplay(ctx, p.Server(), p.ID())
	if err != nil {
		return Message{}, err
	}
	// A program that was killed leaves the mouse on.
	if !d.Dead && (!d.Mouse || p.sample(ctx, sampleOptions{}).Kind == panestate.Prompt) {
		return Message{}, fmt.Errorf("%s in pane %s has not asked for the mouse, "+
			"so a click would arrive as keys; nothing was sent. "+
			"Use send_and_wait with keys, or turn the program's mouse on (in vim, :set mouse=a)", d.Command, p.ID())
	}
	at, err := click.point(d.Grid)
	if err != nil {
		return Message{}, err
	}
	encoding := mouse.Bytes
	if d.MouseSGR {
		encoding = mouse.SGR
	} else if d.MouseUTF8 {
		encoding = mouse.UTF8
	}
	report, err := encoding.Click(click.Button, at.Row, at.Column)
	if err != nil {
		return Message{}, fmt.Errorf("%w; nothing was sent. Use keys, or make the pane smaller", err)
	}
	m := p.newMessage(stream.Input{Text: strings.Repeat(report, click.Count)}, &d)
	m.Silent = true
	m.Sent, err = a.send(ctx, p, m.Input)
	return m, err
}

func (click Click) point(grid cells.Grid) (at cells.Point, err error) {
	switch {
	case click.Label != "":
		return findLabel(grid, click.Label)
	case click.At == nil:
		return cells.Point{Row: len(grid.Rows) / 2, Column: grid.Width / 2}, nil
	case click.At.Row >= len(grid.Rows) || click.At.Column >= grid.Width:
		return at, fmt.Errorf("row %d, column %d is outside the pane, whose rows are 0 to %d and columns 0 to %d; "+
			"nothing was sent",
			click.At.Row, click.At.Column, len(grid.Rows)-1, grid.Width-1)
	}
	return *click.At, nil
}

func findLabel(grid cells.Grid, label string) (at cells.Point, err error) {
	const mostListed, around, longest = 10, 15, 100
	matches := grid.Find(label)
	if len(matches) == 0 {
		return at, errors.New("the text is not on the screen; nothing was sent. " +
			"It must match within one row, case included; snapshot_pane shows the rows")
	}
	if at = matches[0]; len(matches) == 1 {
		if strings.Contains(grid.Rows[at.Row][:at.Column].String(), transcript.Redacted) {
			return at, errors.New("a withheld secret stands before the text in its row, so its column is not known; " +
				"nothing was sent. Use keys")
		}
		return at, nil
	}
	var list strings.Builder
	for _, match := range matches[:min(len(matches), mostListed)] {
		near := grid.Rows[match.Row][max(0, match.Column-around):].String()
		fmt.Fprintf(&list, "\nrow=%d column=%d: %s",
			match.Row, match.Column, cut.First(strings.Join(strings.Fields(near), " "), longest))
	}
	if len(matches) > mostListed {
		fmt.Fprintf(&list, "\nand %d more", len(matches)-mostListed)
	}
	return at, fmt.Errorf("the text is in %d places; nothing was sent. "+
		"Give more of it, or one of these as row and column:%s", len(matches), &list)
}
