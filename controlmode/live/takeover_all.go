package live

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// AllTakenOver reports that the person has paused every agent of theirs, on every server.
func (p *Pool) AllTakenOver() bool {
	if p.config.PauseFile == "" {
		return false
	}
	_, err := os.Stat(p.config.PauseFile)
	return err == nil
}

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
	return errors.Join(err, p.onEachServer(ctx, (*Server).TakeOver))
}

// HandBackAll ends every pause, on every server that can be found.
func (p *Pool) HandBackAll(ctx context.Context) error {
	if err := os.Remove(p.config.PauseFile); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return p.onEachServer(ctx, (*Server).HandBack)
}

func (p *Pool) onEachServer(ctx context.Context, act func(*Server, context.Context, string) error) error {
	found, err := p.Discover(ctx, "", nil)
	failures := []error{err}
	for _, f := range found {
		if f.SocketPath == "" && f.Host == "" {
			continue // With no tmux program here, no agent has a pane.
		}
		// One that cannot speak control mode still takes a plain command.
		if err = f.Err; f.SocketPath != "" {
			m, _ := p.machine(f.Host) // Discover has named it.
			limited, cancel := context.WithTimeout(ctx, probeLimit)
			err = act(newServer(p, m, socket{name: f.SocketName, path: f.SocketPath}), limited, "")
			if cancel(); err != nil {
				err = fmt.Errorf("the tmux on %s%s: %w", f.SocketPath, m.where(), err)
			}
		}
		failures = append(failures, err)
	}
	return errors.Join(failures...)
}
