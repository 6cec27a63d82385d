package tui

import (
	"reflect"
	"testing"

	"github.com/panewire/panewire/cmd/panewire/internal/debugsock"
)

func TestAnInterruptThatWorkedIsASuccess(t *testing.T) {
	for _, c := range []struct {
		tool, finding string
		status        *int
		want          line
	}{
		{"interrupt", "stopped", nil, text(good, "✓")},
		{"interrupt", "stopped", new(130), text(good, "✓")},
		{"interrupt", "idle", nil, text(good, "✓")},
		{"interrupt", "still_running", nil, text(warning, "!")},
		{"wait_for_text", "stopped", nil, text(warning, "!")},
	} {
		call := debugsock.Call{Tool: c.tool, Outcome: "ok", Finding: c.finding, ExitStatus: c.status}
		if mark, _ := new(serverView).verdict(call); !reflect.DeepEqual(mark, c.want) {
			t.Errorf("%s %s is marked %v, want %v", c.tool, c.finding, mark, c.want)
		}
	}
}
