package panestate_test

import (
	"slices"
	"testing"

	. "github.com/panewire/panewire/tools/internal/panestate"
)

func TestJudgeLine(t *testing.T) {
	half, hidden := sampled(Prompt, inBash, "$ rm"), sampled(Prompt, inBash, "")
	busy := with(sampled(Running, inBash, ""), func(s *Sampled) { s.Processes.Unread = true })
	for name, c := range map[string]struct {
		o    LineObservation
		line Line
		done bool
	}{
		"empty":                    {LineObservation{Sampled: sampled(Prompt, inBash, "$ ")}, LineClear, true},
		"a person's":               {LineObservation{Sampled: half, Made: true}, LineTyped, true},
		"our own":                  {LineObservation{Sampled: half, OwnLine: true}, LineClear, true},
		"hidden":                   {LineObservation{Sampled: hidden}, LineHidden, true},
		"hidden in our pane":       {LineObservation{Sampled: hidden, Made: true}, LineClear, true},
		"a busy editor":            {LineObservation{Sampled: busy, OwnLine: true}, LineBusy, false},
		"a starved program":        {LineObservation{Sampled: with(sampled(Running, inPython, ""), func(s *Sampled) { s.Starved = true })}, LineClear, false},
		"Enter is with tmux":       {LineObservation{Sampled: with(sampled(Prompt, inBash, "$ "), func(s *Sampled) { s.InTransit = true }), Entered: true}, LineClear, false},
		"being drawn":              {LineObservation{Sampled: with(half, func(s *Sampled) { s.ActiveAt = epoch })}, LineTyped, false},
		"not echoed":               {LineObservation{Sampled: with(half, func(s *Sampled) { s.Unechoed = epoch })}, LineTyped, false},
		"a prompt is due":          {LineObservation{Sampled: with(hidden, func(s *Sampled) { s.EndedAt = epoch }), Made: true}, LineHidden, false},
		"a far prompt is due":      {LineObservation{Sampled: with(sampled(Relay, inSSH, ""), func(s *Sampled) { s.EndedAt = epoch })}, LineClear, false},
		"an editor":                {LineObservation{Sampled: sampled(FullScreen, inPython, "a"), Lagging: true}, LineClear, true},
		"an editor has just ended": {LineObservation{Sampled: hidden, Made: true, Lagging: true}, LineHidden, false},
		"dead":                     {LineObservation{Sampled: Sampled{State: State{Kind: Dead}}}, LineClear, true},
	} {
		if line, done := JudgeLine(c.o, epoch); line != c.line || done != c.done {
			t.Errorf("%s: got %v, %v; want %v, %v", name, line, done, c.line, c.done)
		}
	}
}

func TestProbeScenarios(t *testing.T) {
	for name, c := range map[string]struct {
		line      string
		canonical bool
		echoes    []string // the line after each key
		lineEnded bool
		want      Line
	}{
		"an odd prompt":                {line: "~ ", echoes: []string{"~ "}, want: LineClear},
		"text, and the way back":       {line: "~ ab", echoes: []string{"~ a", "~ ab"}, want: LineTyped},
		"a hidden prompt":              {echoes: []string{"", ""}, want: LineClear},
		"hidden text":                  {echoes: []string{"", "b"}, want: LineTyped},
		"a late prompt spoils it":      {echoes: []string{"$ ", "$ "}, want: LineHidden},
		"output spoils it":             {echoes: []string{"", ""}, lineEnded: true, want: LineHidden},
		"no keys without an editor":    {line: "~ ", canonical: true, want: LineUnfamiliar},
		"no keys where it is for sure": {line: "$ ab", want: LineTyped},
	} {
		before := with(sampled(Prompt, inBash, c.line), func(s *Sampled) { s.Processes.Modes.Canonical = c.canonical })
		probe, keys := Probe{Before: before, Line: before.Line()}, []string{}
		for _, echo := range c.echoes {
			keys = append(keys, probe.Key())
			probe.Step(sampled(Prompt, inBash, echo))
		}
		got, _ := probe.Result(c.lineEnded)
		if got != c.want || probe.Key() != "" || !slices.Equal(keys, []string{"Left", "Right"}[:len(keys)]) {
			t.Errorf("%s: got %v after %q, with %q to come; want %v", name, got, keys, probe.Key(), c.want)
		}
	}
}

func TestASentLineIsToldFromAPersonsText(t *testing.T) {
	var line SentLine
	check := func(shown string, want bool) {
		t.Helper()
		if got := line.IsAllOf(sampled(Prompt, inBash, shown).State, nil); got != want {
			t.Errorf("%q is all ours: %v, with %+v", shown, got, line)
		}
	}
	check("$ git", false)
	line.Step(Keystrokes{Text: "git"}, sampled(Prompt, inBash, "$ "), false)
	check("$ git", true)
	check("$ git push", false)
	line.Step(Keystrokes{Text: " sta"}, sampled(Prompt, inBash, "$ git"), true)
	check("$ git sta", true)
	line.Echoed(sampled(Prompt, inBash, "$ git status"))
	check("$ git status", true)
	line.Step(Keystrokes{Interrupted: true}, sampled(Prompt, inBash, "$ git status"), true)
	check("$ git status", false)
}

func TestOnlyKeysThatMayAddTextAwaitTheirEcho(t *testing.T) {
	empty := sampled(Prompt, inBash, "$ ")
	for name, c := range map[string]struct {
		line   SentLine
		keys   Keystrokes
		before Sampled
		awaits bool
	}{
		"erasing nothing": {keys: Keystrokes{Keys: []string{"C-e", "C-u"}}, before: empty},
		"history":         {keys: Keystrokes{Keys: []string{"C-u", "Up"}}, before: empty, awaits: true},
		"a secret":        {keys: Keystrokes{Secret: true}, before: empty, awaits: true},
		"no line editor": {
			keys: Keystrokes{Keys: []string{"Left"}}, before: seen(Prompt, inBash, "$ ", lineMode), awaits: true,
		},
		"text that has yet to show": {
			line: SentLine{Open: true, Text: "ab"}, keys: Keystrokes{Keys: []string{"BSpace"}}, before: empty, awaits: true,
		},
	} {
		if got := c.line.Step(c.keys, c.before, false); got != c.awaits || c.line.Open != c.awaits {
			t.Errorf("%s: got %v, with %+v", name, got, c.line)
		}
	}
}

func TestAJobIsKnownByTheLineThatStartedIt(t *testing.T) {
	var line SentLine
	line.Step(Keystrokes{At: epoch, Text: "python3 -q", Entered: true}, sampled(Prompt, inBash, "$ "), false)
	for age, want := range map[int]bool{9000: true, 7000: false, 11000: false} {
		job := inPython
		job.Age = ms(age)
		if got := line.Started(job, epoch.Add(ms(10000))); got != want {
			t.Errorf("at an age of %d ms: got %v", age, got)
		}
	}
	if line.Started(inSSH, epoch) {
		t.Error("it has started a program that it does not name")
	}
}
