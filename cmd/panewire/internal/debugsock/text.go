package debugsock

import (
	"context"
	"reflect"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/panewire/panewire/controlmode"
	"github.com/panewire/panewire/controlmode/conn"
	"github.com/panewire/panewire/controlmode/live"
	"github.com/panewire/panewire/controlmode/stream"
	"github.com/panewire/panewire/controlmode/tmux"
	"github.com/panewire/panewire/controlmode/transcript"
)

const (
	// captureInterval paces the reading of a pane that is not followed, and so tells nothing of its output.
	captureInterval = 500 * time.Millisecond
	longestLine     = 8 << 10
)

var (
	liveTail    = transcript.Query{MaxLines: 200, MaxBytes: 64 << 10}
	historyTail = transcript.Query{MaxLines: 10000, MaxBytes: 1 << 20}
)

// showPanes serves each Want until the next.
func (v *viewer) showPanes(want Want, wants <-chan Want) {
	for v.ctx.Err() == nil {
		ctx, cancel := context.WithCancel(v.ctx)
		var showing sync.WaitGroup
		current := want
		v.spawn(&showing, func() { v.showPane(ctx, current) })
		select {
		case want = <-wants:
		case <-ctx.Done():
		}
		cancel()
		showing.Wait()
	}
}

func (v *viewer) showPane(ctx context.Context, want Want) {
	if want.Pane.ID == "" {
		return
	}
	server := v.server(want.Pane.Socket)
	if _, err := strconv.ParseUint(strings.TrimPrefix(want.Pane.tmuxID(), "%"), 10, 31); err != nil ||
		want.Pane.tmuxID()[0] != '%' || server == nil {
		v.offer(Text{Want: want, Error: "no such pane"})
		return
	}
	for ctx.Err() == nil {
		if v.config.Follow {
			_, _ = server.Streams.Get(ctx, want.Pane.tmuxID()) // reading the screen instead reports the same trouble
		}
		if stream := v.streamToShow(server, want); stream != nil {
			v.showStream(ctx, stream, want)
		} else {
			v.showScreen(ctx, server, want)
		}
		if want.History {
			return
		}
	}
}

// streamToShow is nil for a living pane of a server that is only visited, since watching it would keep that attached.
func (v *viewer) streamToShow(server *live.Server, want Want) *stream.Stream {
	stream := server.Streams.Followed(want.Pane.tmuxID())
	if stream != nil && !v.config.Follow && server.Link.Visited() && !stream.Status().Gone {
		return nil
	}
	return stream
}

func (v *viewer) offer(text Text) {
	for i, line := range text.Lines {
		if cut := len(line) - longestLine; cut > 0 {
			text.Lines[i] = "…" + strings.ToValidUTF8(line[cut:], "")
		}
	}
	v.mu.Lock()
	v.pending.Text = &text
	v.mu.Unlock()
	nudge(v.ready)
}

// showStream ends when the pane's id no longer names the stream.
func (v *viewer) showStream(ctx context.Context, stream *stream.Stream, want Want) {
	follower := live.ServerOf(stream).Streams.NewFollower(0)
	defer follower.Close()
	follower.Add(stream, nil)
	for live.ServerOf(stream).Streams.Followed(stream.PaneID()) == stream {
		v.offer(readStream(stream, want))
		if want.History || !follower.Await(ctx, frameInterval, retryInterval) {
			return
		}
	}
}

func readStream(followed *stream.Stream, want Want) Text {
	text, query := Text{Want: want, Kind: Transcript}, liveTail
	if want.History {
		query = historyTail
	}
	followed.View(func(v stream.View) {
		if v.Status.Trouble != nil {
			text.Error = v.Status.Trouble.Error()
		}
		if v.Text.Alternate() {
			text.Kind, text.Lines = Alternate, v.Screen()
			return
		}
		page := v.Text.Read(query)
		text.Lines, text.Earlier, text.Lost = page.Lines, page.OmittedLines, page.Missed
	})
	if text.Kind == Alternate {
		text.Lines = tmux.TrimRows(text.Lines)
	}
	return text
}

func (v *viewer) capture(ctx context.Context, server *live.Server, want Want) ([]string, error) {
	id, start := want.Pane.tmuxID(), 0
	if want.History {
		start = -2000
	}
	rows, err := v.query(ctx, server, stream.AskSecrets(id),
		controlmode.Cmd("capture-pane", "-p", "-J", "-t", id, "-S", strconv.Itoa(start)))
	if err == nil {
		err = server.Streams.Survey(conn.OnlyReading(ctx), id)
	}
	if err != nil || len(rows) == 0 {
		return nil, err
	}
	server.Streams.ReadSecrets(id, rows[0])
	return tmux.TrimRows(server.Streams.Secrets(id).RedactLines("", rows[1:], "")), nil
}

// showScreen ends when the pane has a stream to show.
func (v *viewer) showScreen(ctx context.Context, server *live.Server, want Want) {
	var sent Text
	for {
		rows, err := v.capture(ctx, server, want)
		if ctx.Err() != nil {
			return
		}
		text := Text{Want: want, Kind: Screen, Lines: rows}
		interval := captureInterval
		if err != nil {
			text.Error, interval = err.Error(), retryInterval
		}
		if !reflect.DeepEqual(text, sent) {
			v.offer(text)
			sent = text
		}
		if want.History || !pause(ctx, interval, nil) || v.streamToShow(server, want) != nil {
			return
		}
	}
}
