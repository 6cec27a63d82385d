package server

import (
	"cmp"
	"encoding/json"

	"github.com/mark3labs/mcp-go/mcp"
)

// The revisions of MCP that differ in how a frame may look.
const (
	// the only one that has JSON-RPC batches, and the one assumed when initialize names none
	withBatches   = "2025-03-26"
	withoutNullID = "2025-11-25" // from here on, an error with no id to answer has no id member
)

func errUnsupported(version string) *rpcError {
	failure := mcp.UnsupportedProtocolVersionError{
		Version: version, Supported: mcp.ValidProtocolVersions,
	}.JSONRPCError()
	return (*rpcError)(&failure.Error)
}

// noteRevision keeps the revision that the client last spoke.
func (s *session) noteRevision(m *message) {
	version := m.Params.Meta.Version
	if m.Method == mcp.MethodInitialize {
		if version = cmp.Or(m.Params.ProtocolVersion, withBatches); !mcp.IsValidProtocolVersion(version) {
			version = withoutNullID // the newest with a handshake, which is what it is offered
		}
	}
	if version != "" {
		s.revision.Store(version)
	}
}

// refuse answers a message that the session cannot take.
func (s *session) refuse(problem *rpcError, id json.RawMessage) answer {
	revision, _ := s.revision.Load().(string)
	return problem.answerIn(revision, id)
}

// answerIn is answer for an id that may be unknown.
func (e *rpcError) answerIn(revision string, id json.RawMessage) answer {
	if id == nil && revision >= withoutNullID {
		id = json.RawMessage{}
	}
	return e.answer(id)
}
