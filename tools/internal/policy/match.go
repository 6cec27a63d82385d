package policy

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/panewire/panewire/tools/internal/shell"
)

// match records the decision on one simple command, and returns the rule whose words it starts with, if any.
// Of several, the longest counts. With none, the decision is otherwise.
func (j judge) match(words []string, otherwise Decision) *rule {
	var best *rule
	for i := range j.rules {
		r := &j.rules[i]
		if sameProgram(r.words[0], words[0]) && r.leads(words) && (best == nil || r.beats(best)) {
			best = r
		}
	}
	found := Finding{Decision: otherwise, Why: "no rule matches, and the default is " + otherwise.String()}
	switch {
	case best != nil:
		found = best.finding(best.decision, "the rule %q says %s")
	case j.doubtful || otherwise != j.fallback:
		found = Finding{}
	}
	// A stricter rule also covers the program's namesakes, and makes a question of what may be its command.
	for i := range j.rules {
		r := &j.rules[i]
		if r.decision <= max(found.Decision, Allow) || !strings.EqualFold(path.Base(r.words[0]), path.Base(words[0])) {
			continue
		}
		switch {
		case r.leads(words) && (best == nil || r.beats(best)):
			found = r.finding(r.decision, "the rule %q says %s")
		case found.Decision <= Ask && !r.leads(words) && r.mayCover(words):
			found = r.finding(Ask, "the rule %q may cover it, and says %s")
		}
	}
	if j.doubtful {
		if found.Decision < Ask {
			return best
		}
		found.Decision, found.Why = Ask, "it may run as a command, and "+found.Why
	}
	if found.Decision != 0 {
		found.Subject = strings.ReplaceAll(join(words), shell.Expansion, "…")
		*j.verdict = append(*j.verdict, found)
	}
	return best
}

func (r *rule) finding(decision Decision, format string) Finding {
	why := fmt.Sprintf(format, r, r.decision)
	if r.reason != "" {
		why += " (" + r.reason + ")"
	}
	return Finding{Decision: decision, Rule: r.String(), Why: why}
}

func (r *rule) beats(other *rule) bool {
	longer := len(r.words) - len(other.words)
	return longer > 0 || longer == 0 && r.decision > other.decision
}

var systemDirectories = []string{
	"", "/bin/", "/sbin/", "/usr/bin/", "/usr/sbin/", "/usr/local/bin/", "/opt/homebrew/bin/",
}

// installed returns the name of a program that is given by that, or by a path that only the system writes to.
func installed(program string) (name string, ok bool) {
	dir, name := path.Split(program)
	return name, slices.Contains(systemDirectories, dir)
}

func sameProgram(a, b string) bool {
	if a == b || !strings.Contains(a, "/") && !strings.Contains(b, "/") {
		return a == b
	}
	a, aIs := installed(a)
	b, bIs := installed(b)
	return a == b && aIs && bIs
}

// leads reports that the command's arguments start with the rule's.
func (r *rule) leads(words []string) bool {
	own := r.words
	return len(words) >= len(own) && slices.Equal(own[1:], words[1:len(own)])
}

// mayCover reports that the rule's arguments may all be among the command's, in another place or spelling.
func (r *rule) mayCover(words []string) bool {
	args := words[1:]
	for i, wanted := range r.words[1:] {
		among := args
		if i == 0 && !isOption(wanted) {
			among = untilOperand(args)
		}
		if !slices.ContainsFunc(among, func(arg string) bool { return mayBe(arg, wanted) }) &&
			!hasLetters(args, wanted) {
			return false
		}
	}
	return true
}

func isOption(word string) bool { return len(word) > 1 && (word[0] == '-' || word[0] == '+') }

// untilOperand ends with the first word that is neither an option nor, perhaps, an option's value.
// A subcommand is no later.
func untilOperand(args []string) []string {
	for i, arg := range args {
		if !isOption(arg) && (i == 0 || !isOption(args[i-1]) || strings.Contains(args[i-1], "=")) {
			return args[:i+1]
		}
	}
	return args
}

func mayBe(arg, wanted string) bool {
	if strings.HasPrefix(wanted, "--") {
		arg, _, _ = strings.Cut(arg, "=")
		wanted, _, _ = strings.Cut(wanted, "=")
		// A long option can be abbreviated.
		return !known(arg) || len(arg) > 2 && strings.HasPrefix(wanted, arg)
	}
	return !known(arg) || samePath(arg, wanted) || samePath(wanted, arg)
}

// samePath reports that short may be another spelling of long, seen from some directory or from some home.
func samePath(long, short string) bool {
	long, short = path.Clean(long), path.Clean(short)
	tail := strings.TrimPrefix(short, "~/")
	for strings.HasPrefix(tail, "../") {
		tail = tail[len("../"):]
	}
	return long == short || strings.HasSuffix(long, "/"+tail) || short == "~" && homeDirectory().MatchString(long)
}

var homeDirectory = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^/(root|(home|Users)/[^/]+)$`) })

// hasLetters reports that each letter of a group of short options, such as -rf, is in some group.
func hasLetters(args []string, group string) bool {
	const longestGroup = 4 // more is a word, as in find -delete
	isGroup := func(word string) bool { return len(word) > 1 && word[0] == '-' && word[1] != '-' }
	return isGroup(group) && len(group) <= longestGroup && !strings.ContainsFunc(group[1:], func(letter rune) bool {
		return !slices.ContainsFunc(args, func(arg string) bool {
			return isGroup(arg) && strings.ContainsRune(arg, letter)
		})
	})
}

func (j judge) write(file string) {
	if !slices.Contains([]string{"/dev/null", "/dev/stdout", "/dev/stderr", "/dev/tty"}, file) &&
		j.spend(len(file), file) {
		j.match([]string{">", file}, j.fallback)
	}
}

var (
	// Programs run these variables as commands. Each name may have a prefix, as GIT_PAGER has.
	commandVariables = strings.Fields("PAGER EDITOR VISUAL BROWSER ASKPASS _COMMAND _SSH _DIFF LESSOPEN")
	// A shell expands these.
	promptVariables = strings.Fields("PS0 PS1 PS2 PS4 PROMPT RPROMPT")
	// These load code. Each name may have a suffix.
	loadingVariables = strings.Fields("BASH_ENV BASH_FUNC_ ZDOTDIR LD_PRELOAD LD_AUDIT DYLD_INSERT_LIBRARIES")
)

func (j judge) assignment(name, text string) {
	if !j.spend(len(name), name) {
		return
	}
	named := j.match([]string{name + "="}, j.fallback) != nil
	switch {
	case !known(name):
		j.unknown(name, "the variable is known only when it runs")
	case name == "SHELL" ||
		slices.ContainsFunc(commandVariables, func(end string) bool { return strings.HasSuffix(name, end) }):
		j.script(text)
	case named || text == "":
	case slices.Contains(promptVariables, name) &&
		(strings.Contains(text, "$(") || strings.Contains(text, "`") || !known(text)),
		name == "ENV" && strings.ContainsAny(text, "/$`"),
		slices.ContainsFunc(loadingVariables, func(start string) bool { return strings.HasPrefix(name, start) }):
		j.unknown(name+"=", "this variable makes programs run code that the command does not show")
	}
}
