package server

import (
	"context"
	"errors"
	"fmt"

	"github.com/mark3labs/mcp-go/mcp"
	mcpserver "github.com/mark3labs/mcp-go/server"

	"github.com/panewire/panewire/controlmode/live"
)

// resourceProvider is all that the transports know of resources. It gets each URI exactly as the
// client wrote it, and serves stdio and HTTP and both protocol generations alike.
type resourceProvider interface {
	// list and templates describe what can be read, without touching tmux.
	list() []mcp.Resource
	templates() []mcp.ResourceTemplate

	// read returns a resource. resourceError gives an error its code.
	read(ctx context.Context, uri string) ([]mcp.ResourceContents, error)

	// watch calls changed, which does not block, whenever the resource may have changed, until stop is
	// called. Coalescing is the provider's job. ctx covers only the setting up.
	watch(ctx context.Context, uri string, changed func()) (stop func(), err error)
}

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
		return nil, resourceError(e.message, err).forHandler()
	}
	return contents, nil
}

// subscribe answers a resources/subscribe. mcp-go would call every refusal "not found", even one by a stopped tmux.
func (s *Server) subscribe(ctx context.Context, ses *session, m *message) (answer []byte) {
	defer s.answerPanic(m, &answer)
	ctx, release := ses.bind(ctx)
	defer release()
	if err := ses.subscriptions.add(ctx, s.resources, m.Params.URI); err != nil {
		return resourceError(m, err).frame(m.ID)
	}
	return fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"result":{}}`+"\n", m.ID)
}

// resourceError gives an error the code that the request's protocol generation has for it.
func resourceError(m *message, err error) *rpcError {
	if coded, ok := errors.AsType[*rpcError](err); ok {
		return coded
	}
	code := mcp.INTERNAL_ERROR
	switch missing := errors.Is(err, live.ErrNotFound); {
	case missing && !m.isStateless():
		code = mcp.RESOURCE_NOT_FOUND
	case missing || errors.Is(err, live.ErrInvalid):
		code = mcp.INVALID_PARAMS
	}
	return rpcErrorf(code, "%v", err)
}
