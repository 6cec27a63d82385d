package policy

import (
	"path"
	"slices"
	"strings"

	"github.com/panewire/panewire/controlmode/lazy"
	"github.com/panewire/panewire/tools/internal/shell"
)

// wrapper is a program whose arguments end in another command.
type wrapper struct {
	short, long string // its options as for getopt, where ":" follows one that takes a value
	operands    int    // before the command
	assigns     bool   // NAME=value may come before the command
	joins       bool   // the command's words are joined and given to a shell
	privileged  bool   // it changes who runs the command, or where, so it needs a decision of its own
}

var wrappers = map[string]wrapper{
	"sudo": {short: "AbEHiknPSsC:D:g:p:R:T:u:", long: "login non-interactive preserve-env set-home " +
		"shell stdin chdir: group: user:", assigns: true, privileged: true},
	"doas": {short: "nsu:", privileged: true},
	"ssh": {short: "46AaCfGgKkMNnqsTtVvXxYyB:b:c:D:E:e:F:I:i:J:L:l:m:O:o:p:Q:R:S:W:w:",
		operands: 1, joins: true, privileged: true},
	"chroot": {operands: 1, privileged: true},
	"env":    {short: "0ivC:u:", long: "ignore-environment null chdir: unset:", assigns: true},
	"xargs": {short: "0oprtxa:d:E:I:J:L:n:P:s:",
		long: "no-run-if-empty null verbose delimiter: max-args: max-procs:"},
	"timeout":    {short: "fpvk:s:", long: "foreground preserve-status verbose kill-after: signal:", operands: 1},
	"watch":      {short: "bcdegptwxn:", long: "color differences no-title interval:", joins: true},
	"nice":       {short: "0123456789n:", long: "adjustment:"},
	"ionice":     {short: "tc:n:"},
	"stdbuf":     {short: "e:i:o:"},
	"setsid":     {short: "cfw", long: "ctty fork wait"},
	"time":       {short: "lpvf:", long: "portability verbose format:"},
	"caffeinate": {short: "dimsut:w:"},
	"taskset":    {short: "ac", operands: 1},
	"flock":      {short: "ensuxE:w:", operands: 1},
	"exec":       {short: "cla:"},
	"command":    {short: "p"},
	"eval":       {joins: true},
	"repeat":     {operands: 1},
	"builtin":    {}, "nohup": {}, "busybox": {},
	"noglob": {}, "nocorrect": {}, "-": {}, // zsh
	"and": {}, "or": {}, "not": {}, "begin": {}, // fish
}

// runners have a command somewhere among their arguments.
var runners = strings.Fields(`bundle bunx chrt conda direnv docker entr fakeroot gdb hyperfine kubectl ltrace
	micromamba mise nix nix-shell npx nsenter panewire parallel perf pipenv pkexec podman poetry runuser
	screen script strace su systemd-run tmux unbuffer unshare uv valgrind`)

// databases take on standard input what they would take as an argument.
var databases = strings.Fields("psql mysql mariadb mongosh")

// command judges a simple command, and those that it runs.
func (j judge) command(words []string) {
	if len(words) == 0 || !j.spend(len(words)+len(words[0]), words[0]) {
		return
	}
	j.depth++
	name := path.Base(words[0])
	if !known(words[0]) || len(name) > 1 && strings.ContainsAny(name[:1], "=!^") || name == "fc" {
		j.unknown(shown(words...), "the program is known only when it runs")
		return
	}
	_, isShell, _ := shell.Detect(name, nil)
	switch w, wraps := wrappers[name]; {
	case name == "command" && len(words) > 1 && strings.EqualFold(words[1], "-v"):
		j.match(words, j.fallback)
	case wraps:
		j.unwrap(name, w, words)
	case isShell || shell.Foreign(name, nil) != "":
		j.shell(words)
	default:
		j.match(words, j.fallback)
		if j.touch(words); j.input != "" && slices.Contains(databases, name) {
			j.touch([]string{words[0], "--", j.input})
		}
		j.within(name, words[1:])
	}
}

