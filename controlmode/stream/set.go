// Package stream follows panes. A pane that is asked for as a [Stream] is followed from then on: its output feeds a
// transcript and wakes whoever watches it, and it can be sent input. Every other pane is paused, since streaming slows
// a flood.
//
// Locks are taken in this order: a Follower's, a Stream's, a connection's. A Set's comes before its Link's, and the
// Vault's is the last of all. Nothing that runs on a connection's reader waits for tmux.
package stream

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/panewire/panewire/controlmode/conn"
	"github.com/panewire/panewire/controlmode/fault"
	"github.com/panewire/panewire/controlmode/parse"
	"github.com/panewire/panewire/controlmode/secret"
	"github.com/panewire/panewire/controlmode/socket"
	"github.com/panewire/panewire/controlmode/transcript"
)

// Set is the followed panes of the tmux server on one socket.
type Set struct {
	hub       *Hub
	socket    socket.Socket
	link      *conn.Link
	owner     any
	followers followers
	survey    survey

	mu   sync.Mutex
	byID map[string]*Stream
}

// NewSet returns an empty Set, and the Link that feeds it. Its streams and events have owner as their Owner.
func NewSet(hub *Hub, at socket.Socket, options conn.Options, owner any) (*Set, *conn.Link) {
	s := &Set{hub: hub, socket: at, owner: owner, byID: map[string]*Stream{}}
	s.survey.turn = make(chan struct{}, 1)
	s.link = conn.NewLink(at, observer{s}, options)
	return s, s.link
}

// Get follows a pane from now on, if it is not followed yet, and returns its
// stream. That of a pane that has closed is returned for as long as it is kept.
func (s *Set) Get(ctx context.Context, paneID string) (*Stream, error) {
	stream, err := s.stream(ctx, paneID)
	return stream, fault.NothingSent(err)
}

func (s *Set) stream(ctx context.Context, paneID string) (*Stream, error) {
	if err := parse.CheckID("pane_id", paneID, '%'); err != nil {
		return nil, err
	}
	defer s.link.Hold()()
	if stream := s.Followed(paneID); stream != nil && stream.connected() != nil {
		return stream, nil
	}
	// Connecting first tells whether what is known belongs to an earlier server.
	if _, err := s.link.Connect(ctx, ""); err != nil {
		if stream := s.Followed(paneID); stream != nil && fault.NothingRuns(err) {
			return stream, nil
		}
		return nil, err
	}
	stream, err := s.follow(ctx, paneID)
	if err != nil {
		return nil, err
	}
	return stream, stream.sync(ctx)
}

// follow returns a pane's stream, and makes one if the pane exists.
func (s *Set) follow(ctx context.Context, paneID string) (*Stream, error) {
	if stream := s.Followed(paneID); stream != nil {
		return stream, nil
	}
	if _, err := s.sessionOf(ctx, paneID); err != nil {
		return nil, err
	}
	if err := s.Survey(ctx, paneID); err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if stream := s.byID[paneID]; stream != nil {
		return stream, nil
	}
	stream := s.newStream(paneID)
	s.hub.Workers.Go(stream.resync)
	return stream, nil
}

// newStream makes a stream that is still to be seeded. The caller holds mu.
func (s *Set) newStream(paneID string) *Stream {
	stream := &Stream{set: s, id: paneID, epoch: s.link.Epoch(), kick: make(chan struct{}, 1)}
	stream.text = transcript.New(transcript.Options{
		Width: 80, Height: 24, MaxBytes: s.hub.PaneBytes, OnMark: stream.keepOwnMark, OnShellMark: stream.keepMark,
	})
	stream.secrets = s.hub.Vault.Pane(s.paneKey(stream.epoch, paneID))
	stream.ctx, stream.cancel = context.WithCancel(s.hub.Workers.Context())
	s.hub.registry.add(stream)
	s.byID[paneID] = stream
	return stream
}

// Followed returns a pane's stream if it has one, and never asks tmux.
func (s *Set) Followed(paneID string) *Stream {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.byID[paneID]
}

// All returns the streams of the current epoch, those of closed panes too.
func (s *Set) All() []*Stream {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Values(s.byID))
}

// Recheck has each stream compared with tmux. It never blocks.
func (s *Set) Recheck() {
	for _, stream := range s.All() {
		stream.recheck()
	}
}

func (s *Set) paneKey(epoch, id string) secret.PaneKey {
	return secret.PaneKey{Server: s, Epoch: epoch, ID: id}
}

// observer keeps a Set in step with its Link.
type observer struct{ *Set }

func (o observer) Open(c *conn.Connection) conn.Receiver {
	return &connection{Connection: c, set: o.Set, owned: map[string]*Stream{}, pausing: map[string]bool{}}
}

// Identified drops the streams of an earlier server in the same step as the epoch changes.
func (o observer) Identified(record func() (replaced bool)) {
	o.mu.Lock()
	var stale map[string]*Stream
	if record() {
		stale, o.byID = o.byID, map[string]*Stream{}
	}
	o.mu.Unlock()
	for _, stream := range stale {
		stream.retire(true)
	}
	// A server whose socket was removed passed for gone, and its panes with it.
	for _, stream := range o.All() {
		if stream.Status().ServerGone {
			o.mu.Lock()
			delete(o.byID, stream.id)
			o.mu.Unlock()
		}
	}
}

func (o observer) Failed(session string, err error) {
	o.announce(Event{Connection: Failed, Session: session, Err: err})
}

func (o observer) Emptied(serverGone bool) {
	for _, stream := range o.All() {
		stream.retire(serverGone)
	}
}
