package live

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/panewire/panewire/controlmode"
	"github.com/panewire/panewire/controlmode/transcript"
)

// CaptureOptions choose what Capture reads. The zero value is the visible screen, row by row.
type CaptureOptions struct {
	Start, End *int // rows; 0 is the top of the screen, and history is negative
	Join       bool // join wrapped rows
}

// Check refuses rows that end before they start, which tmux would silently swap.
func (o CaptureOptions) Check() error {
	start := 0
	if o.Start != nil {
		start = *o.Start
	}
	if o.End != nil && *o.End < start {
		return invalid("the rows would end at %d, before their start at %d; 0 is the top of the screen and history is negative, "+
			"so give an earlier start or leave the end out", *o.End, start)
	}
	return nil
}

// Capture reads a pane's screen from tmux, without trailing blank rows and without the pane's secrets.
func (s *Server) Capture(ctx context.Context, paneID string, options CaptureOptions) ([]string, error) {
	if err := checkID("pane_id", paneID, '%'); err != nil {
		return nil, err
	}
	if err := options.Check(); err != nil {
		return nil, err
	}
	var flags []string
	if options.Join {
		flags = []string{"-J"}
	}
	_, rows, err := s.readRows(ctx, paneID, options, flags)
	return TrimRows(rows), err
}

// readRows is the one way in which rows leave tmux's screen. It returns the lines of the commands
// that go first, and the rows, masked together with those around them.
func (s *Server) readRows(ctx context.Context, paneID string, o CaptureOptions, flags []string, first ...controlmode.Command) (lines, rows []string, err error) {
	if err := s.Survey(ctx, paneID); err != nil {
		return nil, nil, err
	}
	capture := func(start, end int, flags ...string) controlmode.Command {
		return append(controlmode.Cmd("capture-pane", "-p", "-t", paneID, "-S", rowNumber(start), "-E", rowNumber(end)), flags...)
	}
	// Even in a pane of one column, so many rows hold enough of a secret to know it by.
	const reach = transcript.PieceBytes
	start, end := max(*cmp.Or(o.Start, new(0)), -math.MaxInt32), min(*cmp.Or(o.End, new(math.MaxInt16)), math.MaxInt16)
	cmds := append(slices.Clip(first),
		controlmode.Cmd("display-message", "-p", "-t", paneID, "#{history_size} #{pane_height} #{"+SecretsOption+"}"),
		capture(start-reach, start-1), capture(start, end, flags...))
	if o.End != nil {
		cmds = append(cmds, capture(end+1, end+reach))
	}
	reply, err := s.queryPane(ctx, paneID, cmds...)
	if err == nil {
		err = s.Survey(ctx, paneID) // The reply may have come from a new server.
	}
	if err != nil {
		return nil, nil, err
	}
	if len(reply.Blocks) < len(cmds) {
		return nil, nil, unreadable("the pane")
	}
	for _, block := range reply.Blocks[:len(first)] {
		lines = append(lines, block.Lines...)
	}
	blocks := append(reply.Blocks[len(first):len(cmds):len(cmds)], controlmode.Block{})
	joined := func(i int) string { return strings.Join(blocks[i].Lines, "") }
	var history, height int
	_, _ = fmt.Sscan(joined(0), &history, &height) // The capture reports a missing pane.
	s.ReadSecrets(paneID, joined(0))
	// tmux moves a row that does not exist to the nearest that does, so the rows around it were others.
	if height > 0 && (start >= height || end < -history) {
		row := min(max(start, -history), height-1)
		return s.readRows(ctx, paneID, CaptureOptions{Start: &row, End: &row}, flags, first...)
	}
	return lines, s.Secrets(paneID).RedactLines(joined(1), blocks[2].Lines, joined(3)), nil
}

// rowNumber keeps a row within what tmux parses. It takes any other for the default, silently.
func rowNumber(row int) string { return strconv.Itoa(min(max(row, -math.MaxInt32), math.MaxInt16)) }

// queryPane is query for commands that fail when the pane is missing.
func (s *Server) queryPane(ctx context.Context, paneID string, cmds ...controlmode.Command) (controlmode.Reply, error) {
	reply, err := s.query(ctx, cmds...)
	return reply, aboutPane(paneID, err)
}

func aboutPane(paneID string, err error) error {
	if errors.Is(err, ErrNotFound) {
		return paneNotFound(paneID)
	}
	return err
}

