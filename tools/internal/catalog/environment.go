package catalog

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/panewire/panewire/controlmode/fault"
	"github.com/panewire/panewire/tools/internal/shell"
)

type showEnvironmentInput struct {
	sessionArgs
	sizeArgs
}

type showEnvironmentResult struct {
	Hint      string            `json:"hint,omitempty"`
	Variables map[string]string `json:"variables"`
	Removed   []string          `json:"removed" doc:"Names that new panes do not get"`
	Omitted   []string          `json:"omitted,omitempty" doc:"Names that are set, but whose values did not fit"`
}

func showEnvironment(ctx context.Context, c *call, in showEnvironmentInput) (showEnvironmentResult, error) {
	server, sessionID, err := c.optionalSession(ctx, in.sessionArgs)
	if err != nil {
		return showEnvironmentResult{}, err
	}
	env, err := server.Tmux.Environment(ctx, sessionID)
	out := showEnvironmentResult{Variables: env.Variables, Removed: env.Removed}
	// A part of a value would pass for the value, so the longest are left out whole.
	shortestFirst := slices.SortedFunc(maps.Keys(env.Variables), func(a, b string) int {
		return cmp.Or(len(env.Variables[a])-len(env.Variables[b]), strings.Compare(a, b))
	})
	room := in.MaxBytes
	for _, name := range shortestFirst {
		if room -= len(name) + len(env.Variables[name]); room < 0 {
			delete(out.Variables, name)
			out.Omitted = append(out.Omitted, name)
			out.Hint = "the longest values were omitted: pass max_bytes (up to 1048576)"
		}
	}
	return out, err
}

type setEnvironmentInput struct {
	Name  string    `json:"name" required:"true"`
	Value looseText `json:"value" required:"true" private:"true"`
	sessionArgs
}

type setEnvironmentResult struct {
	Name   string `json:"name"`
	Value  string `json:"value"`
	Status string `json:"status"`
}

func setEnvironment(ctx context.Context, c *call, in setEnvironmentInput) (setEnvironmentResult, error) {
	server, sessionID, err := c.optionalSession(ctx, in.sessionArgs)
	if err != nil {
		return setEnvironmentResult{}, err
	}
	value := string(in.Value)
	err = server.Tmux.SetEnvironment(ctx, sessionID, in.Name, value)
	// An agent's own shells are on another server, so the person's need not run.
	if sessionID == "" && (err == nil || c.Config().OwnPane && errors.Is(err, fault.ErrNoServer)) {
		c.Shells().Export(server, in.Name, value)
		err = nil
	}
	return setEnvironmentResult{in.Name, value, "set"}, err
}

// Variables implements [dispatch.VariableSetter].
func (in setEnvironmentInput) Variables() []string { return []string{in.Name + "=" + string(in.Value)} }

// Variables implements [dispatch.VariableSetter]. The command's text is recorded before its shell can report them.
func (in runInput) Variables() []string { return shell.Assignments(in.Command) }

// Variables implements [dispatch.VariableSetter].
func (in processInput) Variables() []string {
	return append(in.spawnArgs.Variables(), shell.Assignments(in.Command)...)
}

// Variables implements [dispatch.VariableSetter].
func (a spawnArgs) Variables() (variables []string) {
	for name, value := range a.Environment {
		variables = append(variables, name+"="+value)
	}
	return variables
}
