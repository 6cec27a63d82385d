package main

import (
	"slices"
	"time"

	"github.com/panewire/panewire/controlmode"
	"github.com/panewire/panewire/controlmode/live"
)

const (
	// repeatWindow is how far one connection may lag another with the same notification.
	repeatWindow  = 10 * time.Second
	maxRemembered = eventBacklog
)

// sieve makes one stream of a server's connections, each of which reports what tmux tells all its clients.
type sieve struct {
	attached int
	since    map[uint64]time.Time // when each connection began to report
	recent   []*shown
}

// shown is a notification that has passed, and that some connection may yet repeat.
type shown struct {
	what    notification
	at      time.Time
	reports []uint64 // the connections that have reported it
}

// passes keeps output, the first report of each notification, and the end of the last connection.
func (s *sieve) passes(e live.Event) bool {
	switch e.Connection {
	case live.Attached:
		s.attached++
	case live.Detached:
		delete(s.since, e.Client)
		s.attached = max(s.attached-1, 0)
		return s.attached == 0
	}
	switch e.Wire.(type) {
	case nil:
		return false
	case *controlmode.Output, *controlmode.Gap:
		return true
	case *controlmode.SessionChanged:
		if _, moved := s.since[e.Client]; !moved {
			s.since[e.Client] = e.Time
		}
		return false
	}
	what, ok := notificationOf(e.Wire)
	return ok && s.isFirstReport(what, e)
}

func (s *sieve) isFirstReport(what notification, e live.Event) bool {
	for len(s.recent) > 0 && (len(s.recent) >= maxRemembered || e.Time.Sub(s.recent[0].at) > repeatWindow) {
		s.recent = s.recent[1:]
	}
	at := slices.IndexFunc(s.recent, func(earlier *shown) bool {
		return earlier.what == what && !earlier.at.Before(s.since[e.Client]) && !slices.Contains(earlier.reports, e.Client)
	})
	first := at < 0
	if first {
		at = len(s.recent)
		s.recent = append(s.recent, &shown{what: what, at: e.Time})
	}
	if s.recent[at].reports = append(s.recent[at].reports, e.Client); s.reportedByAll(s.recent[at]) {
		s.recent = slices.Delete(s.recent, at, at+1)
	}
	return first
}

func (s *sieve) reportedByAll(item *shown) bool {
	for client := range s.since {
		if !slices.Contains(item.reports, client) {
			return false
		}
	}
	return true
}
