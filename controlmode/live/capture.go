package live

import (
	"context"
	"errors"
	"strconv"
	"strings"

	"github.com/panewire/panewire/controlmode"
)

// CaptureOptions choose what Capture reads. The zero value is the visible screen, row by row.
type CaptureOptions struct {
	Start, End *int // rows; 0 is the top of the screen, and history is negative
	Join       bool // join wrapped rows
	Styles     bool // keep colours and attributes as escape sequences
}

// Capture reads a pane's screen from tmux, without trailing blank rows and without the pane's secrets.
func (s *Server) Capture(ctx context.Context, paneID string, options CaptureOptions) ([]string, error) {
	if err := checkID("pane_id", paneID, '%'); err != nil {
		return nil, err
	}
	stream := s.Followed(paneID)
	secret := stream != nil && stream.secrets.Load() != nil
	cmd := controlmode.Cmd("capture-pane", "-p", "-t", paneID)
	if options.Start != nil {
		cmd = append(cmd, "-S", strconv.Itoa(*options.Start))
	}
	if options.End != nil {
		cmd = append(cmd, "-E", strconv.Itoa(*options.End))
	}
	// A secret can be recognised across a wrap only when rows are joined.
	if options.Join || secret {
		cmd = append(cmd, "-J")
	}
	if options.Styles {
		cmd = append(cmd, "-e")
	}
	reply, err := s.query(ctx, "", cmd)
	if errors.Is(err, ErrNotFound) {
		return nil, paneNotFound(paneID)
	}
	if err != nil {
		return nil, err
	}
	lines := reply.Lines()
	if secret {
		stream.RedactLines(lines)
	}
	for i, line := range lines {
		lines[i] = strings.TrimRight(line, " ")
	}
	for len(lines) > 0 && lines[len(lines)-1] == "" {
		lines = lines[:len(lines)-1]
	}
	return lines, nil
}
