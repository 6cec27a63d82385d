package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/panewire/panewire/controlmode/tmuxtest"
)

func TestUpdateReplacesOnlyWhatWasMeasured(t *testing.T) {
	const kept = "text\n<!-- bench yes -->\nolder\n<!-- end -->\n"
	path := filepath.Join(t.TempDir(), "performance.md")
	before := "<!-- bench machine -->\n<!-- end -->\n<!-- bench small -->\nold\n<!-- end -->\n" + kept
	if err := os.WriteFile(path, []byte(before), 0o600); err != nil {
		t.Fatal(err)
	}
	small := &layout{"small", "Title", row{"Figure", "Ours", "Theirs", "Ratio"}}
	results := report{setting: "A machine."}
	results.add(small, []row{{"a", millis(1234 * time.Microsecond), millis(0), ratio(3, 2)}})
	results.add(small, []row{{"b", millis(61 * time.Microsecond), millis(1234 * time.Millisecond), ratio(1, 12)}})
	if err := results.update(path); err != nil {
		t.Fatal(err)
	}
	want := `<!-- bench machine -->
A machine.
<!-- end -->
<!-- bench small -->
| Figure | Ours | Theirs | Ratio |
|---|--:|--:|--:|
| a | 1.23 ms |  | 1.50 |
| b | 0.061 ms | 1234 ms | 1/12.0 |
<!-- end -->
` + kept
	results.add(footprint, nil)
	if err := results.update(path); err == nil || !strings.Contains(err.Error(), "bench footprint") {
		t.Errorf("a missing marker gave %v", err)
	}
	if got, _ := os.ReadFile(path); string(got) != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestTheDocHasAPlaceForEveryTable(t *testing.T) {
	doc, err := os.ReadFile("../../../../docs/dev/performance.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, s := range sections {
		if !strings.Contains(string(doc), "<!-- bench "+s.table.name+" -->\n") {
			t.Errorf("no marker for the table of %s", s.name)
		}
	}
}

func TestAServerThatFailsGivesNoFigures(t *testing.T) {
	tmuxtest.Need(t, "tmux")
	for command, want := range map[string]string{
		"/no/such/server": "no such file",
		`sh -c 'read line; echo "{\"id\":1,\"error\":\"refused\"}"'`: "refused",
	} {
		err := options{Sections: []string{"calls"}, Server: command}.run(t.Context())
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %q", command, err, want)
		}
	}
}
