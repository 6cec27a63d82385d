// Package tools holds panewire's tools and the one path that every call to them takes: the safety
// gate, decoding, ordering, the handler, rendering and the observers. It knows nothing of MCP's wire.
//
// A Service is shared by all clients, and owns the panes and their commands. Each Client has its own
// place in every pane and its own order of calls.
package tools

import (
	"context"
	"encoding/json"

	"github.com/panewire/panewire/controlmode/live"
	"github.com/panewire/panewire/tools/internal/catalog"
	"github.com/panewire/panewire/tools/internal/dispatch"
	"github.com/panewire/panewire/tools/internal/policy"
	"github.com/panewire/panewire/tools/internal/prompt"
	"github.com/panewire/panewire/tools/internal/shell"
)

// Service runs tools for any number of clients over one pool of tmux connections.
type Service struct{ inner *dispatch.Service }

// NewService returns a Service. It does not touch tmux.
func NewService(config Config) (*Service, error) {
	inner, err := dispatch.NewService(config, catalog.Tools)
	if err != nil {
		return nil, err
	}
	return &Service{inner}, nil
}

// Share returns a Service with its own configuration and observers, which uses the connections, panes and commands
// of s. Of config.Live, only Caller, SocketName, SocketPath, PassEnv and Log count. The observers of s see its calls too.
// It needs no closing, and works until s is closed.
func (s *Service) Share(config Config) (*Service, error) {
	inner, err := s.inner.Share(config)
	if err != nil {
		return nil, err
	}
	return &Service{inner}, nil
}

// Config returns the configuration, with defaults filled in.
func (s *Service) Config() Config { return s.inner.Config() }

// Pool returns the tmux connections that the tools use.
func (s *Service) Pool() *live.Pool { return s.inner.Panes.Pool }

// Tools describes the tools that the tier and the toolset list.
func (s *Service) Tools() []Info { return s.inner.Tools() }

// Observe reports to notify every call that starts from now until stop. notify runs on the call's own
// goroutine, so it must be quick and safe for concurrent use.
func (s *Service) Observe(notify func(CallEvent)) (stop func()) { return s.inner.Observe(notify) }

// UseDesk has the calls of s post at desk what they need of a person.
func (s *Service) UseDesk(desk *Desk) { s.inner.Desk.Store(desk) }

// PaneState says what a followed pane is doing: starting, prompt, running, asking, full_screen, relay or dead. It never asks tmux.
func (s *Service) PaneState(stream *live.Stream) string {
	return string(s.inner.Panes.Of(stream).Current().Kind)
}

// Backlog counts the commands that run, and those that ended within Config.KeepResults without any client being told.
func (s *Service) Backlog() (running, unread int) { return s.inner.Panes.Commands.Backlog() }

// Close disconnects from tmux. Close the clients first.
func (s *Service) Close() { s.inner.Close() }

// Client is one MCP client's view of a Service: its wait anchors, the panes that it made and the
// order of its calls. Its methods may be called concurrently.
type Client struct{ inner *dispatch.Client }

// NewClient returns a Client, which the caller must close. The name is for logs and observers.
func (s *Service) NewClient(name string) *Client { return &Client{s.inner.NewClient(name)} }

// ResumeClient is NewClient with the context and the wait anchors of the last client that was so made for the same agent
// or, if that is empty, in the same directory.
func (s *Service) ResumeClient(name, agent string) *Client {
	return &Client{s.inner.ResumeClient(name, agent)}
}

// Name returns the client's name.
func (c *Client) Name() string { return c.inner.Name() }

// NeedsRoots reports that the client has no project's directory, and that its host has not been asked for its roots.
func (c *Client) NeedsRoots() bool { return c.inner.NeedsRoots() }

// ForgetRoots has the next call that needs them ask again.
func (c *Client) ForgetRoots() { c.inner.ForgetRoots() }

// SetName names the client, once it has said who it is.
func (c *Client) SetName(name string) { c.inner.SetName(name) }

// Close ends the client. Cancel its calls and let them return first. Its commands run on, and stay known to the Service.
// The panes that it made pass to the clients of its directory.
func (c *Client) Close() { c.inner.Close() }

// Begin gives a call its place in the order, without blocking. Calls that send input take effect in
// the order in which they began. The caller must Run the result, or later calls wait for ever.
func (c *Client) Begin(request Request) *Pending { return c.inner.Begin(request) }

// Call begins and runs one call.
func (c *Client) Call(ctx context.Context, tool string, arguments json.RawMessage) Result {
	return c.Begin(Request{Tool: tool, Arguments: arguments}).Run(ctx)
}

// Stream runs a command to its end and hands its output to listener as it comes. When its time is up,
// ctx ends or listener fails, the command is stopped. A listener that blocks delays neither that nor the
// removal of the command's session. The gate and the observers see a run_command, or without a pane a start_process.
//
// An error means that the command did not start.
func (c *Client) Stream(ctx context.Context, command Command, listener Listener) (Ending, error) {
	return catalog.Stream(ctx, c.inner, command, listener)
}

// StarterPolicy returns the text of a policy file to begin with.
func StarterPolicy() string { return policy.Starter }

// NewResources returns the resources of a Service's tmux servers.
func NewResources(service *Service) *Resources { return catalog.NewResources(service.inner) }

// ShellInit returns the script with which bash, zsh or fish marks its commands, for a person's rc file.
func ShellInit(name string) (string, error) { return shell.Hooks(name) }

// Prompts describes the recipes for agents. The result must not be changed.
func Prompts() []Prompt { return prompt.All }

// RenderPrompt fills in the prompt of that name.
func RenderPrompt(name string, arguments map[string]string) (description, text string, err error) {
	return prompt.Render(name, arguments)
}
