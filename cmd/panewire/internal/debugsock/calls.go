package debugsock

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/panewire/panewire/tools"
)

const (
	keptCalls     = 200
	argumentBytes = 4 << 10
	resultBytes   = 16 << 10
	subjectBytes  = 200
	keptPatterns  = 16
)

// recorder remembers the calls in flight and the latest that ended. It runs on every call, so it only
// stores: viewers fetch and decode on their own time.
type recorder struct {
	mu       sync.Mutex
	revision uint64
	running  map[uint64]*record
	ended    [keptCalls]*record // a ring
	endings  uint64
}

// record is a call at one moment. It never changes once stored.
type record struct {
	call     Call
	revision uint64
}

// callCursor is how far a viewer has read.
type callCursor struct{ revision, endings uint64 }

func (r *recorder) record(pid int, e tools.CallEvent) {
	next := &record{call: Call{
		ID: e.ID, Batch: e.Batch, Client: e.Client, PID: pid, Tool: e.Tool, Started: e.Started, Secret: e.Secret,
		Deadline: e.Deadline, Outcome: string(e.Result.Outcome), Duration: e.Duration,
	}}
	switch e.Phase {
	case tools.PhaseStart:
		next.call.Arguments = excerptOf(e.Arguments, argumentBytes)
	case tools.PhaseWaiting:
		for _, pattern := range e.Patterns[:min(len(e.Patterns), keptPatterns)] {
			next.call.Patterns = append(next.call.Patterns, excerptOf(pattern, subjectBytes).Text)
		}
	case tools.PhaseEnd:
		next.call.Result = excerptOf(e.Result.Text, resultBytes)
		next.call.PaneID, next.call.Finding = e.Finding.PaneID, e.Finding.Outcome
		next.call.ExitStatus = e.Finding.ExitStatus
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	r.revision++
	next.revision = r.revision
	if earlier := r.running[e.ID]; earlier != nil {
		next.call.Arguments = earlier.call.Arguments
		if e.Phase == tools.PhaseEnd {
			next.call.Deadline, next.call.Patterns = earlier.call.Deadline, earlier.call.Patterns
		}
	}
	if e.Phase == tools.PhaseEnd {
		delete(r.running, e.ID)
		r.ended[r.endings%keptCalls] = next
		r.endings++
		return
	}
	if r.running == nil {
		r.running = map[uint64]*record{}
	}
	r.running[e.ID] = next
}

// since returns what happened after a cursor, or nil if nothing did, and moves the cursor.
func (r *recorder) since(at *callCursor) *Calls {
	r.mu.Lock()
	from := *at
	if from.revision == r.revision {
		r.mu.Unlock()
		return nil
	}
	*at = callCursor{r.revision, r.endings}
	changes := &Calls{Running: slices.Collect(maps.Keys(r.running))}
	records := slices.AppendSeq(slices.Clone(r.ended[:]), maps.Values(r.running))
	r.mu.Unlock()

	changes.Missed = max(0, int(at.endings-from.endings)-keptCalls)
	for _, record := range records {
		if record != nil && record.revision > from.revision {
			changes.Changed = append(changes.Changed, record.describe())
		}
	}
	slices.SortFunc(changes.Changed, func(a, b Call) int { return cmp.Compare(a.ID, b.ID) })
	return changes
}

// tally returns how many calls have ended, and the slowest kept one after the first few that did not wait.
func (r *recorder) tally(after uint64) (endings uint64, slowest time.Duration) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for i := max(after, r.endings-min(r.endings, keptCalls)); i < r.endings; i++ {
		if call := &r.ended[i%keptCalls].call; call.Deadline.IsZero() {
			slowest = max(slowest, call.Duration)
		}
	}
	return r.endings, slowest
}

// subjects are the arguments that say most about a call, best first.
var subjects = []string{
	"command", "text", "keys", "patterns", "pattern", "query", "command_id", "channel", "option", "new_name",
	"name", "title", "format_string", "window_name", "session_name", "window_id", "session_id",
}

func (r *record) describe() Call {
	call := r.call
	arguments := membersOf(call.Arguments.Text)
	call.Host, call.SocketName = arguments.text("host"), arguments.text("socket_name")
	call.PaneID = cmp.Or(call.PaneID, arguments.text("pane_id"))
	for _, name := range subjects {
		call.Subject = cmp.Or(call.Subject, excerptOf(arguments.text(name), subjectBytes).Text)
	}
	return call
}

// members are those of a JSON object.
type members map[string]json.RawMessage

// membersOf reads an object as far as it goes, since it may have been cut.
func membersOf(object string) members {
	found, decoder := members{}, json.NewDecoder(strings.NewReader(object))
	if open, _ := decoder.Token(); open != json.Delim('{') {
		return found
	}
	for {
		key, _ := decoder.Token()
		name, ok := key.(string)
		var value json.RawMessage
		if !ok || decoder.Decode(&value) != nil {
			return found
		}
		found[name] = value
	}
}

// text returns a member that is a string or a list of them.
func (m members) text(name string) string {
	var one string
	var several []string
	if m[name] == nil || json.Unmarshal(m[name], &one) == nil || json.Unmarshal(m[name], &several) != nil {
		return one
	}
	return strings.Join(several, " ")
}

// excerptOf cuts text between characters, and holds on to none of the rest.
func excerptOf[T ~string | ~[]byte](text T, limit int) Excerpt {
	if len(text) <= limit {
		return Excerpt{Text: string(text)}
	}
	for i := 0; i < utf8.UTFMax-1 && !utf8.RuneStart(text[limit]); i++ {
		limit--
	}
	return Excerpt{Text: strings.Clone(string(text[:limit])), Cut: len(text) - limit}
}
