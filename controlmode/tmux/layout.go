package tmux

import (
	"context"
	"slices"
	"strings"

	"github.com/panewire/panewire/controlmode"
	"github.com/panewire/panewire/controlmode/fault"
)

// largestPane is tmux's limit on a window's width and height, which it does not apply to a layout.
const largestPane = 10000

// Layouts names the built-in layouts of the tmux last connected to.
func (s *Commands) Layouts() []string {
	names := []string{"even-horizontal", "even-vertical", "main-horizontal", "main-vertical", "tiled"}
	if s.link.Version().AtLeast("3.5") {
		names = append(names, "main-horizontal-mirrored", "main-vertical-mirrored")
	}
	return names
}

// SelectLayout gives a window a built-in layout or one such as [Window.Layout].
// It checks the layout first, as one that tmux 3.3 cannot parse ends the server.
func (s *Commands) SelectLayout(ctx context.Context, window Window, layout string) (Window, error) {
	if err := s.checkLayout(layout, window.Panes); err != nil {
		return Window{}, err
	}
	return s.ChangeWindow(ctx, window.Ref(), controlmode.Cmd("select-layout", "-t", window.Ref(), "--", layout))
}

func (s *Commands) checkLayout(layout string, panes int) error {
	if names := s.Layouts(); slices.Contains(names, layout) {
		return nil
	} else if !strings.Contains(layout, ",") {
		return fault.Invalid("unknown layout %q: tmux %s takes %s, or a window_layout",
			layout, s.link.Version(), strings.Join(names, ", "))
	}
	sizes, err := controlmode.LayoutSizes(layout)
	if err != nil {
		return fault.Mark(err, fault.ErrInvalid)
	}
	if strings.Contains(layout, "<") {
		return fault.Invalid("invalid layout: it has floating panes, which tmux cannot lay out; " +
			"use a built-in one such as tiled")
	}
	if len(sizes) < panes {
		return fault.Invalid("invalid layout: it has room for %d of the window's %d panes; "+
			"use a built-in one such as tiled", len(sizes), panes)
	}
	for _, size := range sizes {
		if max(size.Width, size.Height) > largestPane {
			return fault.Invalid("invalid layout: a pane is at most %d cells wide or high", largestPane)
		}
	}
	return nil
}
