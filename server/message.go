package server

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"
)

// message is what the transports need of an incoming frame, read in one pass.
type message struct {
	JSONRPC string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id"`
	Method  mcp.MCPMethod   `json:"method"`
	Result  json.RawMessage `json:"result"`
	Error   json.RawMessage `json:"error"`
	Params  struct {
		Name            string                 `json:"name"`
		Arguments       json.RawMessage        `json:"arguments"`
		URI             string                 `json:"uri"`
		Cursor          string                 `json:"cursor"`
		ProtocolVersion string                 `json:"protocolVersion"`
		RequestID       json.RawMessage        `json:"requestId"`
		ClientInfo      clientInfo             `json:"clientInfo"`
		Notifications   mcp.SubscriptionFilter `json:"notifications"`
		Capabilities    *capabilities          `json:"capabilities"`
		RequestState    string                 `json:"requestState"`
		InputResponses  inputResponses         `json:"inputResponses"`
		Meta            struct {
			ProgressToken json.RawMessage `json:"progressToken"`
			Version       string          `json:"io.modelcontextprotocol/protocolVersion"`
			ClientInfo    clientInfo      `json:"io.modelcontextprotocol/clientInfo"`
			Capabilities  *capabilities   `json:"io.modelcontextprotocol/clientCapabilities"`
		} `json:"_meta"`
	} `json:"params"`

	size  int               // of the frame
	batch []json.RawMessage // not nil if the frame is a list
}

type clientInfo struct {
	Name string `json:"name"`
}

// parseMessage reads a frame, keeping no reference to it. With an error the message still holds the
// id to answer, if there is a usable one.
func parseMessage(frame []byte) (*message, *rpcError) {
	m := &message{size: len(frame)}
	err := json.Unmarshal(frame, m)
	wrongType, illTyped := errors.AsType[*json.UnmarshalTypeError](err)
	switch {
	case err != nil && !illTyped:
		return m, rpcErrorf(mcp.PARSE_ERROR, "the frame is not valid JSON")
	case illTyped && wrongType.Field == "" && json.Unmarshal(frame, &m.batch) == nil:
		return m, nil
	case illTyped && wrongType.Field == "":
		return m, rpcErrorf(mcp.INVALID_REQUEST, "a frame must be one JSON object")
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
	case m.Params.Meta.Version != "" && !mcp.IsValidProtocolVersion(m.Params.Meta.Version):
		return m, errUnsupported(m.Params.Meta.Version)
	case m.Params.Cursor != "" && strings.HasSuffix(string(m.Method), "/list"):
		return m, rpcErrorf(mcp.INVALID_PARAMS,
			"params.cursor is not one of this server's: every list comes whole, so leave it out")
	case m.Method == mcp.MethodToolsCall && m.Params.Name == "":
		return m, rpcErrorf(mcp.INVALID_PARAMS, "params.name must name a tool")
	case m.Method == mcp.MethodToolsCall && !mayBeObject(m.Params.Arguments):
		return m, rpcErrorf(mcp.INVALID_PARAMS, "params.arguments must be an object")
	case m.Method == mcp.MethodPromptsGet && m.Params.Arguments != nil &&
		json.Unmarshal(m.Params.Arguments, new(map[string]string)) != nil:
		return m, rpcErrorf(mcp.INVALID_PARAMS, "params.arguments must be an object of strings")
	case (m.Method == mcp.MethodResourcesRead || m.Method == mcp.MethodResourcesSubscribe ||
		m.Method == mcp.MethodResourcesUnsubscribe) && m.Params.URI == "":
		return m, rpcErrorf(mcp.INVALID_PARAMS, "params.uri must name a resource")
	}
	return m, nil
}

// mayBeObject lets null pass, and a string that starts as an object's JSON text does.
func mayBeObject(value json.RawMessage) bool {
	var text string
	return len(value) == 0 || value[0] == '{' || value[0] == 'n' ||
		json.Unmarshal(value, &text) == nil && strings.HasPrefix(strings.TrimSpace(text), "{")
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

func (m *message) isResponse() bool { return m.Method == "" && (m.Result != nil || m.Error != nil) }

// isStateless reports whether the request uses the protocol generation without a handshake.
func (m *message) isStateless() bool { return mcp.IsModernProtocol(m.Params.Meta.Version) }

// isWellVersioned reports whether mcp-go would accept the request's protocol metadata.
func (m *message) isWellVersioned() bool {
	return !m.isStateless() || m.Params.Meta.Capabilities != nil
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
	return m.batch != nil
}

// checkMembers refuses a repeated or miscased member, which encoding/json lets pass and a proxy could read as another
// call.
func (s *Server) checkMembers(ctx context.Context, m *message, frame []byte) *rpcError {
	if !m.mayBlock() || m.batch != nil {
		return nil // mcp-go checks those that it answers
	}
	failure, _ := s.checker().HandleMessage(ctx, frame).(mcp.JSONRPCError)
	if code := failure.Error.Code; code == mcp.INVALID_REQUEST || code == mcp.INVALID_PARAMS {
		return (*rpcError)(&failure.Error)
	}
	return nil
}

// looksWellSpelt spares nearly every call over stdio, which has no proxy, the cost of checkMembers.
func (m *message) looksWellSpelt(frame []byte) bool {
	has := func(name string) bool { return bytes.Contains(frame, []byte(name)) }
	return has(`"jsonrpc"`) && has(`"id"`) && has(`"method"`) && has(`"params"`) && has(`"name"`) &&
		(m.Params.Arguments == nil || has(`"arguments"`))
}
