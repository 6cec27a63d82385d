package catalog

import (
	"context"

	"github.com/panewire/panewire/tools/internal/dispatch"
	"github.com/panewire/panewire/tools/internal/prompt"
	"github.com/panewire/panewire/tools/internal/schema"
)

// These two answer with JSON text, as libtmux-mcp's do.
var (
	listPrompts = define(dispatch.Spec{
		Name: "list_prompts", Tier: dispatch.Readonly, Idempotent: true, ForPrompts: true,
		Description: "List the prompts, which are recipes for common jobs, with their arguments.",
	}, func(context.Context, *call, struct{}) (message, error) {
		return message{string(schema.Encode(nil, prompt.All))}, nil
	})

	getPrompt = define(dispatch.Spec{
		Name: "get_prompt", Tier: dispatch.Readonly, Idempotent: true, ForPrompts: true,
		Description: "Get a prompt's text, with its arguments filled in.",
	}, runGetPrompt)
)

type getPromptInput struct {
	Name      string            `json:"name" required:"true"`
	Arguments map[string]string `json:"arguments" private:"true"`
}

type promptMessages struct {
	Messages []promptMessage `json:"messages"`
}

type promptMessage struct {
	Role    string `json:"role"`
	Content string `json:"content"`
}

func runGetPrompt(_ context.Context, _ *call, in getPromptInput) (message, error) {
	_, text, err := prompt.Render(in.Name, in.Arguments)
	return message{string(schema.Encode(nil, promptMessages{[]promptMessage{{"user", text}}}))}, err
}
