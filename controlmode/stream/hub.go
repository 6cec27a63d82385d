package stream

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/rs/zerolog"

	"github.com/panewire/panewire/controlmode"
	"github.com/panewire/panewire/controlmode/internal/takeover"
	"github.com/panewire/panewire/controlmode/internal/workers"
	"github.com/panewire/panewire/controlmode/secret"
)

// Hub is what the Sets of one process share. Its fields must not change once it is in use.
type Hub struct {
	Workers    *workers.Group
	Vault      *secret.Vault
	PaneBytes  int // bound of one transcript
	TotalBytes int // bound of all transcripts
	PauseFile  takeover.File
	Log        zerolog.Logger

	events   controlmode.Bus[Event]
	registry registry
}

// Close ends the subscriptions.
func (h *Hub) Close() { h.events.Close() }

// Subscribe returns the events of every server from now on. A subscriber that
// falls more than capacity behind gets a counted gap and slows nobody. Each
// connection of a server reports the notifications that tmux sends to all clients.
func (h *Hub) Subscribe(capacity int) *controlmode.Subscription[Event] {
	return h.events.Subscribe(capacity)
}

const (
	// maxRetired is how many closed panes keep their transcript, for their last words.
	maxRetired = 128
	// leastBytes is what trimming leaves to a transcript.
	leastBytes = 16 << 10
)

// registry knows every stream of a Hub, and keeps their transcripts within the total bound.
type registry struct {
	bytes    atomic.Int64
	trimming sync.Mutex

	mu       sync.Mutex
	serial   uint64
	bySerial map[uint64]*Stream
	retired  []*Stream
}

// BySerial returns the stream with that [Stream.Serial], or nil if it has been dropped.
func (h *Hub) BySerial(serial uint64) *Stream {
	h.registry.mu.Lock()
	defer h.registry.mu.Unlock()
	return h.registry.bySerial[serial]
}

// TranscriptBytes is the memory that all transcripts hold.
func (h *Hub) TranscriptBytes() int64 { return h.registry.bytes.Load() }

func (r *registry) add(stream *Stream) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.bySerial == nil {
		r.bySerial = map[uint64]*Stream{}
	}
	r.serial++
	stream.serial = r.serial
	r.bySerial[r.serial] = stream
}

// retire keeps a closed pane's stream a while, and drops the oldest such.
func (r *registry) retire(stream *Stream) {
	r.mu.Lock()
	r.retired = append(r.retired, stream)
	var oldest *Stream
	if len(r.retired) > maxRetired {
		oldest = r.retired[0]
		r.retired = slices.Delete(r.retired, 0, 1)
	}
	r.mu.Unlock()
	if oldest != nil {
		r.drop(oldest)
	}
}

func (r *registry) drop(stream *Stream) {
	r.mu.Lock()
	delete(r.bySerial, stream.serial)
	r.mu.Unlock()
	// Commands and anchors may still point at it, and must not keep its text.
	stream.shrink(1)
	r.bytes.Add(-stream.bytes.Swap(0))
	s := stream.set
	s.hub.Vault.Forget(func(key secret.PaneKey) bool { return key == s.paneKey(stream.epoch, stream.id) })
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.byID[stream.id] == stream {
		delete(s.byID, stream.id)
	}
}

func (r *registry) all() []*Stream {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Collect(maps.Values(r.bySerial))
}

// trim halves the largest transcripts until a tenth of the bound is free, so
// that a flood takes from floods and not from quiet panes.
func (h *Hub) trim() {
	r, limit := &h.registry, int64(h.TotalBytes)
	if r.bytes.Load() <= limit || !r.trimming.TryLock() {
		return
	}
	defer r.trimming.Unlock()
	streams := r.all()
	// Each round halves one, so this many bring even the largest to the least.
	for range 16 * len(streams) {
		largest := slices.MaxFunc(streams, func(a, b *Stream) int {
			return cmp.Compare(a.bytes.Load(), b.bytes.Load())
		})
		if r.bytes.Load() <= limit/10*9 || largest.bytes.Load() <= leastBytes {
			return
		}
		largest.shrink(max(int(largest.bytes.Load()/2), leastBytes))
	}
}