// through judges a program that only passes a command on,
// and returns the judge of that command, which starts at words[at].
func (j judge) through(words []string, at int, privileged bool) judge {
	otherwise := Allow
	if _, ok := installed(words[0]); privileged || !ok || at >= len(words) {
		otherwise = j.fallback
	}
	j.touch(words[:at])
	j.variables, j.constants = map[string]string{}, nil // They need not be exported.
	// The rule "sudo apt update" speaks for apt update too.
	if r := j.match(words, otherwise); r != nil && len(r.words) > at {
		j.fallback = r.decision
	}
	return j
}

func (j judge) unwrap(name string, w wrapper, words []string) {
	at, options, understood := w.skipOptions(words)
	first := at
	for w.assigns && at < len(words) && strings.Contains(words[at], "=") {
		at++
	}
	at = min(at+w.operands, len(words))
	if !understood || at < len(words) && isOption(words[at]) || slices.ContainsFunc(words[1:first], isSplit) {
		j.match(words, j.fallback)
		j.unknown(join(words), "it is not clear where the command that "+name+" runs begins")
		j.search(words[1:])
		return
	}
	inner := j.through(words, at, w.privileged)
	switch {
	case name == "ssh" || name == "chroot":
		inner = inner.at(Site{Policy: j.site.Policy})
	case w.assigns && (options['C']+options['D'] != "" || slices.ContainsFunc(words[:at], isChdir)):
		inner = inner.subshell()
		inner.site.Dir = ""
	}
	for _, word := range words[first:at] {
		if name, text, _ := strings.Cut(word, "="); w.assigns {
			inner.assignment(name, text)
		}
	}
	switch rest := words[at:]; {
	case len(rest) == 0 && j.input != "" && w.privileged:
		inner.line(j.input)
	case len(rest) == 0 && j.fed && w.privileged:
		j.unknown(join(words), "a shell may run its standard input")
	case len(rest) == 0:
	case w.joins && j.input != "" && plainWords().MatchString(strings.Join(rest, " ")):
		inner.command(strings.Fields(strings.Join(rest, " "))) // It gets the input, as in ssh box 'bash -s' <<E.
	case w.joins:
		inner.script(strings.Join(rest, " "))
	case name == "xargs":
		inner.command(append(replacing(rest, options['I']+options['J'], shell.Expansion), shell.Expansion))
	default:
		inner.command(rest)
	}
}

var plainWords = lazy.Regexp(`^\w[\w -]*$`)

func isChdir(word string) bool { return strings.HasPrefix(word, "--chdir") }

// isSplit reports an option whose letters are not known.
func isSplit(word string) bool {
	name, _, _ := strings.Cut(word, "=")
	return isOption(word) && !known(name)
}

// skipOptions returns the index of the first operand, and the values of the short options.
func (w wrapper) skipOptions(words []string) (at int, values map[byte]string, understood bool) {
	values = map[byte]string{}
	for at = 1; at < len(words) && strings.HasPrefix(words[at], "-"); at++ {
		if words[at] == "--" {
			return at + 1, values, true
		}
		if long, ok := strings.CutPrefix(words[at], "--"); ok {
			long, _, attached := strings.Cut(long, "=")
			takes := slices.Contains(strings.Fields(w.long), long+":")
			if !takes && !slices.Contains(strings.Fields(w.long), long) {
				return at, nil, false
			} else if takes && !attached {
				at++
			}
			continue
		}
		for letters := words[at][1:]; letters != ""; letters = letters[1:] {
			if !strings.Contains(w.short, letters[:1]) {
				return at, nil, false
			}
			if strings.Contains(w.short, letters[:1]+":") {
				if values[letters[0]] = letters[1:]; len(letters) == 1 && at+1 < len(words) {
					at++
					values[letters[0]] = words[at]
				}
				break
			}
		}
	}
	return min(at, len(words)), values, true
}

// replacing marks where a program fills in a placeholder.
func replacing(words []string, placeholder, with string) []string {
	words = slices.Clone(words)
	for i, word := range words {
		if placeholder != "" && strings.Contains(word, placeholder) {
			words[i] = strings.Replace(word, placeholder, with, 1)
		}
	}
	return words
}

