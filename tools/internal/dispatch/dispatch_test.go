package dispatch

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rs/zerolog"
)

// probeInput drives a test tool that needs no tmux.
type probeInput struct {
	SocketName string  `json:"socket_name"`
	Label      string  `json:"label"`
	Text       string  `json:"text" private:"true"`
	Secret     bool    `json:"secret"`
	Hold       float64 `json:"hold"` // seconds before releasing the turn
	Wait       float64 `json:"wait"` // seconds after
	Outcome    string  `json:"outcome" enum:"error,panic"`
}

func (in probeInput) ChosenServer() (host, socketName string) { return "", in.SocketName }

type message struct {
	Result string `json:"result"`
}

func (m message) Text() string { return m.Result }

// probeRig is a service of test tools, which record when they start.
type probeRig struct {
	*Client
	log bytes.Buffer

	mu      sync.Mutex
	began   time.Time
	started []string
	events  []CallEvent
	running sync.WaitGroup
}

func newProbeRig(t testing.TB, config Config) *probeRig {
	rig := &probeRig{began: time.Now()}
	config.Live.Log = zerolog.New(&rig.log)
	service, err := NewService(config, []*Tool{
		define(Spec{Name: "look_pane", Description: "Read a pane.", Tier: Readonly, Core: true}, rig.probe),
		define(Spec{Name: "type_pane", Description: "Type into a pane.", Tier: Mutating, Ordered: true, OpenWorld: true}, rig.probe),
		define(Spec{Name: "kill_pane", Description: "End a pane.", Tier: Destructive}, rig.probe),
		define(Spec{Name: "untiered"}, rig.probe),
	})
	if err != nil {
		t.Fatal(err)
	}
	rig.Client = service.NewClient("test")
	t.Cleanup(service.Close)
	return rig
}

func (r *probeRig) probe(ctx context.Context, c *call, in probeInput) (message, error) {
	if in.Label != "" {
		r.mu.Lock()
		r.started = append(r.started, fmt.Sprintf("%s@%s", in.Label, time.Since(r.began)))
		r.mu.Unlock()
	}
	time.Sleep(c.Config().Limit(in.Hold))
	c.Release()
	if in.Wait > 0 {
		c.Waiting(c.Config().Limit(in.Wait), []string{in.Text})
		select {
		case <-time.After(c.Config().Limit(in.Wait)):
		case <-ctx.Done():
			return message{}, ctx.Err()
		}
	}
	switch in.Outcome {
	case "error":
		return message{}, fmt.Errorf("cannot type %q", in.Text)
	case "panic":
		panic(errors.New("typing " + in.Text))
	}
	return message{in.Text}, nil
}

func (r *probeRig) observe() (stop func()) {
	return r.service.Observe(func(e CallEvent) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.events = append(r.events, e)
	})
}

func (r *probeRig) do(tool, arguments string) Result {
	return r.Begin(Request{Tool: tool, Arguments: json.RawMessage(arguments)}).Run(context.Background())
}

func (r *probeRig) pipeline(ctx context.Context, tool, arguments string) {
	pending := r.Begin(Request{Tool: tool, Arguments: json.RawMessage(arguments)})
	r.running.Go(func() { pending.Run(ctx) })
}

func (r *probeRig) wantStarted(t *testing.T, want ...string) {
	t.Helper()
	r.running.Wait()
	if !slices.Equal(r.started, want) {
		t.Errorf("started %v, want %v", r.started, want)
	}
	if r.lanes.Len() != 0 {
		t.Errorf("%d lanes are left", r.lanes.Len())
	}
}

func wantOutcome(t *testing.T, got Result, outcome Outcome, fragments ...string) {
	t.Helper()
	if got.Outcome != outcome {
		t.Errorf("outcome %s, want %s: %s", got.Outcome, outcome, got.Text)
	}
	for _, fragment := range fragments {
		if !strings.Contains(got.Text, fragment) {
			t.Errorf("%q is missing from %q", fragment, got.Text)
		}
	}
}

