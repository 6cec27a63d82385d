package host

import (
	"context"
	"errors"
	"os"
	"sync"
	"syscall"
)

var (
	errOwnJob = errors.New("the job holds this very process; stop it from its own terminal")
	errNoJob  = errors.New("the job is empty; get one from Host.Job")
)

// Job is a foreground group and its descendants. Copies share what Signal and
// Alive learn, so a child stays a member after its parent has died.
type Job struct{ members *members }

type members struct {
	mu             sync.Mutex
	started        map[int]uint64
	group, session int // group is 0 once it has emptied: its id is then free again
}

// Job collects the foreground group of state and all its descendants, in any
// group. It refuses a job that holds our own process.
func (h *Host) Job(ctx context.Context, state State) (Job, error) {
	table, err := h.processes(ctx)
	if err != nil {
		return Job{}, err
	}
	m := &members{started: map[int]uint64{}}
	for _, p := range state.Group {
		m.started[p.PID] = p.Started
	}
	for _, e := range table {
		if m.holds(e) && e.Group == state.Leader.Group {
			m.group, m.session = e.Group, e.session
		}
	}
	if holdsUs(ctx, m.update(table)) {
		return Job{}, errOwnJob
	}
	return Job{m}, nil
}

// Signal sends sig to the job's living members and to what they have spawned
// since, and never to another process that has been given a member's id.
func (h *Host) Signal(ctx context.Context, job Job, sig syscall.Signal) error {
	alive, err := h.living(ctx, job)
	if err != nil || len(alive) == 0 {
		return err
	}
	if holdsUs(ctx, alive) {
		return errOwnJob
	}
	return h.signal(ctx, alive, sig)
}

// SignalProcess sends sig to one process, unless its id has gone to another.
func (h *Host) SignalProcess(ctx context.Context, p Process, sig syscall.Signal) error {
	return h.signal(ctx, []entry{{Process: p}}, sig)
}

// Alive lists the job's living members. A zombie is not alive.
func (h *Host) Alive(ctx context.Context, job Job) ([]Process, error) {
	alive, err := h.living(ctx, job)
	var processes []Process
	for _, e := range alive {
		processes = append(processes, e.Process)
	}
	return processes, err
}

func (h *Host) living(ctx context.Context, job Job) ([]entry, error) {
	if job.members == nil {
		return nil, errNoJob
	}
	job.members.mu.Lock()
	defer job.members.mu.Unlock()
	table, err := h.processes(ctx)
	if err != nil {
		return nil, err
	}
	return job.members.update(table), nil
}

func (m *members) holds(e entry) bool {
	started, ok := m.started[e.PID]
	return ok && started == e.Started
}

// update brings the membership up to date and returns the living, parents first.
func (m *members) update(table []entry) []entry {
	m.checkGroup(table)
	var queue, alive []entry
	offspring := map[int][]entry{}
	for _, e := range table {
		if m.holds(e) || m.inGroup(e) {
			queue = append(queue, e)
		} else {
			offspring[e.Parent] = append(offspring[e.Parent], e)
		}
	}
	clear(m.started)
	for i := 0; i < len(queue); i++ {
		e := queue[i]
		m.started[e.PID] = e.Started
		queue = append(queue, offspring[e.PID]...)
		if !e.dead {
			alive = append(alive, e)
		}
	}
	return alive
}

// inGroup finds orphans, whose parentage no longer shows where they came from.
func (m *members) inGroup(e entry) bool {
	return m.group > 0 && e.Group == m.group && e.session == m.session
}

// checkGroup forgets the group once it is empty or its id has a new owner.
func (m *members) checkGroup(table []entry) {
	occupied := false
	for _, e := range table {
		if e.PID == m.group && !m.holds(e) {
			m.group = 0
		}
		occupied = occupied || m.inGroup(e)
	}
	if !occupied {
		m.group = 0
	}
}

// holdsUs compares start times too, so it also serves an ssh host, which may be
// this very machine.
func holdsUs(ctx context.Context, job []entry) bool {
	for _, e := range job {
		if e.PID == os.Getpid() || e.PID == callerOf(ctx).pid() {
			self, err := readEntry(e.PID)
			return err != nil || self.Started == e.Started
		}
	}
	return false
}
