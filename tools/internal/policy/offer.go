package policy

import (
	"bytes"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/panewire/panewire/controlmode/lazy"
	"github.com/panewire/panewire/tools/internal/shell"
)

// Offer returns the commands of a few rules that would allow the actions, or nothing if there are none.
func Offer(p *Policy, actions ...Action) (commands []string) {
	const most = 4
	for _, f := range Judge(p, actions...) {
		if f.Decision == Allow {
			continue
		}
		words := f.words
		if f.Rule == "" { // An exception to a rule of the person's is as narrow as can be.
			words = leading(words)
		}
		var command leadingWords
		text := strings.Join(words, " ")
		if command.UnmarshalText([]byte(text)) != nil || !slices.Equal(command.words, words) || len(text) > 80 {
			return nil
		}
		if !slices.Contains(commands, text) {
			commands = append(commands, text)
		}
	}
	if len(commands) > most || Judge(p.Allowing(commands), actions...).Strictest().Decision != Allow {
		return nil
	}
	return commands
}

var (
	subcommand  = lazy.Regexp(`^[a-z][a-z0-9:_-]*$`)
	interpreter = lazy.Regexp(`^(python[0-9.]*|node|deno|bun|ruby|perl|php|lua|awk|source|\.|>)$`)
)

// leading returns the words that say what kind of command it is: go test, npm run build, python -m pytest or ls.
func leading(words []string) []string {
	if words == nil {
		return nil
	}
	name, n, next := path.Base(words[0]), 1, strings.Join(words[1:min(2, len(words))], "")
	_, isShell, _ := shell.Detect(name, nil)
	_, wraps := wrappers[name]
	switch {
	case interpreter().MatchString(name) && next == "-m":
		n = 3
	case isShell || wraps || name == "rm" || interpreter().MatchString(name):
		if n = len(words); n == 1 || strings.HasPrefix(words[n-1], "-") {
			return nil // What follows could be anything.
		}
	case subcommand().MatchString(next):
		if n = 2; isGroup(words[:2]) {
			n = 3
		}
	case spellings[name] != "" || slices.Contains(runners, name):
		n = len(words) // Its name alone would allow every subcommand.
	}
	return words[:min(n, len(words))]
}

// Allowing returns the policy with a rule that allows each command.
func (p Policy) Allowing(commands []string) *Policy {
	p.rules = slices.Clone(p.rules)
	for _, command := range commands {
		p.rules = append(p.rules, rule{words: strings.Fields(command), decision: Allow})
	}
	return &p
}

// Addition returns what to append to a policy file for rules that allow an [Offer]'s commands.
func Addition(file []byte, commands []string) (addition string, err error) {
	if len(file) > 0 && !bytes.HasSuffix(file, []byte("\n")) {
		addition = "\n"
	}
	for _, command := range commands {
		addition += fmt.Sprintf("\n[[rule]]\ncommand = \"%s\"\ndecision = \"allow\"\n", command)
	}
	if bytes.Contains(file, []byte("\r\n")) {
		addition = strings.ReplaceAll(addition, "\n", "\r\n")
	}
	if _, err := Parse(slices.Concat(file, []byte(addition))); err != nil {
		return "", errors.New("no [[rule]] table can follow its text, as when its rules are one list")
	}
	return addition, nil
}
