// Package tmuxformat makes an untrusted tmux format safe to expand.
//
// A format can start a program in several ways: with #(...), by expanding a value that holds one
// (E and T), through an argument of s, which is expanded twice, and through strftime, which runs
// first and can bring "#" and "(" together. So the format is parsed against a list of what is
// allowed and written anew, with "#" only ever before "{" and nothing that expands a result again.
package tmuxformat

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/panewire/panewire/controlmode/lazy"
)

const (
	maxLength     = 4096
	maxDepth      = 16
	maxExpansions = 128

	// tmux serves nobody while it expands, so the result's size is estimated and bounded.
	variableSize = 100
	loopRounds   = 10
	maxSize      = 1 << 20
)

var (
	errJob = errors.New("#(...) runs a program, which a readonly tool never does; " +
		"use run_command, or write ##( for the text")

	variablePattern = lazy.Regexp(`^[@\w.-]+(\[\d{1,9}\])?$`)
	clipboard       = lazy.Regexp(`\bbuffer_(sample|full)\b`)
	absentTime      = lazy.Regexp(`\b(buffer_created|client_activity|client_created)\b`)
	timeConversion  = lazy.Regexp(`^%[-_0]?[aAbBcCdDeFgGhHIjklmMpPrRsSTuUVwWxXyYzZ]`)
	aliases         = map[byte]string{
		'D': "pane_id", 'F': "window_flags", 'H': "host", 'I': "window_index", 'P': "pane_index",
		'S': "session_name", 'T': "pane_title", 'W': "window_name", 'h': "host_short",
	}
)

// Inert returns a format for display-message that gives what format would, but starts no program
// and takes tmux little time. It can stand inside #{...}. A variable in standIns has that value
// in place of its own, so that no modifier can take a credential apart.
func Inert(format string, standIns map[string]string) (string, error) {
	switch {
	case len(format) > maxLength:
		return "", fmt.Errorf("the format is %d bytes and the limit is %d; ask for less at a time",
			len(format), maxLength)
	case clipboard().MatchString(format):
		return "", errors.New("buffer_sample and buffer_full are out of reach by design, " +
			"since they may hold a person's clipboard")
	case absentTime().MatchString(format):
		return "", fmt.Errorf("%s crashes tmux 3.2a when there is no such buffer or client; leave it out",
			absentTime().FindString(format))
	}
	p := parser{rest: format, standIns: standIns}
	_, err := p.sequence(false)
	return p.out.String(), err
}

type parser struct {
	rest       string
	standIns   map[string]string
	out        strings.Builder
	depth      int
	expansions int
	loops      []string // those that the parser is inside
}

// sequence reads text and expansions up to the end, or up to the "}" of an open expansion. Like the
// other steps it returns an estimate of the result's size.
func (p *parser) sequence(commasDivide bool) (size int, err error) {
	for p.rest != "" && (p.depth == 0 || p.rest[0] != '}') {
		n := 1
		switch conversion := timeConversion().FindString(p.rest); {
		case p.rest[0] == '#':
			n, err = p.hash()
		case conversion != "":
			p.copy(len(conversion))
		case p.take("%%"):
			p.literal("%")
		case p.rest[0] == ',' && commasDivide:
			p.copy(1)
		default:
			p.literal(p.rest[:1])
			p.rest = p.rest[1:]
		}
		if size += n; err != nil {
			return 0, err
		}
	}
	return bounded(size)
}

func bounded(size int) (int, error) {
	if size > maxSize {
		return 0, errors.New("the format's loops, padding and substitutions could keep tmux busy; use fewer")
	}
	return size, nil
}

func (p *parser) take(prefix string) (found bool) {
	p.rest, found = strings.CutPrefix(p.rest, prefix)
	return found
}

func (p *parser) copy(n int) {
	p.out.WriteString(p.rest[:n])
	p.rest = p.rest[n:]
}

