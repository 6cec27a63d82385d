package live

import (
	"context"
	"crypto/rand"
	"slices"
	"strings"

	"github.com/panewire/panewire/controlmode"
)

// ChangeWindow is Change that also describes, in the same round trip, the window that ref then names.
func (s *Server) ChangeWindow(ctx context.Context, ref string, cmds ...controlmode.Command) (Window, error) {
	return changeAndDescribe(ctx, s, windowColumns, ref, cmds)
}

// ChangePane is Change that also describes, in the same round trip, the pane that ref then names.
func (s *Server) ChangePane(ctx context.Context, ref string, cmds ...controlmode.Command) (Pane, error) {
	pane, err := changeAndDescribe(ctx, s, paneColumns, ref, cmds)
	if err != nil {
		return pane, err
	}
	return s.complete(ctx, pane)[0], nil
}

func changeAndDescribe[T any](ctx context.Context, s *Server, columns table[T], ref string, cmds []controlmode.Command) (row T, err error) {
	tag := newTag()
	reply, err := s.Change(ctx, append(slices.Clip(cmds), controlmode.Cmd("display-message", "-p", "-t", ref, tag+columns.format(true)))...)
	if err != nil {
		return row, err
	}
	return columns.tagged(reply, tag)
}

// newTag returns a prefix that tells our row from whatever the person's hooks print.
func newTag() string { return rand.Text()[:8] }

// tagged reads the row that a change printed. Its first column is an id, empty if the target is gone.
func (t table[T]) tagged(reply controlmode.Reply, tag string) (row T, err error) {
	for _, line := range reply.Lines() {
		if rest, ok := strings.CutPrefix(line, tag); ok && !strings.HasPrefix(rest, "\t") && t.read(rest, &row) {
			return row, nil
		}
	}
	return row, fail(ErrNotFound, "the change was made, but its target ended before it could be described; list_panes shows what exists")
}
