package server

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/panewire/panewire/tools"
)

// scriptedResources stands in for tmux: "block" waits to be cancelled, and "large" is 300 KB.
// "ask" puts a question to the client, and reports the reply or the error on asked.
type scriptedResources struct {
	asked    chan string
	changed  chan func()
	watching atomic.Int32
	blocked  atomic.Int32
}

var largeResource = strings.Repeat("0123456789", 30000)

func (r *scriptedResources) Read(ctx context.Context, uri string) (tools.Resource, error) {
	switch uri {
	case "block":
		r.blocked.Add(1)
		defer r.blocked.Add(-1)
		<-ctx.Done()
		return tools.Resource{}, ctx.Err()
	case "large":
		return tools.Resource{Text: largeResource}, nil
	case "ask":
		var result approvalResult
		asker := requestOf(ctx)
		err := asker.session.questions.ask(ctx, asker.stream, mcp.MethodElicitationCreate,
			approvalParams(tools.Question{Text: "May I?"}), &result)
		if err != nil {
			r.asked <- err.Error()
			return tools.Resource{}, err
		}
		r.asked <- string(result.Action)
	}
	return tools.Resource{Text: uri}, nil
}

func (r *scriptedResources) Watch(_ context.Context, _ string, changed func()) (func(), error) {
	r.watching.Add(1)
	r.changed <- changed
	return func() { r.watching.Add(-1) }, nil
}

func newScriptedServer(t testing.TB) (*Server, *scriptedResources) {
	service, err := tools.NewService(tools.Config{Safety: tools.Readonly})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(service.Close)
	s := New(service, Config{Version: "test"})
	provider := &scriptedResources{asked: make(chan string, 4), changed: make(chan func(), 4)}
	s.resources = provider
	return s, provider
}

// pipedClient reads only when asked to, so that by default it is a client that has stopped reading.
type pipedClient struct {
	*scriptedResources
	t      testing.TB
	in     *io.PipeWriter
	out    *bufio.Reader
	served chan error
}

func newPipedClient(t testing.TB) *pipedClient {
	s, provider := newScriptedServer(t)
	serverIn, in := io.Pipe()
	out, serverOut := io.Pipe()
	c := &pipedClient{provider, t, in, bufio.NewReader(out), make(chan error, 1)}
	go func() {
		c.served <- s.ServeStdio(t.Context(), serverIn, serverOut)
		close(c.served)
	}()
	t.Cleanup(func() {
		_, _ = in.Close(), out.CloseWithError(syscall.EPIPE)
		if err := <-c.served; err != nil {
			t.Error(err)
		}
	})
	return c
}

func (c *pipedClient) request(id int, method, params string) {
	if _, err := fmt.Fprintf(c.in, `{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`+"\n", id, method, params); err != nil {
		c.t.Fatal(err)
	}
}

func (c *pipedClient) cancel(id int) {
	_, _ = fmt.Fprintf(c.in, `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":%d}}`+"\n", id)
}

func (c *pipedClient) expect(fragments ...string) string {
	c.t.Helper()
	line, err := c.out.ReadString('\n')
	if err != nil || !json.Valid([]byte(line)) {
		c.t.Fatalf("read %.200q, %v", line, err)
	}
	for _, fragment := range fragments {
		if !strings.Contains(line, fragment) {
			c.t.Fatalf("%s is missing from %.300s", fragment, line)
		}
	}
	return line
}

func TestCallsInFlightAreLimitedAndCancellable(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newPipedClient(t)
		for id := range maxInFlight {
			c.request(id, "resources/read", `{"uri":"block"}`)
		}
		c.request(7, "resources/read", `{"uri":"again"}`)
		c.expect(`"id":null`, "in use")
		c.request(-1, "tools/call", `{"name":"retrieve_tools"}`)
		c.expect(`"id":-1`, "4096 calls are in flight")
		c.request(-2, "ping", `{}`)
		c.expect(`"id":-2,"result"`)
		c.request(-3, "tools/list", `{}`)
		c.expect(`"id":-3,"result"`)

		c.cancel(7)
		synctest.Wait()
		c.request(7, "resources/read", `{"uri":"tmux://panes/%12"}`)
		c.expect(`"id":7`, `"text":"tmux://panes/%12"`)

		_ = c.in.Close()
		time.Sleep(inputGrace - time.Millisecond)
		if blocked := c.blocked.Load(); blocked != maxInFlight-1 {
			t.Errorf("%d calls ran through the grace period", blocked)
		}
		if err := <-c.served; err != nil || c.blocked.Load() != 0 {
			t.Errorf("ended with %v and %d calls running", err, c.blocked.Load())
		}
	})
}

func TestUnreadAnswersAreBoundedAndAccountedFor(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const requests = 120
		c := newPipedClient(t)
		for id := range requests {
			c.request(id, "resources/read", `{"uri":"large"}`)
			synctest.Wait()
		}
		whole := 0
		for id := range requests {
			if line := c.expect(fmt.Sprintf(`"id":%d,`, id)); strings.Contains(line, largeResource) {
				whole++
			} else if !strings.Contains(line, "did not run") {
				t.Fatalf("answer %d is %.200s", id, line)
			}
		}
		if want := largestBacklog/len(largeResource) + 1; whole != want {
			t.Errorf("%d answers were kept, want %d", whole, want)
		}
		c.request(-1, "resources/read", `{"uri":"large"}`)
		c.expect(largeResource)
	})
}

