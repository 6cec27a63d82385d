package policy

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/panewire/panewire/tools/internal/shell"
)

// match records the decision on one simple command, and returns the rule whose words it starts with, if any.
// Of several, the longest counts. With none, the decision is otherwise.
func (j judge) match(words []string, otherwise Decision) *rule {
	var best *rule
	for i := range j.rules {
		r := &j.rules[i]
		if sameProgram(r.words[0], words[0]) && r.leads(words) && (best == nil || r.beats(best)) &&
			!j.exempt(r, words) {
			best = r
		}
	}
	found := Finding{Decision: otherwise, Why: "no rule matches, and the default is " + otherwise.String()}
	switch {
	case best != nil:
		found = best.finding(best.decision, says, best.String())
	case j.doubtful || otherwise != j.fallback:
		found = Finding{}
	}
	// A rule that allows matches only as it is written. A stricter one also covers the program's namesakes and
	// other spellings, and makes a question of what may be its command.
	for i := range j.rules {
		r := &j.rules[i]
		if r.decision <= max(found.Decision, Allow) || !r.names(words) || !j.compares(words) || j.exempt(r, words) {
			continue
		}
		switch covers := j.covers(r.words, words); {
		case r.leads(words):
			if best == nil || r.beats(best) {
				found = r.finding(r.decision, says, r.String())
			}
		case covers && !j.hasException(r, words):
			found = r.finding(r.decision, says, r.String())
		case covers || j.mayCover(r.words, words):
			found = r.finding(Ask, "the rule %q may cover it, and says %s", r.String())
		}
	}
	j.record(found, words)
	return best
}

const says = "the rule %q says %s"

func (j judge) record(found Finding, words []string) {
	if j.doubtful {
		if found.Decision < Ask {
			return
		}
		found.Decision, found.Why = Ask, "it may run as a command, and "+found.Why
	}
	if found.Decision != 0 {
		found.Subject, found.words = shown(words...), words
		*j.verdict = append(*j.verdict, found)
	}
}

func (r *rule) finding(decision Decision, format, name string) Finding {
	why := fmt.Sprintf(format, name, r.decision)
	if r.reason != "" {
		why += " (" + r.reason + ")"
	}
	return Finding{Decision: decision, Rule: name, Why: why}
}

// compares reports whether there is still room to compare a command with one more rule.
func (j judge) compares(words []string) bool { return j.spend(8*len(words), words[0]) }

// names reports that the rule is about the command's program, or a namesake.
func (r *rule) names(words []string) bool { return namesakes(r.words[0], words[0]) }

func namesakes(a, b string) bool { return strings.EqualFold(path.Base(a), path.Base(b)) }

// exempt reports that the command has an option, or is a command, that the rule's unless lists.
func (j judge) exempt(r *rule, words []string) bool {
	return slices.ContainsFunc(r.unless, func(own []string) bool {
		switch {
		case !isOption(own[0]):
		case r.words == nil:
			own = slices.Concat(words[:1], own)
		default:
			own = slices.Concat(r.words, own)
		}
		return namesakes(own[0], words[0]) && j.covers(own, words)
	})
}

