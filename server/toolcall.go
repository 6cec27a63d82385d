package server

import (
	"context"
	"encoding/json"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	mcpserver "github.com/mark3labs/mcp-go/server"

	"github.com/panewire/panewire/tools"
)

// routeTools sends every tools/call to one handler, whatever it names. mcp-go's own table would
// answer "not found" for both a misspelt tool and one above the tier; the gate tells them apart.
func (s *Server) routeTools(hooks *mcpserver.Hooks) {
	const route = "route"
	s.mcp.AddTool(mcp.Tool{Name: route, RawInputSchema: json.RawMessage(`{"type":"object"}`)}, s.callTool)
	hooks.AddBeforeCallTool(func(_ context.Context, _ any, request *mcp.CallToolRequest) {
		request.Params.Name = route
	})
	hooks.AddAfterListTools(func(_ context.Context, _ any, _ *mcp.ListToolsRequest, result *mcp.ListToolsResult) {
		result.Tools = s.listing()
	})
}

func (s *Server) listTools() []mcp.Tool {
	listing := []mcp.Tool{}
	for _, t := range s.service.Tools() {
		listing = append(listing, mcp.Tool{
			Name: t.Name, Description: t.Description, RawInputSchema: t.InputSchema, RawOutputSchema: t.OutputSchema,
			Annotations: mcp.ToolAnnotation{
				ReadOnlyHint: &t.Annotations.ReadOnly, DestructiveHint: &t.Annotations.Destructive,
				IdempotentHint: &t.Annotations.Idempotent, OpenWorldHint: &t.Annotations.OpenWorld,
			},
		})
	}
	return listing
}

// callTool answers a call that came through mcp-go. Over stdio, toolFrame answers without it.
func (s *Server) callTool(ctx context.Context, _ mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	e := exchangeOf(ctx)
	ctx, release := e.session.bind(ctx)
	defer release()
	request := toolRequest(e.message, func(n mcp.JSONRPCNotification) {
		// Only mcp-go's own session leads to this request's stream. Progress that is lost costs nothing.
		_ = s.mcp.SendNotificationToClient(s.mcp.WithContext(ctx, e.transport), n.Method, n.Params.AdditionalFields)
	})
	result := e.session.client.Begin(request).Run(ctx)
	if result.Outcome == tools.OutcomeUnknownTool {
		return nil, rpcErrorf(mcp.INVALID_PARAMS, "%s", result.Text).forHandler()
	}
	return &mcp.CallToolResult{
		Content:              []mcp.Content{mcp.NewTextContent(result.Text)},
		RawStructuredContent: result.Structured,
		IsError:              result.Failed(),
	}, nil
}

func toolRequest(m *message, notify func(mcp.JSONRPCNotification)) tools.Request {
	request := tools.Request{Tool: m.Params.Name, Arguments: m.Params.Arguments}
	if token := m.Params.Meta.ProgressToken; isID(token) {
		request.Progress = func(elapsed, total time.Duration, text string) {
			notify(notification(string(mcp.MethodNotificationProgress), map[string]any{
				"progressToken": token, "message": text,
				"progress": float64(elapsed.Milliseconds()) / 1e3, "total": float64(total.Milliseconds()) / 1e3,
			}))
		}
	}
	return request
}

// toolFrame writes the response to a tools/call. The structured result is already JSON, and going
// through mcp-go's types would scan it three more times.
func (s *Server) toolFrame(m *message, result tools.Result) []byte {
	if result.Outcome == tools.OutcomeUnknownTool {
		return rpcErrorf(mcp.INVALID_PARAMS, "%s", result.Text).frame(m.ID)
	}
	const envelope = 256
	frame := make([]byte, 0, envelope+len(m.ID)+len(result.Text)+len(result.Text)/8+len(result.Structured))
	frame = append(append(frame, `{"jsonrpc":"2.0","id":`...), m.ID...)
	frame = result.AppendMembers(append(frame, `,"result":{`...))
	if m.isStateless() {
		frame = append(frame, s.statelessMembers...)
	}
	return append(frame, "}}\n"...)
}

func statelessMembers(version string) string {
	info, _ := json.Marshal(mcp.Implementation{Name: serverName, Version: version}) // two strings always encode
	return `,"resultType":"` + string(mcp.ResultTypeComplete) + `","_meta":{"` + mcp.MetaKeyServerInfo + `":` + string(info) + `}`
}
