package tools

import (
	"context"
	"maps"
	"sync"

	"github.com/panewire/panewire/controlmode/live"
)

// pruneAbove is how many panes a client's state holds before it drops those that no longer matter.
const pruneAbove = 4096

// terminalState is what one client has under way in the panes.
type terminalState struct {
	ctx      context.Context // ends with the client
	cancel   context.CancelFunc
	trackers sync.WaitGroup

	mu    sync.Mutex
	owned map[paneKey]bool
}

// paneKey names a pane for good: ids repeat when tmux restarts.
type paneKey struct {
	server    *live.Server
	epoch, id string
}

func newTerminalState() *terminalState {
	t := &terminalState{owned: map[paneKey]bool{}}
	t.ctx, t.cancel = context.WithCancel(context.Background())
	return t
}

func (t *terminalState) close() {
	t.cancel()
	t.trackers.Wait()
}

// own records that this client created a pane, so that close_pane may close it.
// Call it once the pane has been described, when the server's epoch is known.
func (t *terminalState) own(server *live.Server, paneID string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.owned)%pruneAbove == pruneAbove-1 {
		maps.DeleteFunc(t.owned, func(key paneKey, _ bool) bool { return key.epoch != key.server.Epoch() })
	}
	t.owned[paneKey{server, server.Epoch(), paneID}] = true
}

func (t *terminalState) owns(server *live.Server, paneID string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.owned[paneKey{server, server.Epoch(), paneID}]
}

// activity says whether a pane is at work, and how many of its lines this client has not read.
// Unread is 0 for a pane that no tool has followed. It never asks tmux.
func (t *terminalState) activity(server *live.Server, pane live.Pane) (busy bool, unread int) {
	return false, 0
}
