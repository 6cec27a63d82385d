package tools

import (
	"context"
	"strings"

	"github.com/panewire/panewire/controlmode/live"
)

var (
	loadBuffer = define(spec{
		name: "load_buffer", tier: Mutating, ordered: true,
		description: "Store text in a new tmux buffer, to paste more than once.",
	}, runLoadBuffer)

	pasteBuffer = define(spec{
		name: "paste_buffer", tier: Mutating, ordered: true, openWorld: true, destructive: true,
		description: "Paste a buffer from load_buffer into a pane.",
	}, runPasteBuffer)

	showBuffer = define(spec{
		name: "show_buffer", tier: Readonly, idempotent: true,
		description: "Read a buffer from load_buffer.",
	}, runShowBuffer)

	deleteBuffer = define(spec{
		name: "delete_buffer", tier: Mutating, ordered: true,
		description: "Delete a buffer from load_buffer.",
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
	stream, err := c.stream(ctx, in.paneArgs)
	if err != nil {
		return message{}, err
	}
	// The content is needed to tell its echo from an answer.
	content, err := stream.Server().Buffer(ctx, in.BufferName)
	if err != nil || content == "" {
		return message{"Buffer " + in.BufferName + " is empty, so nothing was sent"}, err
	}
	return c.paste(stream, content, in.Bracket, func() (live.Typed, error) {
		return stream.PasteBuffer(ctx, in.BufferName, content, in.Bracket)
	})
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
