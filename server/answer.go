package server

import (
	"bytes"
	"encoding/json"
	"fmt"

	"github.com/mark3labs/mcp-go/mcp"
	mcpserver "github.com/mark3labs/mcp-go/server"
)

// codeBusy is in JSON-RPC's range for a server's own errors. It means that the request did not run.
const codeBusy = -32010

// answer is the response to a request.
type answer struct {
	frame     []byte
	errorCode int // 0 for a result
}

// outgoing is any frame that the server sends.
type outgoing struct {
	JSONRPC string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id,omitempty"`
	Method  mcp.MCPMethod   `json:"method,omitempty"`
	Params  any             `json:"params,omitempty"`
	Result  any             `json:"result,omitempty"`
	Error   *rpcError       `json:"error,omitempty"`
}

func success(id json.RawMessage, result any) answer {
	return answer{frame: encodeFrame(outgoing{JSONRPC: mcp.JSONRPC_VERSION, ID: id, Result: result})}
}

func notification(method mcp.MCPMethod, params any) []byte {
	return encodeFrame(outgoing{JSONRPC: mcp.JSONRPC_VERSION, Method: method, Params: params})
}

// rpcError is an error with a JSON-RPC code.
type rpcError mcp.JSONRPCErrorDetails

func rpcErrorf(code int, format string, args ...any) *rpcError {
	return &rpcError{Code: code, Message: fmt.Sprintf(format, args...)}
}

func (e *rpcError) Error() string { return e.Message }

// JSONRPCError implements mcp-go's JSONRPCErrorProvider.
func (e *rpcError) JSONRPCError() mcp.JSONRPCError {
	return mcp.NewJSONRPCError(mcp.NewRequestId(nil), e.Code, e.Message, nil)
}

// forHandler wraps e so that mcp-go sends its code, instead of an internal error.
func (e *rpcError) forHandler() error { return mcpserver.NewHandlerError(e) }

// answer returns the response that carries e. A nil id is written as null.
func (e *rpcError) answer(id json.RawMessage) answer {
	if id == nil {
		id = json.RawMessage("null")
	}
	return answer{encodeFrame(outgoing{JSONRPC: mcp.JSONRPC_VERSION, ID: id, Error: e}), e.Code}
}

// encodeFrame returns one line of JSON.
func encodeFrame(value any) []byte {
	var frame bytes.Buffer
	encoder := json.NewEncoder(&frame)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return rpcErrorf(mcp.INTERNAL_ERROR, "a message could not be encoded: %v", err).answer(nil).frame
	}
	return frame.Bytes()
}
