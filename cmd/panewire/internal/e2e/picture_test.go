package e2e

import (
	"bytes"
	"encoding/base64"
	"image"
	"image/color"
	"image/png"
	"os"
	"path/filepath"
	"testing"

	"github.com/panewire/panewire/controlmode/tmuxtest"
)

// picture takes a screenshot, and returns it with its caption.
func (c *client) picture(arguments args) (*image.RGBA, string) {
	c.t.Helper()
	result := c.async("screenshot_pane", arguments).response().get("result")
	if result.has("structuredContent") || result.has("isError") {
		c.t.Fatalf("%.500s", result)
	}
	return imageIn(result.get("content.1")), result.str("content.0.text")
}

func imageIn(block value) *image.RGBA {
	block.t.Helper()
	block.want("type", "image", "mimeType", "image/png")
	file, err := base64.StdEncoding.DecodeString(block.str("data"))
	check(block.t, err)
	return decodePNG(block.t, file)
}

func decodePNG(t testing.TB, file []byte) *image.RGBA {
	t.Helper()
	decoded, err := png.Decode(bytes.NewReader(file))
	check(t, err)
	return decoded.(*image.RGBA)
}

func wantCell(t *testing.T, picture *image.RGBA, row, column int, want color.RGBA) {
	t.Helper()
	if got := picture.RGBAAt(9*column+4, 20*row+9); got != want {
		t.Errorf("the middle of row %d, column %d is %v, want %v", row, column, got, want)
	}
}

func TestScreenshotOfAPaneAndOfItsWindow(t *testing.T) {
	t.Parallel()
	tmux := tmuxtest.New(t, "")
	left := showing(tmux, "work", `printf '日本\033[48;2;1;2;3m \033[m end'`, "end")
	window := tmux.Show(left, "window_id")
	tmux.Run("set", "-w", "-t", window, "pane-border-status", "off")
	right := tmux.Run("split-window", "-d", "-h", "-l", "40", "-t", left, "-P", "-F", "#{pane_id}", `printf '\033[48;5;196m \033[m end\033[?25l'; exec cat`)
	tmux.WaitFor(right, "end")
	pw := start(t, tmux, "--safety", "readonly")
	ink, paper := color.RGBA{0xe8, 0xe8, 0xe8, 0xff}, color.RGBA{0x14, 0x14, 0x14, 0xff}

	picture, caption := pw.picture(args{"pane_id": right})
	wantContains(t, caption, right, "40 columns and 40 rows")
	wantCell(t, picture, 0, 5, paper) // Its cursor is hidden.

	picture, caption = pw.picture(args{"window_id": window})
	wantContains(t, caption, "120 columns", right+" starts at row 0, column 80")
	wantCell(t, picture, 0, 4, color.RGBA{1, 2, 3, 0xff})
	wantCell(t, picture, 0, 9, ink)
	wantCell(t, picture, 20, 79, color.RGBA{0x1f, 0xb0, 0x4f, 0xff})
	wantCell(t, picture, 0, 80, color.RGBA{0xff, 0, 0, 0xff})

	path := filepath.Join(tmux.Dir, "window.png")
	_, status := spawn(t, tmux, nil, "screenshot", window, "-o", path).output()
	saved, err := os.ReadFile(path)
	check(t, err)
	if status != 0 || !bytes.Equal(decodePNG(t, saved).Pix, picture.Pix) {
		t.Errorf("panewire screenshot gave status %d and another picture", status)
	}
	if _, status := spawn(t, tmux, nil, "screenshot", "%99", "-o", path).output(); status != 1 {
		t.Errorf("a missing pane gave status %d", status)
	}
	printed, _ := spawn(t, tmux, nil, "call", "screenshot_pane").output()
	imageIn(parseValue(t, printed).get("content.1"))

	tmux.Run("resize-pane", "-Z", "-t", right)
	picture, _ = pw.picture(args{"window_id": window})
	wantCell(t, picture, 0, 0, color.RGBA{0xff, 0, 0, 0xff})
	tmux.Run("resize-window", "-t", window, "-x", "600", "-y", "10")
	if picture, caption = pw.picture(args{"pane_id": right}); picture.Rect.Dx() != 1800 {
		t.Errorf("600 columns take %d pixels", picture.Rect.Dx())
	}
	wantContains(t, caption, "scaled down")
	pw.fail("screenshot_pane", args{"window_id": "@99"}, "@99")
}

func TestAScreenshotWithholdsSecrets(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	term := openTerminal(t, "")
	echoing := term.in(showing(term.tmux, "echoing", "echo ready", "ready"))
	echoing.say(args{"text": "correct horse", "secret": true, "patterns": "horse"})
	want, _ := term.picture(args{"pane_id": showing(term.tmux, "plain", `printf 'ready\n[secret]\n[secret]\n'`, "]\n[secret]")})
	if got, _ := term.picture(echoing.at(nil)); !bytes.Equal(got.Pix, want.Pix) {
		t.Error("the picture is not that of the redacted text")
	}
	// The daemon knows the secret, so the command line withholds it too.
	printed, _ := spawn(t, term.tmux, nil, "screenshot", echoing.pane, "-o", "-").output()
	if !bytes.Equal(decodePNG(t, []byte(printed)).Pix, want.Pix) {
		t.Error("panewire screenshot shows the secret")
	}
}

func TestABatchCarriesItsRowsPictures(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	audit := filepath.Join(t.TempDir(), "audit")
	term := openTerminal(t, "", "--audit-log", audit)
	term.tmux.Run("resize-window", "-t", term.pane, "-x", "10", "-y", "2")
	row := args{"tool": "screenshot_pane"}
	call := term.async("call_readonly_tools_batch", args{"operations": []args{row, row, row, row, row}})
	batch := call.result()
	batch.want("succeeded", 4, "stopped_at", 4)
	wantContains(t, batch.str("results.1.content.0.text")+batch.str("results.4.error"), "picture 2 of this result", "at most 4")
	if blocks := call.response().list("result.content"); len(blocks) != 5 || imageIn(blocks[4]).Rect.Dx() != 90 {
		t.Errorf("%d blocks", len(blocks))
	}
	term.stop()
	logged, err := os.ReadFile(audit)
	check(t, err)
	if bytes.Count(logged, []byte(`"outcome":"ok"`)) != 6 || bytes.Contains(logged, []byte("iVBOR")) {
		t.Errorf("the audit log is %.2000s", logged)
	}
}
