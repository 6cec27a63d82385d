package main

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/panewire/panewire/controlmode"
	"github.com/panewire/panewire/controlmode/live"
	"github.com/panewire/panewire/controlmode/transcript"
)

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
