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

func TestSmallToolsetFitsItsBudget(t *testing.T) {
	anyTmux(t)
	for _, tier := range []string{"readonly", "mutating", "destructive"} {
		pw := newClient(spawn(t, tmuxtest.New(t, ""), nil, "--profile", "agent", "--safety", tier))
		if instructions := pw.initialize().str("instructions"); len(instructions) > 600 {
			t.Errorf("the instructions take %d bytes", len(instructions))
		}
		listing := pw.request("tools/list", nil).get("result")
		names, size := listing.pluck("tools", "name"), len(listing.String())
		t.Logf("%s: %d tools in %d bytes", tier, len(names), size)
		if len(names) > 19 || size > 10000 || strings.Contains(listing.String(), "outputSchema") || !slices.Contains(names, "call_"+tier+"_tools_batch") {
			t.Errorf("%s lists %v in %d bytes", tier, names, size)
		}
		wantContains(t, pw.text("retrieve_tools", args{"query": "capture_pane", "limit": 1}), `"socket_name"`)
	}
}
