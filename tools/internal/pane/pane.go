package pane

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/panewire/panewire/controlmode/live"
	"github.com/panewire/panewire/controlmode/stream"
	"github.com/panewire/panewire/controlmode/transcript"
	"github.com/panewire/panewire/tools/internal/commands"
	"github.com/panewire/panewire/tools/internal/panestate"
	"github.com/panewire/panewire/tools/internal/screen"
	"github.com/panewire/panewire/tools/internal/shell"
)

// How much of the output before a command's end is searched for the echo of a control key.
const nearEnd, farFromEnd = 2 << 10, 64 << 10

// Pane is the owner of one followed pane.
type Pane struct {
	panes  *Panes
	stream *stream.Stream
	wake   chan struct{} // of the goroutine that tracks it

	recallingFar sync.Once
	savingFar    sync.Mutex // comes before mu

	mu       sync.Mutex
	machine  panestate.Machine
	result   panestate.Result
	seen     seen
	running  []*commands.Command
	process  *commands.Command // the last that was the pane's own process
	watchers []chan<- struct{}
	tracking bool
	lock     typingLock
	typedAt  time.Time // when it was last sent text with no Enter
	enters   panestate.Enters
	asked    int  // the shell about whose hooks tmux has been asked
	recalled bool // the command that ran before we followed it has a record
	launched launched
	gapped   bool              // output has been lost
	byPerson *panestate.Hosted // the shell as a person's latest command found it
	stopping *commands.Command // the one that the person is stopping
	judged   panestate.JudgedInput
	heldAt   time.Time // since when a command has kept other input waiting; zero if none does

	transferMark  string      // the last by which a transfer has asked for its script
	introducedAt  stream.Mark // where the output of a command that opens a shell ends
	lossCheckedAt time.Time   // the last loss of a far shell that a client has asked about
}

// seen is how much of the stream the machine has been told of.
type seen struct {
	pos    transcript.Pos
	status stream.Status
}

// ID is the pane's id, such as "%3".
func (p *Pane) ID() string { return p.stream.PaneID() }

// Stream is the pane's output.
func (p *Pane) Stream() *stream.Stream { return p.stream }

// Server is the tmux server that the pane belongs to.
func (p *Pane) Server() *live.Server { return live.ServerOf(p.stream) }

// Sync brings the pane up to date in one round trip.
func (p *Pane) Sync(ctx context.Context) error { return p.stream.Sync(ctx) }

// Outdated reports that another tmux server has since taken the pane's socket.
func (p *Pane) Outdated() bool { return p.stream.Outdated() }

// State is what the pane is doing, as far as is known without a sample.
func (p *Pane) State() (state panestate.State) {
	p.View(func(stream.View) { state = p.result.State })
	return state
}

// Status is what tmux and the wrapper have told of the pane's process.
func (p *Pane) Status() stream.Status {
	status := p.stream.Status()
	if status.Dead && status.ExitStatus == nil {
		p.View(func(v stream.View) { status = v.Status }) // The wrapper's last mark may not have been read.
	}
	return status
}

// View calls read with the machine and the commands up to date, and with both locks held.
func (p *Pane) View(read func(stream.View)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.stream.View(func(v stream.View) {
		p.observe(&v)
		read(v)
	})
}

// tell passes on a fact of this moment.
func (p *Pane) tell(fact panestate.Fact) {
	p.View(func(v stream.View) { p.step(&v, time.Now(), fact) })
}

// observe tells the machine what the stream has recorded since the last time.
func (p *Pane) observe(v *stream.View) {
	for _, mark := range v.TakeMarks() {
		p.observeMark(v, mark)
	}
	was, now := p.seen.status, v.Text.Now().Pos
	if known := !was.SeededAt.IsZero(); known && v.Status.PID != was.PID {
		p.step(v, time.Now(), panestate.Respawn{})
	} else if known && v.Text.GapSince(p.seen.pos) {
		p.gapped = true
		p.step(v, v.Status.SeededAt, panestate.Gap{})
		p.readStatusFiles()
	}
	if now != p.seen.pos || v.Status.PID != was.PID || !v.Status.OutputAt.Equal(was.OutputAt) {
		p.observeScreen(v)
	}
	if v.Status.Dead && p.result.State.Kind != panestate.Dead {
		p.step(v, time.Now(), panestate.Death{})
	}
	p.seen.pos, p.seen.status = now, v.Status
	for _, cmd := range p.running {
		cmd.KeepHead(v.Text)
	}
}

func (p *Pane) observeMark(v *stream.View, mark stream.Mark) {
	before := func(status int) string {
		if status == 130 {
			return recent(v.Text, mark.At.Pos, farFromEnd)
		}
		return recent(v.Text, mark.At.Pos, nearEnd)
	}
	o := panestate.Observation{Time: mark.Time, Pos: mark.At.Pos}
	if hook, ok := shell.ParseHookMark(mark.Payload); ok && hook.End {
		o.Fact = panestate.Hook{HookMark: hook, Recent: before(hook.Status)}
	} else if ok {
		above := v.Text.Read(transcript.Query{
			From: v.Text.CursorAt(mark.At.Pos - min(mark.At.Pos, nearEnd)), To: max(mark.At.Pos, 1), MaxLines: 3,
		})
		o.Fact = panestate.Hook{
			HookMark: hook, ID: commands.NewID(), Above: strings.TrimSpace(strings.Join(above.Lines, "\n")),
		}
	} else if notice, ok := shell.ParseNotice(mark.Payload); ok {
		o.Fact = panestate.Notice{Notice: notice}
	} else if identity, ok := shell.ParseIdentity(mark.Payload); ok {
		o.Fact, mark = panestate.Identified{Identity: identity}, p.introducedAt
	} else if id, status, end, ok := shell.ParseMark(mark.Payload); ok && end {
		o.Fact = panestate.Mark{ID: id, End: true, Status: status, Recent: before(status)}
	} else if ok {
		o.Fact = panestate.Mark{ID: id}
	} else {
		if strings.HasPrefix(mark.Payload, shell.TransferMark) {
			p.transferMark = mark.Payload
		}
		return
	}
	p.apply(v, o, &mark)
}

