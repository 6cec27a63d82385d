package controlmode

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"syscall"
	"time"

	"github.com/panewire/panewire/controlmode/internal/workers"
)

const (
	maxRequests  = 16384
	maxUnwritten = 64 << 20
	writeChunk   = 64 << 10

	secretPlaceholder = "(secret)"
)

func (c *Conn) enqueue(p *Pending) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case c.refusal != nil:
		return c.refusal
	case len(c.queue)+len(c.inFlight) >= maxRequests:
		return fmt.Errorf("%d requests are already waiting for tmux; try again when it has answered them", maxRequests)
	case c.unwritten+len(p.unwritten) > maxUnwritten:
		return fmt.Errorf("more than %d MiB of commands would be waiting for tmux; send less at once", maxUnwritten>>20)
	}
	p.state = queued
	c.queue = append(c.queue, p)
	c.unwritten += len(p.unwritten)
	if c.pipe != nil && len(c.queue) == 1 {
		// Waking the writer costs more than the write. It deals with any error.
		_ = c.pipe.Control(func(fd uintptr) { _, _ = c.writeSome(fd) })
	}
	if c.writable() != nil {
		workers.Wake(c.wake)
	}
	return nil
}

// writable returns the request to write next, or nil. While tmux is known to be
// stalled, new requests stay here: in the pipe they could not be taken back.
// The caller holds mu, as for writeSome, markSent and advance.
func (c *Conn) writable() *Pending {
	if len(c.queue) == 0 || c.stalled && c.queue[0].state != sent {
		return nil
	}
	return c.queue[0]
}

// writeSome makes one write to the non-blocking pipe.
func (c *Conn) writeSome(fd uintptr) (idle bool, err error) {
	p := c.writable()
	if p == nil {
		return true, nil
	}
	n, err := syscall.Write(int(fd), p.unwritten)
	if n > 0 {
		c.markSent(p)
		c.advance(p, n)
	}
	return false, err
}

func (c *Conn) markSent(p *Pending) {
	if p.state == sent {
		return
	}
	p.state = sent
	c.inFlight = append(c.inFlight, p)
	if c.opts.OnTraffic == nil {
		return
	}
	if line, sentinel, _ := bytes.Cut(p.unwritten, []byte{'\n'}); p.secret {
		c.opts.OnTraffic(Traffic{Sent: true, Text: secretPlaceholder})
	} else if len(sentinel) > 0 {
		c.opts.OnTraffic(Traffic{Sent: true, Text: string(line)})
	}
}

func (c *Conn) advance(p *Pending, n int) {
	p.unwritten, c.unwritten = p.unwritten[n:], c.unwritten-n
	if len(p.unwritten) == 0 {
		p.unwritten, c.queue = nil, shift(c.queue)
	} else if len(c.inFlight) == 1 {
		c.progress = time.Now() // tmux is reading a long request
	}
}

// shift drops the first request, and reuses the array in the usual case of one.
func shift(list []*Pending) []*Pending {
	list[0] = nil
	if len(list) == 1 {
		return list[:0]
	}
	return list[1:]
}

// writeLoop writes what Send could not write at once.
func (c *Conn) writeLoop() {
	flush := c.flushWriter
	if c.pipe != nil {
		flush = c.flushPipe
	}
	for {
		select {
		case <-c.closing:
			return
		case <-c.wake:
			if err := flush(); err != nil {
				// The reader is about to learn why, so leave the error to it.
				c.hangUp(nil)
				return
			}
		}
	}
}

func (c *Conn) flushPipe() error {
	var err error
	waitErr := c.pipe.Write(func(fd uintptr) (finished bool) {
		for idle := false; !idle; {
			c.mu.Lock()
			idle, err = c.writeSome(fd)
			c.mu.Unlock()
			if err != nil && !errors.Is(err, syscall.EINTR) {
				return !errors.Is(err, syscall.EAGAIN)
			}
		}
		return true
	})
	return errors.Join(waitErr, err)
}

func (c *Conn) flushWriter() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	for p := c.writable(); p != nil; p = c.writable() {
		c.markSent(p)
		chunk := p.unwritten[:min(len(p.unwritten), writeChunk)]
		c.mu.Unlock()
		n, err := c.w.Write(chunk)
		c.mu.Lock()
		if err != nil || c.refusal != nil {
			return err
		}
		c.advance(p, n)
	}
	return nil
}

// withdraw fails a request that is still queued, and reports whether tmux will
// never see it.
func (c *Conn) withdraw(p *Pending, cause error) (neverSent bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if p.state == queued {
		i := slices.Index(c.queue, p)
		c.queue = slices.Delete(c.queue, i, i+1)
		c.unwritten -= len(p.unwritten)
		p.state, p.unwritten = unqueued, nil
		p.finish(Reply{}, notSent(cause))
	}
	return p.state != sent
}

// checkStalled returns how much longer tmux may stay silent about p, and notes
// a stall when that is no longer.
func (c *Conn) checkStalled(p *Pending) time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	left := c.opts.Timeout - min(time.Since(p.since), time.Since(c.progress))
	if left <= 0 && slices.Contains(c.inFlight, p) {
		c.stalled = true
	}
	return left
}

// Silence is how long an answer has been due with no progress shown, or 0 if none is due.
func (c *Conn) Silence() time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.inFlight) == 0 {
		return 0
	}
	return min(time.Since(c.inFlight[0].since), time.Since(c.progress))
}

// refuse fails the queued requests and all later ones.
func (c *Conn) refuse(cause error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, p := range c.queue {
		if p.state == queued {
			p.state = unqueued
			p.finish(Reply{}, notSent(cause))
		}
		p.unwritten = nil
	}
	c.refusal, c.queue, c.unwritten = cause, nil, 0
}
