package server

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"

	"github.com/mark3labs/mcp-go/mcp"
	mcpserver "github.com/mark3labs/mcp-go/server"
)

// codeBusy is in JSON-RPC's range for a server's own errors. It means that the request did not run.
const codeBusy = -32010

// message is what the transports need of an incoming frame, read in one pass.
type message struct {
	JSONRPC string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id"`
	Method  mcp.MCPMethod   `json:"method"`
	Result  present         `json:"result"`
	Error   present         `json:"error"`
	Params  struct {
		Name       string          `json:"name"`
		Arguments  json.RawMessage `json:"arguments"`
		URI        string          `json:"uri"`
		Cursor     string          `json:"cursor"` // read only to check its type
		RequestID  json.RawMessage `json:"requestId"`
		ClientInfo clientInfo      `json:"clientInfo"`
		Meta       struct {
			ProgressToken json.RawMessage `json:"progressToken"`
			Version       string          `json:"io.modelcontextprotocol/protocolVersion"`
			ClientInfo    clientInfo      `json:"io.modelcontextprotocol/clientInfo"`
			Capabilities  *struct{}       `json:"io.modelcontextprotocol/clientCapabilities"`
		} `json:"_meta"`
	} `json:"params"`
}

type clientInfo struct {
	Name string `json:"name"`
}

// present notes that a member exists.
type present bool

func (p *present) UnmarshalJSON([]byte) error {
	*p = true
	return nil
}

// parseMessage reads a frame, keeping no reference to it. With an error the message still holds the
// id to answer, if there is a usable one.
func parseMessage(frame []byte) (*message, *rpcError) {
	m := new(message)
	err := json.Unmarshal(frame, m)
	wrongType, illTyped := errors.AsType[*json.UnmarshalTypeError](err)
	switch {
	case err != nil && !illTyped:
		return m, rpcErrorf(mcp.PARSE_ERROR, "the frame is not valid JSON")
	case illTyped && wrongType.Field == "":
		return m, rpcErrorf(mcp.INVALID_REQUEST, "a frame must be one JSON object; for several calls use a batch tool")
	case m.isResponse():
		return m, nil
	case m.ID != nil && !isID(m.ID):
		m.ID = nil
		return m, rpcErrorf(mcp.INVALID_REQUEST, "id must be a string or a number")
	case m.JSONRPC != mcp.JSONRPC_VERSION:
		return m, rpcErrorf(mcp.INVALID_REQUEST, `jsonrpc must be "2.0"`)
	case m.Method == "":
		return m, rpcErrorf(mcp.INVALID_REQUEST, "method must be a string that is not empty")
	case m.ID == nil:
		return m, nil // a notification is never answered
	case illTyped:
		return m, rpcErrorf(mcp.INVALID_PARAMS, "%s has the wrong type", wrongType.Field)
	case m.Method == mcp.MethodToolsCall && m.Params.Name == "":
		return m, rpcErrorf(mcp.INVALID_PARAMS, "params.name must name a tool")
	case m.Method == mcp.MethodPromptsGet && m.Params.Arguments != nil && json.Unmarshal(m.Params.Arguments, new(map[string]string)) != nil:
		return m, rpcErrorf(mcp.INVALID_PARAMS, "params.arguments must be an object of strings")
	case (m.Method == mcp.MethodResourcesRead || m.isSubscribe()) && m.Params.URI == "":
		return m, rpcErrorf(mcp.INVALID_PARAMS, "params.uri must name a resource")
	}
	return m, nil
}

func isID(value json.RawMessage) bool {
	return len(value) > 0 && (value[0] == '"' || value[0] == '-' || value[0] >= '0' && value[0] <= '9')
}

// idKey is the same for two spellings of one id.
func idKey(id json.RawMessage) string {
	var text string
	if bytes.IndexByte(id, '\\') >= 0 && json.Unmarshal(id, &text) == nil {
		return `"` + text + `"`
	}
	return string(id)
}

func (m *message) isResponse() bool { return m.Method == "" && bool(m.Result || m.Error) }

// isStateless reports whether the request uses the protocol generation without a handshake.
func (m *message) isStateless() bool { return mcp.IsModernProtocol(m.Params.Meta.Version) }

// isSubscribe reports a resources/subscribe, which the stateless protocol does not have.
func (m *message) isSubscribe() bool {
	return m.ID != nil && m.Method == mcp.MethodResourcesSubscribe && !m.isStateless()
}

// isWellVersioned reports whether mcp-go would accept the request's protocol metadata.
func (m *message) isWellVersioned() bool {
	return !m.isStateless() || mcp.IsValidProtocolVersion(m.Params.Meta.Version) && m.Params.Meta.Capabilities != nil
}

// clientName returns the name that the client gives itself in this message, if it does.
func (m *message) clientName() string {
	const longest = 100
	name := m.Params.Meta.ClientInfo.Name
	if m.Method == mcp.MethodInitialize {
		name = m.Params.ClientInfo.Name
	}
	return name[:min(len(name), longest)]
}

// mayBlock reports whether answering can involve tmux or waiting.
func (m *message) mayBlock() bool {
	switch m.Method {
	case mcp.MethodToolsCall, mcp.MethodResourcesRead, mcp.MethodResourcesSubscribe,
		mcp.MethodResourcesUnsubscribe, mcp.MethodSubscriptionsListen:
		return m.ID != nil
	}
	return false
}

// salvageID finds the id of a frame too large to parse, so that its call fails instead of hanging.
// Clients write the id either before the parameters or last.
func salvageID(head, tail []byte) json.RawMessage {
	const id = `"id"\s*:\s*(-?\d+|"[^"\\]*")\s*`
	for pattern, part := range map[string][]byte{`^\s*\{[^{\[]*?` + id + `,`: head, `,\s*` + id + `\}\s*$`: tail} {
		if match := regexp.MustCompile(pattern).FindSubmatch(part); match != nil && json.Valid(match[1]) {
			return bytes.Clone(match[1])
		}
	}
	return nil
}

// rpcError is an error with a JSON-RPC code.
type rpcError struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
}

func rpcErrorf(code int, format string, args ...any) *rpcError {
	return &rpcError{code, fmt.Sprintf(format, args...)}
}

func (e *rpcError) Error() string { return e.Message }

// JSONRPCError implements mcp-go's JSONRPCErrorProvider.
func (e *rpcError) JSONRPCError() mcp.JSONRPCError {
	return mcp.NewJSONRPCError(mcp.NewRequestId(nil), e.Code, e.Message, nil)
}

// forHandler wraps e so that mcp-go sends its code, instead of an internal error.
func (e *rpcError) forHandler() error { return mcpserver.NewHandlerError(e) }

// frame returns the response that carries e. A nil id is written as null.
func (e *rpcError) frame(id json.RawMessage) []byte {
	return encodeFrame(struct {
		JSONRPC string          `json:"jsonrpc"`
		ID      json.RawMessage `json:"id"`
		Error   *rpcError       `json:"error"`
	}{mcp.JSONRPC_VERSION, id, e})
}

// encodeFrame returns one line of JSON.
func encodeFrame(value any) []byte {
	var frame bytes.Buffer
	encoder := json.NewEncoder(&frame)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return rpcErrorf(mcp.INTERNAL_ERROR, "a message could not be encoded: %v", err).frame(nil)
	}
	return frame.Bytes()
}

func notification(method string, params map[string]any) mcp.JSONRPCNotification {
	return mcp.JSONRPCNotification{
		JSONRPC:      mcp.JSONRPC_VERSION,
		Notification: mcp.Notification{Method: method, Params: mcp.NotificationParams{AdditionalFields: params}},
	}
}
