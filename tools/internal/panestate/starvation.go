package panestate

import (
	"time"

	"github.com/panewire/panewire/controlmode/host"
)

const (
	// StarvedLimit is how much longer than usual a wait lasts for processes that get no CPU.
	StarvedLimit = 5 * time.Second
	// answerCPU is more than a program needs to react to a key or a signal.
	answerCPU = 100 * time.Millisecond
)

// Starvation tells processes that a busy machine has yet to let react from those that compute.
// The zero value has seen nothing.
type Starvation struct {
	runnable bool
	cpu      time.Duration // what they had used when they were first seen to be
}

// Step reports that one of the processes is runnable, and that they have had little CPU since one first was.
func (s *Starvation) Step(processes []host.Process) (starved bool) {
	var now Starvation
	for _, p := range processes {
		now.runnable, now.cpu = now.runnable || p.Running || p.ThreadRunning, now.cpu+p.CPU
	}
	if !s.runnable || !now.runnable {
		*s = now
	}
	return now.runnable && now.cpu-s.cpu < answerCPU
}
