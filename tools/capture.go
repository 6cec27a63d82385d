package tools

import (
	"context"
	"fmt"
	"strings"

	"github.com/panewire/panewire/controlmode/live"
)

var capturePane = define(spec{
	name: "capture_pane", tier: Readonly, core: true, idempotent: true, openWorld: true,
	description: "Read a pane's screen, or rows start to end (0 is the top; history is negative).",
}, runCapturePane)

// tailArgs bounds text of which the end is kept.
type tailArgs struct {
	MaxLines int `json:"max_lines" default:"500" min:"1"`
	MaxBytes int `json:"max_bytes" default:"32000" min:"1" max:"1048576"`
}

func (a tailArgs) tail(lines []string) ([]string, omitted) {
	return budget{a.MaxLines, a.MaxBytes}.tail(lines)
}

type capturePaneInput struct {
	paneArgs
	Start *int `json:"start"`
	End   *int `json:"end"`
	tailArgs
}

type capturePaneResult struct {
	Result         string `json:"result"`
	TruncatedLines int    `json:"truncated_lines,omitempty"`
	TruncatedBytes int    `json:"truncated_bytes,omitempty"`
}

func (r capturePaneResult) text() string { return r.Result }

func runCapturePane(ctx context.Context, c *call, in capturePaneInput) (capturePaneResult, error) {
	server, id, err := c.paneID(ctx, in.paneArgs)
	if err != nil {
		return capturePaneResult{}, err
	}
	lines, err := server.Capture(ctx, id, live.CaptureOptions{Start: in.Start, End: in.End})
	if err != nil {
		return capturePaneResult{}, err
	}
	kept, cut := in.tail(lines)
	return capturePaneResult{cutNotice(cut) + strings.Join(kept, "\n"), cut.lines, cut.bytes}, nil
}

// cutNotice is the line that stands for the start of a text that was left out.
func cutNotice(cut omitted) string {
	if !cut.any() {
		return ""
	}
	return fmt.Sprintf("[... truncated %d lines ...] (%d bytes; raise max_lines or max_bytes)\n", cut.lines, cut.bytes)
}
