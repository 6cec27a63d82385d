package pane

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/panewire/panewire/controlmode"
	"github.com/panewire/panewire/controlmode/host"
	"github.com/panewire/panewire/controlmode/live"
	"github.com/panewire/panewire/controlmode/stream"
)

const (
	// MakerOption holds "PID SCOPE" on each pane that panewire made, for a process that comes after this one.
	MakerOption = "@panewire-maker"
	maxMade     = 16 << 10
	maxLatest   = 64
)

// paneKey names a pane for good: ids repeat when tmux restarts.
type paneKey struct {
	server    *live.Server
	epoch, id string
}

// maker is what a pane remembers of the client that made it.
type maker struct {
	client uint64
	pid    int
	dir    string // empty if it has none
	left   atomic.Bool
	latest []paneKey // that it made; guarded by the lock of Panes
}

// scopeDigest stands for this machine and a directory, for one tmux process.
func scopeDigest(dir, epoch string) string { return Digest(host.MachineID(), dir, epoch) }

// Digest stands for some texts in an option of tmux.
func Digest(texts ...string) string {
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(strings.Join(texts, "\x00"))))
}

// HasEnded reports that a process of this machine has gone.
func HasEnded(pid int) bool { return (&host.Caller{PID: pid}).Ended() }

// Leave hands the client's panes on to the clients of its directory.
func (a *Agent) Leave() { a.maker.left.Store(true) }

// Own records that the client created a pane.
// Call it once the pane has been described, when the server's epoch is known.
func (a *Agent) Own(server *live.Server, paneID string) {
	key := paneKey{server, server.Link.Epoch(), paneID}
	a.remember(key)
	a.leaveOnPane(server, paneID, MakerOption, strconv.Itoa(a.maker.pid)+" "+scopeDigest(a.maker.dir, key.epoch))
}

// leaveOnPane sets an option in the background. Repeating that is harmless, as each value holds the epoch.
// If it fails, a later process only takes the pane for somebody else's.
func (ps *Panes) leaveOnPane(server *live.Server, paneID, option, value string) {
	ps.workers.Go(func() {
		ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second+2*server.Link.RoundTrip())
		defer cancel()
		_, _ = server.Link.Query(ctx, controlmode.Cmd("set-option", "-q", "-p", "-t", paneID, option, value))
	})
}

func (a *Agent) remember(key paneKey) {
	key.id = strings.Clone(key.id) // or it would keep the whole of tmux's reply
	ps := a.Panes
	ps.mu.Lock()
	defer ps.mu.Unlock()
	if ps.made = append(ps.made, key); len(ps.made) > maxMade {
		delete(ps.makers, ps.made[0])
		ps.made = ps.made[1:]
	}
	ps.makers[key] = a.maker
	a.maker.latest = append(a.maker.latest[max(0, len(a.maker.latest)-maxLatest+1):], key)
}

// forgetMakers is for panes that closed long ago. The caller holds mu.
func (ps *Panes) forgetMakers(closed []*stream.Stream) {
	for _, s := range closed {
		// A pane that only passed for closed has a new stream.
		if server := live.ServerOf(s); server.Streams.Followed(s.PaneID()) == nil {
			delete(ps.makers, paneKey{server, s.Epoch(), s.PaneID()})
		}
	}
	ps.made = slices.DeleteFunc(ps.made, func(key paneKey) bool { return ps.makers[key] == nil })
}

// Created names the latest panes that the client made, as it knows them. Some may have closed.
func (a *Agent) Created() (ids []string) {
	a.Panes.mu.Lock()
	latest := a.maker.latest
	a.Panes.mu.Unlock()
	for _, key := range latest {
		if key.epoch == key.server.Link.Epoch() {
			ids = append(ids, a.Name(key.server, key.id))
		}
	}
	return ids
}

func (ps *Panes) makerOf(server *live.Server, paneID string) *maker {
	key := paneKey{server, server.Link.Epoch(), paneID}
	ps.mu.Lock()
	defer ps.mu.Unlock()
	return ps.makers[key]
}

// Made reports that panewire made a pane, in this process or another. In doubt it did not.
func (ps *Panes) Made(ctx context.Context, server *live.Server, paneID string) bool {
	if ps.makerOf(server, paneID) != nil {
		return true
	}
	maker, err := server.Tmux.Expand(ctx, paneID, "#{"+MakerOption+"}")
	return err == nil && maker != ""
}

// Owns reports that the client created a pane, or that one in its directory did and has left.
func (a *Agent) Owns(server *live.Server, paneID string) bool {
	m := a.makerOf(server, paneID)
	return m != nil && (m.client == a.ID || m.left.Load() && m.dir != "" && m.dir == a.maker.dir)
}

// Reclaim is Owns that also asks tmux, about a pane that an earlier panewire process made.
func (a *Agent) Reclaim(ctx context.Context, server *live.Server, paneID string) bool {
	key := paneKey{server, server.Link.Epoch(), paneID}
	if a.makerOf(server, paneID) != nil || a.maker.dir == "" {
		return a.Owns(server, paneID)
	}
	reply, err := server.Link.Query(ctx, controlmode.Cmd("show-options", "-p", "-q", "-v", "-t", paneID, MakerOption))
	first, scope, _ := strings.Cut(strings.Join(reply.Lines(), "\n"), " ")
	pid, _ := strconv.Atoi(first)
	if err != nil || pid <= 0 || scope != scopeDigest(a.maker.dir, key.epoch) || !HasEnded(pid) {
		return false
	}
	a.remember(key)
	return true
}
