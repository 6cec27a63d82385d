package shell

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"mvdan.cc/sh/v3/syntax"
)

// HandoverKeys make a shell that panewire started read its [HandoverFile].
const HandoverKeys = "\x1b[7770~\x1b[7771~"

// resetScreen leaves the alternate screen, which a program that is killed leaves on.
const resetScreen = "\x1b[?1049l"

// Setup brings a shell into a client's context.
type Setup struct {
	Dir     string // may be empty
	Changes Changes
}

// Script is a [HandoverFile] that does only that, and then has the shell write its report.
func (s Setup) Script() []byte { return []byte(s.commands() + "__pw_save\n") }

func (s Setup) commands() string {
	var b strings.Builder
	s.Changes.writeDefinitions(&b, false)
	s.Changes.write(&b)
	if s.Changes.writeDefinitions(&b, true); s.Dir != "" {
		fmt.Fprintf(&b, "__pw_go %s\n", word(s.Dir))
	}
	return b.String()
}

// Handover is a command for a shell that panewire started. It goes round the line editor.
type Handover struct {
	Setup
	ID          string // for its marks
	Text        string
	Description string // for the person
	Within      string // a directory for this command only
	Remember    bool   // it goes into the shell's history
	ResetScreen bool
}

// Script returns the [HandoverFile]. Subshell says why the command runs in a child of the shell, or is empty.
func (h Handover) Script(d Dialect) (script []byte, subshell string, err error) {
	if strings.Contains(h.Text, "\x00") {
		return nil, "", errNUL
	}
	text, e, grouped := h.Text, effectsOf(d, h.Text), false
	if d == Zsh {
		text = withZshNames(text)
	}
	if e.lasting != "" {
		text = "(__pw_child && :; builtin eval -- " + word(text) + ")"
	} else if e.unsetFails && d == Bash && CheckSyntax("{ "+text+"\n}") == nil {
		// After that error an interactive bash drops only the command that it is in, and goes on with the next line.
		text, grouped = "{ "+text+"\n{ __pw_whole && :; } 2>/dev/null; }", true
	}
	setup, shown, remembered := h.commands(), h.shown(), ""
	if h.Within != "" {
		setup += "__pw_back=$PWD && __pw_go " + dirWord(h.Within)
	}
	if h.ResetScreen {
		shown = "\n" + resetScreen + shown
	}
	if h.Remember {
		remembered = h.Text
	}
	// The trap that keeps bash alive under "set -e" would keep "(cd x;
	// server) &" from becoming the server, whose id $! then is not.
	forks := e.forks && !e.endsShell && !e.sources && !strings.Contains(h.Text, "trap")
	const format = "__pw_code=%s\n__pw_shown=%s __pw_remember=%s __pw_setup=%s\n" +
		"__pw_late=%s __pw_errtrace=%s __pw_forks=%s __pw_grouped=%s __pw_defines=%s __pw_assigns=(%s)\n" +
		"__pw_any_program=%s __pw_next=%s\n"
	return fmt.Appendf(nil, format, word(text), word(shown), word(remembered), word(setup),
		flag(e.lateOutput), flag(e.errTrace || e.sources), flag(forks), flag(grouped),
		flag(e.defines || e.sources), e.assigns, flag(e.anyProgram), h.ID), e.lasting, nil
}

// withZshNames has a command read zsh's pipestatus where it says PIPESTATUS, which there would be empty.
func withZshNames(text string) string {
	const name = "PIPESTATUS"
	if !strings.Contains(text, name) || !utf8.ValidString(text) {
		return text
	}
	file, err := parse(Bash, text)
	if err != nil {
		return text
	}
	changed := []byte(text)
	for node := range syntax.Preorder(file) {
		if exp, ok := node.(*syntax.ParamExp); ok && exp.Param != nil && exp.Param.Value == name {
			if at := exp.Param.Pos().Offset(); strings.HasPrefix(text[at:], name) {
				copy(changed[at:], strings.ToLower(name))
			}
		}
	}
	return string(changed)
}

// shown is the command as the pane draws it. A long one loses its middle, which would push all else off the screen.
func (h Handover) shown() string {
	const head, tail, longestLine = 30, 5, 1000
	lines := strings.Split(strings.Trim(h.Text, "\n"), "\n")
	if len(lines) > head+tail+1 {
		lines = append(append(lines[:head:head], fmt.Sprintf("[... %d more lines ...]", len(lines)-head-tail)),
			lines[len(lines)-tail:]...)
	}
	if h.Within != "" {
		lines[len(lines)-1] += "  # in " + h.Within
	}
	if h.Description != "" {
		lines[len(lines)-1] += "  # " + h.Description
	}
	for i, line := range lines {
		if len(line) > longestLine {
			line = line[:longestLine] + "[...]"
		}
		// No text may move the cursor, hide itself or pass for a mark.
		lines[i] = strings.Map(func(r rune) rune {
			if r != '\t' && !unicode.IsGraphic(r) {
				return '?'
			}
			return r
		}, line)
	}
	return strings.Join(lines, "\n")
}
