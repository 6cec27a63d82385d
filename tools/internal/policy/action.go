package policy

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Action is one thing that a call would do.
type Action struct {
	text  string
	judge func(judge)
}

// String is the action as a person is shown it, before [Spell].
func (a Action) String() string { return a.text }

// Here is the action on the client's machine and in its directory, wherever the others run.
func (a Action) Here() Action { return Action{a.text, func(j judge) { a.judge(j.at(j.client)) }} }

// Command is a shell's command line.
func Command(line string) Action { return Action{line, func(j judge) { j.line(line) }} }

// Program is a program with its arguments.
func Program(argv ...string) Action {
	return Action{join(argv), func(j judge) { j.command(argv) }}
}

// Variable gives a variable its value.
func Variable(name, value string) Action {
	return Action{name + "=" + join([]string{value}), func(j judge) { j.assignment(name, value) }}
}

// Write sends output to a file.
func Write(file string) Action {
	return Action{"> " + join([]string{file}), func(j judge) { j.write(file) }}
}

// unknown is something that cannot be known before it runs.
func unknown(what, why string) Action { return Action{what, func(j judge) { j.unknown(what, why) }} }

// Perhaps is text that is not meant for a shell, but may reach one. It has no String.
func Perhaps(text string) Action { return Action{"", func(j judge) { j.perhaps().line(text) }} }

// Guesses reports that a typed line is not known whole, so that its text does not say what runs.
func Guesses(actions []Action) bool {
	return slices.ContainsFunc(actions, func(a Action) bool { return a.text == restOfLine })
}

// Option is what tmux may run once an option or a hook has a value.
func Option(name, value string, hook bool) []Action {
	switch {
	case value == "":
		return nil
	case hook || name == "command-alias" || name == "default-client-command":
		return []Action{unknown(value, "it is a command of tmux, which can run any program")}
	case slices.Contains(strings.Fields("default-command default-shell lock-command copy-command editor"), name):
		return []Action{Command(value)}
	case !strings.Contains(value, "#("):
		return nil
	}
	return []Action{{value, func(j judge) {
		j.unknown(value, "tmux runs what is inside #( ), after it has expanded that")
		for _, rest := range strings.Split(value, "#(")[1:] {
			command, _, _ := strings.Cut(rest, ")")
			j.line(command)
		}
	}}}
}

// Finding is the decision on one simple command, assignment or redirection.
type Finding struct {
	Decision Decision
	Subject  string
	Rule     string // the command of the rule that led to it, if one did
	Why      string
	Syntax   string // the syntax error, if that is why. It may quote the Subject
	words    []string
}

func (f Finding) String() string {
	const longest = 200
	if len(f.Subject) > longest {
		f.Subject = strings.ToValidUTF8(f.Subject[:longest], "") + "…"
	}
	if f.Syntax != "" {
		f.Why += " (" + strings.ReplaceAll(Spell(f.Syntax), "\n", "<LF>") + ")"
	}
	return "`" + strings.ReplaceAll(Spell(f.Subject), "\n", "<LF>") + "`: " + f.Why
}

// Verdict is the findings, in the order of the text.
type Verdict []Finding

// Judge decides on actions.
func Judge(p *Policy, actions ...Action) Verdict {
	var verdict Verdict
	j := judge{
		rules: p.rules, pathRules: p.pathRules, assumed: p.assumed, fallback: p.fallback, client: p.client,
		verdict: &verdict,
	}
	for _, action := range actions {
		j.budget, j.variables = new(maxWork), map[string]string{}
		action.judge(j.at(p.site))
	}
	return verdict
}

// Strictest is the finding that decides. Of equal ones it is a syntax error, or else the first by a rule.
func (v Verdict) Strictest() Finding {
	strictest := Finding{Decision: Allow}
	for _, f := range v {
		if f.Decision > strictest.Decision || f.Decision == strictest.Decision &&
			(f.Syntax != "" || strictest.Syntax+strictest.Rule == "" && (f.Rule != "" || strictest.Why == "")) {
			strictest = f
		}
	}
	return strictest
}

// join quotes words for a reader.
func join(words []string) string {
	var line strings.Builder
	for i, word := range words {
		if i > 0 {
			line.WriteByte(' ')
		}
		if word == "" || strings.ContainsAny(word, " \t\n'\";&|") {
			word = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
		line.WriteString(word)
	}
	return line.String()
}

// Spell writes out each character that a person could not see, or could take for a space. Line feeds stay.
func Spell(text string) string {
	var spelt strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		switch {
		case r == utf8.RuneError && size == 1:
			fmt.Fprintf(&spelt, "<0x%02X>", text[0])
		case r == '\n' || strconv.IsPrint(r) && (r < utf8.RuneSelf || !isBlank(r)):
			spelt.WriteRune(r)
		default:
			fmt.Fprintf(&spelt, "<U+%04X>", r)
		}
		text = text[size:]
	}
	return spelt.String()
}

func isBlank(r rune) bool {
	const emptyBraille = 0x2800
	return r == emptyBraille || unicode.In(r, unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector)
}
