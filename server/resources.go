package server

import (
	"context"
	"errors"

	"github.com/mark3labs/mcp-go/mcp"
	mcpserver "github.com/mark3labs/mcp-go/server"

	"github.com/panewire/panewire/controlmode/fault"
	"github.com/panewire/panewire/tools"
)

// resourceProvider is tools.Resources. It gets each URI exactly as the client wrote it.
type resourceProvider interface {
	Read(ctx context.Context, uri string) (tools.Resource, error)
	Watch(ctx context.Context, uri string, changed func()) (stop func(), err error)
}

const jsonType = "application/json"

var resourceKinds = []struct{ name, path, mimeType, description string }{
	{"sessions", "tmux://sessions", jsonType, "Every session."},
	{"session", "tmux://sessions/{session_name}", jsonType, "A session with its windows."},
	{"session_windows", "tmux://sessions/{session_name}/windows", jsonType, "The windows of a session."},
	{"window", "tmux://sessions/{session_name}/windows/{window_index}", jsonType, "A window with its panes."},
	{"pane", "tmux://panes/{pane_id}", jsonType, "A pane, without its text."},
	{"pane_content", "tmux://panes/{pane_id}/content", "text/plain", "The text on a pane's screen."},
}

// addResources sends every resources/read to one handler. mcp-go's own matching decodes the percent
// sign in a pane's id, and picks at random among templates that overlap.
func (s *Server) addResources(hooks *mcpserver.Hooks) {
	kind := resourceKinds[0]
	root := mcp.Resource{URI: kind.path, Name: kind.name, Description: kind.description, MIMEType: kind.mimeType}
	s.mcp.AddResource(root, s.readResource)
	hooks.AddAfterListResources(func(_ context.Context, _ any, _ *mcp.ListResourcesRequest,
		result *mcp.ListResourcesResult) {
		result.Resources = []mcp.Resource{root} // there is one page, whatever the cursor
	})
	hooks.AddBeforeReadResource(func(_ context.Context, _ any, request *mcp.ReadResourceRequest) {
		request.Params.URI = root.URI
	})
	hooks.AddAfterListResourceTemplates(func(_ context.Context, _ any, _ *mcp.ListResourceTemplatesRequest,
		result *mcp.ListResourceTemplatesResult) {
		query := "{?socket_name}"
		if len(s.service.Config().Live.Hosts) > 1 {
			query = "{?socket_name,host}"
		}
		for _, kind := range resourceKinds {
			result.ResourceTemplates = append(result.ResourceTemplates,
				mcp.NewResourceTemplate(kind.path+query, kind.name,
					mcp.WithTemplateDescription(kind.description), mcp.WithTemplateMIMEType(kind.mimeType)))
		}
	})
}

func (s *Server) readResource(ctx context.Context, _ mcp.ReadResourceRequest) ([]mcp.ResourceContents, error) {
	m := requestOf(ctx).message
	resource, err := s.resources.Read(ctx, m.Params.URI)
	if err != nil {
		return nil, resourceError(m, err).forHandler()
	}
	return []mcp.ResourceContents{
		mcp.TextResourceContents{URI: m.Params.URI, MIMEType: resource.MIMEType, Text: resource.Text},
	}, nil
}

// resourceError gives an error the code that the request's protocol generation has for it.
func resourceError(m *message, err error) *rpcError {
	if coded, ok := errors.AsType[*rpcError](err); ok {
		return coded
	}
	code := mcp.INTERNAL_ERROR
	switch missing := errors.Is(err, fault.ErrNotFound); {
	case missing && !m.isStateless():
		code = mcp.RESOURCE_NOT_FOUND
	case missing || errors.Is(err, fault.ErrInvalid):
		code = mcp.INVALID_PARAMS
	}
	return rpcErrorf(code, "%v", err)
}
