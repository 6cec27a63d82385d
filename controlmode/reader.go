package controlmode

import (
	"errors"
	"time"

	"github.com/panewire/panewire/controlmode/internal/workers"
)

// readBuffer takes all that a pipe holds.
const readBuffer = 64 << 10

func (c *Conn) readLoop() {
	defer close(c.drained)
	parser := Parser{OnEvent: c.dispatch}
	parser.Sentinel = func() (sentinel string) {
		if sentinel, parser.Limit = c.oldestRequest(); parser.Limit > 0 {
			parser.Limit = max(parser.Limit, maxLine)
		}
		return sentinel
	}
	buffer := make([]byte, readBuffer)
	for c.readErr == nil {
		var n int
		n, c.readErr = c.r.Read(buffer)
		bodies := parser.bodies
		_, _ = parser.Write(buffer[:n])
		if parser.held.active && parser.bodies != bodies {
			c.mu.Lock()
			c.progress = time.Now() // a long reply is arriving
			c.mu.Unlock()
		}
	}
	c.hangUp(nil)
	_ = parser.Close()
}

func (c *Conn) oldestRequest() (sentinel string, limit int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.blocks = nil
	if len(c.inFlight) == 0 {
		return "", 0
	}
	return c.inFlight[0].sentinel, c.inFlight[0].limit
}

// dispatch takes each event from the parser, and passes on those that are no part of a reply.
func (c *Conn) dispatch(event Event) {
	switch e := event.(type) {
	case *Edge:
		if e.Kind != Begin {
			c.takeBlock(e.Guard, Block{Lines: e.Lines, Failed: e.Kind == Error})
		}
		if e.requested() {
			return
		}
	case *Answered:
		c.answer(e.Err)
		return
	case *Notification:
		if e.Kind == Text && !c.hasGreeted || e.Kind == Exit && e.Text != "" {
			c.lastWords = e.Text
		}
	}
	if c.opts.OnEvent != nil {
		c.opts.OnEvent(event)
	}
}

// takeBlock keeps a block of a reply, and takes the first of any other for the greeting.
func (c *Conn) takeBlock(guard Guard, block Block) {
	if guard.requested() {
		c.blocks = append(c.blocks, block)
	} else if !c.hasGreeted {
		c.hasGreeted, c.lastWords = true, ""
		c.greetingErr = Reply{Blocks: []Block{block}}.err()
		close(c.greeted)
	}
}

// answer completes the oldest request with the blocks gathered for it.
func (c *Conn) answer(err error) {
	reply := Reply{Blocks: c.blocks}
	c.blocks = nil
	p := c.takeAnswered(reply, errors.Is(err, ErrClosed))
	if p == nil {
		return
	}
	if !errors.Is(err, ErrReplyLost) {
		err = reply.err()
	}
	c.traceReply(reply, p.secret)
	if p.onReply != nil {
		p.onReply(reply, err)
	}
	p.finish(reply, err)
}

// takeAnswered removes the oldest request, unless tmux detached before the
// sentinel and the reply cannot be told to be whole.
func (c *Conn) takeAnswered(reply Reply, detached bool) *Pending {
	c.mu.Lock()
	defer c.mu.Unlock()
	p := c.inFlight[0]
	if detached {
		n := len(reply.Blocks)
		if whole := p.blocks > 0 && n > 0 && (n == p.blocks || reply.Blocks[n-1].Failed); !whole {
			return nil
		}
	}
	c.inFlight, c.progress, c.stalled = shift(c.inFlight), time.Now(), false
	if len(c.queue) > 0 {
		workers.Wake(c.wake)
	}
	return p
}

func (c *Conn) traceReply(reply Reply, secret bool) {
	if c.opts.OnTraffic == nil {
		return
	}
	if secret {
		c.opts.OnTraffic(Traffic{Text: secretPlaceholder})
		return
	}
	lines := Reply.Lines
	if c.opts.TraceReply != nil {
		lines = c.opts.TraceReply
	}
	for _, line := range lines(reply) {
		c.opts.OnTraffic(Traffic{Text: line})
	}
}
