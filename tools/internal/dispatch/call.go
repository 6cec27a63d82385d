package dispatch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"runtime/debug"
	"time"

	"github.com/panewire/panewire/controlmode/fault"
	"github.com/panewire/panewire/controlmode/socket"
	"github.com/panewire/panewire/tools/internal/commands"
	"github.com/panewire/panewire/tools/internal/fifo"
	"github.com/panewire/panewire/tools/internal/pane"
	"github.com/panewire/panewire/tools/internal/schema"
	"github.com/panewire/panewire/tools/internal/shells"
)

// stage is one concern of a running call, around the stages after it.
type stage func(ctx context.Context, c *call, next func(context.Context) Result) Result

// path is what a call goes through after prepare has applied the tier and decoded it, outermost first.
// It is a function since a batch's handler leads back to it.
func path() [9]stage {
	return [...]stage{observed, noticed, bounded, masked, admitted, recovered, ordered, routed, judged}
}

// call is one use of a tool, direct or as a row.
type call struct {
	client *Client

	id        uint64
	request   Request
	tool      *Tool   // nil if there is none of that name
	input     any     // a pointer to the decoded arguments
	output    any     // a pointer to the handler's result
	refusal   *Result // why the handler must not run
	ordered   bool
	turn      fifo.Ticket[lane]
	started   time.Time
	progress  progress
	ruling    ruling
	naming    naming
	shows     PaneKey    // zero unless the handler has named one
	broadcast *broadcast // nil when nobody observes

	parent    *call   // of a row
	rows      []*call // a batch's rows
	laterRows []*call // the rows that follow this one
}

// lane names a tmux server. A client's ordered calls queue for each by itself, so that a slow one delays no other.
type lane struct{ host, socketName string }

// ServerChooser is arguments that name a tmux server. Empty names are the defaults.
type ServerChooser interface {
	ChosenServer() (host, socketName string)
}

// Config takes the time that the call has waited for a person off MaxWait, which is meant for the whole call.
func (c *call) Config() Config {
	config := c.client.service.config
	config.MaxWait = max(config.MaxWait-(c.ruling.waited-c.ruling.parked).Truncate(time.Second),
		min(config.MaxWait, time.Second))
	return config
}

func (c *call) Panes() *pane.Agent    { return c.client.panes }
func (c *call) Shells() *shells.Owner { return c.client.shells }
func (c *call) Started() time.Time    { return c.started.Add(c.ruling.waited) }
func (c *call) Arrived() time.Time    { return cmp.Or(c.parent, c).started }

// outermost is the call that the client made, of which c may be a row.
func (c *call) outermost() *call {
	for c.parent != nil {
		c = c.parent
	}
	return c
}

func (c *call) Release() {
	c.client.lanes.Leave(&c.turn)
	c.client.service.judging.Leave(&c.ruling.turn)
}

func (c *call) Row(ctx context.Context, tool string, input any) (any, Result) {
	row := &call{input: input}
	row.prepare(c.client, c.client.service.byName[tool], Request{Tool: tool, Arguments: schema.Encode(nil, input)}, c)
	row.ordered = false
	result := row.run(ctx)
	return row.output, result
}

// prepare applies the tier and decodes the arguments, unless they are given. It never blocks.
func (c *call) prepare(client *Client, tool *Tool, request Request, parent *call) {
	s := client.service
	c.client, c.id, c.tool, c.request, c.parent = client, s.lastCall.Add(1), tool, request, parent
	defer func() {
		if cause := recover(); cause != nil {
			c.refusal = c.panicked(cause)
		}
	}()
	if c.refusal = c.admit(); c.refusal != nil {
		return
	}
	if c.input == nil {
		c.input = reflect.New(tool.input).Interface()
		if err := schema.Decode(request.Arguments, c.input); err != nil {
			c.refusal = failure(OutcomeInvalid, "%v", err)
			return
		}
	}
	c.learnCredentials()
	c.ordered, c.turn.Key = tool.Ordered, s.config.laneOf(c.input)
	if in, ok := c.input.(*batchInput); ok {
		c.prepareRows(in.Operations)
	}
}

func chosenBy(input any) (l lane) {
	if in, ok := input.(ServerChooser); ok {
		l.host, l.socketName = in.ChosenServer()
	}
	return l
}

// laneOf names a server the same way whether or not the caller spelt out the defaults.
func (c Config) laneOf(input any) lane {
	l := chosenBy(input)
	if l.socketName == socket.Agents {
		l.socketName = "" // One call can reach both, and which one a name means is not known yet.
	}
	return lane{c.Host(l.host), cmp.Or(l.socketName, c.Live.SocketName, "default")}
}

func (c *call) takeTurns() {
	var turns []*fifo.Ticket[lane]
	for _, each := range append(c.rows[:len(c.rows):len(c.rows)], c) {
		if each.ordered {
			turns = append(turns, &each.turn)
		}
	}
	c.client.lanes.Join(turns...)
}

func (c *call) run(ctx context.Context) Result {
	c.started = time.Now()
	defer func() {
		for _, row := range c.rows {
			row.Release()
		}
		c.Release()
	}()
	return c.runFrom(ctx, 0)
}

func (c *call) runFrom(ctx context.Context, at int) Result {
	if stages := path(); at < len(stages) {
		return stages[at](ctx, c, func(ctx context.Context) Result { return c.runFrom(ctx, at+1) })
	}
	defer c.progress.stop()
	var err error
	switch c.output, err = c.tool.handle(commands.WithOrigin(ctx, c.origin), c, c.input); {
	case err == nil:
		c.naming.result(c.output)
		c.maskOutput(ctx)
		return render(c.output, c.Config().Results)
	case ctx.Err() != nil && (errors.Is(err, ctx.Err()) || errors.Is(err, context.Cause(ctx))) &&
		!errors.Is(err, fault.ErrOutcomeUnknown):
		return *failure(OutcomeCancelled, "cancelled while it ran; what it had already done stays done")
	}
	return Result{Outcome: OutcomeError, Text: err.Error()}
}

func admitted(ctx context.Context, c *call, next func(context.Context) Result) Result {
	if c.refusal != nil {
		return *c.refusal
	}
	if refusal := c.refuseMasks(); refusal != nil {
		return *refusal
	}
	return next(ctx)
}

func recovered(ctx context.Context, c *call, next func(context.Context) Result) (result Result) {
	defer func() {
		if cause := recover(); cause != nil {
			result = *c.panicked(cause)
		}
	}()
	return next(ctx)
}

func ordered(ctx context.Context, c *call, next func(context.Context) Result) Result {
	if ctx.Err() != nil || c.ordered && c.client.lanes.Await(ctx, &c.turn) != nil {
		return notStarted
	}
	return next(ctx)
}

func (c *call) panicked(cause any) *Result {
	text := c.mask(fmt.Sprint(cause))
	c.client.service.config.Live.Log.Error().Str("tool", c.request.Tool).Str("cause", text).
		Bytes("stack", debug.Stack()).Msg("tool panicked")
	return failure(OutcomePanic,
		"%s hit a bug in panewire (%s). It may have done part of its work: check before you repeat it",
		c.request.Tool, text)
}

func (c *call) inputType() reflect.Type {
	if c.tool == nil {
		return nil
	}
	return c.tool.input
}

var notStarted = Result{Outcome: OutcomeCancelled, Text: "cancelled before it started; nothing was done"}

func failure(outcome Outcome, format string, args ...any) *Result {
	return &Result{Outcome: outcome, Text: fmt.Sprintf(format, args...)}
}
