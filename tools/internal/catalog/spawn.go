package catalog

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/panewire/panewire/controlmode"
	"github.com/panewire/panewire/controlmode/live"
	"github.com/panewire/panewire/controlmode/tmux"
	"github.com/panewire/panewire/tools/internal/shell"
	"github.com/panewire/panewire/tools/internal/shells"
)

// spawnArgs is what a new process starts with.
type spawnArgs struct {
	StartDirectory            string            `json:"start_directory"`
	Environment               map[string]string `json:"environment" private:"true"`
	SuppressPersistentHistory bool              `json:"suppress_persistent_history" doc:"write no history file"`
}

// flags checks the arguments and returns them as tmux's -c and -e.
func (a spawnArgs) flags(ctx context.Context, server *live.Server) ([]string, error) {
	flags, err := a.environmentFlags()
	if err != nil || a.StartDirectory == "" {
		return flags, err
	}
	dir, err := a.directory(ctx, server)
	return append(flags, directoryFlag(dir)...), err
}

// directory checks start_directory, since tmux would silently start somewhere else.
func (a spawnArgs) directory(ctx context.Context, server *live.Server) (string, error) {
	dir, err := server.Host().CheckDir(ctx, a.StartDirectory)
	if err != nil {
		return "", fmt.Errorf("start_directory: %w", err)
	}
	return dir, nil
}

func directoryFlag(dir string) []string { return []string{"-c", controlmode.EscapeFormat(dir)} }

// nameFlag returns a flag whose value tmux expands as a format, or nothing for an empty name.
func nameFlag(flag, name string) []string {
	if name == "" {
		return nil
	}
	return []string{flag, controlmode.EscapeFormat(name)}
}

func (a spawnArgs) environmentFlags() ([]string, error) {
	variables := shell.Variables(maps.Clone(a.Environment))
	if a.SuppressPersistentHistory {
		variables = maps.Clone(shells.WithoutHistory)
		for name, value := range a.Environment {
			if needed, ok := shells.WithoutHistory[name]; ok && value != needed {
				return nil, fmt.Errorf("environment sets %s, which suppress_persistent_history must set to %q; "+
					"leave one of them out", name, needed)
			}
			variables[name] = value
		}
		control := variables["HISTCONTROL"]
		if !strings.Contains(control, "ignorespace") && !strings.Contains(control, "ignoreboth") {
			variables["HISTCONTROL"] = strings.TrimPrefix(control+":ignorespace", ":")
		}
	}
	var flags []string
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		if name == "" || strings.ContainsAny(name, "=\x00") {
			return nil, errors.New(`environment has a name that is empty or holds "=" or NUL; give {"NAME": "value"}`)
		}
		if strings.Contains(variables[name], "\x00") {
			return nil, fmt.Errorf("environment: the value of %q holds a NUL byte, which no variable can", name)
		}
		flags = append(flags, "-e", name+"="+variables[name])
	}
	return flags, nil
}

// program is the usual shell, with the variables that tmux's -e flags give.
func program(flags []string) shells.Program {
	p := shells.Program{Variables: shell.Variables{}}
	for i := 0; i+1 < len(flags); i += 2 {
		if name, value, _ := strings.Cut(flags[i+1], "="); flags[i] == "-e" {
			p.Variables[name] = value
		}
	}
	return p
}

// newSession creates a detached session, which tmux names if name is empty.
func (c *call) newSession(
	ctx context.Context, server *live.Server, name string, p shells.Program, flags ...string,
) (tmux.Session, error) {
	// tmux would use the directory of whichever session we happen to be attached to. A later -c wins.
	here := []string{"-c", "#{HOME}"}
	if dir := c.directoryOn(ctx, server); dir != "" {
		here = directoryFlag(dir)
	}
	session, err := c.Shells().NewSession(ctx, server, slices.Concat(here, nameFlag("-s", name), flags), p)
	return session, explainRefusal(err)
}

func (c *call) openWindow(
	ctx context.Context, server *live.Server, sessionID string, p shells.Program, flags []string,
) (tmux.Window, error) {
	if dir := c.ownDirectory(ctx, server); dir != "" {
		flags = append(directoryFlag(dir), flags...) // A later -c wins.
	}
	window, err := c.Shells().NewWindow(ctx, server, sessionID, flags, p)
	return window, explainRefusal(err)
}

// refusalAdvice is the next step after each of tmux's refusals that does not give one.
var refusalAdvice = []struct{ words, advice string }{
	{"duplicate session", "use that session, or choose another name"},
	{"invalid session", "this tmux takes no control characters in a name"},
	{"invalid window name", "this tmux takes no control characters in a name"},
	{"no space for", "split a larger pane, or use select_layout, resize_window or create_window"},
	{"index in use", "choose a free destination_index, or leave it out"},
	{"still active", "pass kill=true to end its process first"},
	{"no next window", "the session has only one"},
	{"no previous window", "the session has only one"},
	{"no last ", "no other has been selected yet, so give an id"},
	{"sessions are grouped", "they already share every window"},
}

func explainRefusal(err error) error {
	if refused, ok := errors.AsType[*controlmode.CommandError](err); ok {
		for _, known := range refusalAdvice {
			if strings.Contains(refused.Message, known.words) {
				return fmt.Errorf("%w; %s", err, known.advice)
			}
		}
	}
	return err
}
