// Package tmux has tmux's commands, typed, each with its guard against the crashes of tmux and against harm to the
// caller's pane or a person's. It answers reads from tmux in one round trip and keeps no copy, because tmux is silent
// about many changes.
package tmux

import (
	"context"
	"slices"

	"github.com/panewire/panewire/controlmode"
	"github.com/panewire/panewire/controlmode/conn"
	"github.com/panewire/panewire/controlmode/internal/takeover"
	"github.com/panewire/panewire/controlmode/internal/workers"
	"github.com/panewire/panewire/controlmode/parse"
	"github.com/panewire/panewire/controlmode/secret"
	"github.com/panewire/panewire/controlmode/socket"
	"github.com/panewire/panewire/controlmode/stream"
)

// Commands runs commands on the tmux server of one socket.
type Commands struct {
	socket      socket.Socket
	link        *conn.Link
	streams     *stream.Set
	vault       *secret.Vault
	workers     *workers.Group
	pauseFile   takeover.File
	withDefault Defaulter
	channels    channels
}

// Defaulter completes a target that names no session, window or pane, or returns it as it is.
type Defaulter func(context.Context, Target) (Target, error)

// New returns the commands of a socket's server.
func New(at socket.Socket, link *conn.Link, streams *stream.Set, hub *stream.Hub, withDefault Defaulter) *Commands {
	return &Commands{
		socket: at, link: link, streams: streams, withDefault: withDefault,
		vault: hub.Vault, workers: hub.Workers, pauseFile: hub.PauseFile,
	}
}

// ChangeWindow is Change that also describes, in the same round trip, the window that ref then names.
func (s *Commands) ChangeWindow(ctx context.Context, ref string, cmds ...controlmode.Command) (Window, error) {
	window, err := changeAndDescribe(ctx, s, windowColumns, ref, cmds)
	return s.maskNames(window)[0], err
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
