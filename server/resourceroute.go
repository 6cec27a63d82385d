package server

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/mark3labs/mcp-go/mcp"
	mcpserver "github.com/mark3labs/mcp-go/server"
)

// resourceProvider is all that the transports know of resources. It gets each URI exactly as the
// client wrote it, and serves stdio and HTTP and both protocol generations alike.
type resourceProvider interface {
	// list and templates describe what can be read, without touching tmux.
	list() []mcp.Resource
	templates() []mcp.ResourceTemplate

	// read returns a resource. An error that wraps errResourceNotFound gets the protocol's not-found
	// code, an *rpcError its own code, and any other is an internal error.
	read(ctx context.Context, uri string) ([]mcp.ResourceContents, error)

	// watch calls changed, which does not block, whenever the resource may have changed, until stop is
	// called. Coalescing is the provider's job. ctx covers only the setting up.
	watch(ctx context.Context, uri string, changed func()) (stop func(), err error)
}

var errResourceNotFound = errors.New("resource not found")

// routeResources sends every resources/read to the provider. mcp-go's own matching decodes the
// percent sign in a pane's id, and picks at random among templates that overlap.
func (s *Server) routeResources(hooks *mcpserver.Hooks) {
	const route = "route:"
	s.mcp.AddResource(mcp.Resource{URI: route, Name: route}, s.readResource)
	hooks.AddBeforeReadResource(func(_ context.Context, _ any, request *mcp.ReadResourceRequest) {
		request.Params.URI = route
	})
	hooks.AddAfterListResources(func(_ context.Context, _ any, _ *mcp.ListResourcesRequest, result *mcp.ListResourcesResult) {
		result.Resources = append([]mcp.Resource{}, s.resources.list()...)
	})
	hooks.AddAfterListResourceTemplates(func(_ context.Context, _ any, _ *mcp.ListResourceTemplatesRequest, result *mcp.ListResourceTemplatesResult) {
		result.ResourceTemplates = append([]mcp.ResourceTemplate{}, s.resources.templates()...)
	})
}

func (s *Server) readResource(ctx context.Context, _ mcp.ReadResourceRequest) ([]mcp.ResourceContents, error) {
	e := exchangeOf(ctx)
	ctx, release := e.session.bind(ctx)
	defer release()
	contents, err := s.resources.read(ctx, e.message.Params.URI)
	if err != nil {
		return nil, codeResourceError(e.message, err).forHandler()
	}
	return contents, nil
}

// subscribe answers a resources/subscribe. mcp-go would call every refusal "not found", even one by a stopped tmux.
func (s *Server) subscribe(ctx context.Context, ses *session, m *message) (answer []byte) {
	defer s.answerPanic(m, &answer)
	ctx, release := ses.bind(ctx)
	defer release()
	if err := ses.subscriptions.add(ctx, s.resources, m.Params.URI); err != nil {
		return codeResourceError(m, err).frame(m.ID)
	}
	return fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"result":{}}`+"\n", m.ID)
}

func codeResourceError(m *message, err error) *rpcError {
	if coded, ok := errors.AsType[*rpcError](err); ok {
		return coded
	}
	switch {
	case !errors.Is(err, errResourceNotFound):
		return rpcErrorf(mcp.INTERNAL_ERROR, "%v", err)
	case m.isStateless():
		return rpcErrorf(mcp.INVALID_PARAMS, "%v", err)
	}
	return rpcErrorf(mcp.RESOURCE_NOT_FOUND, "%v", err)
}

const maxSubscriptions = 1024

// subscriptions are the resources that a session, or one subscriptions/listen request, watches.
type subscriptions struct {
	notify func(mcp.JSONRPCNotification)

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
	case len(s.stops) >= maxSubscriptions:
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
