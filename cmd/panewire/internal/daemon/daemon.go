package daemon

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/panewire/panewire/cmd/panewire/internal/daemon/sockdir"
	"github.com/panewire/panewire/cmd/panewire/internal/debugsock"
	"github.com/panewire/panewire/controlmode/host"
	"github.com/panewire/panewire/tools"
)

// listenerFD is where a front puts the socket for the daemon that it starts.
const listenerFD = 3

// Handler carries out a client's request, as the front's own process would have without a daemon.
type Handler func(context.Context, *Front) (tools.Result, error)

type daemon struct {
	version string
	started time.Time
	handle  Handler
	path    string
	socket  os.FileInfo
	stop    context.CancelFunc
	closed  chan struct{} // it has left tmux for good

	mu       sync.Mutex
	clients  []*Front // everyone who has been greeted
	lastCall time.Time
	ending   bool
	stoppers []*net.UnixConn   // they hear of the end as the process exits
	service  *tools.Service    // nil until the first client brings a configuration
	viewers  *debugsock.Source // likewise
}

// Run is the daemon that a front has started on the socket at path. It returns when nothing needs it, or ctx ends.
func Run(ctx context.Context, path, version string, handle Handler) error {
	inherited := os.NewFile(listenerFD, path)
	listener, err := net.FileListener(inherited)
	if err = errors.Join(err, inherited.Close()); err != nil {
		return fmt.Errorf("panewire starts the daemon itself, when it needs one: %w", err)
	}
	d := &daemon{version: version, started: time.Now(), handle: handle, path: path, closed: make(chan struct{})}
	d.socket, _ = os.Stat(path) // without one, it serves the front that is waiting and ends
	ctx, d.stop = context.WithCancel(ctx)
	defer d.stop()

	var serving, leaving sync.WaitGroup
	serving.Go(func() {
		socket := listener.(*net.UnixListener)
		for conn := sockdir.Accept(socket); conn != nil; conn = sockdir.Accept(socket) {
			if client := d.admit(conn); client != nil {
				serving.Add(1)
				leaving.Go(func() { client.run(ctx, serving.Done) })
			}
		}
	})
	for ticks := time.Tick(reviewInterval); ctx.Err() == nil; {
		select {
		case <-ticks:
			d.review()
		case <-ctx.Done():
		}
	}
	d.whileNobodyStarts(func() {
		if d.reachable() {
			_ = os.Remove(path)
		}
		_ = listener.Close()
	})
	serving.Wait()
	if d.service != nil {
		d.viewers.Close()
		d.service.Close()
	}
	d.whileNobodyStarts(func() {
		_, successor := os.Stat(path)
		if log, err := os.Stat(logOf(path)); err == nil && log.Size() == 0 && successor != nil {
			_ = os.Remove(logOf(path))
		}
	})
	close(d.closed)
	leaving.Wait()
	return nil
}

func (d *daemon) whileNobodyStarts(work func()) {
	defer host.Local().Lock(context.Background(), d.path)()
	work()
}

func (d *daemon) reachable() bool {
	now, err := os.Stat(d.path)
	return err == nil && os.SameFile(now, d.socket)
}

// admit hangs up on a front that comes too late, which then starts the next daemon.
func (d *daemon) admit(conn *net.UnixConn) *Front {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.ending {
		_ = conn.Close()
		return nil
	}
	client := &Front{daemon: d, conn: conn, replies: make(chan reply, logBacklog)}
	d.clients = append(d.clients, client)
	return client
}

func (d *daemon) dismiss(client *Front) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.clients = slices.DeleteFunc(d.clients, func(other *Front) bool { return other == client })
	if client.unwatch != nil {
		client.unwatch()
	}
	if client.Stay && client.service != nil {
		d.lastCall = time.Now()
	}
}

// review ends the daemon if nothing needs it.
func (d *daemon) review() (ending bool) {
	d.mu.Lock()
	now, service := demand{fronts: len(d.clients), sinceCall: time.Since(d.lastCall)}, d.service
	if now.fronts == 0 {
		if now.unreachable = !d.reachable(); service != nil {
			now.running = service.Running()
		}
	}
	ending = !now.needsDaemon()
	d.ending = d.ending || ending
	d.mu.Unlock()
	if ending {
		d.stop()
	}
	return ending
}

func (d *daemon) flush(ctx context.Context) {
	d.mu.Lock()
	service := d.service
	if d.mu.Unlock(); service != nil {
		service.Panes.Commands.Flush(ctx)
	}
}

func (d *daemon) status() Status {
	d.mu.Lock()
	defer d.mu.Unlock()
	status := Status{PID: os.Getpid(), Version: d.version, Started: d.started}
	if d.service != nil {
		status.Running = d.service.Running()
	}
	for _, c := range d.clients {
		if c.service != nil && c.Tool == "" {
			status.Clients = append(status.Clients, ClientStatus{
				PID: c.Caller.PID, Name: c.name, Dir: c.Caller.Dir, Safety: c.service.Config().Safety.String(),
			})
		}
	}
	return status
}

// open makes the service that all share. The key has seen to it that any client's configuration would make the same
// one. The caller holds mu.
func (d *daemon) open(config tools.Config) (err error) {
	config.Safety = tools.Readonly // it has no client of its own
	config.Live.Caller, config.Live.Log = nil, zerolog.New(sharedLog{d}).With().Timestamp().Logger()
	if d.service, err = tools.NewService(config); err == nil {
		d.viewers = debugsock.New(d.service, debugsock.Config{
			Version: d.version, Transport: "stdio", Log: config.Live.Log,
		})
	}
	return err
}

// sharedLog gives every front what the shared service logs. One that is not reading misses it.
type sharedLog struct{ *daemon }

func (l sharedLog) Write(line []byte) (int, error) { return l.WriteLevel(zerolog.NoLevel, line) }

func (l sharedLog) WriteLevel(level zerolog.Level, line []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, c := range l.clients {
		if c.service != nil {
			select {
			case c.replies <- reply{Log: slices.Clone(line), Level: level}:
			default:
			}
		}
	}
	return len(line), nil
}
