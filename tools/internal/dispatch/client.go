package dispatch

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/panewire/panewire/tools/internal/fifo"
	"github.com/panewire/panewire/tools/internal/notice"
	"github.com/panewire/panewire/tools/internal/pane"
	"github.com/panewire/panewire/tools/internal/rawjson"
	"github.com/panewire/panewire/tools/internal/shells"
)

// Client is one MCP client's view of a Service. Its methods may be called concurrently.
type Client struct {
	service       *Service
	name          atomic.Pointer[string]
	panes         *pane.Agent
	shells        *shells.Owner
	notices       *notice.Reader
	lanes         fifo.Queues[lane]
	inputOnAgents atomic.Pointer[bool] // where its latest input went
	calls         atomic.Int64         // in flight
	wakers        atomic.Uint64        // counts the waits for its notices, of which only the latest goes on
	roots         roots
	allowed       sync.Map // of [Plan.key]: what a person has allowed for good
	granted       sync.Map // the commands of the rules that they have accepted for it
}

// NewClient returns a Client. The name is for logs and observers.
func (s *Service) NewClient(name string) *Client {
	c := s.newClient(name, false, "")
	s.clients.Store(c, nil)
	return c
}

// ResumeClient is NewClient with the context and the anchors of the last client that was so made for the same agent
// or, if that is empty, in the same directory.
func (s *Service) ResumeClient(name, agent string) *Client { return s.newClient(name, true, agent) }

func (s *Service) newClient(name string, resume bool, agent string) *Client {
	from, caller := pane.Origin{PID: os.Getpid()}, s.config.Live.Caller
	if from.Dir, _ = caller.Getwd(); caller != nil {
		from.PID = caller.PID
	}
	from.Dir = resolved(cmp.Or(s.config.Directory, from.Dir))
	use := s.Panes.NewAgent
	if resume && agent != "" {
		use, from.Key = s.Panes.ResumeAgent, "agent "+agent
	} else if resume {
		use, from.Key = s.Panes.ResumeAgent, "directory "+from.Dir
	}
	c := &Client{service: s, panes: use(from)}
	c.shells = s.shells.NewOwner(c.panes, shells.Origin{
		Name: from.Key, Environ: s.config.Live.Environ, Shell: caller.Getenv("SHELL"), Own: s.config.OwnPane,
	})
	c.notices = s.notices.NewReader(c.panes)
	c.panes.OnlyNew = s.config.Results == resultsText
	c.panes.Name = s.Name
	c.SetName(name)
	return c
}

// Close ends the client.
func (c *Client) Close() {
	c.notices.Close()
	c.service.clients.Delete(c)
	c.panes.Leave()
	c.shells.Leave()
}

// Created returns the ids of the latest panes that the client made.
func (c *Client) Created() []string { return c.panes.Created() }

// Name returns the client's name.
func (c *Client) Name() string { return *c.name.Load() }

// SetName names the client, once it has said who it is.
func (c *Client) SetName(name string) { c.name.Store(&name) }

// Request is a call to a tool.
type Request struct {
	Tool      string
	Arguments json.RawMessage // kept, not copied
	Notices   bool            // an agent reads the result, so it also tells of that agent's jobs

	// Gone, if not nil, is closed once the result can no longer be delivered. The call goes on.
	Gone <-chan struct{}

	// Progress, if not nil, is called now and then while the tool waits, and never after Run returns.
	Progress func(elapsed, total time.Duration, message string)

	// Ask, if not nil, puts a policy's question to the person through the caller's host.
	// It may take for as long as ctx lets it.
	Ask func(ctx context.Context, question Question) Answer
	// AskTime is how long Ask may take, for a host that keeps no request open meanwhile.
	// Otherwise it takes its time from Config.MaxWait.
	AskTime time.Duration

	// Roots, if not nil, asks the caller's host for the URIs of its roots. It must return within seconds.
	Roots func(ctx context.Context) []string
}

// Pending is a call that has its place in the client's order and has not run yet.
type Pending struct{ call call }

// Begin gives a call its place in the order, without blocking. Calls that send input take effect in
// the order in which they began. The caller must Run the result, or later calls wait for ever.
func (c *Client) Begin(request Request) *Pending {
	return c.BeginTool(c.service.byName[request.Tool], request)
}

// BeginTool is Begin for a tool that need not be in the Service's table.
func (c *Client) BeginTool(tool *Tool, request Request) *Pending {
	p := new(Pending)
	p.call.prepare(c, tool, request, nil)
	p.call.takeTurns()
	return p
}

// Run waits for the call's turn and makes it. A failure of any kind, a panic included, is a Result.
func (p *Pending) Run(ctx context.Context) Result {
	return p.call.run(p.call.client.service.OnBehalf(ctx))
}

// Outcome says how a call ended.
type Outcome string

// The outcomes. A wait that times out has answered, so its outcome is OutcomeOK.
const (
	OutcomeOK          Outcome = "ok"
	OutcomeError       Outcome = "error"
	OutcomeInvalid     Outcome = "invalid_arguments"
	OutcomeDenied      Outcome = "denied"
	OutcomeUnknownTool Outcome = "unknown_tool"
	OutcomeCancelled   Outcome = "cancelled"
	OutcomePanic       Outcome = "panic"
)

// Result is a call's answer in two forms, each complete by itself.
type Result struct {
	Outcome    Outcome
	Text       string          // the error, unless the outcome is OutcomeOK
	Structured json.RawMessage // nil for an error, a picture, and if results are only text
	Images     [][]byte        // PNG files
	Notices    []string        // of the client's jobs; they are in neither form
}

// Failed reports whether the result is an error.
func (r Result) Failed() bool { return r.Outcome != OutcomeOK }

// AppendMembers appends the result as the members of MCP's CallToolResult object, without its braces.
func (r Result) AppendMembers(dst []byte) []byte {
	r = r.withNotices()
	dst = rawjson.AppendString(append(dst, `"content":[{"type":"text","text":`...), r.Text)
	if r.Failed() {
		return append(dst, `}],"isError":true`...)
	}
	for _, image := range r.Images {
		dst = append(base64.StdEncoding.AppendEncode(append(dst,
			`},{"type":"image","mimeType":"image/png","data":"`...), image), '"')
	}
	if r.Structured == nil {
		return append(dst, `}]`...)
	}
	return append(append(dst, `}],"structuredContent":`...), r.Structured...)
}
