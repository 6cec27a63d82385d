package debugsock

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/panewire/panewire/controlmode"
	"github.com/panewire/panewire/controlmode/fault"
	"github.com/panewire/panewire/controlmode/live"
	"github.com/panewire/panewire/controlmode/secret"
	"github.com/panewire/panewire/controlmode/stream"
)

const (
	// listInterval catches what tmux never announces, such as a pane's command.
	listInterval = time.Second
	// retryInterval is longer, because asking a server that is not connected starts a process.
	retryInterval = 3 * time.Second
	stallLimit    = 2 * time.Second
	keptClosed    = 5
)

var paneFields = []string{
	"#{pane_id}", "#{session_id}", controlmode.Field("session_name"), "#{window_id}", "#{window_index}",
	controlmode.Field("window_name"), controlmode.Field("pane_current_command"), "#{pane_width}x#{pane_height}",
	"#{pane_dead}", "#{pane_dead_status}", "#{window_activity}", "#{?@panewire-paused,1,0}", "#{" + secret.Option + "}",
}

// branch is one tmux server in a viewer's tree. The viewer's mutex guards it.
type branch struct {
	server *live.Server // nil while the default socket cannot be located
	stop   context.CancelFunc
	listed Socket
	asked  time.Time // when the listing under way began
}

func socketKey(host, path string) string { return host + ":" + path }

func keyOf(server *live.Server) string { return socketKey(server.Host().Name(), server.SocketPath()) }

func labelOf(server *live.Server) string {
	if host := server.Host().Name(); host != "" {
		return host + ":" + server.SocketName()
	}
	return server.SocketName()
}

// locateDefault shows the default socket even if no call has named it yet.
func (v *viewer) locateDefault() {
	unlocated := &branch{listed: Socket{Name: "tmux", Default: true, State: Connecting}}
	v.mu.Lock()
	v.branches = slices.Insert(v.branches, 0, unlocated)
	v.mu.Unlock()
	for {
		server, err := v.defaultServer(v.ctx)
		if err == nil {
			v.addBranch(server, true)
			return
		}
		v.mu.Lock()
		unlocated.listed.State, unlocated.listed.Error = Failed, err.Error()
		v.mu.Unlock()
		if !pause(v.ctx, retryInterval, nil) {
			return
		}
	}
}

// addBranch gives a server a branch, and keeps that up to date for as long as the pool has the server.
// The default socket's takes the first place.
func (v *viewer) addBranch(server *live.Server, isDefault bool) {
	v.mu.Lock()
	defer v.mu.Unlock()
	at := slices.IndexFunc(v.branches, func(b *branch) bool { return b.server == server })
	if at >= 0 && !isDefault {
		return
	}
	if at >= 0 {
		v.branches[at].stop() // It was taken for another socket.
		v.branches = slices.Delete(v.branches, at, at+1)
	}
	ctx, stop := context.WithCancel(v.ctx)
	b := &branch{server: server, stop: stop}
	b.listed = Socket{
		Key: keyOf(server), Host: server.Host().Name(), Name: server.SocketName(), Default: isDefault,
		State: Connecting,
	}
	if isDefault {
		v.home, v.branches[0] = server, b
	} else {
		v.branches = append(v.branches, b)
	}
	v.spawn(&v.group, func() {
		defer stop()
		follower := server.Streams.NewFollower(0)
		defer follower.Close()
		// The rest gathers a burst of notifications into one listing, and spares a large tmux.
		for again := true; again && (isDefault || slices.Contains(v.pool.Servers(), server)); {
			took, interval := v.list(b)
			again = follower.Await(ctx, max(frameInterval, min(10*took, retryInterval)), interval)
		}
		v.mu.Lock()
		defer v.mu.Unlock()
		if ctx.Err() == nil {
			v.branches = slices.DeleteFunc(v.branches, func(other *branch) bool { return other == b })
		}
	})
}