// TrimRows removes trailing spaces, in place, and trailing blank rows.
func TrimRows(rows []string) []string {
	for i, row := range rows {
		rows[i] = strings.TrimRight(row, " ")
	}
	for len(rows) > 0 && rows[len(rows)-1] == "" {
		rows = rows[:len(rows)-1]
	}
	return rows
}

// Snapshot is a pane and its screen at one moment.
type Snapshot struct {
	Pane
	CursorX, CursorY int
	Alternate        bool
	Mode             string // such as "copy-mode"; empty outside a mode
	Scroll           *int   // how far copy mode has scrolled up
	History          int
	CursorShown      bool
	// Mouse says that the program has asked for mouse reports, and the other two in which encoding.
	Mouse, MouseSGR, MouseUTF8 bool

	// StyledRows are all rows, with escape sequences and trailing spaces, and without secrets.
	StyledRows []string
}

var snapshotColumns = table[Snapshot]{
	number("cursor_x", func(s *Snapshot) *int { return &s.CursorX }),
	number("cursor_y", func(s *Snapshot) *int { return &s.CursorY }),
	flag("alternate_on", func(s *Snapshot) *bool { return &s.Alternate }),
	text("pane_mode", func(s *Snapshot) *string { return &s.Mode }),
	optional("scroll_position", func(s *Snapshot) **int { return &s.Scroll }),
	number("history_size", func(s *Snapshot) *int { return &s.History }),
	flag("cursor_flag", func(s *Snapshot) *bool { return &s.CursorShown }),
	flag("mouse_any_flag", func(s *Snapshot) *bool { return &s.Mouse }),
	flag("mouse_sgr_flag", func(s *Snapshot) *bool { return &s.MouseSGR }),
	flag("mouse_utf8_flag", func(s *Snapshot) *bool { return &s.MouseUTF8 }),
}

// Snapshot reads a pane in one round trip. tmux takes no output between the commands of one line.
func (s *Server) Snapshot(ctx context.Context, paneID string) (Snapshot, error) {
	if err := checkID("pane_id", paneID, '%'); err != nil {
		return Snapshot{}, err
	}
	lines, rows, err := s.readRows(ctx, paneID, CaptureOptions{}, []string{"-e", "-N"},
		controlmode.Cmd("display-message", "-p", "-t", paneID, snapshotColumns.format(true)),
		controlmode.Cmd("display-message", "-p", "-t", paneID, paneColumns.format(true)))
	if err != nil {
		return Snapshot{}, err
	}
	var shot Snapshot
	if len(lines) < 2 || !snapshotColumns.read(lines[0], &shot) || !paneColumns.read(lines[1], &shot.Pane) {
		return Snapshot{}, unreadable("the pane")
	}
	shot.Pane, shot.StyledRows = s.complete(ctx, shot.Pane)[0], rows
	return shot, nil
}

func unreadable(what string) error {
	return errors.New("tmux's description of " + what + " could not be read; try again")
}

// Expand has tmux expand a format for a pane, and returns the result exactly, unmasked.
// The format is trusted: one from outside can run programs and hang tmux. It
// must be fit to stand inside #{...}.
func (s *Server) Expand(ctx context.Context, paneID, format string) (string, error) {
	if err := checkID("pane_id", paneID, '%'); err != nil {
		return "", err
	}
	if err := spareSecrets(format); err != nil {
		return "", err
	}
	// tmux gives up on a format without an error, but then it does not expand the final dot.
	const dot = "#{a:46}"
	reply, err := s.queryPane(ctx, paneID, mustExist(paneID), AskSecrets(paneID),
		controlmode.Cmd("display-message", "-p", "-t", paneID, controlmode.Field(dot+format+dot)))
	if err != nil {
		return "", err
	}
	option, expanded, _ := strings.Cut(strings.Join(reply.Lines(), "\n"), "\n")
	s.ReadSecrets(paneID, option)
	result := controlmode.SplitFields(expanded)[0]
	if len(result) < 2 || !strings.HasSuffix(result, ".") {
		return "", invalid("tmux gave up on the format, which is too long or too slow for it; ask for less at a time")
	}
	return result[1 : len(result)-1], nil
}

// mustExist stops a line at a missing session, window or pane, which several commands would let pass.
func mustExist(id string) controlmode.Command { return controlmode.Cmd("has-session", "-t", id) }