func probeBatch(onError string, toolsAndArguments ...string) string {
	var rows []string
	for row := range slices.Chunk(toolsAndArguments, 2) {
		rows = append(rows, fmt.Sprintf(`{"tool":%q,"arguments":%s}`, row[0], row[1]))
	}
	return fmt.Sprintf(`{"on_error":%q,"operations":[%s]}`, onError, strings.Join(rows, ","))
}

func TestGateFailsClosed(t *testing.T) {
	if _, err := NewService(Config{}, nil); err == nil {
		t.Error("a service started without a tier")
	}
	wantOutcome(t, newProbeRig(t, Config{Safety: Destructive}).do("untiered", `{}`), OutcomeDenied)

	rig := newProbeRig(t, Config{Safety: Readonly})
	denied := rig.do("type_pane", `{"label":"ran","nonsense":1}`)
	wantOutcome(t, denied, OutcomeDenied, "needs the mutating tier", "in force is readonly", "--safety mutating")
	row := rig.do("call_readonly_tools_batch", probeBatch("stop", "type_pane", `{"label":"ran"}`))
	wantOutcome(t, row, OutcomeOK, "failed=1", denied.Text)
	if strings.Contains(row.Text, "destructive") {
		t.Errorf("the refusal names a stronger tier: %s", row.Text)
	}
	wantOutcome(t, rig.do("lok_pane", `{}`), OutcomeUnknownTool, "did you mean look_pane?")
	rig.wantStarted(t)
}

func TestBatchIsolatesRowsAndDoesNotNest(t *testing.T) {
	rig := newProbeRig(t, Config{Safety: Destructive})
	rows := []string{
		"look_pane", `{"text":"a"}`, "kill_pane", `{"label":"ran"}`, "call_readonly_tools_batch", `{}`,
		"type_pane", `{"txt":1}`, "type_pane", `{"outcome":"panic"}`, "type_pane", `"{\"text\":\"last\"}"`,
	}
	wantOutcome(t, rig.do("call_mutating_tools_batch", probeBatch("continue", rows...)), OutcomeOK,
		"succeeded=2 failed=4\n", "through call_destructive_tools_batch", "do not nest", "did you mean text?", "hit a bug", "\n last")
	wantOutcome(t, rig.do("call_mutating_tools_batch", probeBatch("stop", rows...)), OutcomeOK, "succeeded=1 failed=1 stopped_at=1")
	wantOutcome(t, rig.do("call_mutating_tools_batch", probeBatch("stop", slices.Repeat(rows[:2], 1000)...)), OutcomeOK, "succeeded=1000")
	wantOutcome(t, rig.do("call_mutating_tools_batch", probeBatch("stop", slices.Repeat(rows[:2], 1001)...)), OutcomeInvalid, "at most 1000 items, not 1001")
	rig.wantStarted(t)
}

func TestBatchSaysWhatDidNotFit(t *testing.T) {
	large := `{"text":"` + strings.Repeat("x", 40000) + `"}`
	result := newProbeRig(t, Config{Safety: Readonly}).do("call_readonly_tools_batch",
		probeBatch("stop", "look_pane", large, "look_pane", large, "look_pane", `{"text":"small"}`))
	var got batchResult
	if err := json.Unmarshal(result.Structured, &got); err != nil {
		t.Fatal(err)
	}
	if want := 40000 + len(`{"result":""}`); !got.ResponseTruncated || got.ResponseTruncatedBytes != want || got.Succeeded != 3 {
		t.Errorf("truncated %v by %d bytes with %d successes, want %d bytes and 3", got.ResponseTruncated, got.ResponseTruncatedBytes, got.Succeeded, want)
	}
	if got.Results[0].Truncated || !got.Results[1].Truncated || got.Results[2].Content[0].Text != "small" {
		t.Errorf("the wrong rows were kept: %.300s", result.Text)
	}
	if max(len(result.Structured), len(result.Text)) > 64000 {
		t.Errorf("the response takes %d and %d bytes", len(result.Structured), len(result.Text))
	}
}

