package compat

import (
	"regexp"
	"slices"
	"strings"
	"testing"
)

// These read kong's help.
var (
	commandEntry = regexp.MustCompile(`(?m)^  ([\w-]+)`)
	flagEntry    = regexp.MustCompile(`(?m)^ {2,6}(?:(-\w), )?--(\[no-\])?([\w-]+)(?:=(\S+?)(,\.\.\.)?)?(?: (.*))?$`)
	continuation = regexp.MustCompile(`\n {7,}`)
	placeholder  = regexp.MustCompile(`^[A-Z]+\b`)
	variable     = regexp.MustCompile(`\$\w+`)
	optional     = regexp.MustCompile(` \[.*\]`)
	positional   = regexp.MustCompile(`<[\w-]+>( \.\.\.)?`)
	word         = regexp.MustCompile(`\b[a-z]+\b`)
)

// grammar returns what the help says, and command lines that try values for the flags with a default.
// Their kinds, such as a duration or one of some words, show only in which values they accept.
func grammar(t *testing.T, p program) (f facts, trials [][]string) {
	f = facts{}
	overview, _ := p("", "--help")
	_, commands, found := strings.Cut(overview, "\nCommands:\n")
	if !found {
		t.Fatalf("--help lists no commands:\n%s", overview)
	}
	for _, entry := range commandEntry.FindAllStringSubmatch(commands, -1) {
		command := entry[1]
		help, _ := p("", command, "--help")
		help = continuation.ReplaceAllString(help, " ")
		usage, _, _ := strings.Cut(help, "\n")
		f.add("%s needs no more than %q", command, optional.ReplaceAllString(usage, ""))
		for i, name := range positional.FindAllString(usage, -1) {
			f.add("%s takes %s as argument %d", command, name, i+1)
		}
		for _, m := range flagEntry.FindAllStringSubmatch(help, -1) {
			short, negatable, name, value, repeatable, text := m[1], m[2], "--"+m[3], m[4], m[5], m[6]
			f.add("%s has %s (with a value: %t)", command, name, value != "")
			for _, form := range append(variable.FindAllString(text, -1), short, negatable, repeatable) {
				if form != "" {
					f.add("%s %s has the form %s", command, name, form)
				}
			}
			if value == "" || placeholder.MatchString(value) {
				continue
			}
			f.add("%s %s defaults to %s", command, name, strings.Trim(value, `"`))
			if command == "serve" { // it has the shared flags too, and ends with its input
				for _, sample := range append(word.FindAllString(text, -1), "0", "90", "1.5", "5m", "65536", "1MiB") {
					trials = append(trials, []string{command, name + "=" + sample})
				}
			}
		}
	}
	return f, trials
}

func cliBreaks(t *testing.T, released, current program) []string {
	was, trials := grammar(t, released)
	now, _ := grammar(t, current)
	for _, args := range trials {
		if _, ok := released("", args...); ok {
			fact := strings.Join(args, " ") + " is accepted"
			was[fact] = true
			_, now[fact] = current("", args...)
		}
	}
	return missing(was, now)
}

func TestCLICheckTellsBreaksFromAdditions(t *testing.T) {
	released := firstRelease(t).program(t)
	for _, c := range []struct{ name, from, to, want string }{
		{"flag added", `\nLogs\n`, "$0  --new=X    New.\n", ""},
		{"subcommand added", `\nCommands:\n`, "$0  new    New.\n", ""},
		{"variable added", `\(\$PANEWIRE_SSH\)`, "($$NEW, $$PANEWIRE_SSH)", ""},
		{"optional argument added", `doctor \[flags\]`, "doctor [<new>] [flags]", ""},
		{"subcommand gone", `\n  doctor .*`, "", "doctor needs no more"},
		{"shared flag gone", `--audit-log`, "--x", "events has --audit-log"},
		{"subcommand's flag gone", `--force `, "--x ", "run has --force"},
		{"switch takes a value", `--force `, "--force=X ", "run has --force (with a value: false)"},
		{"short flag gone", `-L, `, "    ", "--socket-name has the form -L"},
		{"negation gone", `\[no-\]`, "", "--output has the form [no-]"},
		{"repetition gone", `HOST,\.\.\.`, "HOST", "--ssh has the form ,..."},
		{"variable gone", `\$LIBTMUX_SOCKET\b`, "", "--socket-name has the form $LIBTMUX_SOCKET"},
		{"default changed", `=50s`, "=40s", "--max-wait defaults to 50s"},
		{"argument gone", ` \[<pid>\]`, "", "tui takes <pid>"},
		{"argument required", `\[<json>\]`, "<json>", "call needs no more"},
	} {
		t.Run(c.name, func(t *testing.T) { wantBreak(t, cliBreaks(t, released, released.replacing(t, c.from, c.to)), c.want) })
	}
	for _, refused := range []string{"--log-level=trace", "--safety=readonly", "--max-wait=90", "--transcript-bytes=1MiB"} {
		wantBreak(t, cliBreaks(t, released, func(input string, args ...string) (string, bool) {
			output, ok := released(input, args...)
			return output, ok && !slices.Contains(args, refused)
		}), refused+" is accepted")
	}
}
