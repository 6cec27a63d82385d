package live

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/panewire/panewire/controlmode/socket"
	"github.com/panewire/panewire/controlmode/tmux"
)

// AllTakenOver reports that the person has paused every agent of theirs, on every server.
func (p *Pool) AllTakenOver() bool { return p.Streams.PauseFile.Exists() }

// TakeOverAll refuses the input of every panewire with this PauseFile, also on a server that starts later.
// The running servers get their option too, for status lines and for any other panewire that uses them.
func (p *Pool) TakeOverAll(ctx context.Context) error {
	err := errors.New("HOME is not set")
	if file := p.config.PauseFile; file != "" {
		if err = os.MkdirAll(filepath.Dir(file), 0o700); err == nil {
			err = os.WriteFile(file, nil, 0o600)
		}
	}
	if err != nil {
		err = fmt.Errorf("only the tmux servers that run now are paused: %w", err)
	}
	return errors.Join(err, p.onEachServer(ctx, (*tmux.Commands).TakeOver))
}

// HandBackAll ends every pause, on every server that can be found.
func (p *Pool) HandBackAll(ctx context.Context) error {
	if err := os.Remove(p.config.PauseFile); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return p.onEachServer(ctx, (*tmux.Commands).HandBack)
}

func (p *Pool) onEachServer(ctx context.Context, act func(*tmux.Commands, context.Context, string) error) error {
	found, err := p.Discover(ctx, "", nil)
	failures := []error{err}
	for _, f := range found {
		if f.SocketPath == "" && f.Host == "" {
			continue // With no tmux program here, no agent has a pane.
		}
		// One that cannot speak control mode still takes a plain command.
		if err = f.Err; f.SocketPath != "" {
			m, _ := p.machine(f.Host) // Discover has named it.
			limited, cancel := context.WithTimeout(ctx, socket.ProbeLimit)
			at := socket.Socket{Machine: m, Name: f.SocketName, Path: f.SocketPath}
			err = act(p.newServer(at).Tmux, limited, "")
			if cancel(); err != nil {
				err = fmt.Errorf("the tmux on %s: %w", at, err)
			}
		}
		failures = append(failures, err)
	}
	return errors.Join(failures...)
}
