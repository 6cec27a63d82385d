package server

import (
	"context"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/panewire/panewire/tools"
)

// resources offers tmux's sessions, windows and panes by URI.
type resources struct {
	tmux  *tools.Resources
	query string // what the templates end with
}

func newResources(service *tools.Service) resourceProvider {
	r := resources{tmux: tools.NewResources(service), query: "{?socket_name}"}
	if len(service.Config().Live.Hosts) > 1 {
		r.query = "{?socket_name,host}"
	}
	return r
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

func (resources) list() []mcp.Resource {
	root := resourceKinds[0]
	return []mcp.Resource{{URI: root.path, Name: root.name, Description: root.description, MIMEType: root.mimeType}}
}

func (r resources) templates() []mcp.ResourceTemplate {
	var templates []mcp.ResourceTemplate
	for _, kind := range resourceKinds {
		templates = append(templates, mcp.NewResourceTemplate(kind.path+r.query, kind.name,
			mcp.WithTemplateDescription(kind.description), mcp.WithTemplateMIMEType(kind.mimeType)))
	}
	return templates
}

func (r resources) read(ctx context.Context, uri string) ([]mcp.ResourceContents, error) {
	resource, err := r.tmux.Read(ctx, uri)
	if err != nil {
		return nil, err
	}
	return []mcp.ResourceContents{mcp.TextResourceContents{URI: uri, MIMEType: resource.MIMEType, Text: resource.Text}}, nil
}

func (r resources) watch(ctx context.Context, uri string, changed func()) (func(), error) {
	return r.tmux.Watch(ctx, uri, changed)
}
