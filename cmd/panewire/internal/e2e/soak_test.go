package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/panewire/panewire/cmd/panewire/internal/debugsock"
	"github.com/panewire/panewire/controlmode/tmuxtest"
)

// TestSoak runs for PANEWIRE_SOAK on 200 panes, or else briefly on a few.
func TestSoak(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	span, panes := 3*time.Second, 12
	if given := os.Getenv("PANEWIRE_SOAK"); given != "" {
		var err error
		span, err = time.ParseDuration(given)
		check(t, err)
		panes = 200
	}
	s := newSoak(t, panes)
	gauge := watchUsage(s.terminal)

	// Transcripts and the lists of what has finished grow to their bounds, so the first third does not count.
	var thirds [3]usage
	for i := range thirds {
		for end := time.Now().Add(span / 3); time.Now().Before(end); {
			s.round()
		}
		thirds[i] = gauge.read()
		t.Logf("after %d calls: %+v", s.lastID, thirds[i])
	}
	if first, last := thirds[0], thirds[2]; last.goroutines > first.goroutines+8 || last.descriptors > first.descriptors+2 ||
		last.heap > first.heap*3/2+8<<20 || last.transcripts > soakTranscriptBytes {
		t.Fatalf("usage grew from %+v to %+v", first, last)
	}
	if pid := s.tmux.PID(); pid != s.tmuxPID {
		t.Fatalf("tmux was process %d and is now %d", s.tmuxPID, pid)
	}
}

const soakTranscriptBytes = 8 << 20

var soakFlags = []string{"--safety", "destructive", "--transcript-total-bytes", fmt.Sprint(soakTranscriptBytes)}

type soak struct {
	*terminal
	random  *rand.Rand
	panes   []string
	tmuxPID int
}

func newSoak(t *testing.T, panes int) *soak {
	tmux := tmuxtest.New(t, "set -g remain-on-exit off")
	s := &soak{random: rand.New(rand.NewPCG(1, 1))}
	for n := range panes {
		if session := fmt.Sprint("s", n%4); n < 4 {
			s.panes = append(s.panes, tmux.Session(session))
		} else {
			s.panes = append(s.panes, addWindow(tmux, session))
		}
	}
	s.tmuxPID = tmux.PID()
	s.terminal = &terminal{start(t, tmux, soakFlags...), tmux, s.panes[0]}
	for _, pane := range s.panes {
		tmux.WaitFor(pane, "$")
		s.in(pane).run("true").want("exit_status", 0)
	}
	return s
}

// round makes calls of every kind, and leaves tmux with the panes that it had.
func (s *soak) round() {
	order := s.random.Perm(len(s.panes))
	pane := func(i int) *terminal { return s.in(s.panes[order[i]]) }
	word := fmt.Sprint("w", s.random.Uint32())

	abandoned := pane(0).arm(args{"patterns": "never"})
	wait := pane(1).arm(args{"patterns": word})
	flood := s.async("run_command", pane(2).at(args{"command": "seq 3000", "max_lines": 1}))
	reads := []*pending{
		s.async("list_panes", nil), s.async("search_panes", args{"pattern": word, "session_name": "s0"}),
		s.async("snapshot_pane", pane(3).at(nil)), s.async("capture_since", pane(4).at(args{"grep": "99"})),
	}
	pane(1).run("echo "+word).want("output", []string{word})
	s.call("paste_text", pane(5).at(args{"text": "echo $((6 * 7))" + word}))
	s.call("send_and_wait", pane(5).at(args{"keys": "Enter", "patterns": "42" + word})).want("found", true)
	pane(6).neverSees("never")
	s.fail("capture_pane", args{"pane_id": "%999999"}, "%999999")
	wait.result().want("found", true)
	flood.result().want("exit_status", 0, "output", []string{"3000"})
	abandoned.cancel()
	for _, read := range reads {
		read.result()
	}

	job := s.call("start_process", args{"session_name": word, "command": "echo up; exec cat", "patterns": "up"}).str("pane_id")
	s.call("interrupt", args{"pane_id": job}).want("stopped", true)
	s.call("kill_session", args{"session_name": word})
	s.call("respawn_pane", pane(7).at(nil))
	pane(7).run("exit_status=0").want("exit_status", 0)
	s.visit(pane(8).pane, word)
}

// visit has another client of the daemon run a command, and leave or be killed in the middle of a wait.
func (s *soak) visit(pane, word string) {
	visitor := &terminal{start(s.t, s.tmux, soakFlags...), s.tmux, pane}
	id := visitor.run("echo " + word).str("command_id")
	visitor.arm(args{"patterns": "never"})
	visitor.signal([]os.Signal{os.Interrupt, os.Kill}[s.random.IntN(2)])
	visitor.wait()
	s.call("wait_for_command", args{"command_id": id}).want("output", []string{word})
}

// usage is what panewire holds between rounds.
type usage struct {
	heap, transcripts       int64 // heap does not count the transcripts
	goroutines, descriptors int
}

// usageGauge reads the samples that panewire gives a viewer each second.
type usageGauge struct {
	term    *terminal
	mu      sync.Mutex
	samples []debugsock.Sample
}

func watchUsage(term *terminal) *usageGauge {
	g, viewer := &usageGauge{term: term}, term.view()
	var reading sync.WaitGroup
	reading.Go(func() {
		for frame, err := viewer.Next(); err == nil; frame, err = viewer.Next() {
			g.mu.Lock()
			g.samples = append(g.samples, frame.Samples...)
			g.mu.Unlock()
		}
	})
	term.t.Cleanup(func() {
		viewer.Close()
		reading.Wait()
	})
	return g
}

func (g *usageGauge) taken() []debugsock.Sample {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.Clone(g.samples)
}

// read waits for a sample with no call in flight. Garbage counts as heap until it is collected, so that is the least since the last reading.
func (g *usageGauge) read() usage {
	busy := len(g.taken())
	tmuxtest.Eventually(g.term.t, "a sample at rest", func() bool {
		return slices.ContainsFunc(g.taken()[busy:], func(s debugsock.Sample) bool { return s.Calls == 0 })
	})
	g.mu.Lock()
	defer g.mu.Unlock()
	last := g.samples[len(g.samples)-1]
	now := usage{heap: last.HeapBytes, transcripts: last.TranscriptBytes, goroutines: last.Goroutines}
	for _, sample := range g.samples {
		now.heap = min(now.heap, sample.HeapBytes-sample.TranscriptBytes)
	}
	for minute := range slices.Chunk(g.samples, 60) {
		least := last.HeapBytes
		for _, sample := range minute {
			least = min(least, sample.HeapBytes-sample.TranscriptBytes)
		}
		g.term.t.Logf("least heap in %d s: %.2f MB", len(minute), float64(least)/1e6)
	}
	g.samples = nil
	open, _ := os.ReadDir(fmt.Sprintf("/proc/%d/fd", g.term.worker())) // Only Linux tells.
	now.descriptors = len(open)
	return now
}

func TestAPaneThatClosesWithItsConnectionIsFreed(t *testing.T) {
	t.Parallel()
	term := openTerminal(t, "", "--safety", "destructive")
	term.works()
	gauge := watchUsage(term)
	before := gauge.read().goroutines
	for range 20 {
		term.in(term.call("create_session", args{"session_name": "brief"}).str("active_pane_id")).keys("")
		term.call("kill_session", args{"session_name": "brief"})
	}
	tmuxtest.Eventually(t, "their goroutines have ended", func() bool { return gauge.read().goroutines < before+10 })
}
