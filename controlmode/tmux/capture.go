package tmux

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/panewire/panewire/controlmode"
	"github.com/panewire/panewire/controlmode/conn"
	"github.com/panewire/panewire/controlmode/fault"
	"github.com/panewire/panewire/controlmode/parse"
	"github.com/panewire/panewire/controlmode/secret"
	"github.com/panewire/panewire/controlmode/stream"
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
		return fault.Invalid("the rows would end at %d, before their start at %d; "+
			"0 is the top of the screen and history is negative, so give an earlier start or leave the end out",
			*o.End, start)
	}
	return nil
}

// Capture reads a pane's screen from tmux, without trailing blank rows and without the pane's secrets.
func (s *Commands) Capture(ctx context.Context, paneID string, options CaptureOptions) ([]string, error) {
	if err := parse.CheckID("pane_id", paneID, '%'); err != nil {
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
func (s *Commands) readRows(
	ctx context.Context, paneID string, o CaptureOptions, flags []string, first ...controlmode.Command,
) (lines, rows []string, err error) {
	if err := s.streams.Survey(ctx, paneID); err != nil {
		return nil, nil, err
	}
	capture := func(start, end int, flags ...string) controlmode.Command {
		cmd := controlmode.Cmd("capture-pane", "-p", "-t", paneID, "-S", rowNumber(start), "-E", rowNumber(end))
		return append(cmd, flags...)
	}
	// Even in a pane of one column, so many rows hold enough of a secret to know it by.
	const reach = transcript.PieceBytes
	start, end := max(*cmp.Or(o.Start, new(0)), -math.MaxInt32), min(*cmp.Or(o.End, new(math.MaxInt16)), math.MaxInt16)
	cmds := append(slices.Clip(first),
		conn.Display(paneID, "#{history_size} #{pane_height} #{"+secret.Option+"}"),
		capture(start-reach, start-1), capture(start, end, flags...))
	if o.End != nil {
		cmds = append(cmds, capture(end+1, end+reach))
	}
	reply, err := s.link.QueryPane(ctx, paneID, cmds...)
	if err == nil {
		err = s.streams.Survey(ctx, paneID) // The reply may have come from a new server.
	}
	if err != nil {
		return nil, nil, err
	}
	if len(reply.Blocks) < len(cmds) {
		return nil, nil, fault.Unreadable("the pane")
	}
	for _, block := range reply.Blocks[:len(first)] {
		lines = append(lines, block.Lines...)
	}
	blocks := append(reply.Blocks[len(first):len(cmds):len(cmds)], controlmode.Block{})
	joined := func(i int) string { return strings.Join(blocks[i].Lines, "") }
	var history, height int
	_, _ = fmt.Sscan(joined(0), &history, &height) // The capture reports a missing pane.
	s.streams.ReadSecrets(paneID, joined(0))
	// tmux moves a row that does not exist to the nearest that does, so the rows around it were others.
	if height > 0 && (start >= height || end < -history) {
		row := min(max(start, -history), height-1)
		return s.readRows(ctx, paneID, CaptureOptions{Start: &row, End: &row}, flags, first...)
	}
	return lines, s.streams.Secrets(paneID).RedactLines(joined(1), blocks[2].Lines, joined(3)), nil
}

// rowNumber keeps a row within what tmux parses. It takes any other for the default, silently.
func rowNumber(row int) string { return strconv.Itoa(min(max(row, -math.MaxInt32), math.MaxInt16)) }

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

var snapshotColumns = parse.Table[Snapshot]{
	parse.Number("cursor_x", func(s *Snapshot) *int { return &s.CursorX }),
	parse.Number("cursor_y", func(s *Snapshot) *int { return &s.CursorY }),
	parse.Flag("alternate_on", func(s *Snapshot) *bool { return &s.Alternate }),
	parse.Text("pane_mode", func(s *Snapshot) *string { return &s.Mode }),
	parse.Optional("scroll_position", func(s *Snapshot) **int { return &s.Scroll }),
	parse.Number("history_size", func(s *Snapshot) *int { return &s.History }),
	parse.Flag("cursor_flag", func(s *Snapshot) *bool { return &s.CursorShown }),
	parse.Flag("mouse_any_flag", func(s *Snapshot) *bool { return &s.Mouse }),
	parse.Flag("mouse_sgr_flag", func(s *Snapshot) *bool { return &s.MouseSGR }),
	parse.Flag("mouse_utf8_flag", func(s *Snapshot) *bool { return &s.MouseUTF8 }),
}

// Snapshot reads a pane in one round trip. tmux takes no output between the commands of one line.
func (s *Commands) Snapshot(ctx context.Context, paneID string) (Snapshot, error) {
	if err := parse.CheckID("pane_id", paneID, '%'); err != nil {
		return Snapshot{}, err
	}
	lines, rows, err := s.readRows(ctx, paneID, CaptureOptions{}, []string{"-e", "-N"},
		conn.Display(paneID, snapshotColumns.Format(true)),
		conn.Display(paneID, paneColumns.Format(true)))
	if err != nil {
		return Snapshot{}, err
	}
	var shot Snapshot
	if len(lines) < 2 || !snapshotColumns.Read(lines[0], &shot) || !paneColumns.Read(lines[1], &shot.Pane) {
		return Snapshot{}, fault.Unreadable("the pane")
	}
	shot.Pane, shot.StyledRows = s.complete(ctx, shot.Pane)[0], rows
	return shot, nil
}

// Expand has tmux expand a format for a pane, and returns the result exactly, unmasked.
// The format is trusted: one from outside can run programs and hang tmux. It
// must be fit to stand inside #{...}.
func (s *Commands) Expand(ctx context.Context, paneID, format string) (string, error) {
	if err := parse.CheckID("pane_id", paneID, '%'); err != nil {
		return "", err
	}
	if err := secret.CheckNotMentioned(format); err != nil {
		return "", err
	}
	// tmux gives up on a format without an error, but then it does not expand the final dot.
	const dot = "#{a:46}"
	reply, err := s.link.QueryPane(ctx, paneID, conn.MustExist(paneID), stream.AskSecrets(paneID),
		conn.Display(paneID, controlmode.Field(dot+format+dot)))
	if err != nil {
		return "", err
	}
	option, expanded, _ := strings.Cut(strings.Join(reply.Lines(), "\n"), "\n")
	s.streams.ReadSecrets(paneID, option)
	result := controlmode.SplitFields(expanded)[0]
	if len(result) < 2 || !strings.HasSuffix(result, ".") {
		return "", fault.Invalid("tmux gave up on the format, which is too long or too slow for it; " +
			"ask for less at a time")
	}
	return result[1 : len(result)-1], nil
}
