package main

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/panewire/panewire/controlmode"
	"github.com/panewire/panewire/controlmode/fault"
	"github.com/panewire/panewire/controlmode/stream"
	"github.com/panewire/panewire/controlmode/tmux"
	"github.com/panewire/panewire/controlmode/transcript"
)

// followAll returns what there is to tell of the wanted panes. One that cannot be followed is told of once.
func (f *feed) followAll(ctx context.Context, panes []tmux.Pane, first bool) (events []event, _ error) {
	reported := f.unfollowed
	f.unfollowed = map[string]bool{}
	for _, pane := range panes {
		if !f.wants(pane) || f.unfollowed[pane.ID] {
			continue
		}
		told, err := f.follow(ctx, pane.ID, !first)
		switch {
		case err == nil || errors.Is(err, fault.ErrNotFound):
			events = append(events, told...)
			continue
		case ctx.Err() != nil || first && len(f.wanted.Pane) > 0:
			return nil, err
		case !reported[pane.ID]:
			events = append(events, &gapEvent{f.header("gap", time.Time{}), 0, f.name(pane.ID), err.Error()})
		}
		f.unfollowed[pane.ID] = true
	}
	return events, nil
}

// wants leaves out our own pane unless it is asked for: its output would feed on itself.
func (f *feed) wants(pane tmux.Pane) bool {
	if len(f.wanted.Pane) > 0 {
		return slices.Contains(f.wanted.Pane, pane.ID)
	}
	return f.wanted.Output && !pane.Caller
}

// missesSplits reports that every pane is wanted and some session has only our own. That session
// may have no connection, and tmux tells no other of a split in it.
func (f *feed) missesSplits(panes []tmux.Pane) bool {
	if !f.wanted.Output || len(f.wanted.Pane) > 0 {
		return false
	}
	return slices.ContainsFunc(panes, func(own tmux.Pane) bool {
		return own.Caller && !slices.ContainsFunc(panes, func(p tmux.Pane) bool {
			return p.SessionID == own.SessionID && !p.Caller
		})
	})
}

// follow returns what there is to tell of the time when the pane was not followed.
func (f *feed) follow(ctx context.Context, id string, isNew bool) (events []event, _ error) {
	followed, err := f.server.Streams.Get(ctx, id)
	if err != nil {
		return nil, err
	}
	f.events.Add(followed, func(v stream.View) {
		if !isNew {
			return
		}
		earlier, partial := textSoFar(v)
		if partial || v.Status.Partial {
			events = append(events, &gapEvent{
				f.header("gap", time.Time{}), 0, f.name(id),
				"the pane printed more than was kept before it was followed",
			})
		}
		if earlier != "" {
			events = append(events, &outputEvent{f.header("output", time.Time{}), f.name(id), earlier, true})
		}
	})
	return events, nil
}

func textSoFar(v stream.View) (_ string, partial bool) {
	page := v.Text.Read(transcript.Query{})
	lines := page.Lines
	before, after := v.Text.CursorLine()
	switch n := len(lines); {
	case v.Text.Alternate():
		lines = append(lines, tmux.TrimRows(v.Screen())...)
	case n > 0 && before != "" && lines[n-1] == strings.TrimRight(before+after, " "):
		lines[n-1] = before + after
	default:
		lines = append(lines, "")
	}
	return strings.Join(lines, "\r\n"), page.MissedLines > 0
}

func (f *feed) output(output *controlmode.Output, at time.Time) error {
	whole, rest := splitUnfinishedRune(append(f.unfinished[output.Pane], output.Data...))
	if f.unfinished[output.Pane] = rest; rest == nil {
		delete(f.unfinished, output.Pane)
	}
	if len(whole) == 0 {
		return nil
	}
	return f.out.write(&outputEvent{f.header("output", at), f.name(output.Pane), string(whole), false})
}

func splitUnfinishedRune(data []byte) (whole, rest []byte) {
	for at := len(data) - 1; at >= max(len(data)-utf8.UTFMax+1, 0); at-- {
		if utf8.RuneStart(data[at]) && !utf8.FullRune(data[at:]) {
			return data[:at], slices.Clone(data[at:])
		}
	}
	return data, nil
}
