package panestate_test

import (
	"testing"

	"github.com/panewire/panewire/controlmode/host"
	. "github.com/panewire/panewire/tools/internal/panestate"
)

func TestAShellIsStillInsideAnotherWhileNobodyHasTheTerminal(t *testing.T) {
	nested := host.Process{PID: bash.PID + 1, Parent: bash.PID, Name: "bash", Args: []string{"bash"}}
	var m Machine
	for i, step := range []struct {
		front  host.Process
		inside bool
	}{{host.Process{}, false}, {nested, true}, {host.Process{}, true}, {bash, false}} {
		at := epoch.Add(ms(i))
		sample := Sample{Began: at, Processes: host.State{Root: bash, Leader: step.front}}
		if got := m.Step(Observation{Time: at, Fact: sample}).State.Inside; got != step.inside {
			t.Errorf("after sample %d, Inside is %v", i, got)
		}
	}
}
