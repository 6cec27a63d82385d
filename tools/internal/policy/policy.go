// Package policy reads a person's rules, and decides by them whether something may run. It does no I/O.
//
// It guards against accidents. It reads what a command says, and cannot know what a program then does.
package policy

import (
	"bytes"
	_ "embed"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// Starter is a policy file to begin with.
//
//go:embed starter.toml
var Starter string

// Decision says whether something may run. A greater one is stricter.
type Decision int

// The decisions. The zero Decision is none.
const (
	Allow Decision = iota + 1
	Ask
	Deny
)

var decisionNames = []string{"", "allow", "ask", "deny"}

func (d Decision) String() string { return decisionNames[d] }

// Policy is a person's rules. It does not change once it is parsed.
type Policy struct {
	fallback  Decision
	rules     []rule // one for each command
	pathRules []pathRule
	assumed   map[string]string // what an expansion is taken for
	client    Site              // where the client is
	site      Site              // where the commands run
}

// At returns the policy for a client at a site.
func (p Policy) At(client Site) *Policy {
	p.client, p.site = client, client
	return &p
}

// In returns the policy for commands in a directory, which may start with ~ or be empty.
// On a far machine the client's home and project mean nothing.
func (p Policy) In(dir string, far bool) *Policy {
	if p.site.Dir = ""; far {
		p.site = Site{Policy: p.client.Policy}
	}
	if dir != "" {
		p.site.Dir = p.site.resolve(dir)
	}
	return &p
}

type rule struct {
	words    []string // nil in a pathRule for any program
	unless   [][]string
	decision Decision
	reason   string
}

// document is the file's format.
type document[D, C, P, A any] struct {
	Assume  []A `toml:"assume"`
	Default D   `toml:"default"`
	Rules   []struct {
		Command  C      `toml:"command"`
		Commands []C    `toml:"commands"`
		Path     P      `toml:"path"`
		Paths    []P    `toml:"paths"`
		Unless   []C    `toml:"unless"`
		Decision D      `toml:"decision"`
		Reason   string `toml:"reason"`
	} `toml:"rule"`
}

type (
	decisionName struct{ is Decision }
	leadingWords struct{ words []string }
	pathText     struct{ text string }
	assumption   struct{ expansion, value string }
)

func (a *assumption) UnmarshalText(text []byte) error {
	a.expansion, a.value, _ = strings.Cut(string(text), " = ")
	if a.value == "" || !regexp.MustCompile(`^\$(\w+|\(.+\))$`).MatchString(a.expansion) {
		return fmt.Errorf(`%q is not an assumption; write "$NAME = value" or "$(command) = value"`, text)
	}
	return nil
}

func (p *pathText) UnmarshalText(text []byte) error {
	p.text = string(text)
	return checkPath(p.text)
}

func (d *decisionName) UnmarshalText(text []byte) error {
	if d.is = Decision(slices.Index(decisionNames, string(text))); d.is < Allow {
		return fmt.Errorf(`%q is not a decision; write "allow", "ask" or "deny"`, text)
	}
	return nil
}

func (l *leadingWords) UnmarshalText(text []byte) error {
	l.words = strings.Fields(string(text))
	for i, word := range l.words {
		if rest, ok := within(word, "$HOME"); ok {
			l.words[i] = "~" + rest
		}
		if err := checkTypography(word); err != nil {
			return err
		}
	}
	switch all := strings.Join(l.words, " "); {
	case all == "":
		return errors.New("the command is empty; default covers what no rule does")
	case strings.ContainsAny(strings.TrimPrefix(strings.TrimPrefix(all+" ", "> "), "< "), "*?|;&$`\"'()<>\\"):
		return fmt.Errorf("%q is not plain words; "+
			"a rule gives the leading words of one command, with no patterns, quotes or operators", text)
	case strings.Contains(l.words[0], "=") && strings.Index(all, "=") != len(all)-1:
		return fmt.Errorf("%q starts with an assignment; a variable has a rule of its own, such as \"CI=\"", text)
	}
	return nil
}

func (r *rule) String() string { return strings.Join(r.words, " ") }

// Parse reads a policy file. An error names the line.
func Parse(text []byte) (*Policy, error) {
	text = bytes.TrimPrefix(text, []byte("\uFEFF"))
	// Into plain strings first: for a value of another type, only then does the decoder tell the line.
	file := document[decisionName, leadingWords, pathText, assumption]{Default: decisionName{Ask}}
	for _, into := range []any{new(document[string, string, string, string]), &file} {
		if err := toml.NewDecoder(bytes.NewReader(text)).DisallowUnknownFields().Decode(into); err != nil {
			return nil, located(text, err)
		}
	}
	if err := checkCase(text); err != nil {
		return nil, err
	}
	p := &Policy{fallback: file.Default.is, assumed: map[string]string{}}
	for _, a := range file.Assume {
		p.assumed[a.expansion] = a.value
	}
	for i, r := range file.Rules {
		each := pathRule{rule: rule{decision: r.Decision.is, reason: r.Reason}}
		for _, path := range slices.Concat([]pathText{r.Path}, r.Paths) {
			if path.text != "" {
				each.texts = append(each.texts, path.text)
			}
		}
		for _, command := range r.Unless {
			each.unless = append(each.unless, command.words)
		}
		if r.Command.words != nil || len(r.Commands) == 0 {
			r.Commands = append(r.Commands, r.Command)
		}
		var mistake string
		switch {
		case each.decision == 0 || r.Commands[0].words == nil && each.texts == nil:
			mistake = "this rule needs a decision, and a command or a path"
		case each.texts == nil:
		case each.decision == Allow:
			mistake = `a rule with a path can only ask or deny; to except a path from one, list it there as "!path"`
		case strings.HasPrefix(each.texts[0], "!"):
			mistake = "this rule's first path is an exception; put it after the path that it is an exception to"
		}
		if mistake != "" {
			return nil, fmt.Errorf("line %d: %s", lineOfRule(text, i), mistake)
		}
		for _, command := range r.Commands {
			if each.words = command.words; each.texts == nil {
				p.rules = append(p.rules, each.rule)
			} else {
				p.pathRules = append(p.pathRules, each)
			}
		}
	}
	return p, nil
}

// checkCase refuses a key with capitals. The decoder takes it for its namesake, which it then overwrites.
func checkCase(text []byte) (err error) {
	var parser unstable.Parser
	var visit func(*unstable.Node)
	visit = func(node *unstable.Node) {
		if key := string(node.Data); err == nil && node.Kind == unstable.Key && key != strings.ToLower(key) {
			err = fmt.Errorf("line %d: unknown key %q; keys are in lower case", parser.Shape(node.Raw).Start.Line, key)
		}
		for children := node.Children(); children.Next(); {
			visit(children.Node())
		}
	}
	for parser.Reset(text); parser.NextExpression(); {
		visit(parser.Expression())
	}
	return err
}

func located(text []byte, err error) error {
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		line, _ := unknown.Errors[0].Position()
		return fmt.Errorf("line %d: unknown key %q; "+
			"the file has default and assume, and then [[rule]] tables with "+
			"command or commands, path or paths, unless, decision and reason",
			line, strings.Join(unknown.Errors[0].Key(), "."))
	}
	if mistake, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, column := mistake.Position()
		what := strings.TrimPrefix(mistake.Error(), "toml: ")
		if strings.HasPrefix(what, "cannot ") { // It goes on to name our Go types.
			what = "this is of the wrong type; commands, paths and unless are lists such as [\"a\", \"b\"], " +
				"any other value is text in quotes, and each rule starts with [[rule]]"
		}
		// The decoder names only the first byte of a character.
		if lines := bytes.Split(text, []byte("\n")); line <= len(lines) && column <= len(lines[line-1]) {
			if r, size := utf8.DecodeRune(lines[line-1][column-1:]); size > 1 {
				what = fmt.Sprintf("the %s cannot stand here; type plain spaces and straight quotes", nameOf(r))
			}
		}
		return fmt.Errorf("line %d: %s", line, what)
	}
	return err
}

// lineOfRule finds a rule's heading, or the list that holds them all.
func lineOfRule(text []byte, index int) int {
	headings := regexp.MustCompile(`(?m)^[ \t\[]*["']?rule\b`).FindAllIndex(text, -1)
	if len(headings) == 0 {
		return 1
	}
	return 1 + bytes.Count(text[:headings[min(index, len(headings)-1)][0]], []byte("\n"))
}

// Check judges a command line. It returns "allow", "ask" or "deny",
// and a line of explanation for each part of the command.
func (p *Policy) Check(command string) (decision string, explanation []string) {
	verdict := Judge(p, Command(command))
	for _, finding := range verdict {
		explanation = append(explanation, fmt.Sprintf("%-5s  %s", finding.Decision, finding))
	}
	return verdict.Strictest().Decision.String(), explanation
}
