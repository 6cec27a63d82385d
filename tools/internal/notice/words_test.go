package notice

import (
	"fmt"
	"strings"
	"testing"

	"github.com/panewire/panewire/controlmode/transcript"
	"github.com/panewire/panewire/tools/internal/commands"
	"github.com/panewire/panewire/tools/internal/panestate"
)

func exited(name string, status int, lines ...string) Notice {
	cmd := &commands.Command{ID: "id", Name: name}
	cmd.Finish(transcript.New(transcript.Options{}), commands.End{
		Event: panestate.Event{Outcome: panestate.Exited, Status: &status},
	})
	return Notice{Command: cmd, Outcome: panestate.Exited, Lines: lines}
}

func TestTheTellingLines(t *testing.T) {
	for _, c := range []struct {
		notice Notice
		want   string
	}{
		{exited("a", 0), `status 0`},
		{exited("a", 0, "0 errors", "done", " "), `status 0: "done"`},
		{exited("a", 1, "TypeError: x", "  at f", "  at g", "", "Node.js v20"), `status 1: "TypeError: x" … "at g" "Node.js v20"`},
		{exited("a", 1, "error: old", "x", "FAIL"), `status 1: "x" "FAIL"`},
		{exited("a", 1, "\x1b[2J"+strings.Repeat("é", 500)), `status 1: "\x1b[2J` + strings.Repeat("é", 78) + `…"`},
	} {
		want := `job "a" (command_id id) exited with ` + c.want
		if got := Words([]Notice{c.notice}, true); len(got) != 1 || got[0] != want {
			t.Errorf("got %q, want %q", got, want)
		}
		if got := Words([]Notice{c.notice}, false)[0]; strings.Contains(got, ":") {
			t.Errorf("without quotations it is %q", got)
		}
	}
}

func TestManyNoticesAreSummedUpWithFailuresFirst(t *testing.T) {
	var notices []Notice
	for i := range 500 {
		notices = append(notices, exited(fmt.Sprint("job", i, strings.Repeat("x", 100)), i/499, strings.Repeat("y", 9000)))
	}
	lines := Words(notices, true)
	if text := strings.Join(lines, "\n"); len(lines) != 4 || len(text) > 2000 ||
		!strings.Contains(lines[0], "job499") || !strings.Contains(lines[3], "487 jobs more, of which 487 exited with status 0") {
		t.Fatalf("got %d bytes:\n%s", len(text), text)
	}
}
