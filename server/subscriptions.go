package server

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/mark3labs/mcp-go/mcp"
	mcpserver "github.com/mark3labs/mcp-go/server"
)

// maxSubscriptions is for a client, however many listen requests it spreads them over.
const maxSubscriptions = 1024

// subscriptions are the resources that a session, or one subscriptions/listen request, watches.
type subscriptions struct {
	session *session
	notify  func(mcp.JSONRPCNotification)

	mu     sync.Mutex
	stops  map[string]func()
	closed bool
}

func (s *subscriptions) add(ctx context.Context, provider resourceProvider, uri string) error {
	stop, err := provider.watch(ctx, uri, func() {
		s.notify(notification(mcp.MethodNotificationResourceUpdated, map[string]any{"uri": uri}))
	})
	if err != nil {
		return err
	}
	kept, err := s.keep(uri, stop)
	if !kept {
		stop()
	}
	return err
}

func (s *subscriptions) keep(uri string, stop func()) (bool, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.closed:
		return false, errSessionEnded
	case s.stops[uri] != nil:
		return false, nil
	case s.session.subscribed.Add(1) > maxSubscriptions:
		s.session.subscribed.Add(-1)
		return false, rpcErrorf(mcp.INVALID_PARAMS, "%d subscriptions is the limit: unsubscribe from some first", maxSubscriptions)
	case s.stops == nil:
		s.stops = make(map[string]func())
	}
	s.stops[uri] = stop
	return true, nil
}

func (s *subscriptions) remove(uri string) {
	s.mu.Lock()
	stop := s.stops[uri]
	delete(s.stops, uri)
	s.mu.Unlock()
	if stop != nil {
		s.session.subscribed.Add(-1)
		stop()
	}
}

func (s *subscriptions) uris() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Keys(s.stops))
}

func (s *subscriptions) close() {
	s.mu.Lock()
	s.closed = true
	s.mu.Unlock()
	for _, uri := range s.uris() {
		s.remove(uri)
	}
}

// mcp-go reaches the subscriptions through these methods.
var _ mcpserver.SessionWithResourceSubscriptionsErr = (*exchange)(nil)

func (e *exchange) SubscribeToResourceErr(uri string) error {
	ctx, release := e.session.bind(e.ctx)
	defer release()
	return e.subscriptions.add(ctx, e.server.resources, uri)
}

// SubscribeToResource is never called, since mcp-go prefers the form that can fail.
func (e *exchange) SubscribeToResource(uri string)     { _ = e.SubscribeToResourceErr(uri) }
func (e *exchange) UnsubscribeFromResource(uri string) { e.subscriptions.remove(uri) }
func (e *exchange) SubscribedResources() []string      { return e.subscriptions.uris() }

func (e *exchange) IsSubscribedToResource(uri string) bool {
	return slices.Contains(e.subscriptions.uris(), uri)
}
