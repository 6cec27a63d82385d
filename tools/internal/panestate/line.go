package panestate

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/charmbracelet/x/ansi"

	"github.com/panewire/panewire/controlmode/transcript"
	"github.com/panewire/panewire/tools/internal/shell"
)

func lazily(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

var (
	promptSign = lazily(`[$#%>❯➜λ»›][ \x{a0}]`)
	// usedPrompt is stricter, since a banner may hold "40% ", "=> " or "## ".
	usedPrompt = lazily(`([$❯➜λ»›]|[^\d ]%|[^ #]#|[^ =>-]>)[ \x{a0}]`)
	// The continuation prompts of sh and zsh.
	continuation = lazily(`^[a-z ]*> `)
	replPrompt   = lazily(`^(>>>|\.\.\.|\(\w+\)|In \[\d+\]:|\w*(=[#>]|>)) $`)
	question     = lazily(`([?:>$#❯»›] *|[/?].*[\])] *|^\(\w+\) )$`)
)

// isEmptyPrompt reports whether the line looks like a first prompt with nothing typed.
func (s Screen) isEmptyPrompt() bool {
	sign := promptSign().FindStringIndex(s.Before)
	return sign != nil && sign[1] == len(s.Before) && !continuation().MatchString(s.Before) && s.NothingAfter()
}

func (s Screen) hasPromptSign() bool { return promptSign().MatchString(s.Before) }

// TextAfterSign reports that something stands between a prompt's sign and the cursor.
func (s Screen) TextAfterSign() bool {
	sign := promptSign().FindStringIndex(s.Before)
	return sign != nil && sign[1] < len(s.Before)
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
	return strings.HasPrefix(s.After, "   ") && s.Width-ansi.StringWidth(s.Before)%max(s.Width, 1)-ansi.StringWidth(s.After) <= widestMargin
}

// Typed is the text of the line that is not its prompt, as far as that can be told.
func (s Screen) Typed(prompt string) string {
	text := s.Before
	if !s.NothingAfter() {
		text += s.After
	}
	return strings.TrimSpace(continuation().ReplaceAllString(strings.TrimPrefix(text, prompt), ""))
}

// notAPrompt says why the line itself shows that no shell could take a command, or is empty.
func (s Screen) notAPrompt() string {
	switch lower := strings.ToLower(s.Before); {
	case s.Before == "":
		return "where no prompt shows, so a command is running"
	case replPrompt().MatchString(s.Before):
		return "at the prompt of a REPL"
	case strings.HasSuffix(strings.TrimSpace(lower), ":") && strings.Contains(lower, "pass"):
		return "at a password prompt"
	case continuation().MatchString(s.Before):
		return "in a half-typed command"
	}
	return ""
}

// rowAbove is the last row with text before the cursor's.
func (s Screen) rowAbove(rows []transcript.ScreenLine) (transcript.ScreenLine, bool) {
	at := len(rows) - 1
	for at > 0 && strings.TrimSpace(rows[at].Text) == "" {
		at--
	}
	if strings.TrimSpace(s.Before+s.After) != "" {
		at--
	}
	if at < 0 {
		return transcript.ScreenLine{}, false
	}
	return rows[at], true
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
	return slices.ContainsFunc(rows, func(row transcript.ScreenLine) bool { return row.Changed >= from && usedPrompt().MatchString(row.Text) })
}
