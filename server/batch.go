package server

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"sync"

	"github.com/mark3labs/mcp-go/mcp"
)

// maxBatch bounds the messages of a batch, whose answers are all held until the last is ready.
const maxBatch = 64

// receiveBatch receives a batch's messages in order, and returns one request that runs them side by side.
func (s *session) receiveBatch(m *message, out stream) (answer, *request) {
	if s.revision.Load() != withBatches {
		return s.refuse(rpcErrorf(mcp.INVALID_REQUEST,
			"a frame must be one JSON object; for several calls use a batch tool"), nil), nil
	}
	if len(m.batch) == 0 || len(m.batch) > maxBatch {
		return s.refuse(rpcErrorf(mcp.INVALID_REQUEST, "a batch must have 1 to %d messages; none was run", maxBatch),
			nil), nil
	}
	whole := &request{message: &message{ID: json.RawMessage(rand.Text())}, session: s, stream: out}
	if problem := s.begin(whole); problem != nil {
		return s.refuse(problem, nil), nil
	}
	whole.ID = nil
	frames, requests := make([][]byte, len(m.batch)), make([]*request, len(m.batch))
	for i, frame := range m.batch {
		part, problem := parseMessage(frame)
		if problem == nil && (part.batch != nil || part.Method == mcp.MethodInitialize || part.isStateless()) {
			problem = rpcErrorf(mcp.INVALID_REQUEST,
				"a batch cannot hold initialize, another batch or a stateless request")
		}
		if problem == nil {
			problem = s.server.checkMembers(s.ctx, part, frame)
		}
		var a answer
		if problem != nil {
			a = problem.answer(part.ID)
		} else {
			a, requests[i] = s.receive(part, frame, out)
		}
		frames[i] = a.frame
	}
	whole.work = func(ctx context.Context) answer { return runAll(ctx, requests, frames) }
	return answer{}, whole
}

// runAll fills in the answers that are missing, and joins all in one frame.
func runAll(ctx context.Context, requests []*request, frames [][]byte) answer {
	var running sync.WaitGroup
	for i, r := range requests {
		if r == nil {
			continue
		}
		running.Go(func() {
			defer r.finish()
			defer context.AfterFunc(ctx, func() { r.cancel(context.Cause(ctx)) })()
			if a := r.run(); !r.forgotten() {
				frames[i] = a.frame
			}
		})
	}
	running.Wait()
	var joined []byte
	for _, frame := range frames {
		if frame != nil {
			joined = append(append(joined, ','), bytes.TrimSpace(frame)...)
		}
	}
	if joined == nil {
		return answer{}
	}
	joined[0] = '['
	return answer{frame: append(joined, "]\n"...)}
}
