package e2e

import (
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

// modelStep is a tool call that the scripted model makes, and what must then reach it. With no tool it ends its turn,
// and the result is the next request that holds what it wants.
type modelStep struct {
	tool      string
	arguments args
	want      []string
}

// scriptedModel stands in for the streaming APIs of Anthropic, OpenAI and Google. It makes one call
// for each request that offers tools, and then says "done".
type scriptedModel struct {
	prefix string       // what the host puts before a tool's name
	copies atomic.Int32 // how many more times it makes each call in the same answer, through OpenAI's API

	mu      sync.Mutex
	steps   []modelStep
	called  int
	tools   []any    // those of the last request
	results []string // for each step, every string that the host sent in answer
}

// play replaces the script, and returns a function that gives the results.
func (m *scriptedModel) play(steps []modelStep) (results func() []string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.steps, m.called, m.results = steps, 0, nil
	return func() []string {
		m.mu.Lock()
		defer m.mu.Unlock()
		return m.results
	}
}

// offered returns every string in the tools of the last request.
func (m *scriptedModel) offered() []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return stringsIn(m.tools)
}

// modelRequest has the fields of all three APIs. Each has its own name for the conversation.
type modelRequest struct {
	Tools                     []any
	Messages, Input, Contents []args
}

// next records the answer to the last call, and returns the next call with its id, or nil.
func (m *scriptedModel) next(request modelRequest) (step *modelStep, id string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(request.Tools) == 0 {
		return nil, "" // such as a request for a title
	}
	if m.tools = request.Tools; len(m.results) < m.called {
		var answer []string
		for _, turn := range slices.Backward(slices.Concat(request.Messages, request.Input, request.Contents)) {
			if turn["role"] == "assistant" || turn["role"] == "model" || turn["type"] == "function_call" {
				break
			}
			answer = append(stringsIn(turn), answer...)
		}
		text, last := strings.Join(answer, "\n"), m.steps[m.called-1]
		if last.tool == "" && !strings.Contains(text, last.want[0]) {
			return nil, "" // such as a request to suggest the next prompt
		}
		m.results = append(m.results, text)
	}
	if m.called == len(m.steps) {
		return nil, ""
	}
	if m.called++; m.steps[m.called-1].tool == "" {
		return nil, ""
	}
	return &m.steps[m.called-1], fmt.Sprintf("call_%d", m.called)
}

func stringsIn(value any) (found []string) {
	switch value := value.(type) {
	case string:
		found = []string{value}
	case []any:
		for _, item := range value {
			found = append(found, stringsIn(item)...)
		}
	case args:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			found = append(found, stringsIn(value[key])...)
		}
	}
	return found
}

func (m *scriptedModel) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var answer func(step *modelStep, id string) []args
	switch path := r.URL.Path; {
	case strings.HasSuffix(path, "/messages"):
		answer = m.anthropicEvents
	case strings.HasSuffix(path, "/responses"):
		answer = m.openAIEvents
	case strings.HasSuffix(path, ":streamGenerateContent"):
		answer = m.googleEvents
	}
	var body io.Reader = r.Body
	var err error
	if r.Header.Get("Content-Encoding") == "gzip" {
		body, err = gzip.NewReader(r.Body)
	}
	var request modelRequest
	if answer == nil || err != nil || json.NewDecoder(body).Decode(&request) != nil {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range answer(m.next(request)) {
		if kind, named := event["type"]; named {
			fmt.Fprintf(w, "event: %s\n", kind)
		}
		fmt.Fprintf(w, "data: %s\n\n", jsonText(event))
	}
}

func jsonText(value args) string {
	text, _ := json.Marshal(value) // the tests' own literals
	return string(text)
}

func (m *scriptedModel) anthropicEvents(step *modelStep, id string) []args {
	block, delta, stop := args{"type": "text", "text": ""}, args{"type": "text_delta", "text": "done"}, "end_turn"
	if step != nil {
		block = args{"type": "tool_use", "id": id, "name": m.prefix + step.tool, "input": args{}}
		delta, stop = args{"type": "input_json_delta", "partial_json": jsonText(step.arguments)}, "tool_use"
	}
	usage := args{"input_tokens": 1, "output_tokens": 1}
	return []args{
		{"type": "message_start", "message": args{"id": "msg_" + id, "type": "message", "role": "assistant", "model": "scripted", "content": []args{}, "usage": usage}},
		{"type": "content_block_start", "index": 0, "content_block": block},
		{"type": "content_block_delta", "index": 0, "delta": delta},
		{"type": "content_block_stop", "index": 0},
		{"type": "message_delta", "delta": args{"stop_reason": stop}, "usage": usage},
		{"type": "message_stop"},
	}
}

func (m *scriptedModel) openAIEvents(step *modelStep, id string) []args {
	item := args{"type": "message", "role": "assistant", "content": []args{{"type": "output_text", "text": "done"}}}
	if step != nil {
		item = args{"type": "function_call", "call_id": id, "namespace": m.prefix, "name": step.tool, "arguments": jsonText(step.arguments)}
	}
	events := []args{{"type": "response.output_item.done", "item": item}}
	for n := m.copies.Load(); n > 0 && step != nil; n-- {
		item = maps.Clone(item)
		item["call_id"] = fmt.Sprint(id, "_", n)
		events = append(events, args{"type": "response.output_item.done", "item": item})
	}
	return append(events, args{"type": "response.completed", "response": args{"id": "resp_" + id}})
}

func (m *scriptedModel) googleEvents(step *modelStep, _ string) []args {
	part := args{"text": "done"}
	if step != nil {
		part = args{"functionCall": args{"name": m.prefix + step.tool, "args": step.arguments}}
	}
	return []args{{"candidates": []args{{"content": args{"role": "model", "parts": []args{part}}, "finishReason": "STOP"}}}}
}
