package server

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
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

	// writeTimeout is how long a client with a full backlog may read nothing before it counts as gone.
	writeTimeout = time.Minute

	maxIdleReaders = 2
)

// stdio is a connection to one client over a pair of streams.
type stdio struct {
	session     *session
	in          *bufio.Reader
	out         *frameWriter
	endInput    context.CancelCauseFunc
	handoff     chan struct{} // hands the reading to an idle goroutine
	idleReaders atomic.Int32
}

// ServeStdio serves one client until its input ends, its output breaks or ctx ends, none of which is
// an error. A read from in or a write to out may still be blocked when it returns.
func (s *Server) ServeStdio(ctx context.Context, in io.Reader, out io.Writer) error {
	serving, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	reading, endInput := context.WithCancelCause(serving)
	c := &stdio{
		session: s.newSession(false), in: bufio.NewReaderSize(in, 64<<10), out: &frameWriter{out: out, failed: stop},
		endInput: endInput, handoff: make(chan struct{}),
	}
	go c.session.subscriptions.deliver(c.session.ctx, c)
	go c.serve()

	<-reading.Done()
	if serving.Err() == nil { // Otherwise the reader may still begin a request.
		c.session.awaitIdle(serving, inputGrace)
	}
	closing, cancel := context.WithTimeout(context.Background(), shutdownGrace)
	defer cancel()
	c.session.close()
	if ctx.Err() == nil {
		closing = ctx // a client that only ended its input may go on reading for as long as it needs
	}
	c.out.awaitBacklog(closing, 0, shutdownGrace)

	err := context.Cause(reading)
	if ctx.Err() != nil || errors.Is(err, io.EOF) || errors.Is(err, syscall.EPIPE) ||
		errors.Is(err, syscall.ECONNRESET) {
		return nil
	}
	return fmt.Errorf("talking to the MCP client: %w", err)
}

// serve reads until a frame needs to block. It then hands the reading on to another goroutine and does
// the work itself, so that a call starts without waiting to be scheduled.
func (c *stdio) serve() {
	for r := c.read(); r != nil; r = c.read() {
		select {
		case c.handoff <- struct{}{}:
		default:
			go c.serve()
		}
		c.run(r)
		if !c.awaitHandoff() {
			return
		}
	}
}

// awaitHandoff waits to be the reader again, unless enough goroutines do. A new one would have to grow
// its stack again, which costs more than decoding a call.
func (c *stdio) awaitHandoff() (again bool) {
	defer c.idleReaders.Add(-1)
	if c.idleReaders.Add(1) > maxIdleReaders {
		return false
	}
	select {
	case <-c.handoff:
		return true
	case <-c.session.ctx.Done():
		return false
	}
}

// read handles frames in order, and returns the first request that needs to block, or nil at the end.
func (c *stdio) read() *request {
	for c.session.ctx.Err() == nil {
		if !c.out.awaitBacklog(c.session.ctx, pausingBacklog, writeTimeout) {
			c.endInput(errors.New("it has stopped reading"))
			return nil
		}
		frame, err := readFrame(c.in)
		if oversized, ok := errors.AsType[oversizedError](err); ok {
			c.out.post(c.session.refuse(errFrameTooLarge, oversized.id).frame)
		} else if err != nil {
			c.endInput(err)
			return nil
		} else if r := c.dispatch(frame); r != nil {
			return r
		}
	}
	return nil
}

// dispatch deals with a frame as far as it can without blocking, and returns the request if work is left.
func (c *stdio) dispatch(frame []byte) *request {
	m, problem := parseMessage(frame)
	if problem == nil && !m.looksWellSpelt(frame) {
		problem = c.session.server.checkMembers(c.session.ctx, m, frame)
	}
	if problem == nil && m.mayBlock() && c.out.congested() {
		problem = rpcErrorf(codeBusy, "the client has left too many answers unread; this request did not run")
	}
	if problem != nil {
		c.out.post(c.session.refuse(problem, m.ID).frame)
		return nil
	}
	a, r := c.session.receive(m, frame, c)
	c.out.post(a.frame)
	return r
}

func (c *stdio) run(r *request) {
	const small = 2 << 10
	frame := r.run().frame
	switch {
	case r.forgotten():
		frame = nil
	case len(frame) > small && c.out.congested():
		frame = rpcErrorf(mcp.INTERNAL_ERROR,
			"the request ran, but its answer of %d bytes was dropped because the client has left too many unread",
			len(frame)).answer(r.ID).frame
	}
	mustDrain := c.out.enqueue(frame)
	r.finish()
	if mustDrain {
		c.out.drain()
	}
}

func (c *stdio) send(ctx context.Context, frame []byte) error {
	if !c.out.awaitBacklog(ctx, behindBacklog, math.MaxInt64) {
		return context.Cause(ctx)
	}
	c.out.post(frame)
	return nil
}

func (c *stdio) offer(frame []byte) {
	if !c.out.congested() {
		c.out.post(frame)
	}
}

func (*stdio) gone() <-chan struct{} { return nil }