// list reads a branch from tmux, and returns how long tmux took and when to ask again.
func (v *viewer) list(b *branch) (took, rest time.Duration) {
	began, wasConnected := time.Now(), b.server.Link.Connections() > 0
	v.mu.Lock()
	b.asked = began
	v.mu.Unlock()
	rows, err := v.query(v.ctx, b.server, controlmode.Cmd("list-panes", "-a", "-F", strings.Join(paneFields, "\t")))
	if v.ctx.Err() != nil {
		return 0, 0
	}
	if wasConnected && err == nil {
		took = time.Since(began)
	}
	panes := readPanes(b.server, rows)
	// Here and not in each frame, since a pane's state can take a moment to learn.
	var asking sync.WaitGroup
	for i := range panes {
		if stream := b.server.Streams.Followed(panes[i].ID); stream != nil && !stream.Behind() {
			v.spawn(&asking, func() { panes[i].Doing = v.doing(stream) })
		}
	}
	asking.Wait()

	defer nudge(v.ready)
	v.mu.Lock()
	defer v.mu.Unlock()
	v.sample.RoundTrip = max(v.sample.RoundTrip, took)
	b.asked, b.listed.Error, b.listed.Panes = time.Time{}, "", panes
	var refused *controlmode.CommandError
	switch {
	case len(panes) > 0:
		b.listed.State, b.listed.Version = Connected, b.server.Link.Version().String()
		return took, listInterval
	case errors.Is(err, errUnconnected):
		b.listed.State = Unconnected
	case errors.Is(err, fault.ErrNoServer):
		b.listed.State = NoServer
	case err == nil || errors.As(err, &refused) && b.server.Link.Connections() == 0:
		b.listed.State = NoSessions
	default:
		b.listed.State, b.listed.Error = Failed, err.Error()
	}
	return took, retryInterval
}

func readPanes(server *live.Server, rows []string) (panes []Pane) {
	for _, row := range rows {
		f := controlmode.SplitFields(row)
		if len(f) != len(paneFields) {
			continue
		}
		pane := Pane{
			ID: f[0], SessionID: f[1], SessionName: f[2], WindowID: f[3], WindowIndex: f[4], WindowName: f[5],
			Command: f[6], Size: f[7], Dead: f[8] == "1", TakenOver: f[11] == "1",
		}
		if status, err := strconv.Atoi(f[9]); err == nil {
			pane.ExitStatus = &status
		}
		if seconds, err := strconv.ParseInt(f[10], 10, 64); err == nil {
			pane.OutputAt = time.Unix(seconds, 0)
		}
		server.Streams.ReadSecrets(pane.ID, f[12])
		secrets := server.Streams.Secrets(pane.ID)
		pane.WindowName, pane.Command = secrets.RedactLabel(pane.WindowName), secrets.Redact(pane.Command)
		panes = append(panes, pane)
	}
	return panes
}

// tree is the latest listings with what the streams know now. It never asks tmux.
func (v *viewer) tree() (sockets []Socket) {
	v.mu.Lock()
	var branches []branch
	for _, b := range v.branches {
		branches = append(branches, *b)
	}
	v.mu.Unlock()
	for _, b := range branches {
		socket := b.listed
		if (socket.State == NoServer || socket.State == Connecting) && v.qualifies(b.server) &&
			len(b.server.Streams.All()) == 0 {
			continue // No agent has had a shell there.
		}
		if !b.asked.IsZero() && time.Since(b.asked) > stallLimit && socket.State != Failed {
			socket.State = Stalled
		}
		if b.server != nil {
			socket.Connections, socket.Panes = b.server.Link.Connections(), withStreams(b.server, socket.Panes)
		}
		if v.qualifies(b.server) {
			for i := range socket.Panes {
				p := &socket.Panes[i]
				p.ID, p.WindowID, p.SessionID = live.AgentsID(p.ID), live.AgentsID(p.WindowID),
					live.AgentsID(p.SessionID)
			}
		}
		sockets = append(sockets, socket)
	}
	return sockets
}

// qualifies reports whether a server's ids are shown with the agents' letter.
func (v *viewer) qualifies(server *live.Server) bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	return server != nil && server.IsAgents() && server != v.home
}

func withStreams(server *live.Server, listed []Pane) []Pane {
	panes := slices.Clone(listed)
	for i := range panes {
		if stream := server.Streams.Followed(panes[i].ID); stream != nil {
			panes[i].learn(stream)
		}
	}
	closed := slices.DeleteFunc(server.Streams.All(), func(s *stream.Stream) bool {
		return !s.Status().Gone || slices.ContainsFunc(listed, func(p Pane) bool { return p.ID == s.PaneID() })
	})
	slices.SortFunc(closed, func(a, b *stream.Stream) int {
		return cmp.Or(b.Status().DiedAt.Compare(a.Status().DiedAt), cmp.Compare(b.Serial(), a.Serial()))
	})
	for _, stream := range closed[:min(len(closed), keptClosed)] {
		pane := Pane{ID: stream.PaneID(), Closed: true}
		pane.learn(stream)
		panes = append(panes, pane)
	}
	return panes
}

func (p *Pane) learn(followed *stream.Stream) {
	followed.View(func(v stream.View) {
		p.Followed, p.Dead = true, p.Dead || v.Status.Dead
		p.ExitStatus = cmp.Or(v.Status.ExitStatus, p.ExitStatus)
		if !v.Status.OutputAt.IsZero() {
			p.OutputAt = v.Status.OutputAt.Truncate(time.Second) // or a flood would resend the tree in every frame
		}
		if n := len(v.Inputs); n > 0 {
			p.InputAt = v.Inputs[n-1].Time
		}
	})
}
