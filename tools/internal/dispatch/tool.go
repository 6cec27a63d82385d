// Package dispatch is the one path that every call to a tool takes, over any transport and as a batch's row:
// tier, decode, order, judge, run, observe. It knows nothing of MCP's wire, and no tool but those about tools.
package dispatch

import (
	"context"
	"encoding/json"
	"reflect"
	"time"

	"github.com/panewire/panewire/controlmode/live"
	"github.com/panewire/panewire/tools/internal/notice"
	"github.com/panewire/panewire/tools/internal/pane"
	"github.com/panewire/panewire/tools/internal/policy"
	"github.com/panewire/panewire/tools/internal/schema"
	"github.com/panewire/panewire/tools/internal/shells"
)

// Call is all that a handler gets of the call that it serves.
type Call interface {
	Config() Config
	// Panes is the client's use of tmux.
	Panes() *pane.Agent
	// Shells is its context and its own shells, and starts its panes.
	Shells() *shells.Owner
	// Notices tells it later of the commands that outlive their calls.
	Notices() *notice.Reader
	// Started is when the call began to run.
	// Arrived is since when its caller has been waiting, which is earlier for a row.
	Started() time.Time
	Arrived() time.Time
	// Release lets the client's next ordered call start. An ordered tool calls it once its input is
	// sent, before any long wait; otherwise the turn passes when the handler returns.
	Release()
	// Waiting announces that the handler is about to wait for up to limit, for the patterns if any. Progress then goes
	// to a client that asked for it, and observers are told. It may be called again for a later stage.
	Waiting(limit time.Duration, patterns []string)
	// Progress says, after Waiting, how far the work is and how long it will yet take. Text follows the tool's name.
	Progress(text string, left time.Duration)
	// Post shows a person at the TUI that a pane needs them, until remove is called. It reports whether one is there.
	Post(text string) (seen bool, remove func())
	// Judge says what the rules make of something that the handler has only now found out. It asks nobody.
	Judge(ctx context.Context, plan Plan) (policy.Finding, error)
	// Route points a copy of the arguments at their server, for a tool whose Reach is [ReachNone].
	Route(ctx context.Context, args any) error
	// About says which server's ids the result and the error hold, if the arguments did not choose it.
	// With nil, the handler has named them itself.
	About(server *live.Server)
	// Directory is where the client's new panes start.
	Directory(ctx context.Context) (string, error)
	// Project is that directory with its links resolved, or empty if it is gone.
	Project(ctx context.Context) string
	// Shows names the pane whose secrets the result must not show. Without it, those of all panes are masked.
	Shows(PaneKey)
	// Row makes a call inside this one and in its turn. Input points to the tool's arguments, and out to its result.
	Row(ctx context.Context, tool string, input any) (out any, result Result)
}

// Spec declares a tool.
type Spec struct {
	Name        string
	Description string
	Tier        Tier
	Core        bool // listed under --toolset core
	Ordered     bool // starts only after the client's previous ordered call to that tmux has released its turn
	ForPrompts  bool // listed only with Config.PromptsAsTools, and then in every toolset
	Idempotent  bool
	Kills       bool // it ends a pane's process; implied by the Destructive tier
	// A tool that can cause a program to run, now or later, sets both: a host may run others without asking.
	OpenWorld   bool // reaches programs, files or text beyond tmux itself
	Destructive bool // implied by the Destructive tier
}

// Tool is a Spec with its handler, whose types are erased.
type Tool struct {
	Spec
	input, output reflect.Type
	handle        func(ctx context.Context, c *call, in any) (any, error)
}

// Define makes a tool of a typed function. In and Out are structs, tagged as package schema
// describes. In may be a [ServerChooser] and a [Planner],
// and Out may have methods Text() string and Brief() string to replace the generic text forms.
func Define[In, Out any](s Spec, handler func(context.Context, Call, In) (Out, error)) *Tool {
	return define(s, func(ctx context.Context, c *call, in In) (Out, error) { return handler(ctx, c, in) })
}

func define[In, Out any](s Spec, handler func(context.Context, *call, In) (Out, error)) *Tool {
	return &Tool{
		Spec:   s,
		input:  reflect.TypeFor[In](),
		output: reflect.TypeFor[Out](),
		handle: func(ctx context.Context, c *call, in any) (any, error) {
			out, err := handler(ctx, c, *in.(*In))
			return &out, err
		},
	}
}

// Info describes a tool. Its JSON form is the tool's entry in MCP's tools/list.
type Info struct {
	Name         string          `json:"name"`
	Description  string          `json:"description"`
	InputSchema  json.RawMessage `json:"inputSchema"`
	OutputSchema json.RawMessage `json:"outputSchema,omitempty"` // nil if results are only text or a picture
	Annotations  Annotations     `json:"annotations"`
	Tier         Tier            `json:"-"`
}

// Annotations are MCP's hints about what a tool does.
type Annotations struct {
	ReadOnly    bool `json:"readOnlyHint"`
	Destructive bool `json:"destructiveHint"`
	Idempotent  bool `json:"idempotentHint"`
	OpenWorld   bool `json:"openWorldHint"`
}

func (t *Tool) annotations() Annotations {
	return Annotations{
		ReadOnly:    t.Tier == Readonly,
		Destructive: t.Destructive || t.Tier == Destructive,
		Idempotent:  t.Idempotent,
		OpenWorld:   t.OpenWorld,
	}
}

func (t *Tool) inputSchema(hosts []string, omit ...string) json.RawMessage {
	if len(hosts) < 2 {
		hosts = nil
	}
	return schema.Input(t.input, map[string][]string{"host": hosts}, omit...)
}

func (t *Tool) info(config Config) Info {
	info := Info{
		Name: t.Name, Description: t.Description, Tier: t.Tier,
		InputSchema: t.inputSchema(config.Live.Hosts, config.Toolset.unlistedArguments()...),
		Annotations: t.annotations(),
	}
	if config.Results != resultsText && t.output != reflect.TypeFor[Picture]() {
		info.OutputSchema = schema.Output(t.output)
	}
	return info
}
