package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/panewire/panewire/controlmode"
	"github.com/panewire/panewire/controlmode/live"
	"github.com/panewire/panewire/controlmode/transcript"
)

// Nothing announces a tmux server, so while there is none it is looked for, less and less often.
const firstLook, slowestLook = 50 * time.Millisecond, time.Second

// feed writes the events of one server, and follows its panes.
type feed struct {
	server *live.Server
	out    *eventWriter
	wanted *eventsCommand
	sieve  sieve // belongs to distribute
	queue  controlmode.Bus[live.Event]
	events *controlmode.Subscription[live.Event]

	watching sync.WaitGroup

	state, reason string // as last written
	lookedAt      time.Time
	retry         time.Duration // until the next look that nothing prompts; 0 is never
	panes         map[string]*followedPane
	unfollowed    map[string]bool // the panes that the last look could not follow
}

type followedPane struct {
	stream   *live.Stream
	stop     func()
	seededAt time.Time
	partial  []byte // the start of a character
	closedAt time.Time

	// The output that was written as earlier also waits in the queue: all before coveredUntil, and perhaps one more.
	coveredUntil time.Time
	oneMore      bool
}

func newFeed(server *live.Server, out *eventWriter, wanted *eventsCommand) *feed {
	f := &feed{server: server, out: out, wanted: wanted, panes: map[string]*followedPane{}}
	f.sieve.sessions = map[string]*attachment{}
	f.events = f.queue.Subscribe(eventBacklog)
	return f
}

func (f *feed) header(kind string, at time.Time) serverHeader {
	return serverHeader{header{Type: kind, Time: at}, f.server.Host().Name()}
}

func (f *feed) run(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer f.watching.Wait()
	defer cancel()
	err := f.look(ctx)
	for err == nil && ctx.Err() == nil {
		err = f.step(ctx)
	}
	return err
}

func (f *feed) step(ctx context.Context) error {
	wait := ctx
	if f.retry > 0 {
		var cancel context.CancelFunc
		wait, cancel = context.WithDeadline(ctx, f.lookedAt.Add(f.retry))
		defer cancel()
		if wait.Err() != nil {
			return f.look(ctx)
		}
	}
	e, missed, err := f.events.Next(wait)
	if err != nil {
		return nil // It is time to look, or to end.
	}
	if missed > 0 {
		if err := f.gap(ctx, gapEvent{Missed: missed, Reason: "the reader fell behind"}); err != nil {
			return err
		}
	}
	switch wire := e.Wire.(type) {
	case nil:
		if err := f.setState("disconnected", "the connection ended"); err != nil {
			return err
		}
		return f.look(ctx)
	case *controlmode.Output:
		return f.output(wire, e.Time)
	case *controlmode.Gap:
		return f.gap(ctx, gapEvent{Reason: wire.Reason})
	case *controlmode.Continue:
		if pane := f.panes[wire.Pane]; pane != nil {
			return f.out.write(f.interruption(pane)...)
		}
		return nil
	}
	n, _ := notificationOf(e.Wire)
	err = f.out.write(&notificationEvent{f.header(n.kind, e.Time), n})
	if err == nil && n.mayBringPanes() && e.Time.After(f.lookedAt) {
		err = f.look(ctx)
	}
	return err
}

func (f *feed) gap(ctx context.Context, gap gapEvent) error {
	for _, pane := range f.panes {
		pane.partial, pane.oneMore = nil, false
	}
	gap.serverHeader = f.header("gap", time.Time{})
	if err := f.out.write(&gap); err != nil {
		return err
	}
	// Looking at once would make a feed that is behind fall further behind.
	if f.retry == 0 {
		f.retry = slowestLook
	}
	return ctx.Err()
}

func (f *feed) setState(state, reason string) error {
	if state == f.state && reason == f.reason {
		return nil
	}
	f.state, f.reason = state, reason
	return f.out.write(&connectionEvent{f.header("connection", time.Time{}), state, f.server.SocketPath(), reason})
}

