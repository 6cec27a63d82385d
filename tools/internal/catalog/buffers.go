package catalog

import (
	"context"
	"errors"
	"strings"

	"github.com/panewire/panewire/controlmode/fault"
	"github.com/panewire/panewire/controlmode/live"
	"github.com/panewire/panewire/controlmode/stream"
	"github.com/panewire/panewire/controlmode/tmux"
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

func loadBuffer(ctx context.Context, c *call, d describer, in loadBufferInput) (out loadBufferResult, err error) {
	if c.Config().OwnPane && d.server.Qualifies(ctx) {
		// The agents' server runs only while it has a shell.
		if _, err := d.server.Tmux.PaneID(ctx, tmux.Target{}); err != nil {
			return out, err
		}
	}
	if in.LogicalName != "" {
		out.LogicalName = &in.LogicalName
	}
	out.BufferName, err = d.server.Tmux.LoadBuffer(ctx, in.LogicalName, in.Content)
	return out, err
}

type pasteBufferInput struct {
	BufferName string `json:"buffer_name" required:"true"`
	Bracket    bool   `json:"bracket" default:"true"`
	paneArgs
}

func pasteBuffer(ctx context.Context, c *call, in pasteBufferInput) (message, error) {
	p, err := c.pane(ctx, in.paneArgs)
	if err != nil {
		return message{}, err
	}
	// The content is needed to tell its echo from an answer.
	holder, content, err := c.buffer(ctx, in.serverArgs, in.BufferName)
	if err != nil || content == "" {
		return message{"Buffer " + in.BufferName + " is empty, so nothing was sent"}, err
	}
	if holder != p.Server() {
		sent, err := c.Panes().Send(ctx, p, stream.Input{Text: content, Bracketed: in.Bracket})
		return pasted(p, content, in.Bracket, sent), err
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

func showBuffer(ctx context.Context, c *call, in showBufferInput) (showBufferResult, error) {
	_, content, err := c.buffer(ctx, in.serverArgs, in.BufferName)
	// A final newline ends the last line, and starts no other.
	body, ended := strings.CutSuffix(c.Panes().Pool.Vault.Secrets().Redact(content), "\n")
	out := showBufferResult{in.BufferName, in.content(strings.Split(body, "\n"))}
	if ended {
		out.Content += "\n"
	}
	return out, err
}

func deleteBuffer(ctx context.Context, c *call, in bufferArgs) (message, error) {
	err := c.whereBufferIs(ctx, in.serverArgs, func(server *live.Server) error {
		return server.Tmux.DeleteBuffer(ctx, in.BufferName)
	})
	return message{"Deleted buffer " + in.BufferName}, err
}

// buffer reads a buffer, and says which server holds it.
func (c *call) buffer(
	ctx context.Context, args serverArgs, name string,
) (holder *live.Server, content string, err error) {
	err = c.whereBufferIs(ctx, args, func(server *live.Server) (err error) {
		holder = server
		content, err = server.Tmux.Buffer(ctx, name)
		return err
	})
	return holder, content, err
}

// whereBufferIs tries the chosen server and then, of the person's and the agents', the other.
// A buffer's name is unique.
func (c *call) whereBufferIs(ctx context.Context, args serverArgs, use func(*live.Server) error) error {
	server, err := c.server(ctx, args)
	if err != nil {
		return err
	}
	if err = use(server); !isAbsent(err) {
		return err
	}
	if other := server.Other(ctx); other != nil {
		again := use(other)
		if !isAbsent(again) || errors.Is(err, fault.ErrNoServer) && !errors.Is(again, fault.ErrNoServer) {
			return again
		}
	}
	return err
}
