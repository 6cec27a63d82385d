package server

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
)

const (
	// inputGrace lets calls finish after the input ends, so that a request piped in gets its answer.
	inputGrace = 2 * time.Second

	// shutdownGrace bounds each step of stopping: cancelled calls returning, and answers being read.
	shutdownGrace = time.Second

	// deafLimit is how long a client with a full backlog may read nothing before it counts as gone.
	deafLimit = time.Minute

	mostResting = 2
)

// stdio is a connection to one client over a pair of streams.
type stdio struct {
	server  *Server
	session *session
	in      frameReader
	out     *frameWriter
	ended   chan error    // why the input ended
	relief  chan struct{} // hands the reading to a resting goroutine
	resting atomic.Int32

	subscribing turns // by URI
}

// ServeStdio serves one client until its input ends, its output breaks or ctx ends, none of which is
// an error. A read from in or a write to out may still be blocked when it returns.
func (s *Server) ServeStdio(ctx context.Context, in io.Reader, out io.Writer) error {
	serving, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	c := &stdio{
		server: s, in: newFrameReader(in), out: &frameWriter{out: out, failed: stop},
		ended: make(chan error, 1), relief: make(chan struct{}),
	}
	c.session = s.newSession(c.notify)
	go c.serve()

	var err error
	select {
	case err = <-c.ended:
		select {
		case <-c.session.idle():
		case <-time.After(inputGrace):
		case <-serving.Done():
		}
	case <-serving.Done():
		err = context.Cause(serving)
	}
	c.shutDown(ctx)
	if ctx.Err() != nil || errors.Is(err, io.EOF) || errors.Is(err, syscall.EPIPE) || errors.Is(err, syscall.ECONNRESET) {
		return nil
	}
	return fmt.Errorf("talking to the MCP client: %w", err)
}

func (c *stdio) shutDown(ctx context.Context) {
	closing, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownGrace)
	defer cancel()
	c.session.close(closing)
	// A client that only ended its input may go on reading for as long as it needs.
	if ctx.Err() != nil {
		ctx = closing
	}
	c.out.awaitBacklog(ctx, 0, shutdownGrace)
}

// serve reads until a frame needs to block. It then hands the reading on to another goroutine and does
// the work itself, so that a call starts without waiting to be scheduled.
func (c *stdio) serve() {
	for work := c.read(); work != nil; work = c.read() {
		select {
		case c.relief <- struct{}{}:
		default:
			go c.serve()
		}
		work()
		if !c.rest() {
			return
		}
	}
}

// rest waits for another turn at reading, unless enough goroutines do. A new one would have to grow
// its stack again, which costs more than decoding a call.
func (c *stdio) rest() (again bool) {
	defer c.resting.Add(-1)
	if c.resting.Add(1) > mostResting {
		return false
	}
	select {
	case <-c.relief:
		return true
	case <-c.session.ctx.Done():
		return false
	}
}

// read handles frames in order, and returns the work of the first that needs to block, or nil at the end.
func (c *stdio) read() (work func()) {
	for c.session.ctx.Err() == nil {
		if !c.out.awaitBacklog(c.session.ctx, pausingBacklog, deafLimit) {
			c.ended <- errors.New("it has stopped reading")
			return nil
		}
		frame, err := c.in.next()
		if oversized, ok := errors.AsType[oversizedError](err); ok {
			c.out.post(frameTooLarge().frame(oversized.id))
			continue
		}
		if err != nil {
			c.ended <- err
			return nil
		}
		if work := c.dispatch(frame); work != nil {
			return work
		}
	}
	return nil
}

func frameTooLarge() *rpcError {
	return rpcErrorf(mcp.INVALID_REQUEST, "the frame is larger than the limit of %d MiB and was not run: send less at a time", maxFrameBytes>>20)
}

