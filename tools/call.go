package tools

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"runtime/debug"
	"strings"
	"time"

	"github.com/panewire/panewire/controlmode/live"
	"github.com/panewire/panewire/tools/internal/schema"
)

// call is one use of a tool, direct or as a batch's row, and what its handler can reach.
type call struct {
	client  *Client
	service *Service

	id       uint64
	request  Request
	tool     *tool   // nil if there is none of that name
	input    any     // a pointer to the decoded arguments
	refusal  *Result // why the handler must not run
	turn     turn
	started  time.Time
	progress progress
	watch    *watch // nil when nobody observes

	batch     *call   // the batch of which this is a row
	rows      []*call // a batch's rows
	laterRows []*call // the rows that follow this one
}

// server returns the tmux server that the arguments choose, unless it has stopped answering.
func (c *call) server(ctx context.Context, args serverArgs) (*live.Server, error) {
	server, err := c.service.pool.Server(ctx, args.Host, args.SocketName)
	if err == nil {
		err = server.AwaitAnswer(ctx, c.arrived())
	}
	if err != nil {
		return nil, err
	}
	return server, nil
}

// arrived is since when the caller has been waiting.
func (c *call) arrived() time.Time {
	if c.batch != nil {
		return c.batch.started
	}
	return c.started
}

// release lets the client's next ordered call start. An ordered tool calls it once its input is
// sent, before any long wait; otherwise the turn passes when the handler returns.
func (c *call) release() { c.client.lanes.giveUp(&c.turn) }

// limit turns a caller's timeout into a duration of at most --max-wait.
func (c *call) limit(seconds float64) time.Duration {
	if longest := c.service.config.MaxWait; seconds >= longest.Seconds() {
		return longest
	}
	return time.Duration(max(seconds, 0) * float64(time.Second))
}

// prepare passes the gate and decodes the arguments.
func (c *call) prepare(client *Client, request Request, batch *call) {
	s := client.service
	c.client, c.service, c.request, c.batch = client, s, request, batch
	c.id, c.tool = s.lastCall.Add(1), s.byName[request.Tool]
	defer func() {
		if cause := recover(); cause != nil {
			c.refusal = c.panicked(cause)
		}
	}()
	var batchTool *tool
	if batch != nil {
		batchTool = batch.tool
	}
	if c.refusal = s.admit(c.tool, request.Tool, batchTool); c.refusal != nil {
		return
	}
	c.input = reflect.New(c.tool.input).Interface()
	if err := schema.Decode(request.Arguments, c.input); err != nil {
		c.refusal = failure(OutcomeInvalid, "%v", err)
		return
	}
	c.turn.lane = s.laneOf(c.input)
	if in, ok := c.input.(*batchInput); ok {
		c.prepareRows(in.Operations)
	}
}

func (c *call) isOrdered() bool { return c.refusal == nil && c.tool.ordered }

func (c *call) takeTurns() {
	if c.isOrdered() {
		c.client.lanes.take(&c.turn)
	}
	var turns []*turn
	for _, row := range c.rows {
		if row.isOrdered() {
			turns = append(turns, &row.turn)
		}
	}
	if turns != nil {
		c.client.lanes.take(turns...)
	}
}

func (c *call) run(ctx context.Context) Result {
	c.started = time.Now()
	c.observeStart()
	result := c.execute(ctx)
	c.progress.stop()
	c.release()
	for _, row := range c.rows {
		row.release()
	}
	c.observeEnd(result)
	return result
}

func (c *call) execute(ctx context.Context) (result Result) {
	if c.refusal != nil {
		return *c.refusal
	}
	defer func() {
		if cause := recover(); cause != nil {
			result = *c.panicked(cause)
		}
	}()
	if ctx.Err() != nil || c.isOrdered() && c.client.lanes.await(ctx, &c.turn) != nil {
		return *failure(OutcomeCancelled, "cancelled before it started; nothing was done")
	}
	out, err := c.tool.handle(ctx, c, c.input)
	switch {
	case err == nil:
		return render(out)
	case ctx.Err() != nil && (errors.Is(err, ctx.Err()) || errors.Is(err, context.Cause(ctx))):
		return *failure(OutcomeCancelled, "cancelled while it ran; what it had already done stays done")
	}
	return Result{Outcome: OutcomeError, Text: c.withoutSecrets(err.Error())}
}

func (c *call) panicked(cause any) *Result {
	text := c.withoutSecrets(fmt.Sprint(cause))
	c.service.config.Live.Log.Error().Str("tool", c.request.Tool).Str("cause", text).
		Bytes("stack", debug.Stack()).Msg("tool panicked")
	return failure(OutcomePanic, "%s hit a bug in panewire (%s). It may have done part of its work: check before you repeat it",
		c.request.Tool, text)
}

// withoutSecrets is the last guard for errors, which can quote what tmux or a library was given.
func (c *call) withoutSecrets(text string) string {
	if !schema.HasSecret(c.request.Arguments) {
		return text
	}
	_, secrets := schema.Withhold(c.inputType(), c.request.Arguments)
	for _, secret := range secrets {
		quoted := fmt.Sprintf("%q", secret)
		text = strings.NewReplacer(secret, schema.Withheld, quoted[1:len(quoted)-1], schema.Withheld).Replace(text)
	}
	return text
}

func (c *call) inputType() reflect.Type {
	if c.tool == nil {
		return nil
	}
	return c.tool.input
}

func failure(outcome Outcome, format string, args ...any) *Result {
	return &Result{Outcome: outcome, Text: fmt.Sprintf(format, args...)}
}
