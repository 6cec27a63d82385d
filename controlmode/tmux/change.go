package tmux

import (
	"context"
	"slices"

	"github.com/panewire/panewire/controlmode"
	"github.com/panewire/panewire/controlmode/conn"
	"github.com/panewire/panewire/controlmode/parse"
)

// ChangeWindow is Change that also describes, in the same round trip, the window that ref then names.
func (s *Commands) ChangeWindow(ctx context.Context, ref string, cmds ...controlmode.Command) (Window, error) {
	return changeAndDescribe(ctx, s, windowColumns, ref, cmds)
}

// ChangePane is Change that also describes, in the same round trip, the pane that ref then names.
func (s *Commands) ChangePane(ctx context.Context, ref string, cmds ...controlmode.Command) (Pane, error) {
	pane, err := changeAndDescribe(ctx, s, paneColumns, ref, cmds)
	if err != nil {
		return pane, err
	}
	return s.complete(ctx, pane)[0], nil
}

func changeAndDescribe[T any](
	ctx context.Context, s *Commands, columns parse.Table[T], ref string, cmds []controlmode.Command,
) (row T, err error) {
	tag := parse.NewTag()
	reply, err := s.link.Change(ctx, append(slices.Clip(cmds), conn.Display(ref, tag+columns.Format(true)))...)
	if err != nil {
		return row, err
	}
	return columns.Tagged(reply, tag)
}
