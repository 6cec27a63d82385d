package debugsock

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"net"
	"reflect"
	"runtime"
	"runtime/metrics"
	"slices"
	"sync"
	"time"

	"github.com/panewire/panewire/controlmode/live"
	"github.com/panewire/panewire/tools"
)

const (
	frameInterval  = 100 * time.Millisecond
	sampleInterval = time.Second
	// farewellLimit is how long an ending server waits for a viewer to take its last frame.
	farewellLimit = 100 * time.Millisecond
	longestWant   = 16 << 10
	keptSamples   = 600
)

// viewer is the server's side of one connection. Only send waits for the viewer, and only the tree
// and the text wait for tmux, so neither can hold up the rest.
type viewer struct {
	*Source
	ctx   context.Context
	group sync.WaitGroup
	ready chan struct{} // wakes send

	mu       sync.Mutex
	pending  Frame // bounded: state is replaced, and the oldest traffic and samples give way
	sample   Sample
	branches []*branch
	home     *live.Server // that of the default socket, once it is located
}

// shown is what a viewer has been sent.
type shown struct {
	info      *Info
	sockets   []Socket
	calls     callCursor
	questions []tools.Question
}

func (s *Source) serve(conn net.Conn) {
	ctx, cancel := context.WithCancel(s.ctx)
	v := &viewer{Source: s, ctx: ctx, ready: make(chan struct{}, 1)}
	defer v.group.Wait()
	defer conn.Close()
	defer cancel()
	context.AfterFunc(ctx, func() { _ = conn.SetDeadline(time.Now().Add(farewellLimit)) })

	info, out := s.info(), json.NewEncoder(conn)
	out.SetEscapeHTML(false)
	if out.Encode(Frame{Info: info}) != nil {
		return
	}
	wants := make(chan Want)
	s.spawn(&v.group, func() {
		defer cancel()
		v.receive(conn, wants)
	})
	// Whoever only asks who we are never gets further.
	select {
	case first := <-wants:
		defer s.pool.Hold()()
		defer s.approvals.Watch(v.ready)()
		v.start(first, wants)
		v.send(out, shown{info: info})
	case <-ctx.Done():
	}
}

func (v *viewer) receive(conn net.Conn, wants chan<- Want) {
	lines := bufio.NewScanner(conn)
	lines.Buffer(nil, longestWant)
	for lines.Scan() {
		var line viewerLine
		if json.Unmarshal(lines.Bytes(), &line) != nil {
			return
		}
		if line.Act != nil && line.Act.Order != nil {
			_ = json.NewEncoder(conn).Encode(Frame{Activity: new(v.obey(v.ctx, *line.Act.Order))})
			return
		} else if line.Act != nil {
			v.act(*line.Act)
			continue
		}
		select {
		case wants <- line.Want:
		case <-v.ctx.Done():
			return
		}
	}
}

func (v *viewer) act(act Act) {
	var err error
	switch server := v.server(act.Pause.Socket + act.Resume.Socket); {
	case act.Question != 0:
		v.approvals.Answer(act.Question, act.Answer)
	case server == nil:
		err = errors.New("that tmux is no longer in use")
	case act.Pause.Socket != "" && act.Pause.ID == "":
		err = errors.Join(v.pool.TakeOverAll(v.ctx), server.Tmux.TakeOver(v.ctx, ""))
	case act.Resume.Socket != "" && act.Resume.ID == "":
		err = errors.Join(v.pool.HandBackAll(v.ctx), server.Tmux.HandBack(v.ctx, ""))
	case act.Pause.Socket != "":
		err = server.Tmux.TakeOver(v.ctx, act.Pause.tmuxID())
	default:
		err = server.Tmux.HandBack(v.ctx, act.Resume.tmuxID())
	}
	if err != nil {
		v.mu.Lock()
		defer v.mu.Unlock()
		v.pending.Failure = err.Error()
	}
}

func (v *viewer) start(first Want, wants <-chan Want) {
	traffic := v.newTap()
	v.spawn(&v.group, func() { v.collect(traffic) })
	v.spawn(&v.group, v.locateDefault)
	v.spawn(&v.group, func() { v.showPanes(first, wants) })
}

func (v *viewer) send(out *json.Encoder, sent shown) {
	for last := false; ; last = !pause(v.ctx, frameInterval, v.ready) {
		frame := v.take(&sent)
		if !reflect.ValueOf(frame).IsZero() && out.Encode(frame) != nil || last {
			return
		}
	}
}

func (v *viewer) take(sent *shown) Frame {
	v.mu.Lock()
	frame := v.pending
	v.pending = Frame{}
	v.mu.Unlock()
	if info := v.info(); !reflect.DeepEqual(info, sent.info) {
		frame.Info, sent.info = info, info
	}
	if sockets := v.tree(); !reflect.DeepEqual(sockets, sent.sockets) {
		frame.Sockets, sent.sockets = sockets, sockets
	}
	if questions := v.approvals.Questions(); !slices.Equal(questions, sent.questions) {
		frame.Questions, sent.questions = &questions, questions
	}
	frame.Calls = v.calls.since(&sent.calls)
	return frame
}

// collect empties the bus at intervals, so that a flood does not wake a goroutine for each event.
func (v *viewer) collect(traffic *tap) {
	defer traffic.events.Close()
	endings, _ := v.calls.tally(0)
	for sampled := time.Now(); pause(v.ctx, frameInterval/2, nil); {
		for _, server := range v.pool.Servers() {
			v.addBranch(server, false)
		}
		traffic.drain()
		if now := time.Now(); now.Sub(sampled) >= sampleInterval {
			endings, sampled = v.closeSample(now.Sub(sampled), endings), now
		}
	}
}

func (v *viewer) closeSample(span time.Duration, endingsBefore uint64) (endings uint64) {
	endings, slowest := v.calls.tally(endingsBefore)
	heap := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(heap)

	v.mu.Lock()
	defer v.mu.Unlock()
	sample := v.sample
	sample.Span, sample.Calls, sample.SlowestCall = span, int(endings-endingsBefore), slowest
	sample.TranscriptBytes, sample.HeapBytes = v.pool.Streams.TranscriptBytes(), int64(heap[0].Value.Uint64())
	sample.Goroutines = runtime.NumGoroutine()
	v.sample = Sample{}
	v.pending.Samples = append(v.pending.Samples[max(0, len(v.pending.Samples)-keptSamples+1):], sample)
	return endings
}

func (v *viewer) server(key string) *live.Server {
	for _, server := range v.pool.Servers() {
		if keyOf(server) == key {
			return server
		}
	}
	return nil
}
