package catalog

import (
	"context"
	"strings"

	"github.com/panewire/panewire/controlmode/live"
	"github.com/panewire/panewire/tools/internal/dispatch"
	"github.com/panewire/panewire/tools/internal/highlight"
)

const maxHighlights = 30

var snapshotPane = define(dispatch.Spec{
	Name: "snapshot_pane", Tier: dispatch.Readonly, Core: true, Idempotent: true, OpenWorld: true,
	Description: "Read a pane's screen with its cursor, mode and highlighted spans, such as a selected menu row.",
}, runSnapshotPane)

type snapshotPaneInput struct {
	paneArgs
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

type snapshotPaneResult struct {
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
	cutContent
}

type highlightSpan struct {
	Row         int    `json:"row" doc:"From 0, as cursor_y"`
	StartColumn int    `json:"start_column"`
	EndColumn   int    `json:"end_column" doc:"Inclusive"`
	Style       string `json:"style"`
	Text        string `json:"text"`
}

func runSnapshotPane(ctx context.Context, c *call, in snapshotPaneInput) (snapshotPaneResult, error) {
	server, id, err := c.paneID(ctx, in.paneArgs)
	if err != nil {
		return snapshotPaneResult{}, err
	}
	shot, err := server.Snapshot(ctx, id)
	if err != nil {
		return snapshotPaneResult{}, err
	}
	out := snapshotPaneResult{
		paneDetails: detailsOf(shot.Pane), CursorX: shot.CursorX, CursorY: shot.CursorY,
		PaneWidth: shot.Width, PaneHeight: shot.Height, PanePID: shot.PID, PaneDead: shot.Dead, AlternateOn: shot.Alternate,
		PaneInMode: shot.Mode != "", ScrollPosition: shot.Scroll, HistorySize: shot.History, Title: shot.Title,
	}
	if out.PaneInMode {
		out.PaneMode = &shot.Mode
	}
	screen := highlight.Read(shot.StyledRows, shot.Width)
	for _, span := range screen.Rarest(maxHighlights) {
		out.Highlights = append(out.Highlights, highlightSpan{span.Row, span.Start, span.End, span.Style, strings.TrimSpace(span.Text)})
	}
	out.HighlightsOmitted = len(screen.Spans) - len(out.Highlights)
	out.cutContent = in.content(live.TrimRows(screen.Rows))
	return out, nil
}
