package e2e

import (
	"slices"
	"strings"
	"testing"

	"github.com/panewire/panewire/controlmode/tmuxtest"
)

func TestProfileOnlyChangesDefaults(t *testing.T) {
	anyTmux(t)
	tmux := tmuxtest.New(t, "")
	for _, c := range []struct {
		env, flags string
		small      bool
	}{
		{"", "", false},
		{"", "--profile agent", true},
		{"PANEWIRE_PROFILE=agent", "", true},
		{"PANEWIRE_PROFILE=agent", "--profile default", false},
		{"", "--toolset all --profile agent", false},
		{"PANEWIRE_TOOLSET=core", "--profile agent", false},
		{"", "--toolset small", true},
	} {
		listed := listedTools(startEnv(t, tmux, strings.Fields(c.env), strings.Fields(c.flags)...))
		if small := !slices.Contains(listed, "split_window"); small != c.small {
			t.Errorf("%s %s lists %v", c.env, c.flags, listed)
		}
	}
}
