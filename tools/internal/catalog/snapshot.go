package catalog

import (
	"context"
	"slices"
	"strings"

	"github.com/panewire/panewire/controlmode/tmux"
	"github.com/panewire/panewire/tools/internal/cells"
	"github.com/panewire/panewire/tools/internal/pane"
)

const maxHighlights = 30

type snapshotPaneInput struct {
	paneArgs
	Colors bool `json:"colors" doc:"add runs of styled text"`
	tailArgs
}

// cutContent is the end of a text, with how much came before it.
type cutContent struct {
	Content               string `json:"content"`
	ContentTruncated      bool   `json:"content_truncated"`
	ContentTruncatedLines int    `json:"content_truncated_lines" usual:"0"`
	ContentTruncatedBytes int    `json:"content_truncated_bytes,omitempty"`
}

func (a tailArgs) content(lines []string) cutContent {
	kept, omitted := a.tail(lines)
	return cutContent{strings.Join(kept, "\n"), omitted.Any(), omitted.Lines, omitted.Bytes}
}

type snapshot struct {
	paneDetails
	CursorX           int             `json:"cursor_x"`
	CursorY           int             `json:"cursor_y"`
	PaneWidth         int             `json:"pane_width"`
	PaneHeight        int             `json:"pane_height"`
	PanePID           int             `json:"pane_pid" usual:"*"`
	PaneDead          bool            `json:"pane_dead"`
	AlternateOn       bool            `json:"alternate_on"`
	PaneInMode        bool            `json:"pane_in_mode"`
	PaneMode          *string         `json:"pane_mode"`
	ScrollPosition    *int            `json:"scroll_position"`
	HistorySize       int             `json:"history_size" usual:"0"`
	Title             string          `json:"title"`
	Highlights        []highlightSpan `json:"highlights" doc:"Text in reverse video or on a distinct background"`
	HighlightsOmitted int             `json:"highlights_omitted,omitempty"`
	Colors            []colorRun      `json:"colors,omitempty" doc:"Text that is not in the default style"`
	ColorsOmitted     int             `json:"colors_omitted,omitempty" doc:"Earlier runs, over max_lines or max_bytes"`
	cutContent
}

type colorRun struct {
	Row        int    `json:"row"`
	Column     int    `json:"column"`
	Text       string `json:"text"`
	FG         string `json:"fg" usual:"default"`
	BG         string `json:"bg" usual:"default"`
	Attributes string `json:"attributes,omitempty" doc:"Of bold dim italic underline blink reverse hidden strikethrough overline"`
}

type highlightSpan struct {
	Row         int    `json:"row" doc:"From 0, as cursor_y"`
	StartColumn int    `json:"start_column"`
	EndColumn   int    `json:"end_column" doc:"Inclusive"`
	Style       string `json:"style"`
	Text        string `json:"text"`
}

func snapshotPane(ctx context.Context, _ *call, d describer, id string, in snapshotPaneInput) (snapshot, error) {
	shot, err := pane.ReadDisplay(ctx, d.server, id)
	if err != nil {
		return snapshot{}, err
	}
	out := snapshot{
		paneDetails: d.details(shot.Pane),
		CursorX:     shot.CursorX, CursorY: shot.CursorY,
		PaneWidth: shot.Width, PaneHeight: shot.Height, PanePID: shot.PID,
		PaneDead: shot.Dead, AlternateOn: shot.Alternate,
		PaneInMode: shot.Mode != "", ScrollPosition: shot.Scroll, HistorySize: shot.History, Title: shot.Title,
	}
	if out.PaneInMode {
		out.PaneMode = &shot.Mode
	}
	spans, omitted := shot.Grid.Highlights(maxHighlights)
	out.Highlights, out.HighlightsOmitted = highlightSpans(spans), omitted
	out.cutContent = in.content(tmux.TrimRows(shot.Grid.Lines()))
	if in.Colors {
		out.Colors, out.ColorsOmitted = colorRuns(shot.Grid.Runs(),
			out.ContentTruncatedLines, in.MaxBytes-len(out.Content))
	}
	return out, nil
}

func highlightSpans(spans []cells.Span) (out []highlightSpan) {
	for _, span := range spans {
		out = append(out, highlightSpan{
			span.Row, span.Column, span.End, span.Style.Background(), strings.TrimSpace(span.Text),
		})
	}
	return out
}

// colorRuns keeps, as the content does, the last that fit: from a row on, in so many bytes.
func colorRuns(runs []cells.Span, firstRow, room int) (kept []colorRun, omitted int) {
	const names = len(`{"row":100,"column":100,"text":"","fg":"","bg":"","attributes":""},`)
	for _, span := range slices.Backward(runs) {
		run := colorRun{
			span.Row, span.Column, span.Text, span.Style.FG.String(), span.Style.BG.String(), span.Style.Names(),
		}
		room -= names + len(run.Text) + len(run.FG) + len(run.BG) + len(run.Attributes)
		if room < 0 || run.Row < firstRow {
			break
		}
		kept = append(kept, run)
	}
	slices.Reverse(kept)
	return kept, len(runs) - len(kept)
}
