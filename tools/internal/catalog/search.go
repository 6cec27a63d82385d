package catalog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/panewire/panewire/controlmode/fault"
	"github.com/panewire/panewire/controlmode/live"
	"github.com/panewire/panewire/controlmode/tmux"
	"github.com/panewire/panewire/tools/internal/cut"
)

const (
	// So many captures are in flight at once. One of history can be megabytes, hence fewer of those.
	screenSearchers  = 64
	historySearchers = 4

	longestMatchedLine = 1000
	matchOverhead      = 400 // about what a match costs besides its lines
)

type searchPanesInput struct {
	Pattern      string `json:"pattern" required:"true" min:"1" max:"4096" private:"true"`
	Regex        bool   `json:"regex"`
	MatchCase    bool   `json:"match_case"`
	ContentStart *int   `json:"content_start"`
	ContentEnd   *int   `json:"content_end"`
	MaxLines     int    `json:"max_matched_lines_per_pane" default:"50" min:"1"`
	Limit        int    `json:"limit" default:"500" min:"1"`
	Offset       int    `json:"offset" min:"0"`
	sizeArgs
	sessionArgs
}

type searchPanesResult struct {
	SearchedScope     string           `json:"searched_scope" enum:"visible,scrollback"`
	PanesSearched     int              `json:"panes_searched"`
	TotalPanesMatched int              `json:"total_panes_matched"`
	Offset            int              `json:"offset" usual:"*"`
	Limit             int              `json:"limit" usual:"*"`
	Truncated         bool             `json:"truncated" doc:"A limit left out panes, lines or parts of lines"`
	Hint              string           `json:"hint,omitempty"`
	Matches           []paneMatch      `json:"matches"`
	TruncatedPanes    []string         `json:"truncated_panes" doc:"Matching panes after this page"`
	UnsearchedPanes   []unsearchedPane `json:"unsearched_panes,omitempty"`
	Unlisted          string           `json:"unlisted,omitempty" doc:"Why one of the two tmux servers is left out"`
}

type paneMatch struct {
	paneDetails
	WindowID     string   `json:"window_id"`
	WindowName   string   `json:"window_name"`
	SessionID    string   `json:"session_id"`
	SessionName  string   `json:"session_name"`
	OmittedLines int      `json:"omitted_lines,omitempty" doc:"Earlier matches that were left out"`
	MatchedLines []string `json:"matched_lines"`
}

type unsearchedPane struct {
	PaneID string `json:"pane_id"`
	Error  string `json:"error"`
}

// paneSearch is the search of one pane.
type paneSearch struct {
	pane    paneMatch
	matched int
	lines   []string // the last of those that matched
	clipped bool
	err     error
}

func searchPanes(ctx context.Context, c *call, in searchPanesInput) (searchPanesResult, error) {
	out := searchPanesResult{SearchedScope: "visible", Offset: in.Offset, Limit: in.Limit}
	pattern, err := in.compile()
	if err != nil {
		return out, err
	}
	if err := in.rows().Check(); err != nil {
		return out, err
	}
	describers, err := c.describers(ctx, in.serverArgs, in.target())
	if err != nil {
		return out, err
	}
	searches, note, err := readEach(ctx, c, describers, func(d describer) ([]paneSearch, error) {
		return in.searchServer(ctx, d, pattern)
	})
	if out.Unlisted = note; err != nil {
		return out, err
	}
	matching, err := out.tally(searches)
	if err = cmp.Or(ctx.Err(), err); err != nil {
		return out, err
	}
	out.page(in, matching[min(in.Offset, len(matching)):])
	if in.readsHistory() {
		out.SearchedScope = "scrollback"
	} else if len(matching) == 0 && len(searches) > 0 {
		out.Hint = "only screens were searched: content_start=-2000 also searches that much history"
	}
	return out, nil
}

func (in searchPanesInput) searchServer(
	ctx context.Context, d describer, pattern *regexp.Regexp,
) ([]paneSearch, error) {
	var session tmux.Session
	var err error
	if in.target() != (tmux.Target{}) {
		if session, err = d.server.Tmux.FindSession(ctx, in.target()); err != nil {
			return nil, err
		}
	}
	windows, err := d.server.Tmux.Windows(ctx, session.ID)
	if err != nil {
		return nil, err
	}
	panes, err := d.server.Tmux.Panes(ctx, session.ID)
	if err != nil {
		return nil, err
	}
	panes = eachPaneOnce(panes)
	searches := in.searchEach(ctx, d.server, panes, pattern)
	for i, p := range panes {
		match := &searches[i].pane
		*match = paneMatch{
			paneDetails: d.details(p), WindowID: d.name(p.WindowID),
			SessionID: d.name(p.SessionID), SessionName: p.SessionName,
		}
		if at := slices.IndexFunc(windows, func(w tmux.Window) bool { return w.ID == p.WindowID }); at >= 0 {
			match.WindowName = windows[at].Name
		}
	}
	return searches, nil
}

func (in searchPanesInput) rows() tmux.CaptureOptions {
	return tmux.CaptureOptions{Start: in.ContentStart, End: in.ContentEnd, Join: true}
}

