package main

import (
	"context"
	"errors"
	"os"
	"regexp"
	"syscall"

	"golang.org/x/sync/errgroup"

	"github.com/panewire/panewire/controlmode/live"
	"github.com/panewire/panewire/controlmode/socket"
)

// eventBacklog is how many events wait for a slow reader before the oldest are dropped.
const eventBacklog = 8192

type eventsCommand struct {
	Pane   []string `placeholder:"ID" help:"Stream the output of only this pane, such as %3. May be repeated."`
	Output bool     `default:"true" negatable:"" help:"Stream the output of panes. On by default."`
}

func (*eventsCommand) Help() string {
	return `Each line is a JSON object with type, seq and time. Panes are followed as they appear. It starts no tmux
server: it waits for one, and goes on when tmux restarts. A reader that falls behind gets a gap event with the number
of events lost. It runs until a signal or until its output is closed.

Examples:

  panewire events --no-output
  panewire events --pane %3 | jq -j 'select(.type == "output").data'`
}

// Run streams the events of every host's server.
func (c *eventsCommand) Run(ctx context.Context, o *options) error {
	if err := c.check(); err != nil {
		return err
	}
	o.OwnPane = false // or it would not stay with the person's tmux
	service, closeService, err := o.openService()
	if err != nil {
		return err
	}
	defer closeService()
	pool := service.Pool()
	defer pool.Hold()()

	var all []*feed
	for _, host := range o.hosts() {
		onHost, err := c.feeds(ctx, pool, host)
		if err != nil {
			return err
		}
		all = append(all, onHost...)
	}
	feeds, ctx := errgroup.WithContext(ctx)
	out := &eventWriter{out: &impatientWriter{ctx: ctx, out: os.Stdout}}
	for _, f := range all {
		f.out = out
		feeds.Go(func() error { return f.run(ctx) })
	}
	if err := feeds.Wait(); !errors.Is(err, syscall.EPIPE) {
		return err
	}
	return nil
}

// feeds returns one for the host's default server and one for the agents', short of one on which no pane is wanted.
func (c *eventsCommand) feeds(ctx context.Context, pool *live.Pool, host string) (feeds []*feed, _ error) {
	usual, err := pool.Server(ctx, host, "")
	if err != nil {
		return nil, err
	}
	here, there := &eventsCommand{Output: c.Output}, &eventsCommand{Output: c.Output}
	for _, id := range c.Pane {
		if plain, onAgents := live.SplitID(id); onAgents && !usual.IsAgents() {
			there.Pane = append(there.Pane, plain)
		} else {
			here.Pane = append(here.Pane, plain)
		}
	}
	if len(here.Pane) > 0 || len(there.Pane) == 0 {
		feeds = append(feeds, &feed{server: usual, wanted: here})
	}
	if len(there.Pane) > 0 || len(c.Pane) == 0 && pool.Beside(ctx, host) != nil {
		agents, err := pool.Server(ctx, host, socket.Agents)
		if err != nil {
			return nil, err
		}
		feeds = append(feeds, &feed{server: agents, wanted: there, qualified: true})
	}
	return feeds, nil
}

func (c *eventsCommand) check() error {
	if len(c.Pane) > 0 && !c.Output {
		return usageErrorf("--pane chooses whose output to stream, so it does not go with --no-output")
	}
	for _, id := range c.Pane {
		if !regexp.MustCompile(`^%a?\d+$`).MatchString(id) {
			return usageErrorf("--pane %q is not a pane's id such as %%3; panewire call list_panes shows them", id)
		}
	}
	return nil
}
