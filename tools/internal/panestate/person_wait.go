package panestate

import "time"

// verdictTime is how long a program gets to reject an answer and ask again. sudo takes two seconds.
const verdictTime = 3 * time.Second

// PersonWait tells when a person has done what a pane needed. The zero value has seen nothing.
type PersonWait struct {
	asked      Kind // how the pane waits for them; empty until it does
	password   bool
	lines      int
	answeredAt time.Time
}

// Step takes a state after a sample, and how many lines the pane has ended since the wait began.
// If the person is not done, a positive again is when they may be with no change of state.
func (h *PersonWait) Step(s State, lines int, now time.Time) (done bool, again time.Duration) {
	password := s.Password || s.Kind == Relay && s.Screen.asksPassword()
	waits := s.Kind == Prompt || s.Kind == Asking || s.Kind == FullScreen || s.Kind == Relay && s.Screen.Before != ""
	switch {
	case s.Kind == Dead:
		return true, 0
	case h.asked == "" && s.Kind == Running:
		h.asked = Running // It may wait for something else than its terminal, such as a login in a browser.
	case h.asked == Running && s.Kind == Prompt:
		return true, 0
	case waits && (h.asked == "" || h.asked == Running), password:
		// A password that is asked for again, or next, is the person's as well.
		*h = PersonWait{asked: s.Kind, password: password, lines: lines}
	case h.asked == "" || h.asked == Running:
	case s.Kind == h.asked && !h.password && (lines == h.lines || s.Kind == FullScreen):
		h.answeredAt = time.Time{}
	case h.password && s.Kind == Asking && lines == h.lines:
	default:
		if h.answeredAt.IsZero() {
			h.answeredAt = now
		}
		left := verdictTime - now.Sub(h.answeredAt)
		return s.Blocked || left <= 0, left
	}
	return false, 0
}

// Answered reports that the person has answered, though the program may yet ask again.
func (h *PersonWait) Answered() bool { return !h.answeredAt.IsZero() }