func TestOrderedCallsStartInOrderWithinALane(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		rig := newProbeRig(t, Config{Safety: Mutating})
		abandoned, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		rig.pipeline(t.Context(), "type_pane", `{"label":"a","hold":2,"wait":30}`)
		synctest.Wait()
		rig.pipeline(abandoned, "type_pane", `{"label":"cancelled"}`)
		rig.pipeline(t.Context(), "type_pane", `{"label":"b","socket_name":"default","outcome":"panic"}`)
		rig.pipeline(t.Context(), "type_pane", `{"label":"invalid","hold":"x"}`)
		rig.pipeline(t.Context(), "type_pane", `{"label":"c"}`)
		rig.pipeline(t.Context(), "type_pane", `{"label":"elsewhere","socket_name":"other"}`)
		synctest.Wait()
		rig.pipeline(t.Context(), "look_pane", `{"label":"unordered"}`)
		rig.wantStarted(t, "a@0s", "elsewhere@0s", "unordered@0s", "b@2s", "c@2s")
	})
}

func TestBatchKeepsItsPlaceExceptDuringALongWait(t *testing.T) {
	for wait, want := range map[string][]string{
		"0.1": {"row1@0s", "row2@100ms", "later@100ms"},
		"9":   {"row1@0s", "later@250ms", "row2@9s"},
	} {
		synctest.Test(t, func(t *testing.T) {
			rig := newProbeRig(t, Config{Safety: Mutating})
			rig.pipeline(t.Context(), "call_mutating_tools_batch",
				probeBatch("stop", "type_pane", `{"label":"row1","wait":`+wait+`}`, "type_pane", `{"label":"row2"}`))
			rig.pipeline(t.Context(), "type_pane", `{"label":"later"}`)
			rig.wantStarted(t, want...)
		})
	}
}

func TestBatchesThatCrossLanesDoNotDeadlock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		rig := newProbeRig(t, Config{Safety: Mutating})
		rig.pipeline(t.Context(), "call_mutating_tools_batch", probeBatch("stop",
			"type_pane", `{"label":"x1","socket_name":"x","hold":1}`, "type_pane", `{"label":"y1","socket_name":"y"}`))
		rig.pipeline(t.Context(), "call_mutating_tools_batch", probeBatch("stop",
			"type_pane", `{"label":"y2","socket_name":"y","outcome":"error"}`, "type_pane", `{"label":"skipped","socket_name":"x"}`))
		rig.pipeline(t.Context(), "type_pane", `{"label":"x3","socket_name":"x"}`)
		rig.wantStarted(t, "x1@0s", "y1@1s", "y2@1s", "x3@1s")
	})
}

func TestProgressRisesAndEndsWithTheCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		rig := newProbeRig(t, Config{Safety: Readonly, MaxWait: 1500 * time.Millisecond})
		var reports []string
		rig.Begin(Request{
			Tool:      "call_readonly_tools_batch",
			Arguments: json.RawMessage(probeBatch("stop", "look_pane", `{"wait":1e300}`, "look_pane", `{"wait":99}`)),
			Progress: func(elapsed, total time.Duration, _ string) {
				reports = append(reports, fmt.Sprint(elapsed, "/", total))
			},
		}).Run(t.Context())
		time.Sleep(time.Minute)
		if want := []string{"1s/1.5s", "2.5s/3s"}; !slices.Equal(reports, want) {
			t.Errorf("progress %v, want %v", reports, want)
		}
	})
}

func TestObserversSeeCallsRowsAndDenials(t *testing.T) {
	rig := newProbeRig(t, Config{Safety: Mutating})
	stop := rig.observe()
	rig.do("call_mutating_tools_batch", probeBatch("continue", "type_pane", `{"text":"ls","wait":0.001}`, "kill_pane", `{}`))
	stop()
	rig.do("look_pane", `{}`)
	var got []string
	for _, e := range rig.events {
		got = append(got, fmt.Sprint(e.Phase, " ", e.ID, "/", e.Batch, " ", e.Result.Outcome, e.Patterns))
	}
	want := []string{"start 1/0 []", "start 2/1 []", "waiting 2/1 [ls]", "end 2/1 ok[]", "start 3/1 []", "end 3/1 denied[]", "end 1/0 ok[]"}
	if !slices.Equal(got, want) {
		t.Errorf("events %q, want %q", got, want)
	}
	if got, want := string(rig.events[1].AuditArguments()), `{"text":{"len":2,"sha256":"c7b68ac37f36"},"wait":0.001}`; got != want {
		t.Errorf("audited as %s, want %s", got, want)
	}
}

