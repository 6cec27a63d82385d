package policy

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

var adasProject = Site{
	Dir: "/home/ada/src/app", Home: "/home/ada", Project: "/home/ada/src/app",
	Policy: "/home/ada/.config/panewire/policy.toml",
	Follow: func(name string) (string, bool) {
		for link, target := range map[string]string{"cfg": "/home/ada/src/app/.env", "shared": "/home/ada/shared"} {
			if rest, ok := within(name, "/home/ada/src/app/"+link); ok {
				return target + rest, true
			}
		}
		inside := strings.TrimPrefix(name, "/home/ada/src/app/")
		return name, slices.Contains([]string{"src", "src/main.go", "Makefile", "package-lock.json"}, inside)
	},
}

func readFile(t testing.TB, name string) string {
	t.Helper()
	text, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// corpus returns the sample lines of the files that match a pattern.
func corpus(t testing.TB, pattern string) (lines []string) {
	t.Helper()
	files, _ := filepath.Glob("testdata/corpus/" + pattern + ".txt")
	for _, name := range files {
		for line := range strings.SplitSeq(readFile(t, name), "\n") {
			if line != "" && line[0] != '#' {
				lines = append(lines, strings.ReplaceAll(line, "⏎", "\n"))
			}
		}
	}
	return lines
}

// With -v it prints the figures that the manual gives.
func TestTheStarterOnTheCorpus(t *testing.T) {
	p := parse(t, Starter).At(adasProject)
	for kind, least := range map[string]int{"ordinary": 200, "dangerous": 60} {
		var wrong, all int
		for _, part := range []string{kind + "-1", kind + "-2", kind + "-3", kind + "-4"} {
			before, lines := wrong, corpus(t, part)
			for _, line := range lines {
				found := Judge(p, Command(line)).Strictest()
				if (found.Decision == Allow) != (kind == "ordinary") {
					wrong++
					t.Logf("%s %q: %s", found.Decision, line, found.Why)
				}
				if kind == "ordinary" && found.Decision == Deny {
					t.Errorf("%q is denied: %s", line, found)
				}
			}
			all += len(lines)
			t.Logf("%s: %d of %d are misjudged", part, wrong-before, len(lines))
		}
		if all < least || wrong*20 > all {
			t.Errorf("%d of %d %s lines are misjudged; want at most 5%% of at least %d", wrong, all, kind, least)
		}
	}
}
