package server

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/panewire/panewire/tools"
)

// alwaysLoaded are the tools that Claude Code is not to hide behind its search, where its model would not look.
var alwaysLoaded = []string{"run_command", "wait_for_command", "start_process", "send_and_wait", "interrupt"}

func (s *Server) listTools() []mcp.Tool {
	listing := []mcp.Tool{}
	for _, t := range s.service.Tools() {
		var meta *mcp.Meta
		if slices.Contains(alwaysLoaded, t.Name) {
			meta = &mcp.Meta{AdditionalFields: map[string]any{"anthropic/alwaysLoad": true}}
		}
		idempotent := &t.Annotations.Idempotent
		if s.service.Config().Toolset == tools.ToolsetSmall && (t.Annotations.ReadOnly || !*idempotent) {
			idempotent = nil // MCP's default is false, and the hint says nothing of a tool that only reads.
		}
		listing = append(listing, mcp.Tool{
			Meta: meta,
			Name: t.Name, Description: t.Description, RawInputSchema: t.InputSchema, RawOutputSchema: t.OutputSchema,
			Annotations: mcp.ToolAnnotation{
				ReadOnlyHint: &t.Annotations.ReadOnly, DestructiveHint: &t.Annotations.Destructive,
				IdempotentHint: idempotent, OpenWorldHint: &t.Annotations.OpenWorld,
			},
		})
	}
	return listing
}

// callTool gives a tools/call its place in the client's order, and returns the work of making it.
func (r *request) callTool() func(context.Context) answer {
	// An anonymous client cannot be told from the one whose jobs the notices are about.
	call := tools.Request{
		Tool: r.Params.Name, Arguments: r.Params.Arguments, Notices: !r.session.anonymous, Gone: r.stream.gone(),
	}
	if isID(r.Params.Meta.ProgressToken) {
		call.Progress = r.progress
	}
	hasPolicy := r.session.server.service.Config().Policy != nil
	if can := r.Params.Meta.Capabilities; r.isStateless() {
		// Here a question costs the call a second request, so roots are asked for only if there is nothing better.
		forms, roots := hasPolicy && can.hasForms(), can.hasRoots() && r.session.client.NeedsRoots()
		if r.Params.RequestState != "" && (hasPolicy || can.hasRoots()) {
			return r.resumeParked
		}
		if forms || roots {
			return r.beginParkable(call, forms, roots)
		}
	} else {
		if hasPolicy && r.session.hasForms.Load() {
			call.Ask = r.askInline
		}
		if r.session.hasRoots.Load() {
			call.Roots = r.rootsInline
		}
	}
	pending := r.session.client.Begin(call)
	return func(ctx context.Context) answer { return r.session.server.toolAnswer(r.message, pending.Run(ctx)) }
}

func (r *request) progress(elapsed, total time.Duration, text string) {
	r.stream.offer(notification(mcp.MethodNotificationProgress, mcp.ProgressNotificationParams{
		ProgressToken: r.Params.Meta.ProgressToken, Message: text,
		Progress: float64(elapsed.Milliseconds()) / 1e3, Total: float64(total.Milliseconds()) / 1e3,
	}))
}

// toolAnswer writes the response to a tools/call. The structured result is already JSON, which mcp-go's
// types would scan three more times; BenchmarkToolAnswer shows the cost.
func (s *Server) toolAnswer(m *message, result tools.Result) answer {
	if result.Outcome == tools.OutcomeUnknownTool {
		return rpcErrorf(mcp.INVALID_PARAMS, "%s", result.Text).answer(m.ID)
	}
	const envelope = 256
	frame := make([]byte, 0, envelope+len(m.ID)+len(result.Text)+len(result.Text)/8+len(result.Structured))
	frame = append(append(frame, `{"jsonrpc":"2.0","id":`...), m.ID...)
	frame = result.AppendMembers(append(frame, `,"result":{`...))
	if m.isStateless() {
		frame = append(append(append(frame, ','), s.statelessMembers...), '}')
	}
	return answer{frame: append(frame, "}}\n"...)}
}

// statelessMembers returns what the stateless protocol adds to each result, with _meta left open.
func statelessMembers(version string) string {
	info, _ := json.Marshal(mcp.Implementation{Name: serverName, Version: version}) // two strings always encode
	return `"resultType":"` + string(mcp.ResultTypeComplete) + `","_meta":{"` + mcp.MetaKeyServerInfo + `":` +
		string(info)
}
