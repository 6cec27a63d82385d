package server

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// A stateless request without the header of a client may come from anyone, so it gets a fresh session, unless it holds
// a handle: the state of a parked call, or a pane's id. A pane leads to the session that made it, or else to one of its
// own, so that a wait starts from the input before it.

const (
	// maxAnonymous is how many unused sessions of each of those two kinds are kept. A maker may hold a shell.
	maxAnonymous = 32
	panePrefix   = "pane:"
)

// anonymous returns the anonymous sessions that pass a test, which runs under the lock. The longest unused is first.
func (t *httpTransport) anonymous(test func(*httpSession) bool) (found []*httpSession) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, ses := range t.byKey {
		if ses.anonymous && test(ses) {
			found = append(found, ses)
		}
	}
	slices.SortFunc(found, func(a, b *httpSession) int { return a.leftAt.Compare(b.leftAt) })
	return found
}

// byHandle returns the key of the session to which a message holds a handle, or else a new one.
func (t *httpTransport) byHandle(m *message) string {
	var target struct {
		PaneID string `json:"pane_id"`
	}
	_ = json.Unmarshal(m.Params.Arguments, &target) // The tool words what is wrong with them.
	parked, isRetry := t.server.parked.Load(m.Params.RequestState)
	for _, ses := range t.anonymous(func(*httpSession) bool { return isRetry || target.PaneID != "" }) {
		if isRetry && parked.(*parkable).first.session == ses.session ||
			!isRetry && slices.Contains(ses.client.Created(), target.PaneID) {
			return ses.key
		}
	}
	if target.PaneID != "" {
		return fmt.Sprintf("%s%.20s", panePrefix, target.PaneID)
	}
	return rand.Text()
}

// trimAnonymous ends the unused sessions to which there is no handle, and those beyond the limit.
func (t *httpTransport) trimAnonymous() {
	var makers, visitors int
	unused := t.anonymous(func(ses *httpSession) bool { return ses.users == 0 && ses.parked.Load() == 0 })
	for _, ses := range slices.Backward(unused) {
		switch made := len(ses.client.Created()) > 0; {
		case made && makers < maxAnonymous:
			makers++
		case !made && visitors < maxAnonymous && strings.HasPrefix(ses.key, panePrefix):
			visitors++
		default:
			t.end(ses, true)
		}
	}
}
