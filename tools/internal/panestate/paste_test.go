package panestate_test

import (
	"strings"
	"testing"

	"github.com/panewire/panewire/controlmode/host"
	. "github.com/panewire/panewire/tools/internal/panestate"
	"github.com/panewire/panewire/tools/internal/shell"
)

var (
	inPython = Foreground{Process: host.Process{PID: 4, Name: "python3", Args: []string{"python3"}}}

	lineMode, editorMode, rawMode = host.Modes{Canonical: true, Signals: true}, host.Modes{Signals: true}, host.Modes{}
)

// seen is a sample that has found a job of bash's.
func seen(kind Kind, front Foreground, line string, modes host.Modes) Sampled {
	s := sampled(kind, front, line)
	s.Processes = host.State{Root: bash, Leader: front.Process, Modes: modes}
	return s
}

func TestWhichTextGoesAsAPaste(t *testing.T) {
	repl, gdb := seen(Asking, inPython, ">>> ", editorMode), Foreground{Process: host.Process{Name: "rust-gdb"}}
	for name, c := range map[string]struct {
		s      Sampled
		text   string
		choice Paste
		want   bool
	}{
		"a short line":        {s: repl, text: "a"},
		"a long line":         {s: repl, text: strings.Repeat("a", 201), want: true},
		"lines":               {s: repl, text: "a\nb", want: true},
		"an escape":           {s: repl, text: "a\n\x1b"},
		"line mode":           {s: seen(Asking, inPython, "", lineMode), text: "a\nb"},
		"gdb by its name":     {s: seen(Asking, gdb, "? ", editorMode), text: "a\nb"},
		"gdb by its prompt":   {s: sampled(Relay, inSSH, "(gdb) "), text: "a\nb"},
		"with no sample":      {s: sampled(Running, Foreground{}, ""), text: "a\nb", want: true},
		"always":              {s: repl, text: "a", choice: PasteAlways, want: true},
		"always, but no text": {s: repl, choice: PasteAlways},
		"never":               {s: repl, text: "a\nb", choice: PasteNever},
	} {
		if got := c.s.Pastes(c.text, c.choice); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestWhichProgramMaySwallowEnter(t *testing.T) {
	relay := func(line string) Sampled {
		return with(seen(Relay, inSSH, line, rawMode), func(s *Sampled) { s.Relayed = true })
	}
	for name, c := range map[string]struct {
		s           Sampled
		drawn, want bool
	}{
		"a shell's second prompt": {s: seen(Prompt, inBash, "> ", editorMode)},
		"a REPL":                  {s: seen(Asking, inPython, ">>> ", editorMode)},
		"line mode":               {s: seen(Asking, inPython, "> ", lineMode)},
		"a composer":              {s: seen(Asking, inPython, "│ > ", editorMode), want: true},
		"one that draws":          {s: seen(Asking, inPython, "say ", editorMode), drawn: true, want: true},
		"raw mode":                {s: seen(Asking, inPython, "say ", rawMode), want: true},
		"a far shell":             {s: relay("$ ")},
		"a far composer":          {s: relay("› "), want: true},
		"with no sample":          {s: sampled(Running, Foreground{}, "> "), want: true},
		"with no sample or sign":  {s: sampled(Running, Foreground{}, "")},
	} {
		if got := c.s.SwallowsEnter(c.drawn); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestHistoryRisk(t *testing.T) {
	dash := with(seen(Prompt, inBash, "$ ", lineMode), func(s *Sampled) { s.Foreground.Dialect = shell.Dash })
	silent := sampled(Running, inPython, "")
	for name, c := range map[string]struct {
		s    Sampled
		text string
		root int
		want HistoryRisk
	}{
		"a question":               {s: sampled(Asking, inPython, "Token: ")},
		"a prompt":                 {s: sampled(Prompt, inBash, "$ "), text: "a\n", want: RiskAtPrompt},
		"several lines":            {s: sampled(Prompt, inBash, "$ "), text: "a\nb", want: RiskSeveralLines},
		"a shell with no history":  {s: dash},
		"a job that does not read": {s: silent, want: RiskUnread},
		"with no shell behind it":  {s: silent, root: inPython.PID},
		"a far shell":              {s: sampled(Relay, inSSH, "$ "), want: RiskUnknownShell},
		"a far question":           {s: sampled(Relay, inSSH, "Token: ")},
	} {
		if got := c.s.HistoryRisk(c.text, c.root); got != c.want {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestWhetherAProgramHasActedOnOneKey(t *testing.T) {
	for name, c := range map[string]struct {
		before, now      Screen
		lineEnded, acted bool
	}{
		"an echo":            {before: Screen{Before: "Go? "}, now: Screen{Before: "Go? y"}, lineEnded: true},
		"a star":             {before: Screen{Before: "PIN: "}, now: Screen{Before: "PIN: *"}},
		"a parked cursor":    {lineEnded: true},
		"an editor":          {before: Screen{Alternate: true}, now: Screen{Alternate: true, Before: "text"}},
		"a pager that quits": {before: Screen{Alternate: true}, acted: true},
		"the next question":  {before: Screen{Before: "Go? "}, now: Screen{Before: "Go? yOverwrite? "}, acted: true},
		"the same again":     {before: Screen{Before: "Go? "}, now: Screen{Before: "Go? "}, lineEnded: true, acted: true},
	} {
		now := Sampled{State: State{Screen: c.now}}
		if got := now.HasActedOn("y", Sampled{State: State{Screen: c.before}}, c.lineEnded); got != c.acted {
			t.Errorf("%s: got %v", name, got)
		}
	}
	line := seen(Asking, inPython, "Go? y", lineMode)
	if !line.HasActedOn("y", seen(Asking, inPython, "Go? ", editorMode), false) ||
		line.HasActedOn("y", sampled(Asking, inPython, "Go? "), false) {
		t.Error("line mode must count after single keys, and only then")
	}
}
