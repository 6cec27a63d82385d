package e2e

import (
	"context"
	"os"
	"os/exec"
	"testing"

	"github.com/panewire/panewire/controlmode/tmuxtest"
)

func TestTheOfficialTypeScriptSDKCallsEveryTool(t *testing.T) {
	t.Parallel()
	node := tmuxtest.Need(t, "node")
	if _, err := os.Stat("testdata/sdk/node_modules"); err != nil {
		const missing = "the SDK is not installed: run `npm ci` in cmd/panewire/internal/e2e/testdata/sdk"
		if os.Getenv("CI") == "true" {
			t.Fatal(missing)
		}
		t.Skip(missing)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 2*patience)
	defer cancel()
	drive := exec.CommandContext(ctx, node, "testdata/sdk/drive.mjs", binary)
	drive.Env = tmuxtest.New(t, "").Env()
	output, err := drive.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	wantContains(t, string(output), "called 65 tools")
}
