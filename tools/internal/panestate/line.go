package panestate

import (
	"cmp"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/panewire/panewire/controlmode/lazy"
	"github.com/panewire/panewire/controlmode/transcript"
	"github.com/panewire/panewire/tools/internal/shell"
)

var (
	promptSign = lazy.Regexp(`[$#%>❯➜λ»›][ \x{a0}]`)
	// usedPrompt is stricter, since a banner may hold "40% ", "=> " or "## ".
	usedPrompt = lazy.Regexp(`([$❯➜λ»›]|[^\d ]%|[^ #]#|[^ =>-]>)[ \x{a0}]`)
	// partialLine is how zsh marks output that ends in no newline, before it runs its prompt's hooks.
	partialLine = lazy.Regexp(`[%#]  +$`)
	// The continuation prompts of sh and zsh.
	continuation = lazy.Regexp(`^[a-z ]*> `)
	replPrompt   = lazy.Regexp(`^(>>>|\.\.\.|\(\w+\)|In \[\d+\]:|\w*(=[#>]|>)) $`)
	// laterPrompt is what a continuation prompt of a person's own may look like,
	// and plainSign a sign that only ever ends a prompt.
	laterPrompt = lazy.Regexp(`^[^\pL\pN]*$|[>:.] ?$`)
	plainSign   = lazy.Regexp(`[$#%>❯][ \x{a0}].*[^$#%>❯ \x{a0}]\s*$`)
	promptLike  = lazy.Regexp(`\S.*[^\pL\pN]$`)
	question    = lazy.Regexp(`([?:>$#❯»›] *|[/?].*[\])] *|^\(\w+\) )$`)
)

// isEmptyPrompt reports whether the line looks like a first prompt with nothing typed.
func (s Screen) isEmptyPrompt() bool {
	sign := promptSign().FindStringIndex(s.Before)
	return sign != nil && sign[1] == len(s.Before) && !continuation().MatchString(s.Before) && s.NothingAfter()
}

// isUntouched reports a first prompt of any shape, by the way in which it came: what a person types comes later.
// Only what was typed ahead comes with it, and that seldom ends as a prompt does.
func (s Screen) isUntouched(e Editor) bool {
	first := e.Lines == 1 || !laterPrompt().MatchString(s.Before)
	return first && s.NothingAfter() && s.Before != "" &&
		(e.Silent || e.AtOnce && promptLike().MatchString(s.Before) && !plainSign().MatchString(s.Before))
}

// afterPrompt is the part of a line that follows its prompt's sign, or all of it.
func afterPrompt(line string) string {
	if sign := promptSign().FindStringIndex(line); sign != nil {
		line = line[sign[1]:]
	}
	return strings.TrimSpace(line)
}

func (s Screen) hasPromptSign() bool { return promptSign().MatchString(s.Before) }

// textAfterSign reports that something stands between a prompt's sign and the cursor.
func (s Screen) textAfterSign() bool {
	sign := promptSign().FindStringIndex(s.Before)
	return sign != nil && sign[1] < len(s.Before)
}

// AfterSign is the best guess at what has been typed, where the prompt is not known.
func (s Screen) AfterSign() string {
	if sign := promptSign().FindStringIndex(s.Before); sign != nil {
		s.Before = s.Before[sign[1]:]
	}
	if s.NothingAfter() {
		return s.Before
	}
	return s.Before + s.After
}

// asksPassword goes by the line's words alone.
func (s Screen) asksPassword() bool {
	lower := strings.ToLower(s.Before)
	return strings.HasSuffix(strings.TrimSpace(lower), ":") && strings.Contains(lower, "pass")
}

func (s Screen) isQuestion() bool {
	const longest = 200
	return question().MatchString(s.Before[max(0, len(s.Before)-longest):])
}

// NothingAfter reports that no text follows the cursor, but for a prompt on the right.
func (s Screen) NothingAfter() bool {
	const widestMargin = 4
	if strings.TrimSpace(s.After) == "" {
		return true
	}
	return strings.HasPrefix(s.After, "   ") &&
		s.Width-ansi.StringWidth(s.Before)%max(s.Width, 1)-ansi.StringWidth(s.After) <= widestMargin
}

