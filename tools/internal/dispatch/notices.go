package dispatch

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/panewire/panewire/tools/internal/notice"
)

func (c *call) Notices() *notice.Reader { return c.client.notices }

// noticed adds to a result what the client's jobs have done since the last one.
func noticed(ctx context.Context, c *call, next func(context.Context) Result) Result {
	c.client.calls.Add(1)
	defer c.client.calls.Add(-1)
	result, reader := next(ctx), c.client.notices
	project := func() string { return c.Project(ctx) }
	if c.refusal == nil && (c.tool.Tier == Destructive || c.tool.Kills) {
		reader.Killed(ctx, project, c.started)
	}
	if c.shows.Server != nil && !result.Failed() {
		reader.Saw(c.shows.Server, c.shows.ID)
	}
	select {
	case <-ctx.Done(): // Such a result is not delivered, so the notices stay for the next.
	case <-c.request.Gone:
	default:
		if c.request.Notices {
			result.Notices = notice.Words(reader.Take(ctx, project), true)
		}
	}
	return result
}

// withNotices puts the notices in both forms of a result.
func (r Result) withNotices() Result {
	if r.Notices == nil {
		return r
	}
	textIsJSON := r.Text == string(r.Structured)
	if len(r.Structured) > len("{}") {
		member, _ := json.Marshal(r.Notices) // No string fails.
		r.Structured = slices.Concat(r.Structured[:len(r.Structured)-1], []byte(`,"notices":`), member, []byte("}"))
	}
	if r.Text += "\nnotice: " + strings.Join(r.Notices, "\nnotice: "); textIsJSON {
		r.Text = string(r.Structured)
	}
	return r
}
