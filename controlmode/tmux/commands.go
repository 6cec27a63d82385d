// Package tmux has tmux's commands, typed, each with its guard against the crashes of tmux and against harm to the
// caller's pane or a person's. It answers reads from tmux in one round trip and keeps no copy, because tmux is silent
// about many changes.
package tmux

import (
	"context"

	"github.com/panewire/panewire/controlmode/conn"
	"github.com/panewire/panewire/controlmode/internal/takeover"
	"github.com/panewire/panewire/controlmode/internal/workers"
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
