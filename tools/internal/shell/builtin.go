package shell

import (
	"slices"
	"strings"
)

// withoutPrefixes drops the words that only say how to run the rest.
func withoutPrefixes(words []string) []string {
	precommands := []string{"builtin", "command", "noglob", "nocorrect", "time", "-"}
	for len(words) > 0 && slices.Contains(precommands, words[0]) {
		for words = words[1:]; len(words) > 0 && len(words[0]) > 1 && words[0][0] == '-'; words = words[1:] {
			if words[0] != "--" && words[0] != "-p" {
				return nil // a question, such as "command -v exit"
			}
		}
	}
	return words
}

// builtinEndsShell says whether a builtin ends the shell, or sets an option
// under which a later command would.
func builtinEndsShell(d Dialect, name string, args []string) bool {
	if d == Fish {
		return name == "exit" || name == "exec"
	}
	switch name {
	case "exit", "logout", "bye":
		return true
	case "exec":
		return slices.ContainsFunc(args, func(arg string) bool { return !strings.HasPrefix(arg, "-") })
	case "set":
		return setsFatalOption(args)
	case "emulate":
		at := slices.IndexFunc(args, func(arg string) bool { return !strings.HasPrefix(arg, "-") })
		return at >= 0 && setsFatalOption(args[at+1:])
	case "setopt":
		return setsFatalOption(args) || slices.ContainsFunc(args, isFatalOption)
	case "unsetopt":
		return slices.ContainsFunc(args, isNegatedFatalOption)
	case "shopt":
		return slices.ContainsFunc(args, isFatalOption) &&
			slices.ContainsFunc(args, func(arg string) bool {
				return strings.HasPrefix(arg, "-") && strings.Contains(arg, "s")
			})
	default:
		return false
	}
}

// lastingEffect says what a builtin does that a shell cannot undo or survive.
// Prefixed says that it goes round functions.
func lastingEffect(name string, args []string, prefixed bool) string {
	isValue := func(arg string) bool { return !strings.HasPrefix(arg, "-") }
	switch {
	case name == "exec" && slices.ContainsFunc(args, isValue), name == "logout",
		name == "bye", name == "exit" && prefixed,
		name == "set" && setsOption(args, "nt", "noexec", "onecmd"):
		return "it could have ended the pane's shell"
	case name == "ulimit" && slices.ContainsFunc(args, isValue), name == "enable" && slices.ContainsFunc(args, isValue),
		name == "set" && setsOption(args, "r", "posix"), name == "trap" && prefixed,
		name == "trap" && (slices.Contains(args, "DEBUG") || slices.Contains(args, "RETURN")):
		return "its " + name + " could not have been undone"
	}
	return ""
}

// setsOption reports that the arguments of set turn on an option, by one of its letters or names.
func setsOption(args []string, letters string, names ...string) bool {
	for i := 0; i < len(args) && len(args[i]) > 1 && args[i] != "--" && strings.ContainsAny(args[i][:1], "-+"); i++ {
		on, named := args[i][0] == '-', strings.Contains(args[i], "o") && i+1 < len(args)
		if on && (strings.ContainsAny(args[i], letters) || named && slices.Contains(names, optionName(args[i+1]))) {
			return true
		}
		if named {
			i++
		}
	}
	return false
}

// setsFatalOption reads the arguments of set.
func setsFatalOption(args []string) bool {
	for i := 0; i < len(args); i++ {
		arg := args[i]
		if len(arg) < 2 || arg == "--" || arg[0] != '-' && arg[0] != '+' {
			return false
		}
		on := arg[0] == '-'
		if on && strings.ContainsAny(arg, "ent") {
			return true
		}
		if strings.Contains(arg, "o") && i+1 < len(args) {
			i++
			if on && isFatalOption(args[i]) || !on && isNegatedFatalOption(args[i]) {
				return true
			}
		}
	}
	return false
}

func isFatalOption(name string) bool {
	return slices.Contains([]string{"errexit", "errreturn", "noexec", "onecmd"}, optionName(name))
}

func isNegatedFatalOption(name string) bool {
	name, negated := strings.CutPrefix(optionName(name), "no")
	return negated && isFatalOption(name)
}

// optionName ignores case and underscores, as zsh does.
func optionName(name string) string {
	return strings.ToLower(strings.ReplaceAll(name, "_", ""))
}
