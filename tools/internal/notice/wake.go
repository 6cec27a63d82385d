package notice

import (
	"context"

	"github.com/panewire/panewire/tools/internal/pane"
)

// TakeToWake is Take for the notices that are worth waking an idle model for, and reports whether one may yet come.
//
// Each waking costs a turn. So it leaves out the jobs that the client has never dealt with, those that the person has
// stopped, and all but the first thing that a job does while it runs on.
func (r *Reader) TakeToWake(ctx context.Context, project func() string) (notices []Notice, expects bool) {
	ctx, cancel := context.WithTimeout(ctx, pane.LastSync)
	defer cancel()
	for _, w := range r.watches(project) {
		if end := w.cmd.End(); !r.started(w.cmd) || end != nil && end.StoppedByPerson() {
			continue
		}
		if expects = true; !w.mu.TryLock() {
			continue
		}
		if !w.woke || !w.cmd.Running() {
			if n, ok := r.examine(ctx, w); ok {
				notices, w.woke = append(notices, n), true
			}
		}
		w.mu.Unlock()
	}
	return notices, expects
}