func TestShutdownDoesNotNeedAReader(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newPipedClient(t)
		c.request(1, "resources/read", `{"uri":"large"}`)
		c.request(2, "resources/read", `{"uri":"block"}`)
		_ = c.in.Close()
		if err := <-c.served; err != nil {
			t.Error(err)
		}
	})
}

func TestLargeAnswerRacedByNotificationsArrivesWhole(t *testing.T) {
	c := newPipedClient(t)
	changes := make(map[string]func())
	for i := range 50 {
		c.request(1, "resources/subscribe", fmt.Sprintf(`{"uri":"x%d"}`, i))
		changes[fmt.Sprint("x", i)] = <-c.changed
		c.expect(`"id":1,"result"`)
	}
	c.request(2, "resources/read", `{"uri":"large"}`)
	if _, err := c.out.Peek(1); err != nil {
		t.Fatal(err)
	}
	for _, changed := range changes {
		go changed()
	}
	c.expect(`"id":2`, largeResource)
	for range 50 {
		delete(changes, parseFrame(t, c.expect("notifications/resources/updated")).Params.URI)
	}
	if len(changes) != 0 {
		t.Errorf("%d resources had no update", len(changes))
	}
}

const statelessMeta = `"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}`

func TestSubscriptionsEndWithTheirOwner(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newPipedClient(t)
		wantWatching := func(want int32) {
			t.Helper()
			if synctest.Wait(); c.watching.Load() != want {
				t.Fatalf("%d watches, want %d", c.watching.Load(), want)
			}
		}
		c.request(1, "subscriptions/listen", `{"notifications":{"resourceSubscriptions":["x"]},`+statelessMeta+`}`)
		c.expect("acknowledged")
		(<-c.changed)()
		c.expect("notifications/resources/updated", `subscriptionId":1`)
		for _, uri := range []string{"x", "x", "y"} {
			c.request(2, "resources/subscribe", `{"uri":"`+uri+`"}`)
			c.expect(`"id":2,"result"`)
		}
		wantWatching(3)
		c.cancel(1)
		wantWatching(2)
		c.request(3, "resources/unsubscribe", `{"uri":"y"}`)
		c.expect(`"id":3,"result"`)
		wantWatching(1)
		_ = c.in.Close()
		if err := <-c.served; err != nil {
			t.Error(err)
		}
		wantWatching(0)
	})
}

func TestSubscriptionLimitSpansListenRequests(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newPipedClient(t)
		listen := func(id int) {
			c.request(id, "subscriptions/listen", `{"notifications":{"resourceSubscriptions":["x"]},`+statelessMeta+`}`)
			<-c.changed
		}
		for id := range maxSubscriptions {
			listen(id)
			c.expect("acknowledged")
		}
		listen(-1)
		c.expect(`"id":-1`, "1024 subscriptions is the limit")
		c.cancel(0)
		synctest.Wait()
		listen(-2)
		c.expect("acknowledged")
	})
}

func TestSubscribeAndUnsubscribeTakeEffectInOrder(t *testing.T) {
	for _, methods := range [][]string{
		{"subscribe", "unsubscribe"},
		{"subscribe", "subscribe", "unsubscribe"},
		{"subscribe", "subscribe"},
		{"subscribe", "unsubscribe", "subscribe"},
	} {
		synctest.Test(t, func(t *testing.T) {
			c := newPipedClient(t)
			for range cap(c.changed) {
				c.changed <- nil // so that the watches block
			}
			for id, method := range methods {
				c.request(id, "resources/"+method, `{"uri":"x"}`)
				if synctest.Wait(); method == "unsubscribe" {
					c.expect(fmt.Sprintf(`"id":%d,"result"`, id))
				}
			}
			c.request(9, "resources/unsubscribe", `{"uri":"y"}`)
			c.expect(`"id":9,"result"`)
			var want int32
			for id, method := range methods {
				if want = 0; method == "subscribe" {
					<-c.changed
					c.expect(fmt.Sprintf(`"id":%d,"result"`, id))
					want = 1
				}
			}
			if watching := c.watching.Load(); watching != want {
				t.Errorf("%v left %d watches, want %d", methods, watching, want)
			}
		})
	}
}

func TestAMadeUpCursorIsRefused(t *testing.T) {
	c := newPipedClient(t)
	c.request(1, "resources/list", `{"cursor":"enp6"}`)
	c.expect(`"code":-32602`, "cursor")
}

func TestFrameLimitIsExact(t *testing.T) {
	line := strings.Repeat("x", maxFrameBytes)
	frames := bufio.NewReader(strings.NewReader(line + "\n" + line + "x\nlast"))
	if frame, err := readFrame(frames); err != nil || len(frame) != maxFrameBytes {
		t.Errorf("a frame at the limit gave %d bytes, %v", len(frame), err)
	}
	if _, err := readFrame(frames); err == nil {
		t.Error("a frame past the limit was accepted")
	}
	if frame, err := readFrame(frames); err != nil || string(frame) != "last" {
		t.Errorf("the next frame is %.20q, %v", frame, err)
	}
}

func BenchmarkStdioCall(b *testing.B) {
	c := newPipedClient(b)
	b.ReportAllocs()
	for b.Loop() {
		c.request(1, "tools/call", `{"name":"retrieve_tools","arguments":{"query":"","limit":3}}`)
		if _, err := c.out.ReadSlice('\n'); err != nil {
			b.Fatal(err)
		}
	}
}
