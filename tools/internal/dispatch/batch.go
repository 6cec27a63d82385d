package dispatch

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"time"

	"github.com/panewire/panewire/controlmode/lazy"
	"github.com/panewire/panewire/tools/internal/cut"
)

var (
	callReadonlyToolsBatch = define(Spec{
		Name: batchName(Readonly), Tier: Readonly, OpenWorld: true,
		Description: "Run several readonly tools in order, in one call.",
	}, runBatch)

	callMutatingToolsBatch = define(Spec{
		Name: batchName(Mutating), Tier: Mutating, Core: true, OpenWorld: true, Destructive: true,
		Description: "Run several readonly or mutating tools in order, in one call, also tools that are not listed.",
	}, runBatch)

	callDestructiveToolsBatch = define(Spec{
		Name: batchName(Destructive), Tier: Destructive, OpenWorld: true,
		Description: "Run several tools of any tier in order, in one call.",
	}, runBatch)
)

func batchName(tier Tier) string { return "call_" + tier.String() + "_tools_batch" }

func (t *Tool) isBatch() bool { return t.input == reflect.TypeFor[batchInput]() }

type batchInput struct {
	Operations []batchOperation `json:"operations" required:"true" min:"1" max:"1000"`
	OnError    string           `json:"on_error" enum:"stop,continue" default:"stop"`
	MaxBytes   int              `json:"max_bytes" default:"64000" min:"1" max:"1000000" hidden:"true"`
}

type batchOperation struct {
	Tool      string          `json:"tool" required:"true"`
	Arguments json.RawMessage `json:"arguments" private:"true"`
}

type batchResult struct {
	Results                []batchRow `json:"results"`
	Succeeded              int        `json:"succeeded"`
	Failed                 int        `json:"failed"`
	StoppedAt              *int       `json:"stopped_at" doc:"The failed row after which none ran"`
	ResponseTruncated      bool       `json:"response_truncated"`
	ResponseTruncatedBytes int        `json:"response_truncated_bytes"`
	Hint                   string     `json:"hint,omitempty"`

	brief  bool
	images [][]byte
}

type batchRow struct {
	Index             int             `json:"index"`
	Tool              string          `json:"tool"`
	Success           bool            `json:"success"`
	Error             *string         `json:"error"`
	Content           []batchContent  `json:"content" doc:"structured_content as text; empty when both do not fit"`
	StructuredContent json.RawMessage `json:"structured_content"`
	Meta              json.RawMessage `json:"meta"`
	ElapsedSeconds    float64         `json:"elapsed_seconds"`
	Truncated         bool            `json:"truncated,omitempty" doc:"The row ran, but its answer did not fit"`

	rendered string
}

type batchContent struct {
	Type string `json:"type"`
	Text string `json:"text"`
}

// prepareRows admits and decodes every row up front, so that the ordered ones can take their turns
// when the batch arrives.
func (c *call) prepareRows(operations []batchOperation) {
	c.rows = make([]*call, len(operations))
	for i, op := range operations {
		row := &call{laterRows: c.rows[i+1:]}
		row.prepare(c.client, c.client.service.byName[op.Tool], Request{
			Tool: op.Tool, Arguments: op.Arguments, Progress: c.request.Progress,
		}, c)
		c.rows[i] = row
	}
}

func runBatch(ctx context.Context, c *call, in batchInput) (batchResult, error) {
	out := batchResult{brief: c.Config().Results == resultsText}
	room := in.MaxBytes
	for i, row := range c.rows {
		if err := ctx.Err(); err != nil {
			return out, err
		}
		result := out.takeImages(row.run(ctx))
		room -= out.add(row, result, room)
		if result.Failed() && in.OnError == "stop" {
			out.StoppedAt = &i
			break
		}
	}
	out.addContent(room)
	if out.ResponseTruncated {
		out.Hint = "rows marked truncated ran, but their answers did not fit: " +
			"pass max_bytes (up to 1000000) or use smaller batches"
	}
	return out, nil
}

// add records a row, with its answer if that fits in room, and returns the bytes used.
func (b *batchResult) add(c *call, result Result, room int) int {
	const longestName, shortError = 100, 200
	row := batchRow{
		Index: len(b.Results), Tool: cut.First(c.request.Tool, longestName), Success: !result.Failed(),
		ElapsedSeconds: float64(time.Since(c.started).Microseconds()) / 1e6,
	}
	size := max(len(result.Structured), len(result.Text))
	kept := size
	switch {
	case result.Failed():
		b.Failed++
		// A failure always keeps the start of its reason.
		kept = min(size, max(room, shortError))
		row.rendered = strings.Clone(cut.First(result.Text, kept))
		row.Error = new(row.rendered)
	case size <= room:
		b.Succeeded++
		row.rendered, row.StructuredContent = result.Text, result.Structured
	case b.brief:
		// Text can be cut, and its start has the status and the handles.
		b.Succeeded++
		row.rendered = cut.Middle(result.Text, max(room, 2*shortError))
		kept = min(size, len(row.rendered))
	default:
		b.Succeeded++
		kept = 0
	}
	if row.Truncated = kept < size; row.Truncated {
		b.ResponseTruncated = true
		b.ResponseTruncatedBytes += size - kept
	}
	if b.Results = append(b.Results, row); b.brief {
		kept += len("[999] \n")
	}
	return kept
}

// addContent repeats the answers as text, in the room that the structured forms have left.
func (b *batchResult) addContent(room int) {
	for i, row := range b.Results {
		if row.Success && !row.Truncated && len(row.rendered) <= room {
			room -= len(row.rendered)
			b.Results[i].Content = []batchContent{{Type: "text", Text: row.rendered}}
		}
	}
}

func (b batchResult) Text() string {
	var out strings.Builder
	fmt.Fprintf(&out, "succeeded=%d failed=%d", b.Succeeded, b.Failed)
	if b.StoppedAt != nil {
		fmt.Fprintf(&out, " stopped_at=%d (later rows did not run)", *b.StoppedAt)
	}
	if b.ResponseTruncated {
		fmt.Fprintf(&out, " response_truncated=true response_truncated_bytes=%d (%s)", b.ResponseTruncatedBytes, b.Hint)
	}
	for _, row := range b.Results {
		status := "ok"
		if !row.Success {
			status = "failed"
		}
		if row.Truncated {
			status += ", truncated"
		}
		fmt.Fprintf(&out, "\n[%d] %s %s %.3fs", row.Index, row.Tool, status, row.ElapsedSeconds)
		if row.rendered != "" {
			// The indent keeps a pane's text from passing for the next row.
			out.WriteString("\n " + strings.ReplaceAll(row.rendered, "\n", "\n "))
		}
	}
	return out.String()
}

// likeRow finds the lines of a pane's text that could pass for the start of the next row.
var likeRow = lazy.Regexp(`\n\[\d+\] `)

func (b batchResult) Brief() string {
	var lines []string
	for _, row := range b.Results {
		text := likeRow().ReplaceAllStringFunc(row.rendered, func(start string) string { return "\n " + start[1:] })
		if !row.Success {
			text = "failed: " + text
		}
		if !row.Success && row.Truncated {
			text += "…"
		}
		lines = append(lines, fmt.Sprintf("[%d] %s", row.Index, text))
	}
	if b.StoppedAt != nil {
		lines = append(lines, "Later rows did not run.")
	}
	return strings.Join(lines, "\n")
}
