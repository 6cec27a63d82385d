package live

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/panewire/panewire/controlmode"
)

// Environment is what tmux gives to new processes.
type Environment struct {
	Variables map[string]string
	Removed   []string // names that are taken out of a new process's environment
}

func environmentPlace(sessionID string) Place { return Place{ScopeSession, sessionID} }

// Environment reads a session's environment, or the global one if sessionID is empty.
func (s *Server) Environment(ctx context.Context, sessionID string) (Environment, error) {
	// Only the form for shells says where a value with newlines ends.
	reply, err := s.Query(ctx, environmentPlace(sessionID).command("show-environment", "-s")...)
	if err != nil {
		return Environment{}, err
	}
	env, err := readEnvironment(reply.Lines())
	s.learn(ctx, env)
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
func (s *Server) variableName(ctx context.Context, sessionID, printed string) string {
	if !strings.Contains(printed, `\`) {
		return printed
	}
	_, err := s.Query(ctx, environmentPlace(sessionID).command("show-environment", "--", printed)...)
	if refused := new(controlmode.CommandError); !errors.As(err, &refused) {
		return printed
	}
	return controlmode.SplitFields(strings.NewReplacer("!", "!e", "\t", "!t").Replace(printed))[0]
}

// readEnvironment reads entries of the forms `unset NAME;` and `NAME="VALUE"; export NAME;`.
func readEnvironment(lines []string) (Environment, error) {
	env := Environment{Variables: map[string]string{}}
	for text := strings.Join(append(slices.Clip(lines), ""), "\n"); text != ""; {
		statement, rest, _ := strings.Cut(text, ";\n")
		if name, unset := strings.CutPrefix(statement, "unset "); unset && !strings.Contains(name, "=") {
			env.Removed, text = append(env.Removed, name), rest
			continue
		}
		name, rest, _ := strings.Cut(text, `="`)
		end := closingQuote(rest)
		var whole bool
		if text, whole = strings.CutPrefix(rest[end:], `"; export `+name+";\n"); !whole {
			return env, unreadable("the environment")
		}
		env.Variables[name] = unescape(mendDollars(rest[:end]))
	}
	return env, nil
}

func closingQuote(text string) int {
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case '"':
			return i
		}
	}
	return len(text)
}

// SetEnvironment sets a variable in a session's environment, or in the global one if sessionID is empty.
func (s *Server) SetEnvironment(ctx context.Context, sessionID, name, value string) error {
	if name == "" || strings.Contains(name, "=") {
		return invalid("a variable's name cannot be empty or hold \"=\"; give the name and the value apart")
	}
	_, err := s.Change(ctx, environmentPlace(sessionID).command("set-environment", "--", name, value)...)
	return err
}