// dispatch deals with a frame as far as it can without blocking, and returns the rest of the work.
func (c *stdio) dispatch(frame []byte) (work func()) {
	m, problem := parseMessage(frame)
	if problem != nil {
		c.out.post(problem.frame(m.ID))
		return nil
	}
	c.session.introduce(m)
	switch {
	case m.isResponse():
	case m.ID == nil && m.Method == mcp.MethodNotificationCancelled:
		c.session.cancelRequest(idKey(m.Params.RequestID))
	case m.ID == nil:
	case m.mayBlock():
		return c.admit(m, frame)
	default:
		c.out.post(c.delegate(c.session.ctx, m, frame))
	}
	return nil
}

func (c *stdio) admit(m *message, frame []byte) (work func()) {
	if c.out.congested() {
		c.out.post(rpcErrorf(codeBusy, "the client has left too many answers unread; this request did not run").frame(m.ID))
		return nil
	}
	r, problem := c.session.begin(idKey(m.ID), len(frame))
	if problem != nil {
		if problem.Code != codeBusy {
			m.ID = nil // an answer with this id would pass for that of the request in flight
		}
		c.out.post(problem.frame(m.ID))
		return nil
	}
	if m.Method == mcp.MethodToolsCall && m.isWellVersioned() {
		pending := c.session.client.Begin(toolRequest(m, c.notify))
		return func() { c.answer(r, m, c.server.toolFrame(m, pending.Run(r.ctx))) }
	}
	frame = bytes.Clone(frame)
	run := func() []byte { return c.delegateBlocking(r.ctx, m, frame) }
	if m.isSubscribe() {
		run = func() []byte { return c.server.subscribe(r.ctx, c.session, m) }
	}
	if m.isSubscribe() || m.Method == mcp.MethodResourcesUnsubscribe {
		// Under the session's context: a cancelled request that left early would let the next overtake.
		run = c.subscribing.queue(c.session.ctx, m.Params.URI, run)
	}
	return func() { c.answer(r, m, run()) }
}

func (c *stdio) answer(r *request, m *message, frame []byte) {
	const small = 2 << 10
	switch {
	case errors.Is(context.Cause(r.ctx), errClientCancelled):
		frame = nil // the client has forgotten the id, and some report an answer to it as an error
	case len(frame) > small && c.out.congested():
		frame = rpcErrorf(mcp.INTERNAL_ERROR,
			"the request ran, but its answer of %d bytes was dropped because the client has left too many unread", len(frame)).frame(m.ID)
	}
	c.session.retire(r)
	mustDrain := c.out.enqueue(frame)
	c.session.finish(r)
	if mustDrain {
		c.out.drain()
	}
}

func (c *stdio) notify(n mcp.JSONRPCNotification) {
	if !c.out.congested() {
		c.out.post(encodeFrame(n))
	}
}

// delegate has mcp-go answer a request that cannot block.
func (c *stdio) delegate(ctx context.Context, m *message, frame []byte) []byte {
	return c.handle(&exchange{server: c.server, session: c.session, message: m, ctx: ctx}, frame)
}

// delegateBlocking has mcp-go answer a request that may subscribe, notify and wait.
func (c *stdio) delegateBlocking(ctx context.Context, m *message, frame []byte) []byte {
	notifications, forwarded := make(chan mcp.JSONRPCNotification, 16), make(chan struct{})
	go func() {
		defer close(forwarded)
		for n := range notifications {
			c.out.post(encodeFrame(n))
		}
	}()
	defer func() {
		close(notifications)
		<-forwarded
	}()
	e := &exchange{
		server: c.server, session: c.session, message: m, ctx: ctx,
		notifications: notifications, subscriptions: c.session.subscriptions,
	}
	if m.Method == mcp.MethodSubscriptionsListen {
		e.subscriptions = &subscriptions{session: c.session, notify: func(n mcp.JSONRPCNotification) {
			n.Params.Meta = map[string]any{mcp.MetaKeySubscriptionID: m.ID}
			c.notify(n)
		}}
	}
	return c.handle(e, frame)
}

func (c *stdio) handle(e *exchange, frame []byte) (answer []byte) {
	defer c.server.answerPanic(e.message, &answer)
	response := c.server.mcp.HandleMessage(c.server.mcp.WithContext(e.ctx, e), frame)
	if response == nil {
		return nil
	}
	return encodeFrame(response)
}