func TestSecretsReachNoObserverLogOrError(t *testing.T) {
	const secret = "hunter2"
	for _, arguments := range []string{
		`{"text":"hunter2","secret":true,"wait":0.001}`,
		`{"text":"hunter2","secret":true,"outcome":"error"}`,
		`{"text":"hunter2\n","secret":true,"outcome":"error"}`,
		`{"text":"hunter2","secret":true,"outcome":"panic"}`,
		`{"text":"hunter2","secret":"yes"}`,
		`{"text":"hunter2","secert":true}`,
		`{"txt":"hunter2","secret":true}`,
		`{"text":["hunter2"],"secret":true}`,
		`{"hold":"hunter2","secret":true}`,
		`{"text":"hunter2","secre\u0074":true}`,
		`"{\"text\":\"hunter2\",\"secret\":true}"`,
		`"{\"text\":\"hunter2\",\"secret\":true,\"outcome\":\"error\"}"`,
		`"{\"text\":\"hunter2\",\"secret\":true"`,
		`{"text":"hunter2","secret":true`,
	} {
		rig := newProbeRig(t, Config{Safety: Mutating})
		rig.observe()
		var seen []string
		for _, tool := range []string{"type_pane", "kill_pane", "no_such_tool"} {
			if result := rig.do(tool, arguments); result.Failed() {
				seen = append(seen, result.Text)
			}
			rig.do("call_mutating_tools_batch", probeBatch("stop", tool, arguments))
			rig.do("call_mutating_tools_batch", probeBatch("nonsense", tool, arguments))
		}
		for _, e := range rig.events {
			seen = append(seen, fmt.Sprintf("%s %s %s %s %s", e.Arguments, e.AuditArguments(), e.Patterns, e.Result.Text, e.Result.Structured))
			if !json.Valid(e.Arguments) {
				t.Errorf("%s is observed as %s", arguments, e.Arguments)
			}
		}
		for _, text := range append(seen, rig.log.String()) {
			if strings.Contains(text, secret) || strings.Contains(text, "sha256") {
				t.Errorf("%s leaked: %.300s", arguments, text)
			}
		}
	}
}

func TestRetrieveSaysWhatItWithheld(t *testing.T) {
	rig := newProbeRig(t, Config{Safety: Mutating, Toolset: ToolsetCore})
	retrieved := func(arguments string) (got retrieveResult) {
		if err := json.Unmarshal(rig.do("retrieve_tools", arguments).Structured, &got); err != nil {
			t.Fatal(err)
		}
		return got
	}
	if got := retrieved(`{"query":"typing"}`); len(got.Tools) != 1 || got.Tools[0].Name != "type_pane" || got.FilterDiagnostics != nil {
		t.Errorf("got %+v", got)
	}
	if got := retrieved(`{"query":"type_pane","limit":1}`); len(got.Tools) != 1 || got.Tools[0].Name != "type_pane" {
		t.Errorf("a tool outside the toolset was not found: %+v", got)
	}
	got := retrieved(`{"query":"panes","exclude_open_world":true}`)
	if fmt.Sprint(got.Total, got.FilterDiagnostics.MatchedBeforeFilters, got.FilterDiagnostics.OmittedByFilter) != "1 3 map[exclude_open_world:1 safety_tier:1]" {
		t.Errorf("got %d tools and %+v", got.Total, got.FilterDiagnostics)
	}
}

func BenchmarkCallOverhead(b *testing.B) {
	rig := newProbeRig(b, Config{Safety: Mutating})
	b.ReportAllocs()
	for b.Loop() {
		rig.do("type_pane", `{"text":"echo hello","socket_name":"work","hold":0}`)
	}
}
