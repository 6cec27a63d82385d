package policy

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/panewire/panewire/controlmode/lazy"
	"github.com/panewire/panewire/tools/internal/shell"
)

// patternMark ends a word that the shell turns into others, of which its text still tells something.
// Like any word with an expansion, it is not known.
const patternMark = shell.Expansion + "${__}"

func known(word string) bool { return !strings.Contains(word, shell.Expansion) }

// shown is words for a person.
func shown(words ...string) string {
	return strings.ReplaceAll(strings.ReplaceAll(join(words), patternMark, ""), shell.Expansion, "…")
}

func (j judge) values(words []*syntax.Word) []string {
	all := make([]string, len(words))
	for i, word := range words {
		if all[i] = j.value(word); isPattern(word) || strings.Contains(all[i], patternMark) {
			all[i] = strings.ReplaceAll(all[i], patternMark, "") + patternMark
		}
	}
	return all
}

// value is a word without its quotes. $HOME and $PWD stay in it, for [Site.resolve], and $$, which is a number.
func (j judge) value(word *syntax.Word) string {
	if word == nil {
		return ""
	}
	return shell.Value(&syntax.Word{Parts: j.substitute(word.Parts, shell.Value(word) == shell.Expansion)})
}

// substitute puts in what is known of expansions. With whole, the word has nothing else.
func (j judge) substitute(parts []syntax.WordPart, whole bool) []syntax.WordPart {
	parts = slices.Clone(parts)
	for i, part := range parts {
		switch part := part.(type) {
		case *syntax.DblQuoted:
			parts[i] = &syntax.DblQuoted{Parts: j.substitute(part.Parts, whole)}
		case *syntax.CmdSubst:
			if len(j.assumed) > 0 {
				parts[i] = j.assume(part, source(part), whole)
			}
		case *syntax.ParamExp:
			if part.Param == nil {
				continue
			}
			name := part.Param.Value
			_, assigned := j.variables[name]
			switch plain := part.Short || int(part.End().Offset()-part.Pos().Offset()) == len("${"+name+"}"); {
			case plain && (name == "HOME" || name == "PWD" || name == "$"):
				parts[i] = &syntax.SglQuoted{Value: "$" + name}
			case plain && j.constants[name] != "" && j.spend(len(j.constants[name]), name):
				parts[i] = &syntax.SglQuoted{Value: j.constants[name]}
			case plain && j.variables[name] != "" && j.spend(len(j.variables[name]), name):
				parts[i] = &syntax.SglQuoted{Value: j.variables[name] + patternMark}
			case plain && !assigned:
				parts[i] = j.assume(part, "$"+name, whole)
			}
		}
	}
	return parts
}

// assume returns what the policy takes an expansion for. A pattern stands only for a whole word,
// since the expansion may also be empty, as in rm -r $(x)/*.
func (j judge) assume(part syntax.WordPart, text string, whole bool) syntax.WordPart {
	switch value := j.assumed[text]; {
	case value != "" && !strings.ContainsAny(value, "*?["):
		return &syntax.SglQuoted{Value: value}
	case value != "" && whole:
		return &syntax.SglQuoted{Value: value + patternMark}
	}
	return part
}

// source is the text of a short node, and else nothing.
func source(node syntax.Node) string {
	const longest = 100
	var text strings.Builder
	if node.End().Offset()-node.Pos().Offset() > longest || syntax.NewPrinter().Print(&text, node) != nil {
		return ""
	}
	return text.String()
}

// loop notes what the variable of a for loop stands for.
func (j judge) loop(over *syntax.WordIter) {
	items := j.values(over.Items)
	j.touch(append([]string{"for"}, items...))
	all := strings.ReplaceAll(strings.Join(items, ","), patternMark, "")
	switch {
	case strings.ContainsAny(all, " \t\n") || strings.Count(all, ",") != len(items)-1:
		all = ""
	case len(items) > 1:
		all = "{" + all + "}"
	}
	j.variables[over.Name.Value] = all
}

var mktemp = lazy.Regexp(`^"?\$\(mktemp( -d)?( (-t |/tmp/)\w[\w.-]*)?\)"?$`)

// temporary returns a pattern for a value such as $(mktemp -d), and else nothing.
func temporary(word *syntax.Word) string {
	if word != nil && mktemp().MatchString(source(word)) {
		return "/tmp/tmp.??????????"
	}
	return ""
}

// isPattern reports a word that the shell may turn into file names, or by its braces into several words.
func isPattern(word *syntax.Word) bool {
	var bare string
	for _, part := range word.Parts {
		if lit, ok := part.(*syntax.Lit); ok {
			bare += lit.Value
		}
	}
	has := func(s string) bool { return strings.Contains(bare, s) }
	return has("*") || has("?") || has("[") && has("]") || has("{") && (has(",") || has(".."))
}

var braces = lazy.Regexp(`\{[^{}]*(,|\.\.)[^{}]*\}`)

// alternatives returns the patterns that a word's braces stand for. Any other word is its own.
func alternatives(word string) []string {
	const most = 64
	text, isPattern := strings.CutSuffix(word, patternMark)
	all := []string{text}
	for i, steps := 0, 0; isPattern && i < len(all); steps++ {
		at := braces().FindStringIndex(all[i])
		if steps > 2*most || len(all) > most {
			return []string{shell.Expansion}
		} else if at == nil {
			i++
			continue
		}
		choices := strings.SplitN(all[i][at[0]+1:at[1]-1], ",", most+1)
		if len(choices) == 1 {
			choices[0] = "?*" // a sequence
		}
		for k, choice := range choices {
			choices[k] = all[i][:at[0]] + choice + all[i][at[1]:]
		}
		all = slices.Replace(all, i, i+1, choices...)
	}
	return all
}
