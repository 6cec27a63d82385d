package policy

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/panewire/panewire/controlmode/lazy"
	"github.com/panewire/panewire/tools/internal/shell"
)

// Site is where a command runs. Each path is absolute, or empty if it is not known.
type Site struct {
	Dir, Home, Project, Policy string
	// Links has a real path and then its other name, for those of the above that a symbolic link leads to.
	Links [][2]string
	// Follow returns where an absolute path leads through symbolic links, and whether anything has that name.
	// It is nil for another machine.
	Follow func(name string) (target string, exists bool)
}

// someHome stands for a home that is not known. Any user's may be that one.
const someHome = "/home/~"

var anyHome = lazy.Regexp(`^/(root|(home|Users)/[^/]+)(/|$)`)

// resolve gives a path one spelling. The result is relative if it is not known where the path starts.
func (s Site) resolve(word string) string {
	home := cmp.Or(s.Home, someHome)
	word = strings.ReplaceAll(strings.ReplaceAll(word, "$HOME", home), "$PWD", cmp.Or(s.Dir, shell.Expansion))
	switch first, rest, _ := strings.Cut(word, "/"); {
	case first == "~" || first == "~"+path.Base(home):
		word = home + "/" + rest
	case strings.HasPrefix(first, "~"):
		word = "/home/" + word[1:]
	case first != "" && !strings.HasPrefix(first, shell.Expansion):
		word = path.Join(s.Dir, word)
	}
	word = path.Clean(word)
	for _, link := range s.Links {
		if rest, ok := within(word, link[0]); ok {
			word = link[1] + rest
		}
	}
	if s.Home == "" {
		word = path.Clean(anyHome().ReplaceAllLiteralString(word, someHome+"/"))
	}
	return word
}

// behindLinks returns the path that a word leads to, or nothing if that is no other.
func (s Site) behindLinks(word string, onLink bool) string {
	name, last := s.resolve(word), ""
	if s.Follow == nil || !path.IsAbs(name) {
		return ""
	}
	if onLink && !strings.HasSuffix(word, "/") && path.Base(word) != "." {
		name, last = path.Dir(name), path.Base(name)
	}
	if target, _ := s.Follow(name); target != name {
		return path.Join(target, last)
	}
	return ""
}

// within returns what follows dir in a path that is dir or inside it.
func within(name, dir string) (rest string, ok bool) {
	rest, ok = strings.CutPrefix(name, dir)
	return rest, ok && dir != "" && (rest == "" || rest[0] == '/')
}

// whole is resolve for which dir/* is dir.
func (s Site) whole(word string) string {
	name := s.resolve(word)
	if path.Base(name) == "*" {
		return path.Dir(name)
	}
	return name
}

func names(name string) []string {
	return strings.FieldsFunc(name, func(r rune) bool { return r == '/' })
}

func globs(pattern, name string) bool {
	matches, _ := path.Match(pattern, name)
	return matches || pattern == name
}

// expandsTo reports that a shell may turn an argument's pattern into the name.
func expandsTo(pattern, name string) bool {
	matches, unclear := path.Match(strings.ReplaceAll(pattern, "[!", "[^"), name)
	return (matches || unclear != nil || strings.Contains(pattern, "[:")) &&
		(!strings.HasPrefix(name, ".") || strings.HasPrefix(pattern, "."))
}

type certainty int

const (
	no certainty = iota
	maybe
	surely
)

// pathPattern is one of a rule's paths, at a Site.
type pathPattern struct {
	text     string
	names    []string
	anchored bool // it starts at the root, and else at any directory
	except   bool
}