func (p *parser) literal(text string) { p.out.WriteString(escape(text, "#%,}")) }

// escape spells each special byte as its number.
func escape(text, special string) string {
	var out strings.Builder
	for i := range len(text) {
		if strings.IndexByte(special, text[i]) >= 0 {
			out.WriteString("#{a:" + strconv.Itoa(int(text[i])) + "}")
		} else {
			out.WriteByte(text[i])
		}
	}
	return out.String()
}

func (p *parser) hash() (int, error) {
	p.rest = p.rest[1:]
	switch {
	case p.take("("):
		return 0, errJob
	case p.take("{"):
		return p.expansion()
	case p.take(","):
		p.literal(",")
	case p.take("}"):
		p.literal("}")
	case p.rest != "" && aliases[p.rest[0]] != "":
		p.rest = aliases[p.rest[0]] + "}" + p.rest[1:]
		return p.expansion()
	default:
		p.take("#")
		p.literal("#")
	}
	return 1, nil
}

// expansion reads what follows "#{".
func (p *parser) expansion() (int, error) {
	p.depth++
	if p.expansions++; p.depth > maxDepth || p.expansions > maxExpansions {
		return 0, fmt.Errorf("a format may hold %d expansions, nested %d deep; ask for less at a time",
			maxExpansions, maxDepth)
	}
	defer func(outer int) { p.depth, p.loops = p.depth-1, p.loops[:outer] }(len(p.loops))
	p.out.WriteString("#{")
	mods, err := p.modifiers()
	if err != nil {
		return 0, err
	}
	size, err := p.body(mods)
	if err != nil {
		return 0, err
	}
	if !p.take("}") {
		return 0, errors.New(`a "#{" is not closed; add "}", or write "##{" for the text`)
	}
	p.out.WriteByte('}')
	for _, m := range mods {
		if size, err = bounded(max(size, m.width) * m.growth); err != nil {
			return 0, err
		}
	}
	return size, nil
}

func (p *parser) body(mods []modifier) (int, error) {
	text, _, _ := strings.Cut(p.rest, "}")
	for _, m := range mods {
		if err := m.checkBody(text); err != nil {
			return 0, err
		}
	}
	switch {
	case len(mods) == 1 && mods[0].name == "l":
		return p.literalBody()
	case slices.ContainsFunc(mods, modifier.takesFormat), strings.HasPrefix(text, "?"),
		len(mods) > 0 && strings.Contains(text, "#{"):
		// A second format for the current session crashes tmux when it finds no client, so there a comma is text.
		return p.sequence(!slices.ContainsFunc(mods, func(m modifier) bool { return m.name == "S" }))
	case variablePattern().MatchString(text):
		if value, ok := p.standIns[text]; ok {
			p.rest = p.rest[len(text):]
			stand := "?" + text + "," + escape(value, "#%,}") + ","
			if len(mods) > 0 {
				stand = "#{" + stand + "}"
			}
			p.out.WriteString(stand)
			return variableSize, nil
		}
		p.copy(len(text))
		return variableSize, nil
	}
	return 0, fmt.Errorf("#{%.60s} is not a variable, a condition or one of the modifiers that are allowed: %s",
		text, allowed)
}

// literalBody writes the body of l as plain text, in the branch of a condition that is always taken.
func (p *parser) literalBody() (int, error) {
	open, size := 0, 0
	p.out.WriteString("?0,,")
	for ; p.rest != "" && (open > 0 || p.rest[0] != '}'); size++ {
		width := 1
		switch {
		case strings.HasPrefix(p.rest, "#{"):
			open++
		case p.rest[0] == '}':
			open--
		case len(p.rest) > 1 && p.rest[0] == '#' && strings.IndexByte(",#}:", p.rest[1]) >= 0:
			if width = 2; open == 0 {
				p.rest, width = p.rest[1:], 1
			}
		}
		p.literal(p.rest[:width])
		p.rest = p.rest[width:]
	}
	return size, nil
}
