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
	// A connection is known by its session. tmux can move one to the session of another.
	sessions map[string]*attachment
	recent   []*shown
}

type attachment struct {
	connections int
	since       time.Time
}

// shown is a notification that has passed, and that some connection may yet repeat.
type shown struct {
	what    notification
	at      time.Time
	reports []string // the session of each connection that has reported it
}

// passes keeps output, the first report of each notification, and the end of the last connection.
func (s *sieve) passes(e live.Event) bool {
	switch e.Connection {
	case live.Attached:
		s.attached++
	case live.Detached:
		if a := s.sessions[e.Session]; a != nil {
			if a.connections--; a.connections == 0 {
				delete(s.sessions, e.Session)
			}
		}
		s.attached = max(s.attached-1, 0)
		return s.attached == 0
	}
	switch wire := e.Wire.(type) {
	case nil:
		return false
	case *controlmode.Output, *controlmode.Gap:
		return true
	case *controlmode.SessionChanged:
		if s.sessions[wire.Session] == nil {
			s.sessions[wire.Session] = &attachment{since: e.Time}
		}
		s.sessions[wire.Session].connections++
		return false
	}
	what, ok := notificationOf(e.Wire)
	return ok && s.isFirstReport(what, e)
}

func (s *sieve) isFirstReport(what notification, e live.Event) bool {
	for len(s.recent) > 0 && (len(s.recent) >= maxRemembered || e.Time.Sub(s.recent[0].at) > repeatWindow) {
		s.recent = s.recent[1:]
	}
	from := s.sessions[e.Session]
	if from == nil {
		from = &attachment{connections: 1}
	}
	at := slices.IndexFunc(s.recent, func(earlier *shown) bool {
		return earlier.what == what && !earlier.at.Before(from.since) && earlier.reportsFrom(e.Session) < from.connections
	})
	first := at < 0
	if first {
		at = len(s.recent)
		s.recent = append(s.recent, &shown{what: what, at: e.Time})
	}
	if s.recent[at].reports = append(s.recent[at].reports, e.Session); len(s.recent[at].reports) >= s.connections() {
		s.recent = slices.Delete(s.recent, at, at+1)
	}
	return first
}

func (s *sieve) connections() (n int) {
	for _, a := range s.sessions {
		n += a.connections
	}
	return n
}

func (s *shown) reportsFrom(session string) (n int) {
	for _, reporter := range s.reports {
		if reporter == session {
			n++
		}
	}
	return n
}