// checkPath refuses a rule's path that would silently match nothing.
func checkPath(text string) error {
	name := strings.TrimPrefix(text, "!")
	first, rest, _ := strings.Cut(name, "/")
	_, malformed := path.Match(name, "")
	switch {
	case strings.TrimSpace(name) != name || name == "":
		return fmt.Errorf("the path %q is empty, or has a space at one end", text)
	case strings.Contains(name, ", "):
		return fmt.Errorf(`%q looks like several paths; write paths = ["a", "b"]`, text)
	case strings.Contains(rest, "$") || strings.Contains(first, "$") &&
		!slices.Contains([]string{"$HOME", "$PROJECT", "$POLICY"}, first):
		return fmt.Errorf("%q has a variable; a path can start with ~, $HOME, $PROJECT or $POLICY", text)
	case malformed != nil || strings.Contains(name, "**") || strings.ContainsAny(name, `{}\`):
		return fmt.Errorf("%q is not a path; write / between names, and only *, ? and [a-z] as patterns. "+
			"A directory covers all that is inside it", text)
	}
	return checkTypography(name)
}

// patterns leaves out those that name nothing here. Without a project, what is in one may be anywhere.
func (s Site) patterns(texts []string) (patterns []pathPattern) {
	for _, text := range texts {
		name, except := strings.CutPrefix(text, "!")
		switch first, rest, _ := strings.Cut(name, "/"); {
		case first == "$POLICY":
			name = s.Policy
		case first != "$PROJECT" && first != "." && first != "..":
		case s.Project != "":
			name = path.Join(s.Project, strings.TrimPrefix(first, "$PROJECT"), rest)
		case except:
			name = ""
		default:
			name = rest
		}
		if name != "" {
			anchored := strings.ContainsAny(name[:1], "/~$")
			if anchored {
				name = s.resolve(name)
			}
			patterns = append(patterns, pathPattern{text, names(name), anchored, except})
		}
	}
	return patterns
}

// target is a path that a command names.
type target struct {
	names     []string
	inProject int  // how many of the names lead to the project, if it is inside
	rooted    bool // it is known where it starts
	glob      bool // the shell expands patterns in it
	tree      bool // the command takes away all that is inside it
}

func (s Site) target(word string, glob, tree bool) target {
	name := s.resolve(word)
	if tree {
		name = s.whole(word)
	}
	t := target{names: names(name), rooted: path.IsAbs(name), glob: glob, tree: tree}
	if _, ok := within(name, s.Project); ok {
		t.inProject = len(names(s.Project))
	}
	return t
}

func (p pathPattern) match(t target) (best certainty) {
	switch {
	case !p.anchored:
		for at := t.inProject; at+len(p.names) <= len(t.names); at++ {
			best = max(best, p.compare(p.names, t.names[at:], t.glob))
		}
	case t.rooted && (len(t.names) >= len(p.names) || t.tree && !p.except):
		return p.compare(p.names, t.names, t.glob)
	case t.rooted || p.except:
	case len(p.names) == 0:
		return maybe
	default:
		// The path may start in the home, or just above a name that is no common word, such as .ssh.
		tail := slices.DeleteFunc(slices.Clone(t.names), func(name string) bool { return name == ".." || !known(name) })
		for at, name := range p.names {
			if rest := p.names[at:]; (at == len(names(someHome)) || strings.Contains(name, ".")) &&
				len(tail) >= len(rest) && p.compare(rest, tail, t.glob) != no {
				return maybe
			}
		}
	}
	return best
}

// compare goes as far as both do. Some file systems ignore case, so only an exception heeds it.
func (p pathPattern) compare(own, others []string, glob bool) certainty {
	result := surely
	for i, name := range own[:min(len(own), len(others))] {
		other := others[i]
		switch {
		case globs(name, other), !p.except && globs(strings.ToLower(name), strings.ToLower(other)):
		case !p.except && glob && !strings.ContainsAny(name, "*?[") && expandsTo(other, name):
			result = maybe
		default:
			return no
		}
	}
	return result
}

// touch judges the paths that a command names.
func (j judge) touch(words []string) {
	program := path.Base(words[0])
	if len(words) == 1 || program == "echo" || program == "printf" || j.doubtful && isOption(words[0]) {
		return
	}
	var operands, all []target
	for _, r := range j.pathRules {
		if r.words != nil && !r.names(words) || !j.compares(words) ||
			r.words != nil && !j.covers(r.words, words) || j.exempt(&r.rule, words) {
			continue
		}
		if all == nil {
			operands, all = j.targets(program, words)
		}
		among := all
		if r.words != nil {
			among = operands
		}
		if text, sure := r.find(among); sure != no {
			found := r.finding(r.decision, "the rule on %q says %s", text)
			if sure == maybe {
				found = r.finding(Ask, "the rule on %q may cover it, and says %s", text)
			}
			j.record(found, words)
		}
	}
}

// targets returns a command's operands, and also whatever else in its words may be a path,
// as in --file=x, HEAD:x, @x and open('x').
func (j judge) targets(program string, words []string) (operands, all []target) {
	add := func(to *[]target, word string, tree bool) {
		for _, each := range alternatives(word) {
			if each == "" || !j.spend(len(j.site.Dir)+len(each), word) {
				continue
			}
			glob := strings.HasSuffix(word, patternMark)
			*to = append(*to, j.site.target(each, glob, tree))
			if other := j.site.behindLinks(each, j.onLinks || onLinks(program)); other != "" {
				*to = append(*to, j.site.target(other, glob, tree))
			}
		}
	}
	words = withoutPatterns(program, words)
	a := parseArguments(words)
	for i, word := range a.operands {
		if program == "mv" && i > 0 && i == len(a.operands)-1 && j.site.resolve(word) == j.site.Project {
			word += "/" + shell.Expansion // The others move into the project, which stays.
		}
		add(&operands, word, program == "rm" || program == "mv" && i < len(a.operands)-1)
	}
	all = append([]target{}, operands...)
	for _, o := range a.options {
		add(&all, o.value, false)
	}
	for _, word := range words[1:] {
		for piece := range strings.FieldsFuncSeq(word, func(r rune) bool { return strings.ContainsRune(`=:@'"`, r) }) {
			if piece != word {
				add(&all, piece, false)
			}
		}
	}
	return operands, all
}

type pathRule struct {
	rule
	texts    []string
	patterns []pathPattern // the texts at the judge's site
}

// at judges commands that run at a site.
func (j judge) at(site Site) judge {
	j.site, j.pathRules = &site, slices.Clone(j.pathRules)
	for i, r := range j.pathRules {
		j.pathRules[i].patterns = site.patterns(r.texts)
	}
	return j
}

// find returns the pattern that most surely covers a target. For each target, an exception undoes those before it.
func (r pathRule) find(targets []target) (text string, best certainty) {
	for _, t := range targets {
		by, sure := "", no
		for _, p := range r.patterns {
			if matches := p.match(t); matches != no && p.except {
				sure = no
			} else if matches > sure {
				by, sure = p.text, matches
			}
		}
		if sure > best {
			text, best = by, sure
		}
	}
	return text, best
}
