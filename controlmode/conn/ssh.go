package conn

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/panewire/panewire/controlmode"
	"github.com/panewire/panewire/controlmode/fault"
	"github.com/panewire/panewire/controlmode/host"
)

// RoundTrip is how long tmux has lately taken to answer over ssh. It is 0 on this machine.
func (l *Link) RoundTrip() time.Duration { return time.Duration(l.roundTrip.Load()) }

// TimeReply notes an answer to what was asked at asked. A slower one counts at once, a faster one by degrees.
func (l *Link) TimeReply(asked time.Time) {
	l.roundTrip.Store(int64(max(l.socket.Machine.NetworkTime(time.Since(asked)), l.RoundTrip()/2)))
}

// explain names ssh as the cause of a connection's end, if it was.
func (l *Link) explain(err error) error {
	if !errors.Is(err, controlmode.ErrClosed) {
		return err
	}
	if cause := l.socket.Machine.Explain(err); errors.Is(cause, host.ErrLink) {
		return fault.Mark(cause, err)
	}
	return err
}

const (
	maxLostClients = 256
	// clientFormat tells a client from any later one with its process id.
	clientFormat = "#{client_pid} #{client_created} #{client_termname}"
	// endClients looks first, since --tmux-bin may run tmux where process ids mean other processes.
	endClients = `for pid; do case $(ps -ww -o args= -p "$pid") in ` +
		`*" -C attach-sessio "*) kill -s KILL "$pid" ;; esac; done`
)

// lostClients are remote clients whose connection broke. The zero value is ready.
type lostClients struct {
	mu      sync.Mutex
	clients []string // in clientFormat
}

// noteLost remembers a client that may not know that we have gone, as happens behind ssh.
func (l *Link) noteLost(client string) {
	if !strings.HasSuffix(client, " "+ClientTerm) {
		return
	}
	d := &l.lost
	d.mu.Lock()
	defer d.mu.Unlock()
	d.clients = append(d.clients[max(0, len(d.clients)-maxLostClients+1):], client)
}

// endLostClients ends those that are still attached. sshd can take hours to give up a connection
// that went silent, and tmux meanwhile keeps output for its client and stalls panes on it.
// detach-client would wait for that output to be read.
func (l *Link) endLostClients(c *Connection) {
	l.lost.mu.Lock()
	lost := l.lost.clients
	l.lost.clients = nil
	l.lost.mu.Unlock()
	if len(lost) == 0 {
		return
	}
	l.workers.Go(func() {
		// Their leaving is announced to all clients, hence the lock.
		end := func(ctx context.Context) error { return c.endClients(ctx, lost) }
		if l.Exclusively(l.workers.Context(), end) != nil {
			for _, client := range lost {
				l.noteLost(client)
			}
		}
	})
}

func (c *Connection) endClients(ctx context.Context, clients []string) error {
	reply, err := c.Do(ctx, controlmode.Cmd("list-clients", "-F", clientFormat))
	var pids []string
	for _, client := range reply.Lines() {
		if pid, _, _ := strings.Cut(client, " "); slices.Contains(clients, client) {
			pids = append(pids, pid)
		}
	}
	if len(pids) > 0 {
		argv := append([]string{"/bin/sh", "-c", endClients, "sh"}, pids...)
		_, err = c.link.socket.Machine.RunBriefly(ctx, nil, argv...)
	}
	return err
}
