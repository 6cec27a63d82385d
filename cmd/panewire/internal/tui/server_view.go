package tui

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/panewire/panewire/cmd/panewire/internal/debugsock"
	"github.com/panewire/panewire/tools"
)

const (
	keptCalls   = 1000
	keptSamples = 600
)

// serverView is what is known of one server, and the screens that show it.
type serverView struct {
	*model
	feed        feed
	path        string // of its socket; empty for tmux itself
	info        debugsock.Info
	endedAt     time.Time
	lastFrameAt time.Time

	sockets []debugsock.Socket
	calls   []debugsock.Call // those in flight, then the rest, each newest first
	samples []debugsock.Sample

	questions []tools.Question
	failure   string // of the person's last act
	failedAt  time.Time

	replayed                               bool
	olderCalls, missedCalls, missedTraffic int
	gaps                                   int

	overview *overview
	traffic  *trafficScreen
	stats    *statsScreen
}

func newServerView(m *model, opened openedMsg) *serverView {
	w := &serverView{model: m, feed: opened.feed, path: opened.path, info: opened.info, lastFrameAt: m.now()}
	w.overview, w.traffic, w.stats = newOverview(w), &trafficScreen{serverView: w}, &statsScreen{serverView: w}
	w.feed.Want(debugsock.Want{})
	return w
}

func (w *serverView) ended() bool { return !w.endedAt.IsZero() }

// clock stops with the server, so that its last state does not seem to age.
func (w *serverView) clock() time.Time {
	if w.ended() {
		return w.endedAt
	}
	return w.now()
}

func (w *serverView) timeOfDay(t time.Time, layout string) string {
	return t.In(w.now().Location()).Format(layout)
}

func (w *serverView) apply(frame debugsock.Frame) {
	w.lastFrameAt = w.now()
	if frame.Info != nil {
		w.info = *frame.Info
	}
	if frame.Sockets != nil {
		w.sockets = frame.Sockets
	}
	if frame.Questions != nil {
		w.questions = *frame.Questions
	}
	if frame.Failure != "" {
		w.fail(frame.Failure)
	}
	if frame.Calls != nil {
		w.mergeCalls(frame.Calls)
	}
	if frame.Sockets != nil || frame.Calls != nil {
		w.overview.tree.rebuild()
	}
	if frame.Text != nil {
		w.overview.text.receive(*frame.Text)
	}
	for _, sample := range frame.Samples {
		w.gaps += sample.Gaps
	}
	w.samples = append(w.samples, frame.Samples...)
	w.samples = w.samples[max(0, len(w.samples)-keptSamples):]
	w.missedTraffic += frame.MissedTraffic
	w.traffic.receive(frame.MissedTraffic, frame.Traffic)
	w.replayed = true
}

func (w *serverView) mergeCalls(changes *debugsock.Calls) {
	if w.replayed {
		w.missedCalls += changes.Missed
	} else {
		w.olderCalls = changes.Missed
	}
	running := make(map[uint64]bool, len(changes.Running))
	for _, id := range changes.Running {
		running[id] = true
	}
	byID := make(map[uint64]debugsock.Call, len(w.calls))
	for _, call := range w.calls {
		if !inFlight(call) || running[call.ID] { // otherwise its end is in this frame, or was missed
			byID[call.ID] = call
		}
	}
	for _, call := range changes.Changed {
		byID[call.ID] = call
	}
	w.calls = slices.SortedFunc(maps.Values(byID), func(a, b debugsock.Call) int {
		if inFlight(a) != inFlight(b) {
			return cmp.Compare(a.Outcome, b.Outcome)
		}
		return cmp.Or(endOf(b).Compare(endOf(a)), cmp.Compare(b.ID, a.ID))
	})
	w.calls = w.calls[:min(len(w.calls), len(running)+keptCalls)]
}

func inFlight(call debugsock.Call) bool { return call.Outcome == "" }

// endOf is a call's start while it is in flight.
func endOf(call debugsock.Call) time.Time { return call.Started.Add(call.Duration) }

// socketOf returns the key of the socket that a call went to.
func (w *serverView) socketOf(call debugsock.Call) string {
	at := slices.IndexFunc(w.sockets, func(s debugsock.Socket) bool { return s.Default })
	if at < 0 {
		return ""
	}
	host, name := cmp.Or(call.Host, w.sockets[at].Host), cmp.Or(call.SocketName, w.sockets[at].Name)
	for _, socket := range w.sockets {
		if socket.Host == host && socket.Name == name {
			return socket.Key
		}
	}
	return ""
}
