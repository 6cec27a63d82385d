package catalog

import (
	"context"
	"strings"

	"github.com/panewire/panewire/tools/internal/dispatch"
)

var (
	loadBuffer = define(dispatch.Spec{
		Name: "load_buffer", Tier: dispatch.Mutating, Ordered: true,
		Description: "Store text in a new tmux buffer, to paste more than once.",
	}, runLoadBuffer)

	pasteBuffer = define(dispatch.Spec{
		Name: "paste_buffer", Tier: dispatch.Mutating, Ordered: true, OpenWorld: true, Destructive: true,
		Description: "Paste a buffer from load_buffer into a pane.",
	}, runPasteBuffer)

	showBuffer = define(dispatch.Spec{
		Name: "show_buffer", Tier: dispatch.Readonly, Idempotent: true,
		Description: "Read a buffer from load_buffer.",
	}, runShowBuffer)

	deleteBuffer = define(dispatch.Spec{
		Name: "delete_buffer", Tier: dispatch.Mutating, Ordered: true,
		Description: "Delete a buffer from load_buffer.",
	}, runDeleteBuffer)
)

type loadBufferInput struct {
	Content     string `json:"content" required:"true" private:"true"`
	LogicalName string `json:"logical_name"`
	serverArgs
}

type loadBufferResult struct {
	BufferName  string  `json:"buffer_name"`
	LogicalName *string `json:"logical_name"`
}

func runLoadBuffer(ctx context.Context, c *call, in loadBufferInput) (loadBufferResult, error) {
	var out loadBufferResult
	server, err := c.server(ctx, in.serverArgs)
	if err != nil {
		return out, err
	}
	if in.LogicalName != "" {
		out.LogicalName = &in.LogicalName
	}
	out.BufferName, err = server.LoadBuffer(ctx, in.LogicalName, in.Content)
	return out, err
}

type pasteBufferInput struct {
	BufferName string `json:"buffer_name" required:"true"`
	Bracket    bool   `json:"bracket" default:"true"`
	paneArgs
}

func runPasteBuffer(ctx context.Context, c *call, in pasteBufferInput) (message, error) {
	p, err := c.pane(ctx, in.paneArgs)
	if err != nil {
		return message{}, err
	}
	// The content is needed to tell its echo from an answer.
	content, err := p.Server().Buffer(ctx, in.BufferName)
	if err != nil || content == "" {
		return message{"Buffer " + in.BufferName + " is empty, so nothing was sent"}, err
	}
	sent, err := c.Panes().PasteBuffer(ctx, p, in.BufferName, content, in.Bracket)
	return pasted(p, content, in.Bracket, sent), err
}

type bufferArgs struct {
	BufferName string `json:"buffer_name" required:"true"`
	serverArgs
}

type showBufferInput struct {
	bufferArgs
	tailArgs
}

type showBufferResult struct {
	BufferName string `json:"buffer_name"`
	cutContent
}

func runShowBuffer(ctx context.Context, c *call, in showBufferInput) (showBufferResult, error) {
	server, err := c.server(ctx, in.serverArgs)
	if err != nil {
		return showBufferResult{}, err
	}
	content, err := server.Buffer(ctx, in.BufferName)
	// A final newline ends the last line, and starts no other.
	body, ended := strings.CutSuffix(content, "\n")
	out := showBufferResult{in.BufferName, in.content(strings.Split(body, "\n"))}
	if ended {
		out.Content += "\n"
	}
	return out, err
}

func runDeleteBuffer(ctx context.Context, c *call, in bufferArgs) (message, error) {
	server, err := c.server(ctx, in.serverArgs)
	if err != nil {
		return message{}, err
	}
	return message{"Deleted buffer " + in.BufferName}, server.DeleteBuffer(ctx, in.BufferName)
}
