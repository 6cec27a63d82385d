package live

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/panewire/panewire/controlmode"
	"github.com/panewire/panewire/controlmode/host"
)

const (
	// longestRoundTrip keeps a tmux that was stopped from passing for a slow link.
	longestRoundTrip = 2 * time.Second
	loginShellTime   = 2 * time.Second
	maxLostClients   = 256
	// clientFormat tells a client from any later one with its process id.
	clientFormat = "#{client_pid} #{client_created} #{client_termname}"
	// endClients looks first, since --tmux-bin may run tmux where process ids mean other processes.
	endClients = `for pid; do case $(ps -ww -o args= -p "$pid") in *" -C attach-sessio "*) kill -s KILL "$pid" ;; esac; done`
)

// distance is what a Server knows of the ssh link to it. The zero value is ready.
type distance struct {
	mu        sync.Mutex
	roundTrip time.Duration
	lost      []string // clients whose connection broke, in clientFormat
}

// RoundTrip is how long tmux has lately taken to answer over ssh. It is 0 on this machine.
func (s *Server) RoundTrip() time.Duration {
	s.distance.mu.Lock()
	defer s.distance.mu.Unlock()
	return s.distance.roundTrip
}

// timeReply notes an answer to what was asked at asked. A slower one counts at once, a faster one by degrees.
func (s *Server) timeReply(asked time.Time) {
	if !s.machine.Remote() {
		return
	}
	s.distance.mu.Lock()
	defer s.distance.mu.Unlock()
	s.distance.roundTrip = max(min(time.Since(asked), longestRoundTrip), s.distance.roundTrip/2)
}

// timeToRun is what ssh may add to running programs one after another, each in a session that must be opened first.
func (s *Server) timeToRun(programs int) time.Duration {
	if !s.machine.Remote() {
		return 0
	}
	return time.Duration(programs) * (loginShellTime + 4*s.RoundTrip())
}

// explain names ssh as the cause of a connection's end, if it was.
func (s *Server) explain(err error) error {
	if !errors.Is(err, controlmode.ErrClosed) {
		return err
	}
	if cause := s.machine.Explain(err); errors.Is(cause, host.ErrLink) {
		return failure{cause, err}
	}
	return err
}

// noteLost remembers a far client that may not know that we have gone.
func (s *Server) noteLost(client string) {
	if !s.machine.Remote() || !strings.HasSuffix(client, " "+clientTerm) {
		return
	}
	d := &s.distance
	d.mu.Lock()
	defer d.mu.Unlock()
	d.lost = append(d.lost[max(0, len(d.lost)-maxLostClients+1):], client)
}

// endLostClients ends those that are still attached. sshd can take hours to give up a connection
// that went silent, and tmux meanwhile keeps output for its client and stalls panes on it.
// detach-client would wait for that output to be read.
func (s *Server) endLostClients(l *link) {
	s.distance.mu.Lock()
	lost := s.distance.lost
	s.distance.lost = nil
	s.distance.mu.Unlock()
	if len(lost) == 0 {
		return
	}
	s.pool.spawn(func() {
		// Their leaving is announced to all clients, hence the lock.
		if s.exclusively(s.pool.ctx, func(ctx context.Context) error { return l.endClients(ctx, lost) }) != nil {
			for _, client := range lost {
				s.noteLost(client)
			}
		}
	})
}

func (l *link) endClients(ctx context.Context, clients []string) error {
	reply, err := l.conn.Do(ctx, controlmode.Cmd("list-clients", "-F", clientFormat))
	var pids []string
	for _, client := range reply.Lines() {
		if pid, _, _ := strings.Cut(client, " "); slices.Contains(clients, client) {
			pids = append(pids, pid)
		}
	}
	if len(pids) > 0 {
		_, err = l.server.machine.run(ctx, nil, append([]string{"/bin/sh", "-c", endClients, "sh"}, pids...)...)
	}
	return err
}
