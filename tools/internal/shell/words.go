package shell

import (
	"slices"
	"strings"
)

// simpleCommand is a command as far as quotes and separators alone reveal it.
// That is all we know of fish, and of text that the parser rejects.
type simpleCommand struct {
	words    []string
	inParens bool
}

// splitter cuts text into simple commands.
type splitter struct {
	fish     bool
	commands []simpleCommand
	words    []string
	word     []byte
	inWord   bool
	outer    [][]string // the commands that open parentheses interrupted
}

func splitCommands(text string, fish bool) []simpleCommand {
	s := splitter{fish: fish}
	for text != "" {
		text = s.next(text)
	}
	s.endCommand()
	for len(s.outer) > 0 {
		s.closeParen()
		s.endCommand()
	}
	return s.commands
}

// next takes one token or character and returns the rest of text.
func (s *splitter) next(text string) string {
	c, rest := text[0], text[1:]
	switch {
	case c == '\'' || c == '"':
		return s.quoted(c, rest)
	case c == '\\' && rest != "":
		if rest[0] != '\n' {
			s.add(rest[0])
		}
		return rest[1:]
	case c == '#' && !s.inWord:
		_, rest, _ = strings.Cut(rest, "\n")
		s.endCommand()
	case c == ' ' || c == '\t' || c == '\r':
		s.endWord()
	case c == '<' || c == '>':
		s.endWord()
		s.add(c)
		return strings.TrimPrefix(rest, "&")
	case c == '\n' || c == ';' || c == '&' || c == '|':
		s.endCommand()
	case c == '(':
		s.endWord()
		s.outer, s.words = append(s.outer, s.words), nil
	case c == ')':
		s.endCommand()
		s.closeParen()
	default:
		s.add(c)
	}
	return rest
}

func (s *splitter) quoted(quote byte, text string) string {
	escapable := `\"$`
	if quote == '\'' {
		escapable = ""
		if s.fish {
			escapable = `\'`
		}
	}
	s.inWord = true
	for i := 0; i < len(text); i++ {
		if text[i] == quote {
			return text[i+1:]
		}
		if text[i] == '\\' && i+1 < len(text) && strings.IndexByte(escapable, text[i+1]) >= 0 {
			i++
		}
		s.add(text[i])
	}
	return ""
}

func (s *splitter) add(c byte) {
	s.word, s.inWord = append(s.word, c), true
}

func (s *splitter) endWord() {
	if s.inWord {
		s.words = append(s.words, string(s.word))
	}
	s.word, s.inWord = s.word[:0], false
}

func (s *splitter) endCommand() {
	if s.endWord(); len(s.words) > 0 {
		s.commands = append(s.commands, simpleCommand{s.words, len(s.outer) > 0})
	}
	s.words = nil
}

// closeParen goes back to the interrupted command. With none, the parenthesis
// ended a pattern of a case statement.
func (s *splitter) closeParen() {
	if last := len(s.outer) - 1; last >= 0 {
		s.words, s.outer = append(s.outer[last], expansion), s.outer[:last]
	}
}

// leadIns are the keywords that another command follows.
var leadIns = strings.Fields("! and begin do elif else if not or then time until while")

// split returns the keywords and assignments before a command, and the command.
func (c simpleCommand) split() (lead, words []string) {
	// A brace starts a command anywhere: "f() { exit; }", "if [[ x ]] { exit }".
	start := slices.Index(c.words, "{") + 1
	for start < len(c.words) && (slices.Contains(leadIns, c.words[start]) || strings.Contains(c.words[start], "=")) {
		start++
	}
	return c.words[:start], c.words[start:]
}

// blockChange is how many of fish's blocks the command opens or closes.
func (c simpleCommand) blockChange() int {
	lead, words := c.split()
	change := 0
	for i, word := range lead {
		if word == "begin" || word == "while" || word == "if" && (i == 0 || lead[i-1] != "else") {
			change++
		}
	}
	if len(words) > 0 {
		switch words[0] {
		case "for", "function", "switch":
			change++
		case "end":
			change--
		}
	}
	return change
}

// wordByWord notes the effects of commands that have no syntax tree.
func (a *analysis) wordByWord(commands []simpleCommand, in scope) {
	for i := 0; i < len(commands); i++ {
		_, words := commands[i].split()
		if a.dialect == Fish && len(words) > 1 && words[0] == "function" {
			start := i + 1
			for depth := 1; depth > 0 && i+1 < len(commands); i++ {
				depth += commands[i+1].blockChange()
			}
			body := commands[start : i+1]
			a.define(words[1], func(in scope) { a.wordByWord(body, in) })
			continue
		}
		here := in
		// fish has no subshells: exec in a substitution replaces the shell.
		here.inChild = in.inChild || commands[i].inParens && a.dialect != Fish
		a.call(withoutRedirections(words), here)
	}
}

// withoutRedirections cuts words at the first redirection and its descriptor.
func withoutRedirections(words []string) []string {
	at := slices.IndexFunc(words, func(word string) bool {
		return strings.HasPrefix(word, "<") || strings.HasPrefix(word, ">")
	})
	if at < 0 {
		return words
	}
	if at > 0 && strings.Trim(words[at-1], "0123456789") == "" {
		at--
	}
	return words[:at]
}
