package catalog

import (
	"context"

	"github.com/panewire/panewire/tools/internal/prompt"
	"github.com/panewire/panewire/tools/internal/schema"
)

// listPrompts and getPrompt answer with JSON text, as libtmux-mcp's do.
func listPrompts(context.Context, *call, struct{}) (message, error) {
	return message{string(schema.Encode(nil, prompt.All))}, nil
}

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

func getPrompt(_ context.Context, _ *call, in getPromptInput) (message, error) {
	_, text, err := prompt.Render(in.Name, in.Arguments)
	return message{string(schema.Encode(nil, promptMessages{[]promptMessage{{"user", text}}}))}, err
}