// discarded compares a line with the fresh prompt that Ctrl-C has led to, which may differ from the
// one before by a status or a clock. It returns the text that was typed, if there was any.
func (s Screen) discarded(fresh string) (text string, typed bool) {
	text = s.Before
	if !s.NothingAfter() {
		text += s.After
	}
	rest, same := strings.CutPrefix(text, fresh)
	switch {
	case same && fresh != "":
		text = rest
	case continuation().MatchString(text):
		return strings.TrimSpace(continuation().ReplaceAllString(text, "")), true
	case fresh != "" && s.NothingAfter() && isSamePrompt(text, fresh):
		return "", false
	default:
		return afterPrompt(text), true
	}
	return strings.TrimSpace(text), text != ""
}

// isSamePrompt reports that text is the fresh prompt but for a status or a clock.
func isSamePrompt(text, fresh string) bool {
	ending := strings.TrimLeft(fresh[max(0, len(fresh)-2):], "0123456789")
	asShort := len(strings.Fields(text)) <= len(strings.Fields(fresh))+1
	return !plainSign().MatchString(text) && strings.HasSuffix(text, ending) &&
		(asShort && !laterPrompt().MatchString(text) || laterPrompt().MatchString(fresh))
}

// notAPrompt says why the line itself shows that no shell could take a command, or is empty.
func (s Screen) notAPrompt() string {
	switch {
	case s.Before == "":
		return "where no prompt shows, so a command is running"
	case replPrompt().MatchString(s.Before):
		return "at the prompt of a REPL"
	case s.asksPassword():
		return "at a password prompt"
	case continuation().MatchString(s.Before):
		return "in a half-typed command"
	}
	return ""
}

// rowsAbove is the rows before the cursor's, without the blank ones at their end.
func (s Screen) rowsAbove(rows []transcript.ScreenLine) []transcript.ScreenLine {
	for len(rows) > 0 && strings.TrimSpace(rows[len(rows)-1].Text) == "" {
		rows = rows[:len(rows)-1]
	}
	if len(rows) > 0 && strings.TrimSpace(s.Before+s.After) != "" {
		return rows[:len(rows)-1]
	}
	return rows
}

// answers reports that the line above is another prompt, with a command that runs the shell's read.
func (s Screen) answers(above string) bool {
	if strings.HasPrefix(above, "#") || !strings.Contains(above, "read") && !strings.Contains(above, "vared") {
		return false
	}
	sign := promptSign().FindStringIndex(above)
	return sign != nil && !strings.HasPrefix(s.Before, above[:sign[1]]) && shell.ReadsTerminal(above[sign[1]:])
}

func showsPrompt(rows []transcript.ScreenLine, from transcript.Pos) bool {
	return slices.ContainsFunc(rows, func(row transcript.ScreenLine) bool {
		return row.Changed >= from && usedPrompt().MatchString(row.Text) && !partialLine().MatchString(row.Text)
	})
}

// LastCommand finds a command's line among those that end with its output, by its text or, if that is not known,
// by a prompt. Column is where the output ended, after which a prompt may stand.
// Whole is false if the line is not there.
func LastCommand(lines []string, text string, column int) (command string, output []string, whole bool) {
	if n := len(lines) - 1; column > 0 && n >= 0 {
		lines[n] = ansi.Truncate(lines[n], column, "")
	}
	last := strings.TrimSpace(text[strings.LastIndexByte(text, '\n')+1:])
	for at, line := range slices.Backward(lines) {
		line = strings.TrimSpace(line)
		typed := usedPrompt().MatchString(line+" ") && (text == "" || strings.HasPrefix(afterPrompt(line), last))
		if typed || text != "" &&
			(strings.HasSuffix(line, " "+last) && promptSign().MatchString(line) || line == last && last != text) {
			return cmp.Or(text, afterPrompt(line)), lines[at+1:], true
		}
	}
	return text, nil, false
}
