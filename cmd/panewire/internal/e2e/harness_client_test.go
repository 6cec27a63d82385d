package e2e

import (
	"bufio"
	"encoding/json"
	"io"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/panewire/panewire/controlmode/tmuxtest"
)

// args are a tool's arguments or a request's parameters.
type args = map[string]any

// client speaks MCP to a process, with any number of requests in flight. Requests are written before
// async returns, so they arrive in the order of the calls.
type client struct {
	*process
	*connection
	t testing.TB
}

type connection struct {
	writing sync.Mutex
	closed  chan struct{} // the output has ended

	mu      sync.Mutex
	lastID  int
	waiting map[float64]chan args
	others  []args // notifications, and answers that no request was waiting for
}

func newClient(p *process) *client {
	c := &client{p, &connection{closed: make(chan struct{}), waiting: map[float64]chan args{}}, p.t}
	go c.read()
	return c
}

func (c *client) initialize() value {
	c.t.Helper()
	answer := c.request("initialize", args{
		"protocolVersion": "2025-11-25", "capabilities": args{}, "clientInfo": args{"name": "e2e", "version": "1"},
	}).get("result")
	c.send(`{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	return answer
}

func (c *client) read() {
	defer close(c.closed)
	for in := bufio.NewReader(c.stdout); ; {
		line, err := in.ReadBytes('\n')
		if err != nil {
			return
		}
		var frame args
		if json.Unmarshal(line, &frame) != nil || frame["jsonrpc"] != "2.0" {
			// The process's clean-up fails the test for this.
			_, _ = io.WriteString(&c.log, "fatal error: standard output carried "+string(line))
			continue
		}
		c.mu.Lock()
		if id, ok := frame["id"].(float64); ok && c.waiting[id] != nil {
			c.waiting[id] <- frame
			delete(c.waiting, id)
		} else {
			c.others = append(c.others, frame)
		}
		c.mu.Unlock()
	}
}

// send writes one raw line.
func (c *client) send(line string) {
	c.t.Helper()
	c.writing.Lock()
	defer c.writing.Unlock()
	_, err := io.WriteString(c.stdin, line+"\n")
	check(c.t, err)
}

// call calls a tool, which must succeed with a result that is valid against its output schema.
func (c *client) call(tool string, arguments args) result {
	c.t.Helper()
	return c.async(tool, arguments).result()
}

// fail calls a tool, which must fail with a message that holds every fragment, and returns the message.
func (c *client) fail(tool string, arguments args, fragments ...string) string {
	c.t.Helper()
	return c.async(tool, arguments).failure(fragments...)
}

// async starts a call.
func (c *client) async(tool string, arguments args) *pending {
	c.t.Helper()
	p := c.begin("tools/call", args{"name": tool, "arguments": arguments})
	p.tool = tool
	return p
}

// request returns the whole response to any method: its "result" or its "error".
func (c *client) request(method string, params args) value {
	c.t.Helper()
	return c.begin(method, params).response()
}

// begin starts a request.
func (c *client) begin(method string, params args) *pending {
	c.t.Helper()
	p := &pending{client: c, tool: method, answer: make(chan args, 1)}
	c.mu.Lock()
	c.lastID++
	p.id = c.lastID
	c.waiting[float64(p.id)] = p.answer
	c.mu.Unlock()
	frame := args{"jsonrpc": "2.0", "id": p.id, "method": method}
	if params != nil {
		frame["params"] = params
	}
	c.send(toJSON(c.t, frame))
	return p
}

// notifications returns the notifications of a method so far. For "" it returns the answers that no
// request was waiting for, such as those to broken frames.
func (c *client) notifications(method string) []value {
	c.mu.Lock()
	defer c.mu.Unlock()
	var found []value
	for _, frame := range c.others {
		if name, _ := frame["method"].(string); name == method {
			found = append(found, value{c.t, frame})
		}
	}
	return found
}

// notification waits for the nth (from 1) of what notifications returns.
func (c *client) notification(method string, nth int) value {
	c.t.Helper()
	tmuxtest.Eventually(c.t, "notification "+method, func() bool { return len(c.notifications(method)) >= nth })
	return c.notifications(method)[nth-1]
}

// pending is a request whose answer has not been looked at.
type pending struct {
	client *client
	id     int
	tool   string
	answer chan args
}

// done reports whether the answer has come.
func (p *pending) done() bool { return len(p.answer) > 0 }

func (p *pending) cancel() {
	p.client.t.Helper()
	p.client.send(toJSON(p.client.t, args{"jsonrpc": "2.0", "method": "notifications/cancelled", "params": args{"requestId": p.id}}))
}

// response waits for the whole JSON-RPC response.
func (p *pending) response() value {
	t := p.client.t
	t.Helper()
	select {
	case frame := <-p.answer:
		p.answer <- frame
		return value{t, frame}
	case <-p.client.closed:
		if p.done() {
			return p.response()
		}
		t.Fatalf("%s: panewire ended without answering", p.tool)
	case <-time.After(patience):
		t.Fatalf("%s: no answer in %s", p.tool, patience)
	}
	return value{}
}

// failed waits for the answer and reports whether it is an error of either kind.
func (p *pending) failed() bool {
	p.client.t.Helper()
	response := p.response()
	return response.has("error") || response.has("result.isError") && response.is("result.isError")
}

// failure waits for the call to fail, as for client.fail.
func (p *pending) failure(fragments ...string) string {
	t := p.client.t
	t.Helper()
	response, path := p.response(), "result.content.0.text"
	if !p.failed() {
		t.Fatalf("%s succeeded: %.3000s", p.tool, response.get("result.structuredContent"))
	}
	if response.has("error") {
		path = "error.message"
	}
	wantContains(t, response.str(path), fragments...)
	return response.str(path)
}

// result waits for the call to succeed, as for client.call.
func (p *pending) result() result {
	t := p.client.t
	t.Helper()
	if p.failed() {
		t.Fatalf("%s failed: %s", p.tool, p.failure())
	}
	response := p.response()
	r := result{response.get("result.structuredContent"), withoutNotices(response.str("result.content.0.text"))}
	if err := outputSchema(t, p.tool).Validate(r.raw); err != nil {
		t.Fatalf("%s: the result breaks its schema: %v\n%.3000s", p.tool, err, r.value)
	}
	return r
}

// schemas holds every tool's published output schema, whatever a test's own server lists.
var schemas struct {
	sync.Mutex
	listed   []value
	compiled map[string]*jsonschema.Schema
}

func outputSchema(t testing.TB, tool string) *jsonschema.Schema {
	t.Helper()
	schemas.Lock()
	defer schemas.Unlock()
	if schemas.listed == nil {
		lister := start(t, tmuxtest.New(t, ""), "--safety", "destructive")
		schemas.listed, schemas.compiled = lister.request("tools/list", nil).list("result.tools"), map[string]*jsonschema.Schema{}
		lister.stop()
	}
	if schemas.compiled[tool] == nil {
		i := slices.IndexFunc(schemas.listed, func(v value) bool { return v.raw.(args)["name"] == tool })
		if i < 0 {
			t.Fatalf("%s is not listed", tool)
		}
		compiler, url := jsonschema.NewCompiler(), "urn:"+strings.ReplaceAll(tool, "_", "-")+":output"
		check(t, compiler.AddResource(url, schemas.listed[i].raw.(args)["outputSchema"]))
		compiled, err := compiler.Compile(url)
		check(t, err)
		schemas.compiled[tool] = compiled
	}
	return schemas.compiled[tool]
}
