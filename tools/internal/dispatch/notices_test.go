package dispatch

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/panewire/panewire/tools/internal/history"
)

func TestNoticesWaitForAResultThatCanBeDelivered(t *testing.T) {
	project := resolved(t.TempDir())
	record := history.Record{Dir: filepath.Join(t.TempDir(), "history"), Age: time.Hour, Bytes: 1 << 30, CommandBytes: 1 << 20}
	earlier := history.Writer{Record: record}
	err := earlier.Write([]*history.Recording{{Entry: history.Entry{
		ID: "abcdefghij", Name: "build", Job: true, Project: project, Width: 80, Height: 24,
		Started: time.Now(), Ended: time.Now(), Outcome: "exited", ExitStatus: new(3),
	}}}, nil)
	if earlier.Close(); err != nil {
		t.Fatal(err)
	}
	rig := newProbeRig(t, Config{Safety: Readonly, Directory: project, History: record})
	closed, open := make(chan struct{}), make(chan struct{})
	close(closed)
	for i, step := range []struct {
		gone chan struct{}
		want string
	}{{closed, ""}, {open, `job "build" (command_id abcdefghij) exited with status 3`}, {open, ""}} {
		result := rig.Begin(Request{Tool: "look_pane", Notices: true, Gone: step.gone}).Run(t.Context())
		if got := strings.Join(result.Notices, "\n"); result.Failed() || got != step.want {
			t.Errorf("call %d ended as %s with the notices %q, want %q", i, result.Outcome, got, step.want)
		}
	}
}