func (p *Pane) observeScreen(v *stream.View) {
	fact := panestate.Screen{Alternate: v.Text.Alternate(), Paste: v.Text.PasteMode()}
	fact.Width, _ = v.Text.Dimensions()
	fact.Before, fact.After = v.Text.CursorLine()
	fact.Drawn = fact.Alternate && (p.result.State.Screen.Drawn || screen.Since(v.Text.Screen(), 0) != nil)
	p.step(v, v.Status.OutputAt, fact)
}

func recent(text *transcript.Transcript, to, size transcript.Pos) string {
	from := to - min(to, size)
	data, start := text.Journal(nil, from, int(to-from))
	return string(data[:min(transcript.Pos(len(data)), to-min(to, start))])
}

func (p *Pane) step(v *stream.View, at time.Time, fact panestate.Fact) {
	p.apply(v, panestate.Observation{Time: at, Pos: v.Text.Now().Pos, Fact: fact}, nil)
}

// apply is the only caller of the machine. Mark is the one that the observation is about, or nil.
func (p *Pane) apply(v *stream.View, o panestate.Observation, mark *stream.Mark) {
	before := p.result
	p.result = p.machine.Step(o)
	if p.panes.Trace != nil {
		p.panes.Trace(o, p.result)
	}
	for _, event := range p.result.Events {
		p.record(v, o, event, mark)
	}
	p.lock.releaseIfStarted()
	was, is := before.State, p.result.State
	if len(is.Far.Levels) != len(was.Far.Levels) && !p.lossCheckedAt.Before(is.Far.Loss.At) {
		p.saveFar()
	}
	if len(p.result.Events) > 0 || is.Kind != was.Kind || is.Screen.Drawn != was.Screen.Drawn ||
		!is.SampledAt.Equal(was.SampledAt) || !is.SyncedAt.Equal(was.SyncedAt) {
		for _, wake := range p.watchers {
			signal(wake)
		}
	}
	at := p.result.SampleAt
	if p.tracking && (!p.needed() || !at.IsZero() && (before.SampleAt.IsZero() || at.Before(before.SampleAt))) {
		signal(p.wake)
	}
}

func signal(wake chan<- struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}

// watch has the pane sampled, and sends on wake when its state has changed, until stop is called.
func (p *Pane) watch(wake chan<- struct{}) (stop func()) {
	p.View(func(v stream.View) {
		p.watchers = append(p.watchers, wake)
		p.step(&v, time.Now(), panestate.Watch{On: true})
		p.startTracking()
	})
	return func() {
		p.View(func(v stream.View) {
			p.watchers = slices.DeleteFunc(p.watchers, func(other chan<- struct{}) bool { return other == wake })
			if len(p.watchers) == 0 {
				p.step(&v, time.Now(), panestate.Watch{})
			}
		})
	}
}

// needed leaves out a person's commands, whose marks can be read later, and which must not keep us connected.
func (p *Pane) needed() bool { return len(p.watchers) > 0 || p.runsAgents() }

// runsAgents reports that a command which a client has submitted runs. It is called with mu held.
func (p *Pane) runsAgents() bool {
	return slices.ContainsFunc(p.running, func(cmd *commands.Command) bool { return cmd.Client != 0 })
}

// startTracking is called with mu held.
func (p *Pane) startTracking() {
	if !p.tracking && p.needed() && p.panes.ctx.Err() == nil {
		p.tracking = true
		p.panes.workers.Go(p.track)
	}
}

// track keeps the machine up to date for as long as a command runs or a call waits.
func (p *Pane) track() {
	defer p.stream.Watch(p.wake)()
	ctx, cancel := context.WithCancel(p.panes.ctx)
	defer cancel()
	timer := time.NewTimer(time.Hour)
	defer timer.Stop()
	var sampling chan struct{} // nil unless a sample is under way
	for {
		var next panestate.Result
		var needed bool
		p.View(func(stream.View) {
			next, needed = p.result, p.needed()
			p.tracking = needed
		})
		switch left := time.Until(next.SampleAt); {
		case !needed:
			return
		case sampling != nil || next.SampleAt.IsZero():
			timer.Stop()
		case left > 0:
			timer.Reset(left)
		default:
			// Apart, since a slow sample must not delay a mark.
			done := make(chan struct{})
			sampling = done
			p.panes.workers.Go(func() {
				defer close(done)
				p.sample(ctx, sampleOptions{sync: next.Sync})
			})
		}
		select {
		case <-p.wake:
		case <-timer.C:
		case <-sampling:
			sampling = nil
		case <-ctx.Done():
			return
		}
	}
}