// hasException reports a longer, milder rule within r, of which the command is another spelling.
func (j judge) hasException(r *rule, words []string) bool {
	return slices.ContainsFunc(j.rules, func(other rule) bool {
		return other.decision < r.decision && other.beats(r) && other.names(words) &&
			j.covers(r.words, other.words) && j.covers(other.words, words)
	})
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

// covers reports that the command has a rule's options and paths, in any place and spelling,
// and its other words in their places.
func (j judge) covers(own, words []string) bool {
	if len(own) == 1 {
		return true
	}
	wanted, has := parseArguments(own), parseArguments(words)
	if slices.Contains(own, "--") && j.checksOutFiles(words[0], has) {
		has.add([]string{"--"}, "")
	}
	for i, operand := range wanted.operands {
		name := j.site.whole(operand)
		same := func(word string) bool {
			return known(strings.TrimSuffix(word, patternMark)) &&
				slices.ContainsFunc(alternatives(word), func(each string) bool { return j.site.whole(each) == name })
		}
		if isPath(operand) && !slices.ContainsFunc(has.operands, same) ||
			!isPath(operand) && (i >= len(has.operands) || has.operands[i] != operand) {
			return false
		}
	}
	return has.has(wanted.options)
}

// isPath is false for a word that may be a subcommand.
func isPath(word string) bool { return strings.ContainsAny(word, "/.~") }

// mayCover reports that a rule's arguments may all be among the command's.
func (j judge) mayCover(own, words []string) bool {
	wanted, has := parseArguments(own), parseArguments(words)
	args := has.bare
	if len(wanted.bare) < len(own)-1 {
		args = words[1:]
	}
	rest := args // from where a subcommand may be
	for i, word := range own[1:] {
		mayBe := func(arg string) bool { return j.mayBe(arg, word) }
		if !isOption(word) && !isPath(word) && (i == 0 || isGroup(own[:i+1])) {
			at := slices.IndexFunc(untilOperand(rest), mayBe)
			if at < 0 {
				return false
			} else if rest = rest[at:]; known(rest[0]) {
				rest = rest[1:]
			}
		} else if !slices.ContainsFunc(args, mayBe) && !hasLetters(words[1:], word) && !hasOption(own[:i+2], words) {
			return false
		}
	}
	return true
}

// hasOption reports that the command has the option that ends own, if it is of own's subcommand.
func hasOption(own, words []string) bool {
	last := len(own) - 1
	return strings.HasPrefix(own[last], "-") &&
		parseArguments(slices.Concat(own[:last], words[1:])).has(parseArguments(own).options)
}

func isOption(word string) bool { return len(word) > 1 && (word[0] == '-' || word[0] == '+') }

func isBundle(word string) bool { return len(word) > 1 && word[0] == '-' && word[1] != '-' }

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

func (j judge) mayBe(arg, wanted string) bool {
	return slices.ContainsFunc(alternatives(arg), func(each string) bool {
		start, _, expands := strings.Cut(each, shell.Expansion)
		switch anchored := strings.ContainsAny(wanted[:1], "/~"); {
		case expands:
			// An expansion may be anything, but one that follows a directory of the project stays inside that.
			dir, _ := path.Split(start)
			_, inside := within(j.site.resolve(dir), j.site.Project)
			_, wantedInside := within(j.site.resolve(wanted), j.site.Project)
			return dir == "" || isOption(dir) || !inside || !isOption(wanted) && (wantedInside || !anchored)
		case strings.HasPrefix(wanted, "--"):
			each, _, _ = strings.Cut(each, "=")
			name, _, _ := strings.Cut(wanted, "=")
			// A long option can be abbreviated.
			return len(each) > 2 && strings.HasPrefix(name, each) || !known(arg) && expandsTo(each, name)
		case samePath(each, wanted) || samePath(wanted, each) || j.site.whole(each) == j.site.resolve(wanted):
			return true
		case known(arg):
			return false
		case isOption(wanted):
			return isOption(each) || expandsTo(each, wanted)
		case anchored && path.IsAbs(j.site.resolve(each)):
			return expandsTo(j.site.resolve(each), j.site.resolve(wanted))
		}
		return expandsTo(path.Base(each), path.Base(j.site.resolve(wanted)))
	})
}

var asInRules = strings.NewReplacer("$HOME", "~", "$PWD", ".")

// samePath reports that short may be another spelling of long, seen from some directory or from some home.
func samePath(long, short string) bool {
	long, short = path.Clean(asInRules.Replace(long)), path.Clean(asInRules.Replace(short))
	tail := strings.TrimPrefix(short, "~/")
	for strings.HasPrefix(tail, "../") {
		tail = tail[len("../"):]
	}
	return long == short || strings.HasSuffix(long, "/"+tail) || short == "~" && Site{}.resolve(long) == someHome
}

// hasLetters reports that each letter of a group of short options, such as -rf, is in some group.
func hasLetters(args []string, group string) bool {
	return isBundle(group) && len(group) <= longestBundle && !strings.ContainsFunc(group[1:], func(letter rune) bool {
		return !slices.ContainsFunc(args, func(arg string) bool {
			return isBundle(arg) && strings.ContainsRune(arg, letter)
		})
	})
}

func (j judge) write(file string) {
	if !slices.Contains([]string{"/dev/null", "/dev/stdout", "/dev/stderr", "/dev/tty"}, file) &&
		j.spend(len(file), file) {
		j.match([]string{">", file}, j.fallback)
		j.touch([]string{">", file})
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
