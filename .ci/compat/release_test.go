// Package compat checks the working tree against each commit in .ci/releases. Every expectation comes
// from building that commit, and a break passes only if CHANGELOG.md lists it.
// It is a module of its own because it needs the git history, which `go test ./...` must not.
package compat

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const root = "../.."

// scratch holds the checkouts and binaries, which the tests share.
var scratch string

func TestMain(m *testing.M) {
	var err error
	if scratch, err = os.MkdirTemp("", "panewire-compat-"); err != nil {
		panic(err)
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	m.Run()
}

func TestReleasesKeepWorking(t *testing.T) {
	current := build(t, root, "current")
	answers, served := current.program(t), routes(t, current.serveHTTP(t))
	for _, commit := range releases(t) {
		t.Run(commit, func(t *testing.T) {
			released := checkout(t, commit)
			report(t, mcpBreaks(t, released.program(t), answers))
			report(t, cliBreaks(t, released.program(t), answers))
			report(t, missing(routes(t, released.serveHTTP(t)), served))
		})
	}
}

// releases are listed oldest first.
func releases(t *testing.T) []string {
	list, err := os.ReadFile("../releases")
	check(t, err)
	commits := strings.Fields(string(list))
	if len(commits) == 0 {
		t.Fatal(".ci/releases lists no commit")
	}
	return commits
}

// firstRelease never changes, so the tests of the checks can quote what it prints.
func firstRelease(t *testing.T) binary { return checkout(t, releases(t)[0]) }

func checkout(t *testing.T, commit string) binary {
	dir := filepath.Join(scratch, commit)
	if os.Mkdir(dir, 0o700) == nil {
		run(t, root, "git", "archive", "-o", dir+".tar", commit)
		run(t, dir, "tar", "-xf", dir+".tar")
	}
	return build(t, dir, commit)
}

func run(t *testing.T, dir, name string, args ...string) {
	t.Helper()
	cmd := exec.Command(name, args...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "CGO_ENABLED=0") // as `just dist` builds, to share its cache
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, output)
	}
}

func report(t *testing.T, breaks []string) {
	t.Helper()
	changelog, err := os.ReadFile(filepath.Join(root, "CHANGELOG.md"))
	check(t, err)
	for _, b := range unlisted(breaks, string(changelog)) {
		t.Errorf("%s\nIf that is meant, give its upgrade step in CHANGELOG.md, and beside it: %s", b, entryFor(b))
	}
}

// unlisted leaves out the breaks that the changelog names word for word.
func unlisted(breaks []string, changelog string) []string {
	return slices.DeleteFunc(breaks, func(b string) bool { return strings.Contains(changelog, entryFor(b)) })
}

func entryFor(b string) string { return "<!-- break: " + b + " -->" }

func TestOnlyAListedBreakIsTaken(t *testing.T) {
	got := unlisted([]string{"a is gone", "a", "b is gone"}, "b is gone. <!-- break: a is gone -->")
	if want := []string{"a", "b is gone"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

// wantBreak requires a break that holds the text, or for "" no break at all.
func wantBreak(t *testing.T, breaks []string, text string) {
	t.Helper()
	if all := strings.Join(breaks, "\n"); !strings.Contains(all, text) || text == "" && all != "" {
		t.Errorf("want %q among the breaks:\n%.2000s", text, all)
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
