// Package tmuxtest gives a test a private tmux server, which shares no socket,
// configuration or shell start-up file with the person running the test.
//
// PANEWIRE_TEST_TMUX chooses the tmux binary, and PANEWIRE_TEST_CONF names a
// configuration file that every server loads.
package tmuxtest

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

// patience bounds each command and each wait.
const patience = 30 * time.Second

// Binary returns the tmux under test: $PANEWIRE_TEST_TMUX, or tmux on PATH.
func Binary() string {
	name := os.Getenv("PANEWIRE_TEST_TMUX")
	if name == "" {
		name = "tmux"
	}
	path, err := exec.LookPath(name)
	if err != nil {
		return name
	}
	if abs, err := filepath.Abs(path); err == nil {
		return abs
	}
	return path
}

// Need returns the path of a program. Without the program the test is skipped,
// or fails when CI=true.
func Need(t testing.TB, program string) string {
	t.Helper()
	if program == "tmux" {
		program = Binary()
	}
	path, err := exec.LookPath(program)
	switch {
	case err == nil:
	case os.Getenv("CI") == "true":
		t.Fatalf("this test needs %s, and may not skip in CI: %v", program, err)
	default:
		t.Skipf("this test needs %s: %v", program, err)
	}
	return path
}

// Rounds is how often a test repeats itself in search of a race or a rare input. CI's passes for the other versions
// and the heavy configuration take a third each.
func Rounds(full int) int {
	if os.Getenv("PANEWIRE_TEST_MATRIX") == "dependent" {
		return (full + 2) / 3
	}
	return full
}

// Eventually fails the test unless cond becomes true within 30 seconds.
func Eventually(t testing.TB, what string, cond func() bool) {
	t.Helper()
	if !poll(cond) {
		t.Fatalf("gave up after %v waiting for %s", patience, what)
	}
}

func poll(cond func() bool) bool {
	deadline := time.Now().Add(patience)
	for pause := 4 * time.Millisecond; !cond(); pause = min(2*pause, 50*time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
		time.Sleep(pause)
	}
	return true
}
