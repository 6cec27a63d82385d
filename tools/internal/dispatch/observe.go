package dispatch

import (
	"context"
	"encoding/json"
	"reflect"
	"slices"
	"sync/atomic"
	"time"

	"github.com/panewire/panewire/tools/internal/cut"
	"github.com/panewire/panewire/tools/internal/schema"
)

// Phase says which moment of a call an event reports.
type Phase string

// Every call, a refused one too, has one start and one end, with any number of waits between them.
const (
	PhaseStart   Phase = "start"
	PhaseWaiting Phase = "waiting"
	PhaseEnd     Phase = "end"
)

// CallEvent reports a moment in a call. Its slices are shared, can be large and must not be changed.
type CallEvent struct {
	Phase     Phase
	ID        uint64 // unique in the Service
	Batch     uint64 // the ID of the batch of which this is a row, or 0
	Client    string
	ClientID  uint64 // tells apart clients of one name
	Tool      string
	Started   time.Time
	Arguments json.RawMessage // valid JSON; without private values if Secret
	Secret    bool            // the call or a row of it holds a secret, so its patterns and answer are withheld too

	Deadline time.Time // PhaseWaiting
	Patterns []string  // PhaseWaiting

	Result   Result        // PhaseEnd
	Duration time.Duration // PhaseEnd
	Ruling   Ruling        // PhaseEnd
	Finding  Finding       // PhaseEnd

	input reflect.Type
}

// Finding is what a result says of its pane and command, in whatever form the client gets it.
type Finding struct {
	PaneID, CommandID string
	Outcome           string // such as "exited" or "timeout"
	ExitStatus        *int
}

// findingOf reads the fields that results have in common. Output is a pointer to a struct.
func findingOf(output any) (f Finding) {
	result := reflect.Indirect(reflect.ValueOf(output))
	if result.Kind() != reflect.Struct {
		return f
	}
	for name, into := range map[string]*string{"PaneID": &f.PaneID, "CommandID": &f.CommandID, "Outcome": &f.Outcome} {
		if field := result.FieldByName(name); field.Kind() == reflect.String {
			*into = field.String()
		}
	}
	if field := result.FieldByName("ExitStatus"); field.IsValid() {
		f.ExitStatus, _ = field.Interface().(*int)
	}
	return f
}

// AuditArguments returns the arguments with typed text, commands and values reduced to their
// length and hash.
func (e CallEvent) AuditArguments() json.RawMessage {
	if e.Secret {
		return e.Arguments
	}
	return schema.Digest(e.input, e.Arguments)
}

type observer struct {
	notify  func(CallEvent)
	stopped atomic.Bool
}

// Observe reports to notify every call that starts from now until stop. notify runs on the call's own
// goroutine, so it must be quick and safe for concurrent use.
func (s *Service) Observe(notify func(CallEvent)) (stop func()) {
	added := &observer{notify: notify}
	s.observers.Store(added, nil)
	return func() {
		added.stopped.Store(true)
		s.observers.Delete(added)
	}
}

// allObservers includes those of the Service whose panes s shares.
func (s *Service) allObservers() (all []*observer) {
	for ; s != nil; s = s.parent {
		for o := range s.observers.Range {
			all = append(all, o.(*observer))
		}
	}
	return all
}

// broadcast is a call's observers and what all of its events share.
type broadcast struct {
	observers []*observer
	event     CallEvent
}

func observed(ctx context.Context, c *call, next func(context.Context) Result) Result {
	c.observeStart()
	result := next(ctx)
	c.observeEnd(result)
	return result
}

func (a *broadcast) send(event CallEvent) {
	for _, o := range a.observers {
		if !o.stopped.Load() {
			o.notify(event)
		}
	}
}

func (c *call) observeStart() {
	observers := c.client.service.allObservers()
	if len(observers) == 0 {
		return
	}
	const longestToolName = 100
	event := CallEvent{
		Phase: PhaseStart, ID: c.id, Client: c.client.Name(), ClientID: c.client.panes.ID, Started: c.started,
		Tool: cut.First(c.request.Tool, longestToolName), input: c.inputType(),
		Arguments: c.request.Arguments, Secret: schema.HasSecret(c.request.Arguments),
	}
	if c.parent != nil {
		event.Batch = c.parent.id
	}
	if event.Secret {
		event.Arguments, _ = schema.Withhold(event.input, event.Arguments)
	} else if len(event.Arguments) == 0 {
		event.Arguments = json.RawMessage("{}")
	} else {
		event.Arguments = c.maskArguments(event.Arguments)
	}
	c.broadcast = &broadcast{observers, event}
	c.broadcast.send(event)
}

func (c *call) observeWait(limit time.Duration, patterns []string) {
	if c.broadcast == nil {
		return
	}
	event := c.broadcast.event
	event.Phase, event.Deadline = PhaseWaiting, time.Now().Add(limit)
	if !event.Secret {
		event.Patterns = c.secrets().RedactEach(slices.Clone(patterns))
	}
	c.broadcast.send(event)
}

func (c *call) observeEnd(result Result) {
	if c.broadcast == nil {
		return
	}
	event := c.broadcast.event
	if event.Secret && !result.Failed() {
		result = Result{Outcome: result.Outcome, Text: schema.Withheld}
	}
	if event.Ruling = c.ruling.Ruling; !result.Failed() {
		event.Finding = findingOf(c.output)
	}
	event.Phase, event.Result, event.Duration = PhaseEnd, result, time.Since(c.started)
	c.broadcast.send(event)
}
