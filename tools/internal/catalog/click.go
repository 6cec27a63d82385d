package catalog

import (
	"context"
	"errors"

	"github.com/panewire/panewire/tools/internal/cells"
	"github.com/panewire/panewire/tools/internal/mouse"
	"github.com/panewire/panewire/tools/internal/pane"
)

type clickInput struct {
	ownPaneArgs
	Text     string   `json:"text" private:"true"`
	Row      *int     `json:"row" min:"0"`
	Column   *int     `json:"column" min:"0"`
	Button   string   `json:"button" default:"left" enum:"left,middle,right"`
	Count    int      `json:"count" default:"1" min:"1" max:"3"`
	Scroll   int      `json:"scroll" min:"-100" max:"100" doc:"wheel steps; negative is up"`
	Patterns []string `json:"patterns" private:"true"`
	Timeout  float64  `json:"timeout" default:"8" min:"0"`
}

func (in clickInput) click() (pane.Click, error) {
	buttons := map[string]mouse.Button{"left": mouse.Left, "middle": mouse.Middle, "right": mouse.Right}
	out := pane.Click{Label: in.Text, Button: buttons[in.Button], Count: in.Count}
	switch {
	case (in.Row == nil) != (in.Column == nil), in.Row != nil && in.Text != "",
		in.Row == nil && in.Text == "" && in.Scroll == 0:
		return out, errors.New("say where to click, with either text or both row and column")
	case in.Scroll != 0 && (in.Count != 1 || out.Button != mouse.Left):
		return out, errors.New("scroll turns the wheel and presses nothing; leave out button and count")
	case in.Scroll > 0:
		out.Button, out.Count = mouse.WheelDown, in.Scroll
	case in.Scroll < 0:
		out.Button, out.Count = mouse.WheelUp, -in.Scroll
	}
	if in.Row != nil {
		out.At = &cells.Point{Row: *in.Row, Column: *in.Column}
	}
	return out, nil
}

func click(ctx context.Context, c *call, in clickInput) (reply, error) {
	click, err := in.click()
	if err != nil {
		return reply{}, err
	}
	target, err := in.pane(c.Call)
	if err != nil {
		return reply{}, err
	}
	return c.sendAndAwait(ctx, target, patternArgs{Patterns: in.Patterns}, 0, in.Timeout,
		func(ctx context.Context, p *pane.Pane) (pane.Message, error) { return c.Panes().Click(ctx, p, click) })
}
