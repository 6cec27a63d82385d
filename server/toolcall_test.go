package server

import (
	"context"
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"github.com/mark3labs/mcp-go/mcp"
	mcpserver "github.com/mark3labs/mcp-go/server"

	"github.com/panewire/panewire/tools"
)

const sampleCall = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"sample","arguments":{"pane_id":"%1"}`

// sampleResult is a listing of so many panes, at 320 bytes each.
func sampleResult(panes int) tools.Result {
	const pane = `{"pane_id":"%12","session_id":"$0","session_name":"main","window_id":"@12","window_index":12,"pane_index":0,` +
		`"pane_width":200,"pane_height":50,"pane_tty":"/dev/pts/12","pane_pid":123456,"pane_title":"laptop","pane_active":true,` +
		`"pane_current_command":"bash","pane_current_path":"/home/person/projects/app","busy":false},`
	return tools.Result{
		Outcome:    tools.OutcomeOK,
		Text:       strings.Repeat("%12 main:12.0 200x50 bash /home/person/projects/app\n", panes),
		Structured: json.RawMessage(`{"result":[` + strings.TrimSuffix(strings.Repeat(pane, panes), ",") + `]}`),
	}
}

// answerers returns two ways from a call's frame to the answer with result: ours, and mcp-go's.
func answerers(t testing.TB, result tools.Result) (direct, library func(frame []byte) []byte) {
	s, _ := newScriptedServer(t)
	reference := mcpserver.NewMCPServer(serverName, "test")
	reference.AddTool(mcp.NewTool("sample"), func(context.Context, mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return &mcp.CallToolResult{
			Content: []mcp.Content{mcp.NewTextContent(result.Text)}, RawStructuredContent: result.Structured, IsError: result.Failed(),
		}, nil
	})
	direct = func(frame []byte) []byte {
		m, _ := parseMessage(frame)
		return s.toolAnswer(m, result).frame
	}
	return direct, func(frame []byte) []byte {
		_, _ = parseMessage(frame) // the order of calls needs it either way
		return encodeFrame(reference.HandleMessage(t.Context(), frame))
	}
}

func TestToolAnswersAreWhatTheLibraryWouldSend(t *testing.T) {
	for _, result := range []tools.Result{sampleResult(2), {Outcome: tools.OutcomeError, Text: "no \"such\"\npane"}} {
		direct, library := answerers(t, result)
		for _, frame := range []string{sampleCall + `}}`, sampleCall + `,` + statelessMeta + `}}`} {
			var got, want any
			if json.Unmarshal(direct([]byte(frame)), &got) != nil || json.Unmarshal(library([]byte(frame)), &want) != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("%s gave\n%v, want\n%v", frame, got, want)
			}
		}
	}
}

func BenchmarkToolAnswer(b *testing.B) {
	frame := []byte(sampleCall + `}}`)
	run := func(name string, answer func([]byte) []byte) {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				answer(frame)
			}
		})
	}
	for name, panes := range map[string]int{"1pane": 1, "100panes": 100} {
		direct, library := answerers(b, sampleResult(panes))
		run(name+"/direct", direct)
		run(name+"/mcp-go", library)
	}
}
