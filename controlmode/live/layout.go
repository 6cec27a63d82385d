package live

import (
	"context"
	"slices"
	"strings"

	"github.com/panewire/panewire/controlmode"
)

// largestPane is tmux's limit on a window's width and height, which it does not apply to a layout.
const largestPane = 10000

// Layouts names the built-in layouts of the tmux last connected to.
func (s *Server) Layouts() []string {
	names := []string{"even-horizontal", "even-vertical", "main-horizontal", "main-vertical", "tiled"}
	if s.Version().AtLeast("3.5") {
		names = append(names, "main-horizontal-mirrored", "main-vertical-mirrored")
	}
	return names
}

// SelectLayout gives a window a built-in layout or one such as [Window.Layout].
// It checks the layout first, as one that tmux 3.3 cannot parse ends the server.
func (s *Server) SelectLayout(ctx context.Context, window Window, layout string) (Window, error) {
	if err := s.checkLayout(layout, window.Panes); err != nil {
		return Window{}, err
	}
	return s.ChangeWindow(ctx, window.Ref(), controlmode.Cmd("select-layout", "-t", window.Ref(), "--", layout))
}

func (s *Server) checkLayout(layout string, panes int) error {
	if names := s.Layouts(); slices.Contains(names, layout) {
		return nil
	} else if !strings.Contains(layout, ",") {
		return invalid("unknown layout %q: tmux %s takes %s, or a window_layout", layout, s.Version(), strings.Join(names, ", "))
	}
	sizes, err := controlmode.LayoutSizes(layout)
	if err != nil {
		return failure{err, ErrInvalid}
	}
	if strings.Contains(layout, "<") {
		return invalid("invalid layout: it has floating panes, which tmux cannot lay out; use a built-in one such as tiled")
	}
	if len(sizes) < panes {
		return invalid("invalid layout: it has room for %d of the window's %d panes; use a built-in one such as tiled", len(sizes), panes)
	}
	for _, size := range sizes {
		if max(size.Width, size.Height) > largestPane {
			return invalid("invalid layout: a pane is at most %d cells wide or high", largestPane)
		}
	}
	return nil
}
