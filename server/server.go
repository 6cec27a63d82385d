// Package server speaks MCP for a tools.Service, over standard input and output or over HTTP.
//
// A transport only moves frames. Every message goes through session.receive, which keeps the limits,
// the order and the cancellations of one client. It answers tool calls and subscriptions itself, and
// leaves the handshake, listings, prompts and reading resources to mcp-go.
package server

import (
	"context"
	"sync"

	"github.com/mark3labs/mcp-go/mcp"
	mcpserver "github.com/mark3labs/mcp-go/server"
	"github.com/rs/zerolog"

	"github.com/panewire/panewire/tools"
)

const serverName = "panewire"

// Config configures a Server.
type Config struct {
	Version string
	Log     zerolog.Logger

	// OnClient, if not nil, is told each client's name when the client gives it.
	OnClient func(name string)
}

// Server serves one tools.Service to MCP clients. It does not own the Service.
type Server struct {
	service   *tools.Service
	log       zerolog.Logger
	onClient  func(name string)
	mcp       *mcpserver.MCPServer
	resources resourceProvider
	checker   func() *mcpserver.MCPServer // offers nothing, and so only checks frames
	parked    sync.Map                    // requestState to *parkable

	statelessMembers string
}

// New returns a Server. It does not touch tmux.
func New(service *tools.Service, config Config) *Server {
	s := &Server{
		service: service, log: config.Log, onClient: config.OnClient,
		statelessMembers: statelessMembers(config.Version),
	}
	s.resources = tools.NewResources(service)
	s.checker = sync.OnceValue(func() *mcpserver.MCPServer { return mcpserver.NewMCPServer(serverName, "") })
	hooks := &mcpserver.Hooks{}
	s.mcp = mcpserver.NewMCPServer(serverName, config.Version,
		mcpserver.WithInstructions(instructionsFor(service.Config())),
		mcpserver.WithToolCapabilities(false),
		mcpserver.WithPromptCapabilities(false),
		mcpserver.WithResourceCapabilities(true, false),
		mcpserver.WithResourceRecovery(),
		mcpserver.WithHooks(hooks),
	)
	listing := sync.OnceValue(s.listTools) // built when first asked for, to keep start-up short
	hooks.AddAfterListTools(func(_ context.Context, _ any, _ *mcp.ListToolsRequest, result *mcp.ListToolsResult) {
		result.Tools = listing()
	})
	s.addResources(hooks)
	s.addPrompts(hooks)
	return s
}
