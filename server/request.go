package server

import (
	"bytes"
	"context"
	"errors"
	"runtime/debug"

	"github.com/mark3labs/mcp-go/mcp"
	mcpserver "github.com/mark3labs/mcp-go/server"
)

// stream takes what the server says to a client, other than answers.
type stream interface {
	// send waits while the client is behind.
	send(ctx context.Context, frame []byte) error

	// offer is for a frame whose loss costs nothing. It may drop it instead of waiting.
	offer(frame []byte)

	// gone is closed if the stream ends before its session does.
	gone() <-chan struct{}
}

// request is one request of a client, on either transport. For mcp-go it plays the client's session.
type request struct {
	*message
	session *session
	stream  stream
	ctx     context.Context
	cancel  context.CancelCauseFunc
	key     string                       // what a cancellation finds it by
	work    func(context.Context) answer // the part that may block
}

// receive is where the transports hand over every message. It never blocks, and does all that depends
// on the order of arrival. It returns the answer, if there is one yet, or else a request that the
// caller must run and then finish.
func (s *session) receive(m *message, frame []byte, out stream) (answer, *request) {
	if m.batch != nil {
		return s.receiveBatch(m, out)
	}
	s.introduce(m)
	s.noteRevision(m)
	r := &request{message: m, session: s, stream: out}
	switch {
	case m.isResponse():
		s.questions.resolve(m)
	case m.ID == nil && m.Method == mcp.MethodNotificationCancelled:
		s.cancelRequest(idKey(m.Params.RequestID))
	case m.ID == nil && m.Method == mcp.MethodNotificationRootsListChanged:
		s.client.ForgetRoots()
	case m.ID == nil:
	case !m.mayBlock():
		return r.delegate(s.ctx, frame), nil
	default:
		if problem := s.begin(r); problem != nil {
			return s.refuse(problem, m.ID), nil
		}
		r.work = r.route(frame)
		return answer{}, r
	}
	return answer{}, nil
}

// route gives the request its place in the order, and returns the rest of its work.
func (r *request) route(frame []byte) func(context.Context) answer {
	switch {
	case !r.isWellVersioned(): // mcp-go words the refusal
	case r.Method == mcp.MethodToolsCall:
		return r.callTool()
	case r.Method == mcp.MethodResourcesSubscribe && !r.isStateless():
		return r.subscribe()
	case r.Method == mcp.MethodResourcesUnsubscribe && !r.isStateless():
		return r.unsubscribe()
	case r.Method == mcp.MethodSubscriptionsListen && r.isStateless():
		return r.listen
	}
	frame = bytes.Clone(frame)
	return func(ctx context.Context) answer { return r.delegate(ctx, frame) }
}

// run does the work. It frees the request's id and its room, which the client may reuse once answered.
func (r *request) run() (a answer) {
	defer r.session.retire(r)
	defer r.answerPanic(&a)
	return r.work(r.session.server.mcp.WithContext(r.ctx, r))
}

// finish tells a closing session that the answer is with the transport.
func (r *request) finish() {
	r.cancel(nil)
	r.session.running.Done()
}

// delegate has mcp-go answer.
func (r *request) delegate(ctx context.Context, frame []byte) (a answer) {
	defer r.answerPanic(&a)
	server := r.session.server.mcp
	response := server.HandleMessage(server.WithContext(ctx, r), frame)
	failure, _ := response.(mcp.JSONRPCError)
	return answer{encodeFrame(response), failure.Error.Code}
}

func (r *request) answerPanic(a *answer) {
	if cause := recover(); cause != nil {
		r.session.server.log.Error().Any("cause", cause).Bytes("stack", debug.Stack()).Msg("request panicked")
		*a = rpcErrorf(mcp.INTERNAL_ERROR, "%.100s hit a bug in panewire", r.Method).answer(r.ID)
	}
}

func requestOf(ctx context.Context) *request {
	return mcpserver.ClientSessionFromContext(ctx).(*request)
}

func (*request) Initialize()                                         {}
func (*request) Initialized() bool                                   { return true }
func (*request) SessionID() string                                   { return "" }
func (*request) NotificationChannel() chan<- mcp.JSONRPCNotification { return nil }

// forgotten reports that the client has cancelled the request. Some report an answer to it as an error.
func (r *request) forgotten() bool { return errors.Is(context.Cause(r.ctx), errClientCancelled) }
