package tools

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"hash/crc32"
	"strconv"
	"strings"
	"sync"

	"github.com/panewire/panewire/controlmode/live"
	"github.com/panewire/panewire/controlmode/transcript"
)

// processTag starts every cursor and command id, because they mean nothing to another process.
var processTag = sync.OnceValue(func() string { return randomWord(4) })

const otherProcess = "was made by another panewire process, and does not carry over (each `panewire call` is a process of its own)"

func randomWord(length int) string { return strings.ToLower(rand.Text()[:length]) }

// cursorFor writes a place in a pane as TAG.STREAM.POSITION.LINE.CHECK, in base 36.
func cursorFor(stream *live.Stream, at transcript.Cursor) string {
	body := processTag()
	for _, n := range []uint64{stream.Serial(), uint64(at.Pos), at.Line} {
		body += "." + strconv.FormatUint(n, 36)
	}
	return body + "." + checksum(body)
}

func checksum(body string) string {
	return strconv.FormatUint(uint64(crc32.ChecksumIEEE([]byte(body))%(36*36*36)), 36)
}

// openCursor finds the pane and place that a cursor names.
func (c *call) openCursor(cursor string) (*live.Stream, transcript.Cursor, error) {
	parts := strings.Split(cursor, ".")
	if len(parts) != 5 || checksum(strings.Join(parts[:4], ".")) != parts[4] {
		return nil, transcript.Cursor{}, errors.New("the cursor is malformed; pass one exactly as a tool returned it, or leave it out to start afresh")
	}
	if parts[0] != processTag() {
		return nil, transcript.Cursor{}, errors.New("the cursor " + otherProcess + "; leave it out to start afresh")
	}
	var numbers [3]uint64
	for i := range numbers {
		numbers[i], _ = strconv.ParseUint(parts[i+1], 36, 64) // Past the checksum, a bad number only names no stream.
	}
	stream := c.service.pool.StreamBySerial(numbers[0])
	if stream == nil {
		return nil, transcript.Cursor{}, errors.New("the cursor's pane has closed and its text is no longer kept; list_panes shows what exists")
	}
	return stream, transcript.Cursor{Pos: transcript.Pos(numbers[1]), Line: numbers[2]}, nil
}

// resume brings a known pane up to date, and checks it against any pane that the arguments name.
// What is "the cursor" or "the command".
func (c *call) resume(ctx context.Context, what string, stream *live.Stream, args paneArgs) error {
	if err := stream.Server().AwaitAnswer(ctx, c.arrived()); err != nil {
		return err
	}
	if err := stream.Sync(ctx); err != nil {
		return err
	}
	if stream.Outdated() {
		return fmt.Errorf("%s is from an earlier tmux server, whose panes are gone; leave it out to start afresh", what)
	}
	server := stream.Server()
	if args.serverArgs != (serverArgs{}) {
		named, err := c.server(ctx, args.serverArgs)
		if err != nil {
			return err
		}
		if named != server {
			return fmt.Errorf("%s belongs to another pane, %s on socket %s; leave it out, or name that socket",
				what, stream.PaneID(), server.SocketName())
		}
	}
	if args.target() == (live.Target{}) {
		return nil
	}
	id, err := server.PaneID(ctx, args.target())
	if err == nil && id != stream.PaneID() {
		err = fmt.Errorf("%s belongs to another pane, %s and not %s; leave it out to start afresh in %s", what, stream.PaneID(), id, id)
	}
	return err
}
