// Package tools holds panewire's tools and the one path that every call to them takes: the safety
// gate, decoding, ordering, the handler, rendering and the observers. It knows nothing of MCP's wire.
//
// A Service is shared by all clients. Each Client has its own place in every pane and its own order
// of calls.
package tools

import (
	"context"
	"encoding/json"
	"reflect"

	"github.com/panewire/panewire/tools/internal/nearmiss"
	"github.com/panewire/panewire/tools/internal/schema"
)

// spec declares a tool.
type spec struct {
	name        string
	description string
	tier        Tier
	core        bool // listed under --toolset core
	ordered     bool // starts only after the client's previous ordered call to that tmux has released its turn
	idempotent  bool
	// A tool that can cause a program to run, now or later, sets both: a host may run others without asking.
	openWorld   bool // reaches programs, files or text beyond tmux itself
	destructive bool // implied by the Destructive tier
}

// tool is a spec with its handler, whose types are erased.
type tool struct {
	spec
	input, output reflect.Type
	handle        func(ctx context.Context, c *call, in any) (any, error)
}

// define makes a tool of a typed function. In and Out are structs, tagged as package schema
// describes. Out may have a method text() string to replace the generic text form.
func define[In, Out any](s spec, handler func(context.Context, *call, In) (Out, error)) *tool {
	return &tool{
		spec:   s,
		input:  reflect.TypeFor[In](),
		output: reflect.TypeFor[Out](),
		handle: func(ctx context.Context, c *call, in any) (any, error) {
			out, err := handler(ctx, c, *in.(*In))
			return &out, err
		},
	}
}

// render returns both forms of a handler's result.
func render(out any) Result {
	var text string
	if own, ok := out.(interface{ text() string }); ok {
		text = own.text()
	} else {
		text = schema.Text(out)
	}
	structured := schema.Encode(make([]byte, 0, len(text)+len(text)/4+256), out)
	return Result{Outcome: OutcomeOK, Text: text, Structured: structured}
}

// message is the result of a tool that answers with one string.
type message struct {
	Result string `json:"result"`
}

func (m message) text() string { return m.Result }

// serverArgs chooses the tmux server. Every tool that speaks to tmux embeds it.
type serverArgs struct {
	SocketName string `json:"socket_name"`
	Host       string `json:"host" hidden:"true"`
}

func (a serverArgs) chosenServer() serverArgs { return a }

// looseText is an argument published as a string that also takes a number, such as size or window_index.
// No such type is needed for objects: every map also takes its JSON text.
type looseText string

// TakesNumber implements schema.NumberTaker.
func (looseText) TakesNumber() {}

// didYouMean returns "; did you mean a or b?" to append to an error, or "" when no candidate is near.
func didYouMean(name string, candidates []string) string { return nearmiss.Hint(name, candidates) }

// Info describes a tool. Its JSON form is the tool's entry in MCP's tools/list.
type Info struct {
	Name         string          `json:"name"`
	Description  string          `json:"description"`
	InputSchema  json.RawMessage `json:"inputSchema"`
	OutputSchema json.RawMessage `json:"outputSchema"`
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

func (t *tool) annotations() Annotations {
	return Annotations{
		ReadOnly:    t.tier == Readonly,
		Destructive: t.destructive || t.tier == Destructive,
		Idempotent:  t.idempotent,
		OpenWorld:   t.openWorld,
	}
}

func (t *tool) inputSchema(hosts []string) json.RawMessage {
	if len(hosts) < 2 {
		hosts = nil
	}
	return schema.Input(t.input, map[string][]string{"host": hosts})
}

func (t *tool) info(hosts []string) Info {
	return Info{
		Name: t.name, Description: t.description, Tier: t.tier,
		InputSchema: t.inputSchema(hosts), OutputSchema: schema.Output(t.output), Annotations: t.annotations(),
	}
}