func (j judge) shell(words []string) {
	hasCommand, at := false, 1
	for ; at < len(words) && isOption(words[at]); at++ {
		switch option := words[at]; {
		case !known(option) || strings.HasPrefix(option, "--") && !slices.Contains(plainShellOptions, option) ||
			strings.Contains(option, "C"):
			j.unknown(join(words), "it is not clear what this option has the shell run")
		case !strings.HasPrefix(option, "--"):
			hasCommand = hasCommand || strings.Contains(option, "c")
			at += strings.Count(strings.ToLower(option), "o")
		}
	}
	if hasCommand && at < len(words) {
		j.through(words, at, false).script(words[at])
		return
	}
	j.match(words, j.fallback)
	j.touch(words)
	if _, _, fromInput := shell.Detect(words[0], words); j.input != "" && fromInput {
		j.through(words, len(words), false).line(j.input)
	} else if j.fed && (fromInput || at >= len(words)) {
		j.unknown(join(words), "the shell runs its standard input")
	} else if at < len(words) {
		j.file(words[at:])
	}
}

var plainShellOptions = strings.Fields("-- --help --login --no-config --no-rcs --noediting " +
	"--noprofile --norc --posix --version")

// file looks at the name and arguments of a script, whose text is not read.
func (j judge) file(words []string) {
	j.perhaps().match(words, Allow)
	name := words[0]
	if !known(path.Base(name)) || strings.HasPrefix(name, "/dev/") || strings.HasPrefix(name, "/proc/") {
		j.unknown(shown(name), "the script is known only when it runs")
	}
}

// within judges the commands among a program's arguments.
func (j judge) within(name string, args []string) {
	switch {
	case name == "cd" || name == "pushd" || name == "popd":
		j.site.Dir = j.destination(name, args)
	case name == "read":
		clear(j.variables)
	case len(args) == 0:
	case outputs[name] != "":
		j.onLinks = onLinks(name)
		j.touch(append([]string{">"}, written(name, args)...))
	case strings.HasPrefix(name, "python") && args[0] == "-m":
		j.perhaps().command(args[1:])
	case name == "source" || name == ".":
		j.file(args)
		clear(j.constants)
	case name == "git" && slices.Contains(args, "foreach"):
		j.search(args)
	case name == "trap":
		args = slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return strings.HasPrefix(arg, "-") })
		if len(args) > 1 {
			j.script(args[0])
		}
	case name == "alias":
		for _, arg := range args {
			if _, text, defines := strings.Cut(arg, "="); defines {
				j.line(text + " " + shell.Expansion)
			}
		}
	case name == "find":
		found := shell.Expansion
		if len(args) > 1 && !isOption(args[0]) && isOption(args[1]) {
			found = strings.TrimSuffix(args[0], patternMark) + "/" + found
		}
		for i, arg := range args {
			if slices.Contains([]string{"-exec", "-execdir", "-ok", "-okdir"}, arg) {
				rest := args[i+1:]
				end := slices.IndexFunc(rest, func(word string) bool { return word == ";" || word == "+" })
				if end >= 0 {
					rest = rest[:end]
				}
				if !j.spend(len(rest), name) {
					return
				}
				j.command(replacing(rest, "{}", found))
			}
		}
	case slices.Contains(runners, name):
		j.search(args)
	}
}

// destination is the directory after cd or its like, which is empty if it is not known.
func (j judge) destination(name string, args []string) string {
	to := parseArguments(append([]string{name}, args...)).operands
	if len(to) == 0 && name == "cd" {
		to = []string{"~"}
	}
	if len(to) != 1 || to[0] == "-" || isOption(to[0]) || len(alternatives(to[0])) != 1 ||
		!j.spend(len(j.site.Dir), name) {
		return ""
	}
	return j.site.resolve(alternatives(to[0])[0])
}

// search looks for a command that starts at any argument, or is inside one.
func (j judge) search(args []string) {
	if j.doubtful {
		return // The search that led here goes on through these.
	}
	for i, arg := range args {
		if strings.ContainsAny(arg, " \t\n;") {
			j.perhaps().line(arg)
		} else {
			j.perhaps().subshell().command(args[i:])
		}
	}
}
