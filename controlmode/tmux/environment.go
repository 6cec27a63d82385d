package tmux

import (
	"context"
	"errors"
	"strings"

	"github.com/panewire/panewire/controlmode"
	"github.com/panewire/panewire/controlmode/fault"
	"github.com/panewire/panewire/controlmode/parse"
)

func environmentTable(sessionID string) OptionTable { return OptionTable{ScopeSession, sessionID} }

// Environment reads a session's environment, or the global one if sessionID is empty.
func (s *Commands) Environment(ctx context.Context, sessionID string) (parse.Environment, error) {
	// Only the form for shells says where a value with newlines ends.
	reply, err := s.link.Query(ctx, environmentTable(sessionID).command("show-environment", "-s")...)
	if err != nil {
		return parse.Environment{}, err
	}
	env, err := parse.ReadEnvironment(reply.Lines())
	s.streams.Learn(env)
	for i, printed := range env.Removed {
		env.Removed[i] = s.variableName(ctx, sessionID, printed)
	}
	named := make(map[string]string, len(env.Variables))
	for printed, value := range env.Variables {
		named[s.variableName(ctx, sessionID, printed)] = value
	}
	env.Variables = named
	return env, err
}

// variableName undoes the escapes that tmux 3.4 and 3.5 print in a name. They look like
// backslashes of the name's own, so tmux is asked whether it knows the name as printed.
func (s *Commands) variableName(ctx context.Context, sessionID, printed string) string {
	if !strings.Contains(printed, `\`) {
		return printed
	}
	_, err := s.link.Query(ctx, environmentTable(sessionID).command("show-environment", "--", printed)...)
	if refused := new(controlmode.CommandError); !errors.As(err, &refused) {
		return printed
	}
	return controlmode.SplitFields(strings.NewReplacer("!", "!e", "\t", "!t").Replace(printed))[0]
}

// SetEnvironment sets a variable in a session's environment, or in the global one if sessionID is empty.
func (s *Commands) SetEnvironment(ctx context.Context, sessionID, name, value string) error {
	if name == "" || strings.Contains(name, "=") {
		return fault.Invalid("a variable's name cannot be empty or hold \"=\"; give the name and the value apart")
	}
	_, err := s.link.Change(ctx, environmentTable(sessionID).command("set-environment", "--", name, value)...)
	return err
}
