package pane

import (
	"errors"
	"hash/crc32"
	"strconv"
	"strings"

	"github.com/panewire/panewire/controlmode/transcript"
	"github.com/panewire/panewire/tools/internal/commands"
)

// Cursor writes a position in the pane as TAG.STREAM.POSITION.LINE.CHECK, in base 36.
func (p *Pane) Cursor(at transcript.Cursor) string {
	body := commands.ProcessTag()
	for _, n := range []uint64{p.stream.Serial(), uint64(at.Pos), at.Line} {
		body += "." + strconv.FormatUint(n, 36)
	}
	return body + "." + checksum(body)
}

func checksum(body string) string {
	return strconv.FormatUint(uint64(crc32.ChecksumIEEE([]byte(body))%(36*36*36)), 36)
}

// OpenCursor finds the pane and position that a cursor names.
func (ps *Panes) OpenCursor(cursor string) (*Pane, *transcript.Cursor, error) {
	parts := strings.Split(cursor, ".")
	if len(parts) != 5 || checksum(strings.Join(parts[:4], ".")) != parts[4] {
		return nil, nil, errors.New("the cursor is malformed; " +
			"pass one exactly as a tool returned it, or leave it out to start afresh")
	}
	if parts[0] != commands.ProcessTag() {
		return nil, nil, errors.New("the cursor " + commands.OtherProcess + "; leave it out to start afresh")
	}
	var numbers [3]uint64
	for i := range numbers {
		numbers[i], _ = strconv.ParseUint(parts[i+1], 36, 64) // Past the checksum, a bad number only names no stream.
	}
	stream := ps.Pool.Streams.BySerial(numbers[0])
	if stream == nil {
		return nil, nil, errors.New("the cursor's pane has closed and its text is no longer kept; " +
			"list_panes shows what exists")
	}
	return ps.Of(stream), &transcript.Cursor{Pos: transcript.Pos(numbers[1]), Line: numbers[2]}, nil
}
