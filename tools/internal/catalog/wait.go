package catalog

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/panewire/panewire/controlmode/tmux"
	"github.com/panewire/panewire/tools/internal/match"
	"github.com/panewire/panewire/tools/internal/panestate"
	"github.com/panewire/panewire/tools/internal/phrase"
	"github.com/panewire/panewire/tools/internal/schema"
	"github.com/panewire/panewire/tools/internal/screen"
	"github.com/panewire/panewire/tools/internal/wait"
)

// patternArgs say what a wait looks for.
type patternArgs struct {
	Patterns  []string `json:"patterns" private:"true"`
	Stop      []string `json:"stop" private:"true" doc:"failure patterns"`
	Regex     bool     `json:"regex"`
	MatchCase bool     `json:"match_case"`
}

// expect compiles the patterns. With anyOutput, that ends a wait which has none.
func (a patternArgs) expect(deadline time.Time, quietMS int, anyOutput bool) (wait.Expect, error) {
	set, err := match.Compile(a.Patterns, a.Stop, match.Options{
		Regex: a.Regex, MatchCase: a.MatchCase, AnyOutput: anyOutput,
	})
	return wait.Expect{
		Set: set, Patterns: len(a.Patterns) > 0, Quiet: time.Duration(quietMS) * time.Millisecond, Deadline: deadline,
	}, err
}

// literalNote explains a miss by patterns that look like regular expressions.
func (a patternArgs) literalNote(r wait.TextResult) string {
	meant := func(pattern string) bool {
		return strings.HasPrefix(pattern, "^") || slices.ContainsFunc([]string{"|", ".*", ".+", `\`},
			func(sign string) bool { return strings.Contains(pattern, sign) })
	}
	if a.Regex || r.Found || r.Outcome == panestate.Stopped || !slices.ContainsFunc(a.Patterns, meant) {
		return ""
	}
	return "The patterns were taken as plain text; pass regex: true for regular expressions."
}

type waitInput struct {
	patternArgs
	Gone     bool     `json:"gone" doc:"until no pattern is on screen"`
	Timeout  float64  `json:"timeout" default:"8" min:"0"`
	QuietMS  int      `json:"quiet_ms" min:"0" max:"3600000" doc:"also end after this much silence"`
	Cursor   string   `json:"cursor" target:"true"`
	PaneIDs  []string `json:"pane_ids" target:"true" max:"1000" doc:"wait on several; the first hit wins"`
	All      bool     `json:"all" doc:"wait for each of pane_ids"`
	Interval float64  `json:"interval" default:"0.05" doc:"ignored"`
	paneArgs
}

type waitResult struct {
	wait.TextResult
	StopPaneID         string            `json:"stop_pane_id,omitempty" doc:"Where stop_line is, if in another pane"`
	SawNewOutput       bool              `json:"saw_new_output" usual:"true"`
	MatchedAtEntry     bool              `json:"matched_at_entry" terse:"true"`
	StopMatchedAtEntry bool              `json:"stop_matched_at_entry" terse:"true"`
	AlternateScreen    bool              `json:"alternate_screen" terse:"true"`
	ElapsedSeconds     float64           `json:"elapsed_seconds"`
	EffectiveTimeout   float64           `json:"effective_timeout"`
	Note               string            `json:"note,omitempty"`
	Tail               []string          `json:"tail" terse:"true"`
	Panes              []wait.TextResult `json:"panes,omitempty"`
}

func (r waitResult) Brief() string {
	r.MatchedLines = screen.Besides(r.MatchedLines, r.Tail)
	return schema.Brief(&r)
}

func waitForText(ctx context.Context, c *call, in waitInput) (waitResult, error) {
	limit := c.Config().Limit(in.Timeout)
	expect, err := in.expectation(c.Started().Add(limit))
	if err != nil {
		return waitResult{}, err
	}
	group := wait.NewGroup(c.Panes(), expect, in.All)
	if err := c.within(ctx, limit, func(ctx context.Context) error { return in.addPanes(ctx, c, group) }); err != nil {
		return waitResult{}, err
	}
	c.Release()
	c.Waiting(limit, in.Patterns)
	r, err := group.Wait(ctx)
	untargeted := in.target() == (tmux.Target{}) && in.Cursor == "" && len(in.PaneIDs) == 0
	if untargeted && r.Outcome == panestate.TimedOut && !r.SawNewOutput {
		r.Note = phrase.Sentences(r.Note, c.otherJob())
	}
	return waitResult{
		TextResult: r.TextResult, StopPaneID: r.StopPaneID,
		SawNewOutput: r.SawNewOutput, MatchedAtEntry: r.MatchedAtEntry,
		StopMatchedAtEntry: r.StopMatchedAtEntry, AlternateScreen: r.AlternateScreen, ElapsedSeconds: c.elapsed(),
		EffectiveTimeout: phrase.Seconds(limit), Tail: r.Tail, Panes: r.Panes,
		Note: phrase.Sentences(r.Note, in.literalNote(r.TextResult), c.shortened(r.Outcome, in.Timeout)),
	}, err
}

func (in waitInput) expectation(deadline time.Time) (wait.Expect, error) {
	if !in.Gone {
		return in.expect(deadline, in.QuietMS, in.QuietMS == 0)
	}
	if len(in.Patterns) == 0 {
		return wait.Expect{}, errors.New("gone needs patterns: give the text that is to leave the screen")
	}
	patterns, stops := in.patternArgs, in.patternArgs
	patterns.Stop, stops.Patterns = nil, nil
	leaving, err := patterns.expect(deadline, 0, false)
	expect, stopErr := stops.expect(deadline, in.QuietMS, false)
	expect.Gone, expect.Patterns = leaving.Set, true
	return expect, errors.Join(err, stopErr)
}

func (in waitInput) addPanes(ctx context.Context, c *call, group *wait.Group) error {
	if in.Cursor != "" {
		if len(in.PaneIDs) > 0 {
			return errors.New("a cursor belongs to one pane, so it cannot go with pane_ids; leave one of them out")
		}
		p, at, err := c.Panes().OpenCursor(in.Cursor)
		if err == nil {
			err = c.resume(ctx, "the cursor", p, in.paneArgs)
		}
		if err != nil {
			return err
		}
		return group.Add(ctx, p, at)
	}
	if slices.Contains(in.PaneIDs, "") {
		return errors.New(`pane_ids holds an empty id; each looks like "%3"`)
	}
	ids := slices.Clone(in.PaneIDs)
	if in.PaneID != "" || len(ids) == 0 {
		ids = append(ids, in.PaneID)
	}
	for i, id := range ids {
		if slices.Contains(ids[:i], id) {
			continue
		}
		one := in.paneArgs
		one.PaneID = id
		if err := c.Route(ctx, &one); err != nil {
			return err
		}
		p, err := c.pane(ctx, one)
		if err == nil {
			err = group.Add(ctx, p, nil)
		}
		if err != nil {
			return err
		}
	}
	if len(ids) > 1 {
		c.About(nil)
	}
	return nil
}
