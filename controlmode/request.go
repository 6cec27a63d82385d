package controlmode

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Request is commands that go to tmux on one line. tmux runs them in order,
// with nothing in between unless one waits, and stops at the first that fails.
// A request with no commands is a round trip that does nothing.
type Request struct {
	Commands []Command

	// OnReply, if set, runs on the reader goroutine and must not block. It runs
	// after every event that tmux sent before the reply's last block, before any
	// later event, and before Wait returns that reply. It runs even if the waiter
	// has given up, and not at all if tmux never answers.
	OnReply func(Reply, error)

	// Secret keeps the commands and their reply out of [Options.OnTraffic].
	Secret bool

	// Limit bounds the reply as [Parser.Limit] does, to no less than 1 MiB. Zero is the parser's default.
	Limit int
}

// Reply is tmux's answer to a request.
type Reply struct {
	// Blocks has one block for each command that ran, including those that
	// if-shell or source-file added. Hooks' blocks are left out.
	Blocks []Block
}

// Block is the output of one command. A %pause, %continue or %message that the
// command itself caused may be among its lines. From tmux 3.8 it follows the block, as an event.
type Block struct {
	Lines  []string
	Failed bool
}

// Lines returns the lines of all blocks, in order.
func (r Reply) Lines() []string {
	if len(r.Blocks) == 1 {
		return slices.Clip(r.Blocks[0].Lines)
	}
	var lines []string
	for _, block := range r.Blocks {
		lines = append(lines, block.Lines...)
	}
	return lines
}

func (r Reply) err() error {
	for _, block := range r.Blocks {
		if block.Failed {
			return &CommandError{Message: strings.Join(block.Lines, "\n")}
		}
	}
	return nil
}

// Pending is a request that has been given to [Conn.Send].
type Pending struct {
	conn     *Conn
	onReply  func(Reply, error)
	secret   bool
	limit    int
	sentinel string
	blocks   int // how many blocks make a whole reply, or -1 if that is not known
	since    time.Time

	// Guarded by conn.mu.
	unwritten []byte
	state     requestState

	done  chan struct{} // closed once reply and err are set
	reply Reply
	err   error
}

type requestState uint8

const (
	unqueued requestState = iota
	queued
	sent // at least in part
)

// Do sends commands on one line and waits for the reply, as [Pending.Wait] does.
func (c *Conn) Do(ctx context.Context, cmds ...Command) (Reply, error) {
	if err := ctx.Err(); err != nil {
		return Reply{}, notSent(err)
	}
	return c.Send(Request{Commands: cmds}).Wait(ctx)
}

// Send queues a request and never blocks, so it may be called from OnEvent and
// OnReply. Requests reach tmux in the order of the calls. One that cannot be
// encoded, or that would make more than 16,384 unanswered requests or 64 MiB of
// unwritten ones, fails with [ErrNotSent].
func (c *Conn) Send(req Request) *Pending {
	p := &Pending{
		conn: c, onReply: req.OnReply, secret: req.Secret, limit: req.Limit,
		blocks: expectedBlocks(req.Commands), since: time.Now(), done: make(chan struct{}),
	}
	err := p.encode(req.Commands)
	if err == nil {
		err = c.enqueue(p)
	}
	if err != nil {
		p.unwritten = nil
		p.finish(Reply{}, notSent(err))
	}
	return p
}

func (p *Pending) encode(cmds []Command) error {
	data, err := appendLine(make([]byte, 0, 256), cmds)
	if err != nil {
		return err
	}
	if len(data) > 0 { // an empty line would detach
		data = append(data, '\n')
	}
	// The generator is ChaCha8 with a secret seed, so a pane cannot predict it.
	p.sentinel = "sync0" + strconv.FormatUint(rand.Uint64(), 36)
	p.unwritten = append(append(data, p.sentinel...), '\n')
	return nil
}

func expectedBlocks(cmds []Command) int {
	for _, cmd := range cmds {
		if len(cmd) == 0 || !commandNames[cmd[0]] { // perhaps an alias
			return -1
		}
		switch cmd[0] {
		case "if-shell", "run-shell", "source-file", "wait-for":
			return -1
		}
	}
	return len(cmds)
}

// Wait returns the reply. If a command failed, the error is a [*CommandError]
// and the reply is returned too.
//
// Wait gives up when ctx is done, or with [ErrTimeout] when tmux has answered
// neither this request nor an earlier one for [Options.Timeout]. A request that
// has not been written by then never is, and the error also matches
// [ErrNotSent]. A request that nobody waits for stays queued.
func (p *Pending) Wait(ctx context.Context) (Reply, error) {
	c := p.conn
	timer := time.NewTimer(c.opts.Timeout - time.Since(p.since))
	defer timer.Stop()
	for {
		select {
		case <-p.done:
			return p.reply, p.err
		case <-ctx.Done():
			return p.abandon(ctx.Err())
		case <-timer.C:
			left := c.checkStalled(p)
			if left <= 0 {
				const advice = "it may be stopped, or busy with a command that waits"
				return p.abandon(fmt.Errorf("%w in %v; %s", ErrTimeout, c.opts.Timeout, advice))
			}
			timer.Reset(left)
		}
	}
}

func (p *Pending) abandon(cause error) (Reply, error) {
	if neverSent := p.conn.withdraw(p, cause); neverSent {
		<-p.done
	}
	select {
	case <-p.done:
		return p.reply, p.err
	default:
		return Reply{}, cause
	}
}

func (p *Pending) finish(reply Reply, err error) {
	p.reply, p.err = reply, err
	close(p.done)
}

func notSent(cause error) error { return fmt.Errorf("%w (%w)", cause, ErrNotSent) }
