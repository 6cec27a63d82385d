package conn

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/panewire/panewire/controlmode"
	"github.com/panewire/panewire/controlmode/fault"
	"github.com/panewire/panewire/controlmode/parse"
)

// arrangement is how a pane's window is laid out.
type arrangement struct {
	pane, layout string
	floating     string // a digit for each pane, all 0 while the window is zoomed
	zoomed       bool
}

var arrangementColumns = parse.Table[arrangement]{
	parse.Text("pane_id", func(a *arrangement) *string { return &a.pane }),
	parse.Text("window_layout", func(a *arrangement) *string { return &a.layout }),
	parse.Text("P:#{pane_floating_flag}", func(a *arrangement) *string { return &a.floating }),
	parse.Flag("window_zoomed_flag", func(a *arrangement) *bool { return &a.zoomed }),
}

// checkFloating refuses a command that floating panes make dangerous, from tmux 3.7 on. select-layout
// drops them from the layout, and splitting or moving one then crashes tmux. A resize counts their
// room as the tiles', and so tears the layout or loops for ever.
func (c *Connection) checkFloating(ctx context.Context, cmd controlmode.Command) error {
	is := func(names ...string) bool { return len(cmd) > 0 && slices.Contains(names, cmd[0]) }
	resizes := is("select-layout", "resize-window", "resize-pane") && !slices.Contains(cmd, "-Z")
	if !resizes && !is("split-window", "swap-pane") || !c.link.Version().AtLeast("3.7") {
		return nil
	}
	for i := 2; i < len(cmd); i++ {
		if cmd[i-1] != "-t" && cmd[i-1] != "-s" {
			continue
		}
		reply, err := c.Do(ctx, Display(cmd[i], arrangementColumns.Format(false)))
		if err != nil {
			return err
		}
		a, _ := arrangementColumns.First(reply.Lines())
		sizes, err := controlmode.LayoutSizes(a.layout)
		if _, inLayout := sizes[a.pane]; err == nil && !inLayout && !is("select-layout", "resize-window") {
			return fault.Invalid("nothing was changed: a select-layout has dropped floating pane %s from its "+
				"window's layout, and tmux would crash; use another pane", a.pane)
		}
		if resizes && strings.Contains(a.floating, "1") || a.zoomed && !tiles(a.layout, sizes) {
			return fault.Invalid("nothing was changed: the window has a floating pane, and %s can then tear its "+
				"layout, or crash or hang tmux; use another window, or wait until that pane has closed", cmd[0])
		}
	}
	return nil
}

// tiles reports whether the panes, each with its border, have just the area of the whole layout.
func tiles(layout string, sizes map[string]controlmode.Size) bool {
	var width, height int
	_, _ = fmt.Sscanf(layout, "%4s,%dx%d", new(string), &width, &height) // What cannot be read does not tile.
	area := (width + 1) * (height + 1)
	for _, size := range sizes {
		area -= (size.Width + 1) * (size.Height + 1)
	}
	return area == 0
}
