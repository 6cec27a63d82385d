package pane

import (
	"context"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/panewire/panewire/controlmode/live"
	"github.com/panewire/panewire/controlmode/stream"
	"github.com/panewire/panewire/tools/internal/commands"
	"github.com/panewire/panewire/tools/internal/panestate"
)

// Made reports that panewire made a pane, in this process or another. In doubt it did not.
func (ps *Panes) Made(ctx context.Context, server *live.Server, paneID string) bool {
	if ps.makerOf(paneKey{server, server.Link.Epoch(), paneID}) != nil {
		return true
	}
	maker, err := server.Tmux.Expand(ctx, paneID, "#{"+MakerOption+"}")
	return err == nil && maker != ""
}

// startedByAgent reports that the pane's job is known to be an agent's. A person can start one in any pane.
func (a *Agent) startedByAgent(ctx context.Context, p *Pane, s panestate.Sampled) (started bool) {
	p.View(func(v stream.View) {
		started = v.Status.Wrapped ||
			slices.ContainsFunc(p.running, func(cmd *commands.Command) bool { return cmd.Client != 0 })
	})
	job, sent := s.Foreground, a.positionIn(p).line
	name := job.Name
	if len(job.Args) > 0 {
		name = path.Base(job.Args[0])
	}
	// The system counts a process's age in coarse ticks.
	const tick = 50 * time.Millisecond
	delay := time.Since(sent.RanAt) - job.Age
	typed := delay > -tick && delay < ourEnterTime && name != "" && strings.Contains(sent.Command, name)
	return started || typed || job.Group == s.Processes.Root.Group && a.Made(ctx, p.Server(), p.ID())
}
