package install

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// desktopPath is what a program gets that was not started from a shell.
const desktopPath = "/usr/bin:/bin:/usr/sbin:/sbin"

// CommandLine returns what the entry starts. It is empty if there is none, or it names a URL.
func (s Settings) CommandLine() (argv []string) {
	words, isList := s.entry["command"].([]any)
	if arguments, _ := s.entry["args"].([]any); !isList && s.entry["command"] != nil {
		words = append([]any{s.entry["command"]}, arguments...)
	} else if !isList && arguments != nil {
		words = append([]any{""}, arguments...)
	}
	for _, word := range words {
		argv = append(argv, fmt.Sprint(word))
	}
	return argv
}

func (s Settings) variables() object {
	variables, _ := s.entry["env"].(object)
	if other, isTable := s.entry["environment"].(object); isTable {
		return other
	}
	return variables
}

// SetsByVariable reports that the entry has the variable of a flag.
func (s Settings) SetsByVariable(flag string) bool {
	name := strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))
	return s.variables()["PANEWIRE_"+name] != nil || s.variables()["LIBTMUX_"+name] != nil
}

// reference is a variable as one host or another writes it: $NAME, ${NAME}, ${NAME:-default}, ${env:NAME}, {env:NAME}.
var reference = regexp.MustCompile(`\$(\w+)|(?:\$\{(?:env:)?|\{env:)(\w+)(?::-([^}]*))?\}`)

// Command prepares the entry's command as the host would start it, with the home directory for a project.
func (s Settings) Command(ctx context.Context) (*exec.Cmd, error) {
	home, _ := os.UserHomeDir() // Read has needed it.
	expand := func(text string) string {
		if s.host.Directory != "" {
			text = strings.NewReplacer(s.host.Directory, home, "${userHome}", home).Replace(text)
		}
		return reference.ReplaceAllStringFunc(text, func(written string) string {
			match := reference.FindStringSubmatch(written)
			return cmp.Or(os.Getenv(match[1]+match[2]), match[3], written)
		})
	}
	inherited, path := s.host.inherited, os.Getenv("PATH")
	if s.host.Desktop {
		inherited, path = strings.Fields("HOME LOGNAME USER SHELL TMPDIR"), desktopPath
	}
	passed, _ := s.entry["env_vars"].([]any)
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return inherited != nil && !slices.Contains(inherited, name) && !slices.Contains(passed, any(name))
	})
	env = append(env, "PATH="+path)
	for name, value := range s.variables() {
		if env = append(env, name+"="+expand(fmt.Sprint(value))); name == "PATH" {
			path = expand(fmt.Sprint(value))
		}
	}
	argv := s.CommandLine()
	for i, word := range argv {
		argv[i] = expand(word)
	}
	candidates := []string{argv[0]}
	if !strings.Contains(argv[0], "/") {
		candidates = nil
		for _, dir := range filepath.SplitList(path) {
			candidates = append(candidates, filepath.Join(dir, argv[0]))
		}
	}
	at := slices.IndexFunc(candidates, exists)
	if at < 0 {
		return nil, fmt.Errorf("%s cannot find the program %q", s.host.Title, argv[0])
	}
	cmd := exec.CommandContext(ctx, candidates[at], argv[1:]...)
	cmd.Dir, cmd.Env = home, env
	return cmd, nil
}
