// Package server speaks MCP for a tools.Service, over standard input and output or over HTTP.
//
// mcp-go's server does the protocol: both generations of it, the handshake, listings and prompts.
// The transports here add what it lacks: limits, order, cancellation and state for each client.
package server

import (
	"context"
	"runtime/debug"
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
	listing   func() []mcp.Tool // built at the first tools/list, to keep start-up short

	statelessMembers string // what the stateless protocol adds to each result
}

// New returns a Server. It does not touch tmux.
func New(service *tools.Service, config Config) *Server {
	s := &Server{service: service, log: config.Log, onClient: config.OnClient, statelessMembers: statelessMembers(config.Version)}
	s.listing = sync.OnceValue(s.listTools)
	s.resources = newResources(service)
	hooks := &mcpserver.Hooks{}
	s.mcp = mcpserver.NewMCPServer(serverName, config.Version,
		mcpserver.WithInstructions(instructions),
		mcpserver.WithToolCapabilities(false),
		mcpserver.WithPromptCapabilities(false),
		mcpserver.WithResourceCapabilities(true, false),
		mcpserver.WithResourceRecovery(),
		mcpserver.WithHooks(hooks),
	)
	s.routeTools(hooks)
	s.routeResources(hooks)
	s.addPrompts(hooks)
	return s
}

// answerPanic, when deferred, turns a panic into the answer to m.
func (s *Server) answerPanic(m *message, answer *[]byte) {
	if cause := recover(); cause != nil {
		s.log.Error().Any("cause", cause).Bytes("stack", debug.Stack()).Msg("request panicked")
		*answer = rpcErrorf(mcp.INTERNAL_ERROR, "%.100s hit a bug in panewire", m.Method).frame(m.ID)
	}
}

// exchange is one request on its way through mcp-go, for which it plays the client's session.
type exchange struct {
	server        *Server
	session       *session
	message       *message
	ctx           context.Context
	id            string                         // the scope in which mcp-go matches cancellations to requests
	notifications chan<- mcp.JSONRPCNotification // for mcp-go's own
	subscriptions *subscriptions                 // the session's, or this request's if it is a subscriptions/listen
	transport     mcpserver.ClientSession        // mcp-go's session, over HTTP
}

func exchangeOf(ctx context.Context) *exchange {
	return mcpserver.ClientSessionFromContext(ctx).(*exchange)
}

func (e *exchange) Initialize()       {}
func (e *exchange) Initialized() bool { return true }
func (e *exchange) SessionID() string { return e.id }

func (e *exchange) NotificationChannel() chan<- mcp.JSONRPCNotification { return e.notifications }
