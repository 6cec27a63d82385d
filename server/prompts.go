package server

import (
	"context"

	"github.com/mark3labs/mcp-go/mcp"
	mcpserver "github.com/mark3labs/mcp-go/server"

	"github.com/panewire/panewire/tools"
)

// addPrompts sends every prompts/get to one handler, so that an unknown name is told the right ones.
func (s *Server) addPrompts(hooks *mcpserver.Hooks) {
	prompts := tools.Prompts()
	for _, p := range prompts {
		declared := mcp.Prompt{Name: p.Name, Description: p.Description}
		for _, a := range p.Arguments {
			declared.Arguments = append(declared.Arguments, mcp.PromptArgument{
				Name: a.Name, Description: a.Description, Required: a.Required,
			})
		}
		s.mcp.AddPrompt(declared, getPrompt)
	}
	hooks.AddBeforeGetPrompt(func(_ context.Context, _ any, request *mcp.GetPromptRequest) {
		request.Params.Name = prompts[0].Name
	})
}

func getPrompt(ctx context.Context, request mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
	description, text, err := tools.RenderPrompt(requestOf(ctx).Params.Name, request.Params.Arguments)
	if err != nil {
		return nil, rpcErrorf(mcp.INVALID_PARAMS, "%v", err).forHandler()
	}
	return mcp.NewGetPromptResult(description, []mcp.PromptMessage{
		mcp.NewPromptMessage(mcp.RoleUser, mcp.NewTextContent(text)),
	}), nil
}
