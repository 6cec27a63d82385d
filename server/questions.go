package server

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"sync"

	"github.com/mark3labs/mcp-go/mcp"
)

// questions are the server's requests that a client has not answered yet. Each belongs to one of the
// client's own requests, whose limit bounds them and whose context ends them.
type questions struct{ waiting sync.Map } // idKey to chan *message

// ask sends a request and decodes the client's response into result.
func (q *questions) ask(ctx context.Context, out stream, method mcp.MCPMethod, params, result any) error {
	id, responded := json.RawMessage(`"`+rand.Text()+`"`), make(chan *message, 1)
	q.waiting.Store(idKey(id), responded)
	defer q.waiting.Delete(idKey(id))
	frame := encodeFrame(outgoing{JSONRPC: mcp.JSONRPC_VERSION, ID: id, Method: method, Params: params})
	if err := out.send(ctx, frame); err != nil {
		return err
	}
	select {
	case m := <-responded:
		if m.Error != nil && string(m.Error) != "null" {
			return fmt.Errorf("the client refused %s: %.500s", method, m.Error)
		}
		return json.Unmarshal(m.Result, result)
	case <-ctx.Done():
		out.offer(notification(mcp.MethodNotificationCancelled, map[string]json.RawMessage{"requestId": id}))
		return context.Cause(ctx)
	}
}

// resolve hands a response to whoever waits for it, if anyone does.
func (q *questions) resolve(m *message) {
	if responded, ok := q.waiting.LoadAndDelete(idKey(m.ID)); ok {
		responded.(chan *message) <- m
	}
}
