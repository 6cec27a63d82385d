package panestate_test

import (
	"testing"

	. "github.com/panewire/panewire/tools/internal/panestate"
)

func TestWhoseCommandHasStarted(t *testing.T) {
	const enter, agents, persons = "Enter", "the agent's", "a person's"
	type step struct {
		at         int
		what, text string
	}
	for name, steps := range map[string][]step{
		"in turn":         {{0, enter, "ls"}, {1, agents, "ls"}, {2, enter, "cd x"}, {3, agents, "cd x"}},
		"before a start":  {{0, enter, "ls"}, {1, enter, " cd x"}, {2, agents, "ls"}, {3, agents, "cd x"}},
		"several lines":   {{0, enter, "ls\ncd x\n"}, {1, agents, "ls"}, {2, agents, "cd x"}, {3, persons, "vim"}},
		"from history":    {{0, enter, ""}, {1, agents, "ls"}, {2, persons, ""}},
		"run again":       {{0, enter, "ls"}, {1, agents, "ls"}, {2, persons, "ls"}},
		"a line too late": {{0, enter, "ls"}, {2000, persons, "ls"}},
		"a loop":          {{0, enter, "while a"}, {1, enter, "do b; done"}, {2, agents, "do b; done"}, {3, persons, "vim"}},
	} {
		var enters Enters
		for _, s := range steps {
			if at := epoch.Add(ms(s.at)); s.what == enter {
				enters.Press(at, s.text)
			} else if enters.Start(at, s.text) != (s.what == agents) {
				t.Errorf("%s: %q at %d ms should be %s", name, s.text, s.at, s.what)
			}
		}
	}
}
