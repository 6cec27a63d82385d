// Package pane owns the followed panes. Each [Pane] feeds one state machine, takes the samples that it
// asks for, queues the pane's input and hands out its text, which the transcript has redacted.
//
// What to do is decided in [panestate]; the loops here observe and act. A command passes [Agent.Submit],
// awaitShell, submitHosted or submitTyped, and announce. Its marks reach the machine through Pane.observe,
// Pane.record ends it, and [Agent.Report] reads the result.
//
// Locks are taken in this order: a Pane's, then its stream's. Those of Panes, an Agent, the queues and
// the store of commands are never held while another is taken. Nothing here runs on a connection's reader.
package pane

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/panewire/panewire/controlmode/live"
	"github.com/panewire/panewire/controlmode/stream"
	"github.com/panewire/panewire/tools/internal/commands"
	"github.com/panewire/panewire/tools/internal/fifo"
	"github.com/panewire/panewire/tools/internal/panestate"
)

// pruneEvery is after how many new panes a table drops those that no longer matter.
const pruneEvery = 64

// Panes is the panes and commands of a service, which all its clients share.
type Panes struct {
	Pool     *live.Pool
	Commands commands.Store
	// Trace, if it is set before first use, sees every step of every pane's machine.
	Trace func(panestate.Observation, panestate.Result)

	ctx        context.Context
	cancel     context.CancelFunc
	workers    sync.WaitGroup
	input      fifo.Queues[*Pane]
	lastClient atomic.Uint64
	processes  atomic.Int64

	mu        sync.Mutex
	panes     byStream[Pane]
	makers    map[paneKey]*maker
	made      []paneKey               // the keys of makers, oldest first
	searched  map[*live.Server]string // the epoch in which each was last searched for jobs to adopt
	resumable []*Agent                // longest unused first
}

// NewPanes returns the panes of a pool.
func NewPanes(pool *live.Pool) *Panes {
	ps := &Panes{Pool: pool, panes: byStream[Pane]{}, makers: map[paneKey]*maker{}, searched: map[*live.Server]string{}}
	ps.ctx, ps.cancel = context.WithCancel(context.Background())
	return ps
}

// Close stops following commands, and leaves them running. Close the pool afterwards.
func (ps *Panes) Close() {
	ps.cancel()
	ps.workers.Wait()
}

// Follow returns a pane's owner, and follows the pane from now on.
func (ps *Panes) Follow(ctx context.Context, server *live.Server, paneID string) (*Pane, error) {
	stream, err := server.Streams.Get(ctx, paneID)
	if err != nil {
		return nil, err
	}
	p := ps.Of(stream)
	p.recallingFar.Do(func() { p.recallFar(ctx) })
	return p, nil
}

// Followed returns a pane's owner, or nil if it is not followed. It never asks tmux.
func (ps *Panes) Followed(server *live.Server, paneID string) *Pane {
	if stream := server.Streams.Followed(paneID); stream != nil {
		return ps.Of(stream)
	}
	return nil
}

// Of returns the owner of a stream.
func (ps *Panes) Of(stream *stream.Stream) *Pane {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	p := ps.panes.of(ps.Pool, stream, ps.forgetMakers)
	if p.stream == nil {
		p.panes, p.stream, p.wake = ps, stream, make(chan struct{}, 1)
		p.machine.Sampling = p.Server().Host().Sampling
	}
	return p
}

// byStream keeps a value for each followed pane, for as long as the pool keeps the pane.
type byStream[T any] map[*stream.Stream]*T

// of tells a non-nil onDrop of the panes that it no longer keeps.
func (m byStream[T]) of(pool *live.Pool, followed *stream.Stream, onDrop func([]*stream.Stream)) *T {
	if m[followed] != nil {
		return m[followed]
	}
	if len(m)%pruneEvery == pruneEvery-1 {
		var dropped []*stream.Stream
		for s := range m {
			if pool.Streams.BySerial(s.Serial()) == nil {
				delete(m, s)
				dropped = append(dropped, s)
			}
		}
		if onDrop != nil {
			onDrop(dropped)
		}
	}
	m[followed] = new(T)
	return m[followed]
}
