package panestate

import (
	"time"

	"github.com/panewire/panewire/controlmode/host"
	"github.com/panewire/panewire/controlmode/transcript"
)

// Machine follows one pane. The zero Machine is that of a local pane of which nothing is known.
type Machine struct {
	Sampling host.Sampling

	state    State
	events   []Event
	commands []*openCommand // those that have not ended, outermost first

	input     Input
	outputAt  time.Time
	changedAt time.Time // a sample that began before this tells nothing: input, a mark or a gap has come since
	watchedAt time.Time // zero while no call waits
	gapAt     time.Time
	leaving   bool // the innermost far shell has been asked to end

	prompts prompts
	samples samples
	hooked  []hooks
}

// prompts is what has been seen of the pane's prompts.
type prompts struct {
	empty     string     // an unusual one that is known to have nothing typed at it
	last      string     // the one at which the last command was typed
	shownBy   Foreground // the shell that was last seen at one
	pendingAt time.Time  // when a command ended, if no prompt or input has followed
	endPos    transcript.Pos
	marked    markedPrompt
}

// samples is what one sample needs to know of those before it.
type samples struct {
	triedAt     time.Time // when the last began, even if it told nothing
	failed      bool
	unconfirmed bool      // its finding needs one more
	kind        Kind      // what the processes alone showed
	since       time.Time // since when they have, in the same process
	activity    uint64
	stillSince  time.Time // since when activity has not changed
	starvation  Starvation
}

// Step applies an observation.
func (m *Machine) Step(o Observation) Result {
	m.events = nil
	if _, revives := o.Fact.(Respawn); revives || m.state.Kind != Dead {
		o.Fact.apply(m, o)
	} else if c, ok := o.Fact.(Submitted); ok {
		m.events = []Event{{ID: c.ID, Outcome: PaneDied}}
	}
	s := &m.state
	if s.Kind == "" {
		s.Kind = Running
	}
	s.Command, s.CommandAt = "", time.Time{}
	if running := func(c *openCommand) bool { return !c.isLevel() }; m.find(running) != nil {
		s.Command, s.CommandAt = m.innermost(running).ID, m.find(running).typedAt
	}
	m.locate()
	if s.Unechoed = (time.Time{}); m.outputAt.Before(m.input.Sent) {
		s.Unechoed = m.input.Sent
	}
	s.Hooked, s.Limits = false, ""
	if h := m.hooksOf(s.Foreground.PID); h != nil {
		s.Hooked, s.Limits = h.ready && !h.broken, h.limits
	}
	sync := m.samples.unconfirmed || m.Sampling.Lag > 0 || // A sample that lags is synced at no further cost.
		s.Kind == FullScreen && !m.watchedAt.IsZero() && !s.isSeenSilent()
	return Result{State: *s, Events: m.events, SampleAt: m.nextSample(), Sync: sync}
}

// guess sets the state after activity, which outdates the last sample.
func (m *Machine) guess(at time.Time, kind Kind) {
	s := &m.state
	switch {
	case s.Screen.Alternate && (kind == Running || kind == FullScreen):
		kind = FullScreen
	case s.Kind == Relay:
		kind = Relay
	case kind == FullScreen:
		kind = Running
	}
	s.Kind, s.Certain, s.ActiveAt = kind, false, latest(s.ActiveAt, at)
	s.Empty, s.Password, s.Reading, s.Blocked, s.Stuck = false, false, false, false, Stuck{}
	m.samples.stillSince, s.Far.Stranger = time.Time{}, false
}

func (f Screen) apply(m *Machine, o Observation) {
	s := &m.state
	entered := f.Alternate && !s.Screen.Alternate
	if entered {
		s.FullScreenAt = o.Time
	}
	changed := f.Alternate != s.Screen.Alternate
	s.Screen = f
	m.prompts.marked.learn(f, o)
	if !o.Time.After(m.outputAt) && !changed {
		return
	}
	m.outputAt = latest(m.outputAt, o.Time)
	if entered || s.Kind == Asking || s.Kind == "" {
		m.guess(o.Time, Running)
	} else {
		m.guess(o.Time, s.Kind)
	}
}

func (f Input) apply(m *Machine, o Observation) {
	if f.Quiet {
		return
	}
	m.state.Hosted.Ready, m.state.Hosted.Touched = false, true
	m.input, m.changedAt = f, latest(m.changedAt, o.Time)
	kind := m.state.Kind
	// What it caused may have been observed already.
	if f.Sent.After(m.prompts.pendingAt) {
		if m.prompts.pendingAt = (time.Time{}); f.Enter {
			kind = Running
		}
	}
	m.guess(o.Time, kind)
}

func (EmptyPrompt) apply(m *Machine, _ Observation) { m.prompts.empty = m.state.Screen.Before }

func (Gap) apply(m *Machine, o Observation) {
	m.prompts.marked = markedPrompt{}
	m.gapAt, m.changedAt, m.state.PromptFrom = o.Time, latest(m.changedAt, o.Time), 0
	hosted := &m.state.Hosted
	hosted.Ready, hosted.Saving, hosted.Saved = false, false, hosted.Saved+1
	if h := m.hooksOf(hosted.PID); h != nil && hosted.PID != 0 {
		h.ready = true // Its last end mark may be among what was lost.
	}
	for _, c := range m.commands {
		c.gap = true
	}
	m.guess(o.Time, m.state.Kind)
}

func (Death) apply(m *Machine, o Observation) {
	m.endFrom(0, o)
	m.state = State{
		Kind: Dead, Certain: true, Marked: m.state.Marked, Screen: m.state.Screen, ActiveAt: m.state.ActiveAt,
		Far: Far{Loss: m.state.Far.Loss},
	}
}

func (Respawn) apply(m *Machine, o Observation) {
	Death{}.apply(m, o)
	far := m.state.Far
	*m = Machine{
		Sampling: m.Sampling, events: m.events, watchedAt: m.watchedAt, changedAt: o.Time, outputAt: m.outputAt,
	}
	m.state.Far = far
	m.guess(o.Time, Running)
}

func (f Watch) apply(m *Machine, o Observation) {
	if m.watchedAt = (time.Time{}); f.On {
		m.watchedAt = o.Time
	}
}
