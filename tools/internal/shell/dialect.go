// Package shell builds the text that runs a command in a pane, and reads
// commands well enough to say what they would do to the shell. It does no I/O.
//
// A command is bracketed by two marks, escape sequences that a terminal does
// not show. They carry an id and the exit status, and need nothing in the pane
// but the shell's own printf.
package shell

import (
	"path"
	"slices"
	"strings"
)

// Dialect is a family of shells that understand the same wrapper.
type Dialect int

const (
	// Unknown is a shell that we cannot see, such as one behind ssh. It may be
	// Bash, Zsh or Dash. Fish rejects its wrapper whole and runs none of it.
	Unknown Dialect = iota
	// Bash is GNU bash under its own name.
	Bash
	// Zsh is the Z shell.
	Zsh
	// Dash is any plain POSIX shell: dash, ash, ksh, or whatever sh is.
	Dash
	// Fish is the friendly interactive shell, 3.2 or later.
	Fish
)

func (d Dialect) String() string {
	switch d {
	case Bash:
		return "bash"
	case Zsh:
		return "zsh"
	case Dash:
		return "sh"
	case Fish:
		return "fish"
	default:
		return "unknown"
	}
}

// Detect tells from a process's name and its whole argv whether it is a shell
// that we can drive, and whether it takes commands from its standard input and
// not from a script or -c. With no argv it goes by the name, and assumes so.
func Detect(name string, args []string) (d Dialect, isShell, interactive bool) {
	if len(args) == 0 {
		args = []string{name}
	}
	if programName(args[0]) == "busybox" && len(args) > 1 {
		args = args[1:]
	}
	// The name comes first because argv[0] may be anything ("-su"). But on
	// Linux a script's process has the script's name, and the shell in argv[0].
	d = dialectOf(name)
	if d == Unknown {
		d = dialectOf(args[0])
	}
	switch d {
	case Unknown:
		return Unknown, false, false
	case Fish:
		return d, true, fishIsInteractive(args[1:])
	default:
		return d, true, posixIsInteractive(d, args[1:])
	}
}

// Foreign names a shell that we cannot drive, and so cannot tell to be at its prompt.
// It is empty for any other program.
func Foreign(name string, args []string) string {
	name, _, _ = strings.Cut(name, " ") // xonsh puts its arguments in its name
	if strings.HasPrefix(name, "python") && len(args) > 1 {
		name = args[1]
		if name == "-m" && len(args) > 2 {
			name = args[2]
		}
	}
	if name = programName(name); slices.Contains(foreignShells, name) {
		return name
	}
	return ""
}

var foreignShells = strings.Fields("csh tcsh bsd-csh nu xonsh elvish pwsh pwsh-preview powershell yash " +
	"osh ysh rc es ion murex rbash posh pdksh loksh")

// programName drops the directory and the dash that marks a login shell.
func programName(name string) string {
	return strings.TrimPrefix(path.Base(name), "-")
}

func dialectOf(name string) Dialect {
	// Packages install names such as zsh-5.9, bash5 and ksh93.
	name = strings.TrimSuffix(programName(name), "-static")
	switch strings.TrimRight(name, "-.0123456789") {
	case "bash":
		return Bash
	case "zsh":
		return Zsh
	case "sh", "dash", "ash", "ksh", "mksh", "oksh":
		return Dash
	case "fish":
		return Fish
	default:
		return Unknown
	}
}

func posixIsInteractive(d Dialect, args []string) bool {
	fromStdin := false
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case arg == "--" || arg == "-":
			return fromStdin || i == len(args)-1
		case arg == "--rcfile" || arg == "--init-file" || arg == "--emulate":
			i++
		case arg == "--version" || arg == "--help":
			return false
		case strings.HasPrefix(arg, "--"):
		case strings.HasPrefix(arg, "-") || strings.HasPrefix(arg, "+"):
			if d == Zsh && len(arg) > 2 && arg[1] == 'o' {
				continue // -oNAME
			}
			if strings.Contains(arg, "c") {
				return false
			}
			fromStdin = fromStdin || strings.Contains(arg, "s")
			i += strings.Count(arg, "o")
			if d != Zsh {
				i += strings.Count(arg, "O")
			}
		default:
			return fromStdin
		}
	}
	return true
}

func fishIsInteractive(args []string) bool {
	for i := 0; i < len(args); i++ {
		arg := args[i]
		switch option, _, hasValue := strings.Cut(arg, "="); option {
		case "--":
			return i == len(args)-1
		case "--command", "--version", "--help", "--no-execute":
			return false
		case "--init-command", "--debug", "--debug-output", "--features", "--profile", "--profile-startup":
			if !hasValue {
				i++
			}
			continue
		}
		if !strings.HasPrefix(arg, "-") {
			return false
		}
		// The first letter that takes a value ends a group of short options.
		at := strings.IndexAny(arg, "cCdDfop")
		switch {
		case strings.HasPrefix(arg, "--") || at < 0:
		case arg[at] == 'c':
			return false
		case at == len(arg)-1:
			i++
		}
	}
	return true
}
