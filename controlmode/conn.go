package controlmode

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"syscall"
	"time"
)

const (
	defaultTimeout = 10 * time.Second

	// detachGrace is how long a client gets to leave by itself.
	detachGrace = time.Second
)

// Options configures a [Conn]. The zero value is valid.
type Options struct {
	// OnEvent receives everything but replies, on the reader goroutine and in
	// stream order; the blocks of hooks come as pairs of [*Edge].
	// It must not block, since tmux buffers without limit for a slow reader. It
	// may call Send, but not Wait, Do or Close.
	OnEvent func(Event)

	// OnTraffic receives each line sent and each line of a reply. It may be
	// called concurrently, and must not block or call the Conn.
	OnTraffic func(Traffic)
	// TraceReply, if not nil, gives the lines of a reply as OnTraffic is to get them.
	TraceReply func(Reply) []string

	// Timeout is how long tmux may stay silent while a request or [Start] waits
	// for it. Zero means ten seconds.
	Timeout time.Duration
}

// Traffic is one line of a request or a reply, for debugging.
type Traffic struct {
	Sent bool // to tmux
	Text string
}

// Conn is a connection to tmux in control mode. It is safe for concurrent use.
type Conn struct {
	opts   Options
	r      io.ReadCloser
	w      io.WriteCloser
	pipe   syscall.RawConn // w, when it is known not to block
	client *client         // nil when the caller owns the process

	wake    chan struct{} // there is something to write
	greeted chan struct{} // the first block has come
	closing chan struct{} // nothing more will be written
	drained chan struct{} // nothing more will be read
	done    chan struct{}

	hangUpOnce sync.Once
	cause      error // why we hung up, if it was our choice; set before closing
	err        error // set before done

	mu        sync.Mutex
	queue     []*Pending // not yet written whole
	inFlight  []*Pending // written at least in part, and unanswered
	unwritten int        // bytes in queue
	progress  time.Time  // when tmux last worked on a request
	stalled   bool       // a request in flight has timed out
	refusal   error      // why no more requests are taken

	// Owned by the reader.
	blocks      []Block
	hasGreeted  bool
	greetingErr error
	lastWords   string // the likeliest reason for the end
	readErr     error
}

// NewConn speaks control mode with a client that the caller started: r is the
// client's output and w its input. The Conn closes both when it ends, and that
// must interrupt their Read and Write.
//
// Unlike [Start], NewConn does not wait for the first block. Before it, tmux 3.3a
// and older may run a request while the client is not yet attached.
func NewConn(r io.ReadCloser, w io.WriteCloser, opts Options) *Conn {
	c := newConn(r, w, opts)
	go c.run()
	return c
}

func newConn(r io.ReadCloser, w io.WriteCloser, opts Options) *Conn {
	if opts.Timeout <= 0 {
		opts.Timeout = defaultTimeout
	}
	return &Conn{
		opts: opts, r: r, w: w, progress: time.Now(),
		wake: make(chan struct{}, 1), greeted: make(chan struct{}),
		closing: make(chan struct{}), drained: make(chan struct{}), done: make(chan struct{}),
	}
}

// Done is closed when the connection has ended: the last callback has returned,
// every request has its result and the process is gone.
func (c *Conn) Done() <-chan struct{} { return c.done }

// Err is nil until Done is closed. Then it matches [ErrClosed], and holds
// tmux's reason if it gave one.
func (c *Conn) Err() error {
	select {
	case <-c.done:
		return c.err
	default:
		return nil
	}
}

// Close detaches and waits for Done. Unwritten requests fail with [ErrNotSent].
// A client that has not left after a second is sent SIGTERM and then SIGKILL, so
// Close returns within two seconds even if tmux is stopped. It may be called
// more than once, and its error is always nil.
//
// tmux can crash if a pane prints just as a client with queued output leaves.
// Pause the panes that may be flooding first, with refresh-client -A.
func (c *Conn) Close() error {
	c.hangUp(ErrClosed)
	<-c.done
	return nil
}

func (c *Conn) hangUp(cause error) {
	c.hangUpOnce.Do(func() {
		c.cause = cause
		c.refuse(ErrClosed)
		close(c.closing)
	})
}

// run owns the connection's goroutines and its end.
func (c *Conn) run() {
	var loops sync.WaitGroup
	loops.Go(c.readLoop)
	loops.Go(c.writeLoop)
	var exited <-chan struct{}
	if c.client != nil {
		exited = c.client.exited
	}
	select {
	case <-c.closing:
	case <-c.drained:
	case <-exited: // a stopped server keeps the pipes open
	}
	c.hangUp(nil)
	// Reading goes on to the end: tmux keeps a client that has unread output.
	_ = c.w.Close()
	deadline := time.Now().Add(detachGrace)
	closedWithin(c.drained, detachGrace)
	if c.client != nil {
		c.client.stop(time.Until(deadline))
	}
	_ = c.r.Close()
	loops.Wait()

	c.err = c.endError()
	c.refuse(c.err)
	c.mu.Lock()
	for _, p := range c.inFlight {
		p.finish(Reply{}, c.err)
	}
	c.inFlight = nil
	c.mu.Unlock()
	close(c.done)
}

func (c *Conn) endError() error {
	var stderr string
	var exitErr error
	if c.client != nil {
		stderr, exitErr = strings.TrimSpace(string(c.client.stderr)), c.client.err
	}
	switch {
	case c.cause != nil:
		return c.cause
	case stderr != "":
		return fmt.Errorf("%w: %s", ErrClosed, stderr)
	case c.lastWords != "":
		return fmt.Errorf("%w: %s", ErrClosed, c.lastWords)
	case !errors.Is(c.readErr, io.EOF) && !errors.Is(c.readErr, os.ErrClosed):
		return fmt.Errorf("%w: %w", ErrClosed, c.readErr)
	case exitErr != nil:
		return fmt.Errorf("%w: the client ended with %w", ErrClosed, exitErr)
	}
	return fmt.Errorf("%w: tmux detached the client", ErrClosed)
}

func closedWithin(ch <-chan struct{}, limit time.Duration) bool {
	timer := time.NewTimer(limit)
	defer timer.Stop()
	select {
	case <-ch:
		return true
	case <-timer.C:
		return false
	}
}
