// Package match finds patterns in a pane's transcript as it grows, and tells
// the echo of input from the answer to it.
package match

import (
	"bytes"
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"
)

const (
	maxPatterns     = 64
	maxPatternBytes = 4096
)

// Set is the patterns of one wait. It is safe for concurrent use.
type Set struct {
	patterns []pattern // stop patterns first: on one line, a failure outranks a success
}

type pattern struct {
	re       *regexp.Regexp
	needle   []byte // lower-case text that every match holds; empty if there is none
	index    int    // in the caller's list; -1 for any output
	stop     bool
	greedy   bool // more text could change the match
	anchored bool // it mentions the start of the line
}

// Options say how to read patterns.
type Options struct {
	Regex     bool
	MatchCase bool
	// AnyOutput makes any output a hit when there are no patterns.
	AnyOutput bool
}

var anyOutput = sync.OnceValue(func() pattern { return pattern{re: regexp.MustCompile(`\S|^$`), index: -1} })

// Compile checks and compiles patterns and stop patterns.
func Compile(patterns, stop []string, options Options) (*Set, error) {
	set := &Set{}
	if err := set.add("stop", stop, options); err != nil {
		return nil, err
	}
	if err := set.add("patterns", patterns, options); err != nil {
		return nil, err
	}
	if len(patterns) == 0 && options.AnyOutput {
		set.patterns = append(set.patterns, anyOutput())
	}
	return set, nil
}

// AnyOutput is the set that any output but an echo matches.
func AnyOutput() *Set { return &Set{patterns: []pattern{anyOutput()}} }

// Stops is the set of only the stop patterns, or nil if there are none.
func (s *Set) Stops() *Set {
	if s == nil || !slices.ContainsFunc(s.patterns, func(p pattern) bool { return p.stop }) {
		return nil
	}
	return &Set{patterns: slices.DeleteFunc(slices.Clone(s.patterns), func(p pattern) bool { return !p.stop })}
}

func (s *Set) add(argument string, sources []string, options Options) error {
	if len(sources) > maxPatterns {
		return fmt.Errorf("%s has %d entries and the limit is %d; join some with | and regex=true",
			argument, len(sources), maxPatterns)
	}
	for i, source := range sources {
		p, err := compile(source, options)
		if err != nil {
			return fmt.Errorf("%s[%d] %w", argument, i, err)
		}
		p.index, p.stop = i, argument == "stop"
		s.patterns = append(s.patterns, p)
	}
	return nil
}

func compile(source string, options Options) (pattern, error) {
	switch {
	case source == "":
		return pattern{}, fmt.Errorf("is empty and would match anything; give some text, or leave it out")
	case len(source) > maxPatternBytes:
		return pattern{}, fmt.Errorf("is %d bytes and the limit is %d; use a shorter part of it",
			len(source), maxPatternBytes)
	}
	if !options.Regex {
		source = regexp.QuoteMeta(source)
	}
	tree, err := syntax.Parse(source, syntax.Perl)
	if err != nil {
		return pattern{}, fmt.Errorf("is not a valid regular expression (RE2: no lookaround or backreferences): %w",
			err)
	}
	if needs(tree, func(text string) bool { return strings.ContainsAny(text, "\r\n") }) {
		return pattern{}, fmt.Errorf("holds a line break, but patterns match within one line; " +
			"use one line of it, or $ with regex=true")
	}
	if !options.MatchCase {
		source = "(?i)" + source
	}
	re, err := regexp.Compile(source)
	if err != nil {
		return pattern{}, fmt.Errorf("cannot be compiled: %w", err)
	}
	return pattern{
		re: re, needle: needleOf(tree),
		greedy: options.Regex && tree.Op != syntax.OpLiteral, anchored: mentionsStart(tree),
	}, nil
}

// needs calls accept on the literals that every match of tree holds, until it returns true.
func needs(tree *syntax.Regexp, accept func(string) bool) bool {
	switch tree.Op {
	case syntax.OpLiteral:
		return accept(string(tree.Rune))
	case syntax.OpConcat, syntax.OpCapture, syntax.OpPlus:
		return slices.ContainsFunc(tree.Sub, func(sub *syntax.Regexp) bool { return needs(sub, accept) })
	}
	return false
}

// needleOf picks the longest ASCII text that every match holds,
// so that most output never reaches the regular expression.
func needleOf(tree *syntax.Regexp) []byte {
	longest := ""
	needs(tree, func(text string) bool {
		for run := range strings.FieldsFuncSeq(text, func(r rune) bool { return r >= utf8.RuneSelf }) {
			if len(run) > len(longest) {
				longest = run
			}
		}
		return false
	})
	return bytes.ToLower([]byte(longest))
}

func mentionsStart(tree *syntax.Regexp) bool {
	return tree.Op == syntax.OpBeginText || tree.Op == syntax.OpBeginLine ||
		slices.ContainsFunc(tree.Sub, mentionsStart)
}

// couldGrow reports whether a line ends inside a word, and one more digit or letter would be part of a match.
func (p *pattern) couldGrow(line []byte) bool {
	if !p.greedy || bytes.HasSuffix(line, []byte(" ")) {
		return false
	}
	return slices.ContainsFunc([]byte("0a"), func(next byte) bool {
		all := p.re.FindAllIndex(append(slices.Clip(line), next), -1)
		return len(all) > 0 && all[len(all)-1][0] < len(line) && all[len(all)-1][1] > len(line)
	})
}

// couldMatch is false when lower-cased text certainly holds no match.
func (s *Set) couldMatch(folded []byte) bool {
	return slices.ContainsFunc(s.patterns, func(p pattern) bool { return bytes.Contains(folded, p.needle) })
}

// Matches reports whether a pattern, and whether a stop pattern, matches one of the lines.
func (s *Set) Matches(lines []string) (pattern, stop bool) {
	for _, p := range s.patterns {
		if p.index >= 0 && p.count(lines) > 0 {
			pattern, stop = pattern || !p.stop, stop || p.stop
		}
	}
	return pattern, stop
}

func (p pattern) count(lines []string) int {
	n := 0
	for _, line := range lines {
		if line != "" && p.re.MatchString(line) {
			n++
		}
	}
	return n
}

// fold lower-cases ASCII only, which keeps every offset.
func fold(dst, text []byte) []byte {
	dst = append(dst[:0], text...)
	for i, b := range dst {
		if 'A' <= b && b <= 'Z' {
			dst[i] += 'a' - 'A'
		}
	}
	return dst
}
