package catalog

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/panewire/panewire/controlmode/live"
	"github.com/panewire/panewire/tools/internal/cut"
	"github.com/panewire/panewire/tools/internal/filter"
)

type pageArgs struct {
	Limit  int `json:"limit" default:"100" min:"1"`
	Offset int `json:"offset" min:"0"`
}

// listArgs narrows a listing.
type listArgs struct {
	Filters map[string]filter.Operand `json:"filters" private:"true"`
	pageArgs
}

// page is part of a listing.
type page[Info any] struct {
	Result []Info `json:"result"`
	pageFacts
}

type pageFacts struct {
	Total             int              `json:"total"`
	NextOffset        int              `json:"next_offset,omitempty" doc:"Present when more rows follow"`
	FilterDiagnostics *listDiagnostics `json:"filter_diagnostics,omitempty"`
	Unlisted          string           `json:"unlisted,omitempty" doc:"Why one of the two tmux servers is left out"`
}

// listDiagnostics says why filters left no row.
type listDiagnostics struct {
	MatchedBeforeFilters int            `json:"matched_before_filters"`
	OmittedByFilter      map[string]int `json:"omitted_by_filter" doc:"The rows that each filter removes by itself"`
	Suggestion           string         `json:"suggestion"`
}

func pageOf[Row any](rows []Row, args pageArgs) page[Row] {
	from := min(args.Offset, len(rows))
	to := from + min(args.Limit, len(rows)-from)
	out := page[Row]{Result: rows[from:to], pageFacts: pageFacts{Total: len(rows)}}
	if to < len(rows) {
		out.NextOffset = to
	}
	return out
}

// listPage checks the filters, and only then loads the rows, describes, filters and pages them.
func listPage[Row, Info any](ctx context.Context, c *call, family *relations, kind *filter.Kind, args listArgs,
	load func(*live.Server) ([]Row, error), describe func(describer, Row) Info,
) (page[Info], error) {
	filters, err := filter.Compile(kind, args.Filters)
	if err != nil {
		return page[Info]{}, err
	}
	rows, note, err := readEach(ctx, c, family.describers, func(d describer) ([]Info, error) {
		found, err := load(d.server)
		if err == nil && slices.ContainsFunc(filters, filter.Filter.Related) {
			err = family.load(ctx, d)
		}
		return describeEach(found, func(row Row) Info { return describe(d, row) }), err
	})
	out := filteredPage(rows, filters, args.pageArgs)
	out.Unlisted = note
	return out, err
}

func filteredPage[Info any](rows []Info, filters []filter.Filter, args pageArgs) page[Info] {
	removed := make(map[string]int, len(filters))
	var kept []Info
	for _, row := range rows {
		passes := true
		for _, f := range filters {
			if !f.Matches(row) {
				removed[f.Key]++
				passes = false
			}
		}
		if passes {
			kept = append(kept, row)
		}
	}
	out := pageOf(kept, args)
	if len(kept) == 0 && len(rows) > 0 {
		for _, f := range filters {
			removed[f.Key] += 0 // A filter that removed nothing is reported too.
		}
		strictest := slices.MaxFunc(filters, func(a, b filter.Filter) int { return removed[a.Key] - removed[b.Key] })
		out.FilterDiagnostics = &listDiagnostics{len(rows), removed, filterSuggestion(rows, strictest)}
	}
	return out
}

func filterSuggestion[Info any](rows []Info, strictest filter.Filter) string {
	const examples, exampleBytes = 5, 40
	var seen []string
	for _, row := range rows {
		for _, value := range strictest.Values(row) {
			quoted := strconv.Quote(cut.First(value, exampleBytes))
			if len(seen) < examples && !slices.Contains(seen, quoted) {
				seen = append(seen, quoted)
			}
		}
	}
	return fmt.Sprintf("drop or loosen %s; its field has values such as %s", strictest.Key, strings.Join(seen, ", "))
}