// look connects if need be, and follows the panes that are new. What is wrong at the very first look is fatal.
func (f *feed) look(ctx context.Context) error {
	first := f.lookedAt.IsZero()
	f.lookedAt = time.Now()
	panes, err := f.server.Panes(ctx, "")
	if ctx.Err() != nil || first && err != nil && !errors.Is(err, live.ErrNoServer) {
		return errors.Join(err, ctx.Err())
	}
	f.forgetClosed()
	retry := min(max(2*f.retry, firstLook), slowestLook)
	if err != nil || len(panes) == 0 {
		f.retry, f.unfollowed = retry, nil
		if err != nil && !errors.Is(err, live.ErrNoServer) {
			return f.setState("disconnected", err.Error())
		}
		return f.setState("disconnected", "no tmux session is running")
	}
	for _, id := range f.wanted.Pane {
		if first && !slices.ContainsFunc(panes, func(p live.Pane) bool { return p.ID == id }) {
			return fmt.Errorf("pane %s does not exist; panewire call list_panes shows those that do", id)
		}
	}
	news, err := f.followAll(ctx, panes, first)
	if err != nil {
		return err
	}
	switch {
	case len(f.unfollowed) > 0:
		f.retry = retry
	case f.missesSplits(panes):
		f.retry = slowestLook
	default:
		f.retry = 0
	}
	// Whoever has read "connected" can rely on every pane being followed, or named by a gap that comes next.
	if err := f.setState("connected", ""); err != nil || len(news) == 0 {
		return err
	}
	return f.out.write(news...)
}

// followAll returns what there is to tell of the wanted panes. One that cannot be followed is told of once.
func (f *feed) followAll(ctx context.Context, panes []live.Pane, first bool) (news []event, _ error) {
	reported := f.unfollowed
	f.unfollowed = map[string]bool{}
	for _, pane := range panes {
		if !f.wants(pane) || f.unfollowed[pane.ID] {
			continue
		}
		told, err := f.follow(ctx, pane.ID, !first)
		switch {
		case err == nil || errors.Is(err, live.ErrNotFound):
			news = append(news, told...)
			continue
		case ctx.Err() != nil || first && len(f.wanted.Pane) > 0:
			return nil, err
		case !reported[pane.ID]:
			news = append(news, &gapEvent{f.header("gap", time.Time{}), 0, pane.ID, err.Error()})
		}
		f.unfollowed[pane.ID] = true
	}
	return news, nil
}

// wants leaves out our own pane unless it is asked for: its output would feed on itself.
func (f *feed) wants(pane live.Pane) bool {
	if len(f.wanted.Pane) > 0 {
		return slices.Contains(f.wanted.Pane, pane.ID)
	}
	return f.wanted.Output && !pane.Caller
}

// missesSplits reports that every pane is wanted and some session has only our own. That session
// may have no connection, and tmux tells no other of a split in it.
func (f *feed) missesSplits(panes []live.Pane) bool {
	if !f.wanted.Output || len(f.wanted.Pane) > 0 {
		return false
	}
	return slices.ContainsFunc(panes, func(own live.Pane) bool {
		return own.Caller && !slices.ContainsFunc(panes, func(p live.Pane) bool { return p.SessionID == own.SessionID && !p.Caller })
	})
}

// forgetClosed keeps a closed pane for a while, since its last output may still be in the queue.
func (f *feed) forgetClosed() {
	for id, pane := range f.panes {
		switch {
		case !pane.stream.Status().Gone:
		case pane.closedAt.IsZero():
			pane.closedAt = time.Now()
			pane.stop()
		case time.Since(pane.closedAt) > repeatWindow:
			delete(f.panes, id)
		}
	}
}

