package e2e

import (
	"context"
	"os"
	"os/exec"
	"testing"

	"github.com/panewire/panewire/controlmode/tmuxtest"
)

// needPackages is tmuxtest.Need for the npm packages that dir pins.
func needPackages(t *testing.T, dir string) {
	t.Helper()
	if _, err := os.Stat(dir + "/node_modules"); err != nil {
		missing := "this test needs `npm ci --ignore-scripts` in cmd/panewire/internal/e2e/" + dir
		if os.Getenv("CI") == "true" {
			t.Fatal(missing)
		}
		t.Skip(missing)
	}
}

func TestTheOfficialTypeScriptSDKCallsEveryTool(t *testing.T) {
	t.Parallel()
	node := tmuxtest.Need(t, "node")
	needPackages(t, "testdata/sdk")
	ctx, cancel := context.WithTimeout(t.Context(), 2*patience)
	defer cancel()
	drive := exec.CommandContext(ctx, node, "testdata/sdk/drive.mjs", binary)
	drive.Env = tmuxtest.New(t, "").Env()
	output, err := drive.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	wantContains(t, string(output), "called 68 tools")
}
