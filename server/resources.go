package server

import (
	"context"
	"fmt"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/panewire/panewire/tools"
)

// resources offers tmux's sessions, windows and panes by URI.
type resources struct{ service *tools.Service }

func newResources(service *tools.Service) resourceProvider { return resources{service} }

func (resources) list() []mcp.Resource              { return nil }
func (resources) templates() []mcp.ResourceTemplate { return nil }

func (resources) read(_ context.Context, uri string) ([]mcp.ResourceContents, error) {
	return nil, fmt.Errorf("%w: %.200s", errResourceNotFound, uri)
}

func (resources) watch(_ context.Context, uri string, _ func()) (func(), error) {
	return nil, fmt.Errorf("%w: %.200s", errResourceNotFound, uri)
}