// follow returns what there is to tell of the time when the pane was not followed.
func (f *feed) follow(ctx context.Context, id string, isNew bool) ([]event, error) {
	stream, err := f.server.Stream(ctx, id)
	if err != nil {
		return nil, err
	}
	if known := f.panes[id]; known != nil {
		if known.stream == stream {
			return f.interruption(known), nil
		}
		known.stop()
	}
	pane := &followedPane{stream: stream, stop: f.watch(ctx, stream)}
	f.panes[id] = pane
	var earlier string
	var partial bool
	stream.View(func(v live.View) {
		if pane.seededAt = v.Status.SeededAt; isNew {
			earlier, partial = textSoFar(v)
			partial = partial || v.Status.Partial
			pane.coveredUntil, pane.oneMore = v.Status.OutputAt, v.Status.OutputAt.After(v.Status.SeededAt)
		}
	})
	var news []event
	if partial {
		news = append(news, &gapEvent{f.header("gap", time.Time{}), 0, id, "the pane printed more than was kept before it was followed"})
	}
	if earlier != "" {
		news = append(news, &outputEvent{f.header("output", time.Time{}), id, earlier, true})
	}
	return news, nil
}

// watch queues a Continue whenever the pane has been read from its screen again. No notification
// tells of every such loss, and the pane may never print again.
func (f *feed) watch(ctx context.Context, stream *live.Stream) (stop func()) {
	ctx, stop = context.WithCancel(ctx)
	wake := make(chan struct{}, 1)
	unwatch, seededAt := stream.Watch(wake, nil), stream.Status().SeededAt
	f.watching.Go(func() {
		defer unwatch()
		for {
			select {
			case <-ctx.Done():
				return
			case <-wake:
			}
			if latest := stream.Status().SeededAt; !latest.Equal(seededAt) {
				seededAt = latest
				f.queue.Publish(live.Event{Time: latest, Wire: &controlmode.Continue{Pane: stream.PaneID()}})
			}
		}
	})
	return stop
}

func textSoFar(v live.View) (_ string, partial bool) {
	page := v.Text.Read(transcript.Query{})
	lines := page.Lines
	before, after := v.Text.CursorLine()
	switch n := len(lines); {
	case v.Text.Alternate():
		lines = append(lines, live.TrimRows(v.Screen())...)
	case n > 0 && before != "" && lines[n-1] == strings.TrimRight(before+after, " "):
		lines[n-1] = before + after
	default:
		lines = append(lines, "")
	}
	return strings.Join(lines, "\r\n"), page.MissedLines > 0
}

// interruption tells of a pane whose screen had to be read again, as after a lost connection.
func (f *feed) interruption(pane *followedPane) []event {
	seededAt := pane.stream.Status().SeededAt
	if seededAt.Equal(pane.seededAt) {
		return nil
	}
	pane.seededAt, pane.partial = seededAt, nil
	return []event{&gapEvent{f.header("gap", time.Time{}), 0, pane.stream.PaneID(), "the pane's stream was interrupted"}}
}

func (f *feed) output(output *controlmode.Output, at time.Time) error {
	pane := f.panes[output.Pane]
	switch {
	case pane == nil || at.Before(pane.coveredUntil):
		return nil
	case pane.oneMore:
		pane.oneMore = false
		return nil
	}
	news := f.interruption(pane)
	var whole []byte
	if whole, pane.partial = splitUnfinishedRune(append(pane.partial, output.Data...)); len(whole) > 0 {
		news = append(news, &outputEvent{f.header("output", at), output.Pane, string(whole), false})
	}
	return f.out.write(news...)
}

func splitUnfinishedRune(data []byte) (whole, rest []byte) {
	for at := len(data) - 1; at >= max(len(data)-utf8.UTFMax+1, 0); at-- {
		if utf8.RuneStart(data[at]) && !utf8.FullRune(data[at:]) {
			return data[:at], slices.Clone(data[at:])
		}
	}
	return data, nil
}
