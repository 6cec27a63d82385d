package tmuxformat

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/panewire/panewire/controlmode/lazy"
)

// allowed lists the modifiers that are safe, and that every supported tmux has.
const allowed = "a b d l n q t w = p s e m C N S W P == != < > <= >= && ||"

const (
	maxPadding  = 1000
	maxRegex    = 200
	maxRepeats  = 4
	punctuation = "/|!~^+*&@,.'\"`"
)

var (
	// plainModifier matches the modifiers that hold no free text, and so are copied as they are.
	plainModifier = lazy.Regexp(
		`^(?:[abdnwSWP<>]|[=!<>]=|&&|\|\||q(?:/e/?)?|t(?:/p/?)?|N(?:/[sw]/?)?|[mC](?:/[ri]{1,2}/?)?|` +
			`=/?-?\d{1,4}|p/?-?\d{1,4}|e\|(?:[-+*/m<>]|[=!<>]=)(?:\|f?(?:\|\d{1,2})?)?\|?)[;:]`)
	remainder      = lazy.Regexp(`^e\|%%?`)
	markedTrim     = lazy.Regexp(`^=/(-?\d{1,4})/([^/#{}:;]*)/?[;:]`)
	customTime     = lazy.Regexp(`^t/f/((?:#:|[^/#{}:;])+)/?[;:]`)
	timeVariable   = lazy.Regexp(`^[a-z]+_(activity|created|last_attached|(dead_|start_)?time)$`)
	strftimeLetter = lazy.Regexp(`%[-_0]?[A-Za-z]`)
	expandsAgain   = lazy.Regexp(`^[ET][;:]`)

	// tameRegex allows no back-reference, counted repeat or repeated group, on which the C library
	// can take for ever or overflow its stack.
	tameRegex = lazy.Regexp(
		`^(?:(?:[^\\\[(){}|^$*+?]|\\[[:punct:]]|\[\^?\]?(?:\[:[a-z]+:\]|[^\[\]])*\])[*+?]?|[(|^$]|\)\??)*$`)
)

// modifier is one modifier of an expansion, with what it can do to the result's size.
type modifier struct {
	name   string // as written, without its arguments if they are free text
	width  int
	growth int
}

// takesFormat reports that the body is a format, and not a variable's name.
func (m modifier) takesFormat() bool {
	return strings.IndexByte("aemCNSWP<>!&|", m.name[0]) >= 0 || m.name == "=="
}

func (m modifier) checkBody(body string) error {
	switch searches := m.name[0] == 'm' || m.name[0] == 'C'; {
	case m.name[0] == 't' && !timeVariable().MatchString(body):
		// tmux prints uninitialised memory for a number that is no date.
		return errors.New("the t modifier takes only tmux's own times, such as #{t:session_created}")
	case searches && strings.Contains(m.name, "r"):
		if m.name[0] == 'm' {
			body, _, _ = strings.Cut(body, ",")
		}
		if strftimeLetter().MatchString(body) {
			return errors.New("strftime would rewrite a % before a letter in a regular expression; write [%]")
		}
		return checkRegex(body)
	}
	return nil
}

func checkRegex(pattern string) error {
	repeats := strings.Count(pattern, "*") + strings.Count(pattern, "+") + strings.Count(pattern, "?")
	if len(pattern) > maxRegex || repeats > maxRepeats || strings.Contains(pattern, "#") ||
		!tameRegex().MatchString(pattern) {
		return fmt.Errorf("the regular expression %.60q could hang tmux: "+
			"give plain text of up to %d bytes with at most %d repeats, "+
			"and no #, back-reference, {n} or repeated group", pattern, maxRegex, maxRepeats)
	}
	return nil
}

// modifiers reads and writes an expansion's modifiers, if it has any, and the colon after them.
func (p *parser) modifiers() ([]modifier, error) {
	if p.take("l:") {
		return []modifier{{name: "l", growth: 1}}, nil
	}
	var mods []modifier
	for {
		m, err := p.modifier()
		switch {
		case err != nil:
			return nil, err
		case m.name == "" && mods == nil:
			return nil, nil
		case m.name == "":
			return nil, fmt.Errorf("%.30q does not start with one of the modifiers that are allowed: %s",
				p.rest, allowed)
		}
		mods = append(mods, m)
		last := p.rest[0] == ':'
		if p.copy(1); last {
			return mods, nil
		}
	}
}

// modifier reads one modifier up to the ";" or ":" after it. Its name is empty if there is none.
func (p *parser) modifier() (modifier, error) {
	if expandsAgain().MatchString(p.rest) {
		return modifier{}, errors.New("the E and T modifiers expand a value again, which would run any #(...) in it; " +
			"ask for the value itself")
	}
	p.rest = remainder().ReplaceAllLiteralString(p.rest, "e|m")
	if match := plainModifier().FindString(p.rest); match != "" {
		name := match[:len(match)-1]
		p.copy(len(name))
		return p.weigh(name)
	}
	if match := markedTrim().FindStringSubmatch(p.rest); match != nil {
		p.replace(match[0], "=/"+match[1]+"/"+escape(match[2], "%"))
		return modifier{name: "=", width: len(match[2]), growth: 2}, nil
	}
	if match := customTime().FindStringSubmatch(p.rest); match != nil {
		p.replace(match[0], "t/f/"+escape(strings.NewReplacer("#:", ":", "%%", "%").Replace(match[1]), "%:"))
		return modifier{name: "t", growth: 5}, nil
	}
	if len(p.rest) > 1 && p.rest[0] == 's' && strings.IndexByte(punctuation, p.rest[1]) >= 0 {
		return p.substitution()
	}
	return modifier{}, nil
}

// replace writes spelling for the modifier at the start of the rest. match includes its separator.
func (p *parser) replace(match, spelling string) {
	p.out.WriteString(spelling)
	p.rest = p.rest[len(match)-1:]
}

func (p *parser) weigh(name string) (modifier, error) {
	m := modifier{name: name, growth: 1}
	switch name[0] {
	case 'S', 'W', 'P':
		if slices.Contains(p.loops, name) {
			return m, fmt.Errorf("a %s loop inside another could keep tmux busy; use one of each", name)
		}
		p.loops, m.growth = append(p.loops, name), loopRounds
	case 'p':
		if m.width, _ = strconv.Atoi(strings.TrimLeft(name, "p/-")); m.width > maxPadding {
			return m, fmt.Errorf("padding is limited to %d columns", maxPadding)
		}
	case 'q':
		m.growth = 2
	}
	return m, nil
}

// substitution reads s/pattern/replacement/flags. tmux expands its arguments twice, so they must be plain text.
func (p *parser) substitution() (modifier, error) {
	end := strings.IndexAny(p.rest, ":;")
	text, divider := p.rest[:max(end, 2)], p.rest[1:2]
	args := strings.Split(text[2:], divider)
	if end < 0 || strings.ContainsAny(text, "#{}") || len(args) < 2 || len(args) > 3 || args[0] == "" ||
		len(args) == 3 && args[2] != "" && args[2] != "i" ||
		strings.HasSuffix(strings.ReplaceAll(args[1], `\\`, ""), `\`) {
		return modifier{}, errors.New("a substitution must read s/pattern/replacement/, " +
			"in plain text without # { } : or ;")
	}
	if err := checkRegex(args[0]); err != nil {
		return modifier{}, err
	}
	p.replace(p.rest[:end+1], escape(strings.ReplaceAll(text, "%", "%%"), "%"))
	return modifier{name: "s", growth: len(args[1]) + 1}, nil
}
