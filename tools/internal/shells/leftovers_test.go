package shells

import (
	"slices"
	"strings"
	"testing"

	"github.com/panewire/panewire/controlmode/host"
)

func TestTheHelpersOfALiveSSHAreNoLeftovers(t *testing.T) {
	var s host.State
	for i, p := range []struct {
		parent int
		args   string
	}{
		{0, "bash -i"}, {1, "sleep 9"}, {1, "bash -i"}, {3, "sleep 9"},
		{1, "ssh box"}, {5, "sh -c proxy"}, {6, "nc box 22"},
	} {
		s.Group = append(s.Group, host.Process{PID: i + 1, Parent: p.parent, Args: strings.Fields(p.args)})
	}
	s.Root = s.Group[0]
	if got := openedShells(s); !slices.Equal(got, []int{5, 6, 7}) {
		t.Errorf("got %v", got)
	}
}
