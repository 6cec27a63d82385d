package server

import (
	"context"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
)

const (
	// rootsTime bounds the wait for a host's roots, which holds up its first command. No person is asked.
	rootsTime = 3 * time.Second
	rootsKey  = "roots"
)

type rootsResult struct {
	Roots []struct {
		URI string `json:"uri"`
	} `json:"roots"`
}

func (r rootsResult) uris() (uris []string) {
	for _, root := range r.Roots {
		uris = append(uris, root.URI)
	}
	return uris
}

func (c *capabilities) hasRoots() bool { return c != nil && len(c.Roots) > 0 && c.Roots[0] == '{' }

// rootsInline asks with a request of the server's own, as the revisions with a handshake do.
func (r *request) rootsInline(ctx context.Context) []string {
	ctx, cancel := context.WithTimeout(ctx, rootsTime)
	defer cancel()
	var result rootsResult
	_ = r.session.questions.ask(ctx, r.stream, mcp.MethodListRoots, struct{}{}, &result) // A refusal means none.
	return result.uris()
}

// roots asks by ending the request.
func (p *parkable) roots(ctx context.Context) []string {
	ctx, cancel := context.WithTimeout(ctx, rootsTime)
	defer cancel()
	return p.need(ctx, mcp.InputRequests{rootsKey: mcp.NewRootsInputRequest()})[rootsKey].uris()
}
