package live

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
)

const (
	// maxRetired is how many closed panes keep their transcript, for their last words.
	maxRetired = 128
	// leastBytes is what trimming leaves to a transcript.
	leastBytes = 16 << 10
)

// registry knows every stream of a Pool, and keeps their transcripts within the total bound.
type registry struct {
	limit    int64
	bytes    atomic.Int64
	trimming sync.Mutex

	mu       sync.Mutex
	serial   uint64
	bySerial map[uint64]*Stream
	retired  []*Stream
}

// StreamBySerial returns the stream with that [Stream.Serial], or nil if it has been dropped.
func (p *Pool) StreamBySerial(serial uint64) *Stream {
	p.streams.mu.Lock()
	defer p.streams.mu.Unlock()
	return p.streams.bySerial[serial]
}

// TranscriptBytes is the memory that all transcripts hold.
func (p *Pool) TranscriptBytes() int64 { return p.streams.bytes.Load() }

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
	s := stream.server
	s.pool.vault.forget(func(key paneKey) bool { return key == paneKey{s, stream.epoch, stream.id} })
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.streams[stream.id] == stream {
		delete(s.streams, stream.id)
	}
}

func (r *registry) all() []*Stream {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Collect(maps.Values(r.bySerial))
}

// trim halves the largest transcripts until a tenth of the bound is free, so
// that a flood takes from floods and not from quiet panes.
func (r *registry) trim() {
	if r.bytes.Load() <= r.limit || !r.trimming.TryLock() {
		return
	}
	defer r.trimming.Unlock()
	streams := r.all()
	// Each round halves one, so this many bring even the largest to the least.
	for range 16 * len(streams) {
		largest := slices.MaxFunc(streams, func(a, b *Stream) int { return cmp.Compare(a.bytes.Load(), b.bytes.Load()) })
		if r.bytes.Load() <= r.limit/10*9 || largest.bytes.Load() <= leastBytes {
			return
		}
		largest.shrink(max(int(largest.bytes.Load()/2), leastBytes))
	}
}
