package catalog

import (
	"context"
	"fmt"
	"math"
	"strings"

	"github.com/panewire/panewire/controlmode/tmux"
	"github.com/panewire/panewire/tools/internal/cut"
)

// tailArgs bounds text of which the end is kept.
type tailArgs struct {
	MaxLines int `json:"max_lines" default:"500" min:"1"`
	MaxBytes int `json:"max_bytes" default:"32000" min:"1" max:"1048576"`
}

func (a tailArgs) tail(lines []string) ([]string, cut.Omitted) {
	return cut.Budget{Lines: a.MaxLines, Bytes: a.MaxBytes}.Tail(lines)
}

// sizeArgs bounds a result that is seldom large. The result names the argument when it was cut.
type sizeArgs struct {
	MaxBytes int `json:"max_bytes" default:"32000" min:"1" max:"1048576" hidden:"true"`
}

func (a sizeArgs) room() cut.Budget { return cut.Budget{Lines: math.MaxInt, Bytes: a.MaxBytes} }

// cutText is the end of a text, under a line that says how much came before it.
type cutText struct {
	Result         string `json:"result"`
	TruncatedLines int    `json:"truncated_lines,omitempty"`
	TruncatedBytes int    `json:"truncated_bytes,omitempty"`
}

func newCutText(kept []string, omitted cut.Omitted) cutText {
	text := strings.Join(kept, "\n")
	if omitted.Any() {
		text = fmt.Sprintf("[... truncated %d lines ...] (%d bytes over max_lines or max_bytes)\n%s",
			omitted.Lines, omitted.Bytes, text)
	}
	return cutText{text, omitted.Lines, omitted.Bytes}
}

func (r cutText) Text() string { return r.Result }

type capturePaneInput struct {
	paneArgs
	Start *int `json:"start"`
	End   *int `json:"end"`
	tailArgs
}

func capturePane(ctx context.Context, _ *call, d describer, id string, in capturePaneInput) (cutText, error) {
	lines, err := d.server.Tmux.Capture(ctx, id, tmux.CaptureOptions{Start: in.Start, End: in.End})
	return newCutText(in.tail(lines)), err
}
