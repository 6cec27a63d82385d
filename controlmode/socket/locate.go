package socket

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/panewire/panewire/controlmode/fault"
	"github.com/panewire/panewire/controlmode/host"
)

// Name is a socket as it was asked for: by a name, or else by a path.
type Name struct{ socket, path string }

// Choose picks a socket as the caller's own tmux command would.
func (m *Machine) Choose(ctx context.Context, socketName string) Name {
	if socketName != "" {
		return Name{socket: socketName}
	}
	c := m.CallerOf(ctx)
	name := Name{c.SocketName, c.SocketPath}
	if !c.NamesSocket() {
		enclosing, _ := c.enclosingServer()
		name.path = host.Own(m.Host, enclosing)
	}
	if c.Caller != nil && name.path != "" && !path.IsAbs(name.path) {
		name.path = host.Own(m.Host, c.Dir+"/") + name.path
	}
	return name
}

// Locate resolves a socket, so that one server has one path.
func (m *Machine) Locate(ctx context.Context, chosen Name) (Socket, error) {
	if err := CheckName(chosen.socket); err != nil {
		return Socket{}, err
	}
	if chosen.path != "" {
		resolved, err := m.Resolve(ctx, chosen.path)
		found := Socket{Machine: m, Name: path.Base(chosen.path), Path: resolved}
		if err == nil && found.Name == Agents {
			byName, _ := m.Locate(ctx, Name{socket: Agents}) // One that cannot be found is another.
			found.Agents = byName.Path == resolved
		}
		return found, err
	}
	name := cmp.Or(chosen.socket, "default")
	dir, err := m.SocketDir(ctx)
	if err != nil {
		if !errors.Is(err, host.ErrLink) {
			err = fmt.Errorf("finding tmux's socket directory: %w", err)
		}
		return Socket{}, err
	}
	resolved, err := m.Resolve(ctx, path.Join(dir, name))
	return Socket{Machine: m, Name: name, Path: resolved, named: true, Agents: name == Agents}, err
}

// CheckName refuses a socket name that is a path.
func CheckName(name string) error {
	if strings.ContainsAny(name, "/\x00") || name == "." || name == ".." {
		return fault.Invalid("socket name %q is a path; "+
			"give a plain name as for tmux -L, or start panewire with --socket-path", name)
	}
	return nil
}
