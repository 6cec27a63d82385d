package main

import (
	"slices"
	"strings"
	"testing"

	"github.com/panewire/panewire/controlmode"
)

func TestFaultsAreThoseOfTheVersion(t *testing.T) {
	marks := []string{"respawn-pane", "first milliseconds", "split-window -I", "dead pane", "select-layout", "window-size", "display-popup", "missing buffer", "#{S:a,b}",
		"select-pane", "current client", "floating pane"}
	for text, want := range map[string][]string{
		"3.2a":     {"respawn-pane", "first milliseconds", "split-window -I", "dead pane", "missing buffer", "select-pane", "current client"},
		"3.3a":     {"respawn-pane", "first milliseconds", "dead pane", "select-layout", "window-size", "select-pane", "current client"},
		"3.5a":     {"respawn-pane", "first milliseconds", "window-size"},
		"3.6a":     {"respawn-pane", "first milliseconds", "window-size", "display-popup", "#{S:a,b}"},
		"3.7c":     {"respawn-pane", "display-popup", "floating pane"},
		"next-3.8": {"respawn-pane", "display-popup", "floating pane"},
		"3.8":      {"display-popup", "floating pane"},
	} {
		version, err := controlmode.ParseVersion(text)
		if err != nil {
			t.Fatal(err)
		}
		var out strings.Builder
		printFaults(&out, version)
		printed := strings.Join(strings.Fields(out.String()), " ")
		got := slices.DeleteFunc(slices.Clone(marks), func(mark string) bool { return !strings.Contains(printed, mark) })
		if !slices.Equal(got, want) {
			t.Errorf("tmux %s: got %q, want %q", text, got, want)
		}
		for _, mark := range []string{"switches windows and ends", "tmux 3.8 is free of the first 2"} {
			if strings.Contains(printed, mark) == (text == "3.8") {
				t.Errorf("tmux %s is wrong about %q: %s", text, mark, printed)
			}
		}
	}
}
