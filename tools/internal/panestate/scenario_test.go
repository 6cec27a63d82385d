package panestate_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// TestScenarios replays each file, and then checks the "# want:" lines at its top, which a new recording cannot change.
func TestScenarios(t *testing.T) {
	files, _ := filepath.Glob("testdata/*.txt")
	if len(files) == 0 {
		t.Fatal("there are no scenarios")
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			recorded, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			replayed, err := replay(string(recorded))
			if err != nil {
				t.Fatal(err)
			}
			if os.Getenv("UPDATE_SNAPSHOTS") != "" {
				if recorded = []byte(replayed); os.WriteFile(file, recorded, 0o644) != nil {
					t.Fatal("it cannot be written")
				}
			}
			want := strings.Split(string(recorded), "\n")
			for i, got := range strings.Split(replayed, "\n") {
				if i >= len(want) || got != want[i] {
					t.Fatalf("%s:%d: after\n%s\ngot %q; if that is meant, run with UPDATE_SNAPSHOTS=1", file, i+1, want[min(i, len(want))-1], got)
				}
			}
			checkWants(t, replayed)
		})
	}
}

func checkWants(t *testing.T, scenario string) {
	t.Helper()
	rest, wants := strings.ReplaceAll(scenario, "\n", ",\n"), 0
	for line := range strings.Lines(scenario) {
		if want, ok := strings.CutPrefix(line, "# want: "); ok {
			var found bool
			if _, rest, found = strings.Cut(rest, "    "+strings.TrimSpace(want)+","); !found {
				t.Fatalf("%q does not follow what was wanted before it", want)
			}
			wants++
		} else if never, ok := strings.CutPrefix(line, "# never: "); ok && strings.Contains(scenario, "    "+strings.TrimSpace(never)) {
			t.Fatalf("it comes to %q", never)
		}
	}
	if wants == 0 {
		t.Fatal("it wants nothing")
	}
}
