package stream

import (
	"slices"
	"time"

	"github.com/panewire/panewire/controlmode"
)

const (
	// repeatWindow is how far one connection may lag another with the same notification. Some go to only
	// a few connections, so a repeat cannot be awaited for ever.
	repeatWindow  = 10 * time.Second
	maxRemembered = 8192
)

// repeats makes one stream of a server's connections, each of which reports what tmux tells all its clients.
// The zero value is ready.
type repeats struct {
	attached int
	passed   uint64            // notifications so far
	since    map[uint64]uint64 // how many had passed when each connection began to report
	recent   []*passed
}

// passed is a notification that some connection may yet repeat.
type passed struct {
	what    string
	number  uint64
	at      time.Time
	reports []uint64 // the connections that have reported it
}

// isNew keeps the first report of each notification, each gap and new connection, and the end of the last connection.
func (r *repeats) isNew(e Event) bool {
	switch wire := e.Wire.(type) {
	case nil:
		return r.count(e)
	case *controlmode.Gap:
		return true
	case *controlmode.Notification:
		return r.isNewNotification(wire, e)
	}
	return false // A block concerns one connection.
}

func (r *repeats) isNewNotification(n *controlmode.Notification, e Event) bool {
	switch n.Kind {
	case controlmode.SessionChanged:
		if r.since == nil {
			r.since = map[uint64]uint64{}
		}
		if _, moved := r.since[e.Serial]; !moved {
			r.since[e.Serial] = r.passed
		}
		return false
	case controlmode.Pause, controlmode.Continue, controlmode.Exit, controlmode.SubscriptionChanged:
		return false // These concern one connection.
	// The rest of these lines reads differently to a connection in another session.
	case controlmode.WindowAdd, controlmode.WindowClose, controlmode.WindowRenamed:
		return r.isFirstReport(string(n.Kind)+n.Window+" "+n.Text, e)
	case controlmode.LayoutChange:
		return r.isFirstReport(string(n.Kind)+n.Window+" "+n.Layout, e)
	}
	return r.isFirstReport(n.Line, e)
}

func (r *repeats) count(e Event) (fresh bool) {
	if e.Connection == Attached {
		r.attached++
		return true
	}
	delete(r.since, e.Serial)
	if e.Connection == Detached {
		r.attached--
	}
	return e.Connection == Detached && r.attached == 0
}

func (r *repeats) isFirstReport(what string, e Event) bool {
	for len(r.recent) > 0 && (len(r.recent) >= maxRemembered || e.Time.Sub(r.recent[0].at) > repeatWindow) {
		r.recent = r.recent[1:]
	}
	at := slices.IndexFunc(r.recent, func(earlier *passed) bool {
		return earlier.what == what && earlier.number > r.since[e.Serial] && !slices.Contains(earlier.reports, e.Serial)
	})
	first := at < 0
	if first {
		r.passed++
		at = len(r.recent)
		r.recent = append(r.recent, &passed{what: what, number: r.passed, at: e.Time})
	}
	if r.recent[at].reports = append(r.recent[at].reports, e.Serial); r.reportedByAll(r.recent[at]) {
		r.recent = slices.Delete(r.recent, at, at+1)
	}
	return first
}

func (r *repeats) reportedByAll(item *passed) bool {
	for client := range r.since {
		if !slices.Contains(item.reports, client) {
			return false
		}
	}
	return true
}
