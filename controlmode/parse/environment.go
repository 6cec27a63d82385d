package parse

import (
	"slices"
	"strings"

	"github.com/panewire/panewire/controlmode/fault"
)

// Environment is what tmux gives to new processes.
type Environment struct {
	Variables map[string]string
	Removed   []string // names that are taken out of a new process's environment
}

// ReadEnvironment reads entries of the forms `unset NAME;` and `NAME="VALUE"; export NAME;`.
func ReadEnvironment(lines []string) (Environment, error) {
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
			return env, fault.Unreadable("the environment")
		}
		env.Variables[name] = Unescape(MendDollars(rest[:end]))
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
