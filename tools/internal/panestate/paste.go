package panestate

import (
	"strings"
	"unicode/utf8"

	"github.com/panewire/panewire/controlmode/lazy"
)

// This file decides how text and the Enter behind it are sent. The processes may not have been sampled, as over ssh.

// longestTyped is the longest text that is typed; longer text goes as a paste.
const longestTyped = 200

// Paste says whether a message's text goes as a paste.
type Paste string

// Any other value leaves the choice to [Sampled.Pastes].
const (
	PasteAlways Paste = "always"
	PasteNever  Paste = "never"
)

var (
	// debuggerPrompt is one such as "(gdb) ", by which gdb is known where its process cannot be seen.
	debuggerPrompt = lazy.Regexp(`^(\(\w+\)|gef➤ |pwndbg>|gdb-peda\$) $`)
	// composerPrompt is the bare sign before a chat-style program's input.
	composerPrompt = lazy.Regexp(`^[\s│┃|]*[>›▌][ \x{a0}]`)
)

// Pastes decides for one text. An escape could end a paste early, tmux cannot paste NUL,
// and gdb takes pasted lines for one command.
func (s Sampled) Pastes(text string, choice Paste) bool {
	switch {
	case choice == PasteAlways || choice == PasteNever:
		return choice == PasteAlways && text != ""
	case strings.ContainsAny(text, "\x00\x1b"), s.ReadsLines():
		return false
	case !strings.Contains(text, "\n"):
		return len(text) > longestTyped
	}
	return !debuggerPrompt().MatchString(s.Screen.Before) && !strings.Contains(s.Processes.Leader.Name, "gdb")
}

// ReadsLines reports a terminal in line mode, where the answer to one line would overtake an Enter that is sent apart.
func (s Sampled) ReadsLines() bool { return !s.Screen.Paste && s.Processes.Modes.Canonical }

// SwallowsEnter reports a program that may be chat-style, and take an Enter right behind fast keys for part of a paste.
// Drawn says that it draws a screen rather than prints lines.
func (s Sampled) SwallowsEnter(drawn bool) bool {
	// Some programs draw a cursor of their own, and leave the real one below their box.
	looksIt := drawn || composerPrompt().MatchString(s.Screen.Before) || s.Screen.Paste && s.Screen.Before == ""
	switch modes := s.Processes.Modes; {
	case s.Processes.Root.PID == 0:
		return looksIt
	case modes.Canonical, s.Foreground.Shell:
		return false
	case modes.Signals && s.Screen.Before != "": // The line editors of REPLs leave Ctrl-C to the terminal.
		return looksIt
	}
	return looksIt || !s.Relayed
}

// MayActOn reports that text is one key, which the program may take for a whole answer.
func (s Sampled) MayActOn(text string) bool {
	return utf8.RuneCountInString(text) == 1 && s.Kind != Prompt && !s.ReadsLines()
}

// HasActedOn reports that it has, so that an Enter would answer whatever comes next.
func (s Sampled) HasActedOn(key string, before Sampled, lineEnded bool) bool {
	added, stands := strings.CutPrefix(s.Screen.Before, before.Screen.Before)
	switch {
	case before.Screen.Alternate:
		return !s.Screen.Alternate
	case s.ReadsLines() && before.Processes.Root.PID != 0: // Over ssh the earlier modes may not be known.
		return true
	case strings.HasSuffix(s.Screen.Before, key):
		return false
	}
	// A password shows as a star or not at all. A program that parks the cursor below its box redraws whole lines.
	return !stands || utf8.RuneCountInString(added) > 1 || lineEnded && before.Screen.Before != ""
}
