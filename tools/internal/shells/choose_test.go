package shells

import (
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/panewire/panewire/tools/internal/shell"
)

func TestChoosingAShell(t *testing.T) {
	now := time.Unix(1000, 0)
	ago := func(ms int) time.Time { return now.Add(-time.Duration(ms) * time.Millisecond) }
	idle, young, old := candidate{}, candidate{since: ago(100)}, candidate{since: ago(5000)}
	for name, c := range map[string]struct {
		shells  []candidate
		arrived time.Time
		want    choice
	}{
		"the first makes a shell":       {nil, now, choice{shell: 0}},
		"the main one is preferred":     {[]candidate{idle, idle}, now, choice{shell: 0}},
		"a quick one comes first":       {[]candidate{young, idle}, now, choice{wait: recheck}},
		"also one in a sibling":         {[]candidate{old, young, idle}, now, choice{wait: recheck}},
		"also one about to start":       {[]candidate{{taken: true}}, now, choice{wait: recheck}},
		"the wait ends when it is slow": {[]candidate{{since: ago(240)}}, now, choice{wait: 10 * time.Millisecond}},
		"a cd on a busy machine":        {[]candidate{{since: ago(1999), inShell: true}}, now, choice{wait: recheck}},
		"a loop of builtins is passed":  {[]candidate{{since: ago(2000), inShell: true}}, now, choice{shell: 1}},
		"a slow one is passed":          {[]candidate{old}, now, choice{shell: 1}},
		"an idle sibling is used again": {[]candidate{old, idle}, now, choice{shell: 1}},
		"a question is passed at once":  {[]candidate{{since: ago(10), asking: true}}, now, choice{shell: 1}},
		"a burst starts together":       {[]candidate{{since: ago(260)}, {taken: true}, young}, ago(255), choice{shell: 3}},
		"a half-typed line is passed":   {[]candidate{{typed: true}}, now, choice{shell: 1}},
		"past the bound it waits":       {slices.Repeat([]candidate{old}, MostShells), now, choice{-1, recheck, true}},
		"inside ssh it goes there":      {[]candidate{idle, {since: ago(9), inside: true, free: true}}, now, choice{shell: 1}},
		"and never beside it":           {[]candidate{{since: ago(5000), inside: true}, idle}, now, choice{0, recheck, true}},
	} {
		if got := choose(c.shells, c.arrived, now); got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}

func TestInputMeansTheProgramThatAsksButAStopAnyThatRuns(t *testing.T) {
	began := time.Unix(1000, 0)
	shells := []candidate{{}, {since: began}, {since: began, asking: true}}
	if got := meant(shells, false); !slices.Equal(got, []int{2}) {
		t.Errorf("input means %v", got)
	}
	if got := meant(shells, true); !slices.Equal(got, []int{1, 2}) {
		t.Errorf("a stop means %v", got)
	}
	if got := meant(shells[:2], false); !slices.Equal(got, []int{1}) {
		t.Errorf("with no question, input means %v", got)
	}
}

func TestTheLaterCommandWinsWhicheverEndsFirst(t *testing.T) {
	c := clientContext{variables: map[string]variable{}}
	slow, later := c.next(), c.next()
	c.set(shell.Changes{"BOTH": new("later"), "GONE": nil}, later)
	c.move("/later", later)
	c.set(shell.Changes{"BOTH": new("slow"), "ONE": new("slow")}, slow)
	if c.move("/slow", slow) || c.dir != "/later" {
		t.Errorf("the directory is %s", c.dir)
	}
	has := shell.Variables{"GONE": "x", "ONE": "slow", "OTHER": "kept"}
	missing := c.missingFrom(has)
	has.Apply(missing)
	if want := (shell.Variables{"BOTH": "later", "ONE": "slow", "OTHER": "kept"}); len(missing) != 2 || !maps.Equal(has, want) {
		t.Errorf("after %d changes a shell has %v", len(missing), has)
	}
}
