package e2e

import (
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/panewire/panewire/controlmode"
	"github.com/panewire/panewire/controlmode/tmuxtest"
)

// markedAnyTmux holds the names of the tests that have called anyTmux.
var markedAnyTmux sync.Map

// anyTmux marks a test that depends neither on tmux's version nor on its configuration, so that CI
// runs it only once. A test without the mark runs everywhere: forgetting it costs time, not coverage.
func anyTmux(t *testing.T) {
	t.Helper()
	markedAnyTmux.Store(t.Name(), true)
	if os.Getenv("PANEWIRE_TEST_MATRIX") == "dependent" {
		t.Skip("this test is the same with any tmux")
	}
}

func tmuxVersion(t testing.TB, tmux *tmuxtest.Server) controlmode.Version {
	t.Helper()
	test, _, _ := strings.Cut(t.Name(), "/")
	if _, marked := markedAnyTmux.Load(test); marked {
		t.Fatalf("%s asks for tmux's version, so it must not call anyTmux", test)
	}
	version, err := controlmode.ParseVersion(tmux.Run("-V"))
	check(t, err)
	return version
}
