package debugsock

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/panewire/panewire/tools"
)

func runThrough(r *recorder, id uint64, arguments string, result tools.Result) {
	r.record(1, tools.CallEvent{Phase: tools.PhaseStart, ID: id, Arguments: json.RawMessage(arguments)})
	r.record(1, tools.CallEvent{Phase: tools.PhaseEnd, ID: id, Result: result})
}

func TestCallsAreReplayedAndTheRestCounted(t *testing.T) {
	var r recorder
	var at callCursor
	r.record(1, tools.CallEvent{Phase: tools.PhaseStart, ID: 1})
	for id := range uint64(keptCalls + 30) {
		runThrough(&r, id+2, "{}", tools.Result{Outcome: tools.OutcomeOK})
	}
	news := r.since(&at)
	if len(news.Changed) != keptCalls+1 || news.Missed != 30 || !slices.Equal(news.Running, []uint64{1}) || news.Changed[1].ID != 32 {
		t.Fatalf("%d changed from %d, %d missed, %v running", len(news.Changed), news.Changed[1].ID, news.Missed, news.Running)
	}
	if again := r.since(&at); again != nil {
		t.Fatalf("sent twice: %+v", again)
	}
	r.record(1, tools.CallEvent{Phase: tools.PhaseEnd, ID: 1, Result: tools.Result{Outcome: tools.OutcomeCancelled}})
	if news = r.since(&at); len(news.Changed) != 1 || news.Missed != 0 || len(news.Running) != 0 {
		t.Fatalf("got %+v", news)
	}
}

func TestLargeCallsAreCutAndStillDescribed(t *testing.T) {
	var r recorder
	large := strings.Repeat("語", 100000)
	r.record(1, tools.CallEvent{
		Phase: tools.PhaseStart, ID: 1, Arguments: json.RawMessage(`{"socket_name":"ci","patterns":["a","b"],"cursor":"` + large + `"}`),
	})
	end := tools.CallEvent{Phase: tools.PhaseEnd, ID: 1, Result: tools.Result{Outcome: tools.OutcomeOK, Text: large}}
	end.Finding.PaneID, end.Finding.Outcome, end.Finding.ExitStatus = "%2", "exited", new(3)
	r.record(1, end)
	call := r.since(&callCursor{}).Changed[0]
	if call.SocketName != "ci" || call.Subject != "a b" || call.PaneID != "%2" || call.Finding != "exited" || *call.ExitStatus != 3 {
		t.Errorf("described as %.300v", call)
	}
	if got := call.Result; len(got.Text) > resultBytes || len(got.Text)+got.Cut != len(large) || !utf8.ValidString(got.Text) {
		t.Errorf("kept %d bytes and cut %d", len(got.Text), got.Cut)
	}
}

// BenchmarkRecord is all that a call pays for the debug socket.
func BenchmarkRecord(b *testing.B) {
	var r recorder
	event := tools.CallEvent{Arguments: json.RawMessage(`{"pane_id":"%1","command":"make test"}`)}
	event.Result = tools.Result{Outcome: tools.OutcomeOK, Text: strings.Repeat("x", 400), Structured: make([]byte, 500)}
	for b.Loop() {
		event.ID++
		event.Phase = tools.PhaseStart
		r.record(1, event)
		event.Phase = tools.PhaseEnd
		r.record(1, event)
	}
}
