package panestate_test

import (
	"reflect"
	"slices"
	"testing"

	. "github.com/panewire/panewire/tools/internal/panestate"
	"github.com/panewire/panewire/tools/internal/policy"
)

func TestIntentScenarios(t *testing.T) {
	type turn struct {
		s    Sampled
		keys policy.Keys
		want Intent   // without its actions
		runs []string // those, of which text that may reach a shell is empty
	}
	typing := func(text string, keys ...string) policy.Keys { return policy.Keys{Typed: text, Named: keys} }
	at := func(line string) Sampled { return seen(Prompt, inBash, line, editorMode) }
	repl, deaf := seen(Asking, inPython, ">>> ", editorMode), seen(Running, inPython, "", lineMode)
	const rest = "(and whatever else the line holds by then)"
	for name, turns := range map[string][]turn{
		"a line in two parts": {
			{s: at("$ "), keys: typing("git ")},
			{s: at("$ git "), keys: typing("status", "Enter"), runs: []string{"git status"}},
		},
		"somebody has changed it": {
			{s: at("$ "), keys: typing("git ")},
			{s: at("$ git log"), keys: typing("", "Enter"), want: Intent{Unique: true}, runs: []string{"git log", rest}},
		},
		"somebody has cleared it": {
			{s: at("$ "), keys: typing("git ")},
			{s: at("$ "), keys: typing("ls", "Enter"), runs: []string{"ls"}},
		},
		"a secret covers its line": {
			{s: at("$ "), keys: policy.Keys{Typed: "k=1", Secret: true}, want: Intent{Secret: true}},
			{s: at("$ [secret]"), keys: typing("", "Enter"), want: Intent{Secret: true}, runs: []string{"k=1"}},
		},
		"a program gets it": {
			{s: repl, keys: typing("1", "Enter"), want: Intent{ToProgram: true}, runs: []string{"python3"}},
			{s: repl, keys: typing("exit()\nls"), want: Intent{ToProgram: true}, runs: []string{"python3", ""}},
			{s: deaf, keys: typing("ls"), want: Intent{ToProgram: true}, runs: []string{"python3", ""}},
		},
		"it is typed ahead for the shell": {
			{s: at("$ "), keys: typing("python3", "Enter"), runs: []string{"python3"}},
			{s: deaf, keys: typing("ls", "Enter"), runs: []string{"ls"}},
		},
		"a far shell": {
			{s: sampled(Relay, inSSH, "$ "), keys: typing("ls", "Enter"), want: Intent{Far: true}, runs: []string{"ls"}},
		},
	} {
		var judged JudgedInput
		for i, turn := range turns {
			got := judged.Step(turn.s, turn.keys, false, nil)
			var runs []string
			for _, action := range got.Actions {
				runs = append(runs, action.String())
			}
			if got.Actions = nil; !reflect.DeepEqual(got, turn.want) || !slices.Equal(runs, turn.runs) {
				t.Errorf("%s, turn %d: got %+v, which runs %q", name, i, got, runs)
			}
		}
	}
}
