package server

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/mark3labs/mcp-go/mcp"
)

// maxSubscriptions is for a client, however many listen requests it spreads them over.
const maxSubscriptions = 1024

// subscriptions are the resources that a session, or one subscriptions/listen request, watches. An
// update waits here until the client can take it, and stands for all changes of its URI meanwhile.
type subscriptions struct {
	session *session
	meta    map[string]json.RawMessage // names the listen request, if there is one
	wake    chan struct{}

	mu    sync.Mutex
	byURI map[string]*subscription
}

type subscription struct {
	uri      string
	starting int    // requests that are setting up a watch
	stop     func() // nil until the first of them has
	updated  atomic.Bool
}

func newSubscriptions(s *session, meta map[string]json.RawMessage) *subscriptions {
	return &subscriptions{session: s, meta: meta, wake: make(chan struct{}, 1), byURI: make(map[string]*subscription)}
}

// add subscribes without blocking, so that a later remove wins. The caller must start the watch.
func (s *subscriptions) add(uri string) (start func(context.Context) error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.byURI[uri] == nil {
		s.byURI[uri] = &subscription{uri: uri}
	}
	sub := s.byURI[uri]
	sub.starting++
	return func(ctx context.Context) error {
		stop, err := s.session.server.resources.Watch(ctx, uri, func() { s.changed(sub) })
		kept, err := s.started(sub, stop, err)
		if !kept && stop != nil {
			stop()
		}
		return err
	}
}

func (s *subscriptions) started(sub *subscription, stop func(), err error) (kept bool, _ error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if sub.starting--; s.byURI[sub.uri] != sub || sub.stop != nil || s.session.ctx.Err() != nil {
		return false, err
	}
	if err == nil {
		if s.session.subscribed.Add(1) <= maxSubscriptions {
			sub.stop = stop
			return true, nil
		}
		s.session.subscribed.Add(-1)
		err = rpcErrorf(mcp.INVALID_PARAMS, "%d subscriptions is the limit: unsubscribe from some first",
			maxSubscriptions)
	}
	if sub.starting == 0 {
		delete(s.byURI, sub.uri)
	}
	return false, err
}

// remove unsubscribes without blocking. The caller must stop the watch.
func (s *subscriptions) remove(uri string) (stop func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	sub := s.byURI[uri]
	if delete(s.byURI, uri); sub == nil || sub.stop == nil {
		return func() {}
	}
	s.session.subscribed.Add(-1)
	sub.updated.Store(false)
	return sub.stop
}

func (s *subscriptions) all() []*subscription {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Values(s.byURI))
}

func (s *subscriptions) close() {
	for _, sub := range s.all() {
		s.remove(sub.uri)()
	}
}

func (s *subscriptions) changed(sub *subscription) {
	sub.updated.Store(true)
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

// flush sends the updates that wait. Those that the stream does not take wait for the next stream.
func (s *subscriptions) flush(ctx context.Context, out stream) error {
	for _, sub := range s.all() {
		if !sub.updated.Swap(false) {
			continue
		}
		if err := out.send(ctx, notification(mcp.MethodNotificationResourceUpdated,
			subscriptionParams{URI: sub.uri, Meta: s.meta})); err != nil {
			s.changed(sub)
			return err
		}
	}
	return nil
}

// deliver sends updates until ctx ends or the stream breaks.
func (s *subscriptions) deliver(ctx context.Context, out stream) {
	for s.flush(ctx, out) == nil {
		select {
		case <-s.wake:
		case <-ctx.Done():
			return
		}
	}
}

type subscriptionParams struct {
	URI           string                     `json:"uri,omitempty"`
	Notifications *mcp.SubscriptionFilter    `json:"notifications,omitempty"`
	Meta          map[string]json.RawMessage `json:"_meta,omitempty"`
}

func (r *request) subscribe() func(context.Context) answer {
	start := r.session.subscriptions.add(r.Params.URI)
	return func(ctx context.Context) answer {
		if err := start(ctx); err != nil {
			return resourceError(r.message, err).answer(r.ID)
		}
		return success(r.ID, struct{}{})
	}
}

func (r *request) unsubscribe() func(context.Context) answer {
	stop := r.session.subscriptions.remove(r.Params.URI)
	return func(context.Context) answer {
		stop()
		return success(r.ID, struct{}{})
	}
}

// listen serves the stateless protocol's subscriptions, which last as long as their request.
func (r *request) listen(ctx context.Context) answer {
	subs := newSubscriptions(r.session, map[string]json.RawMessage{mcp.MetaKeySubscriptionID: r.ID})
	defer subs.close()
	// no list ever changes
	granted := mcp.SubscriptionFilter{ResourceSubscriptions: r.Params.Notifications.ResourceSubscriptions}
	for _, uri := range granted.ResourceSubscriptions {
		if err := subs.add(uri)(ctx); err != nil {
			return rpcErrorf(mcp.INVALID_PARAMS, "subscribing to %q: %v", uri, err).answer(r.ID)
		}
	}
	acknowledged := notification(mcp.MethodNotificationSubscriptionsAcknowledged,
		subscriptionParams{Notifications: &granted, Meta: subs.meta})
	if r.stream.send(ctx, acknowledged) == nil && !granted.IsEmpty() {
		subs.deliver(ctx, r.stream)
	}
	return success(r.ID, json.RawMessage(fmt.Sprintf(`{%s,%q:%s}}`, r.session.server.statelessMembers,
		mcp.MetaKeySubscriptionID, r.ID)))
}
