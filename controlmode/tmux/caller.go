package tmux

import (
	"context"
	"slices"

	"github.com/panewire/panewire/controlmode/fault"
	"github.com/panewire/panewire/controlmode/host"
	"github.com/panewire/panewire/controlmode/stream"
)

// callerTest knows the caller's own pane. The processes of shared may have started the caller too.
func (s *Commands) callerTest(ctx context.Context) (seemsOurs func(Pane) bool, shared func() []int) {
	m := s.socket.Machine
	c, serverPID := m.CallerOf(ctx), s.link.PID()
	return func(pane Pane) bool { return host.Own(m.Host, c.RunsIn(serverPID, pane.ID, pane.PID)) },
		func() []int { return host.Own(m.Host, c.SharedLauncher()) }
}

// IsCaller reports whether the process's own caller is known to run inside a pane.
func (s *Commands) IsCaller(pane *stream.Stream) bool {
	return s.complete(context.Background(), Pane{ID: pane.PaneID(), PID: pane.Status().PID})[0].Caller
}

// SpareCaller refuses an action that would end one of panes,
// if the caller or the program that started it may run there.
func (s *Commands) SpareCaller(ctx context.Context, action string, panes ...Pane) error {
	seemsOurs, sharedLauncher := s.callerTest(ctx)
	shared := sharedLauncher()
	for _, pane := range panes {
		if slices.Contains(shared, pane.PID) {
			return fault.Invalid("refusing to %s: pane %s runs the same program as panewire's host, "+
				"and may be the caller's own; if that is meant, the person can do it in tmux", action, pane.ID)
		}
		if seemsOurs(pane) {
			return fault.Invalid("refusing to %s: panewire itself runs in pane %s (is_caller); "+
				"if that is meant, the person can do it in tmux", action, pane.ID)
		}
	}
	return nil
}