func (in searchPanesInput) compile() (*regexp.Regexp, error) {
	pattern := in.Pattern
	if strings.Contains(pattern, "\n") {
		return nil, errors.New("pattern holds a newline, but lines are searched one by one; search for one line")
	}
	if !in.Regex {
		pattern = regexp.QuoteMeta(pattern)
	}
	if !in.MatchCase {
		pattern = "(?i)" + pattern
	}
	compiled, err := regexp.Compile(pattern)
	if err != nil {
		return nil, fmt.Errorf("pattern is not valid RE2 (no look-around or back-references): %w", err)
	}
	return compiled, nil
}

func (in searchPanesInput) readsHistory() bool {
	return in.ContentStart != nil && *in.ContentStart < 0 || in.ContentEnd != nil && *in.ContentEnd < 0
}

// eachPaneOnce sorts panes by id, and drops the repeats that linked windows and grouped sessions bring.
func eachPaneOnce(panes []tmux.Pane) []tmux.Pane {
	slices.SortStableFunc(panes, func(a, b tmux.Pane) int {
		return cmp.Or(len(a.ID)-len(b.ID), strings.Compare(a.ID, b.ID))
	})
	return slices.CompactFunc(panes, func(a, b tmux.Pane) bool { return a.ID == b.ID })
}

func (in searchPanesInput) searchEach(
	ctx context.Context, server *live.Server, panes []tmux.Pane, pattern *regexp.Regexp,
) []paneSearch {
	searchers := screenSearchers
	if in.readsHistory() {
		searchers = historySearchers
	}
	searches, slots := make([]paneSearch, len(panes)), make(chan struct{}, searchers)
	blanks := in.Pattern[len(strings.TrimRight(in.Pattern, " ")):]
	var running sync.WaitGroup
	for i, pane := range panes {
		slots <- struct{}{}
		running.Go(func() {
			defer func() { <-slots }()
			lines, err := server.Tmux.Capture(ctx, pane.ID, in.rows())
			searches[i] = paneSearch{err: err}
			searches[i].match(lines, blanks, pattern, cut.Budget{Lines: in.MaxLines, Bytes: in.MaxBytes})
		})
	}
	running.Wait()
	return searches
}

// match puts blanks back at the end of each line, where a pattern for a prompt such as "Password: " needs them.
func (s *paneSearch) match(lines []string, blanks string, pattern *regexp.Regexp, room cut.Budget) {
	var found []string
	for _, line := range lines {
		if at := pattern.FindStringIndex(line + blanks); at != nil {
			s.clipped = s.clipped || len(line) > longestMatchedLine
			found = append(found, aroundMatch(line, min(at[0], len(line))))
		}
	}
	kept, omitted := room.Tail(found)
	s.matched, s.clipped = len(found), s.clipped || omitted.Any()
	for _, line := range kept {
		s.lines = append(s.lines, strings.Clone(line)) // or it would keep the whole capture alive
	}
}

// aroundMatch shortens a long line to the part where its match starts.
func aroundMatch(line string, at int) string {
	if len(line) <= longestMatchedLine {
		return line
	}
	before := cut.Last(line[:at], longestMatchedLine/4)
	after := cut.First(line[at:], longestMatchedLine-len(before))
	if len(before) < at {
		before = "…" + before
	}
	if at+len(after) < len(line) {
		after += "…"
	}
	return before + after
}

// tally counts the searches and returns those that matched. It fails if no pane could be searched.
func (r *searchPanesResult) tally(searches []paneSearch) (matching []paneSearch, err error) {
	for _, search := range searches {
		switch {
		case errors.Is(search.err, fault.ErrNotFound): // It closed meanwhile.
		case search.err != nil:
			err = search.err
			r.UnsearchedPanes = append(r.UnsearchedPanes, unsearchedPane{search.pane.PaneID, err.Error()})
		default:
			r.PanesSearched++
			if search.matched > 0 {
				matching = append(matching, search)
			}
		}
	}
	r.TotalPanesMatched = len(matching)
	if r.PanesSearched > 0 {
		return matching, nil
	}
	return nil, err
}

// page adds matches until the limit or the room runs out. Each gets an equal share of the room.
func (r *searchPanesResult) page(in searchPanesInput, matching []paneSearch) {
	room := in.MaxBytes
	for i, search := range matching {
		if i >= in.Limit || i > 0 && room < matchOverhead+longestMatchedLine {
			r.Truncated, r.TruncatedPanes = true, append(r.TruncatedPanes, search.pane.PaneID)
			continue
		}
		share := max(room/(min(len(matching), in.Limit)-i)-matchOverhead, longestMatchedLine+len("……\n"))
		lines, omitted := cut.Budget{Lines: in.MaxLines, Bytes: share}.Tail(search.lines)
		room -= matchOverhead + cut.Size(lines)
		match := search.pane
		match.OmittedLines, match.MatchedLines = search.matched-len(lines), lines
		r.Truncated, r.Matches = r.Truncated || search.clipped || omitted.Any(), append(r.Matches, match)
	}
	if r.Truncated {
		r.Hint = "narrow the pattern, page with offset, or raise max_matched_lines_per_pane or max_bytes"
	}
}
