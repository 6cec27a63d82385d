package pane

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/panewire/panewire/controlmode/stream"
	"github.com/panewire/panewire/controlmode/tmux"
	"github.com/panewire/panewire/tools/internal/commands"
	"github.com/panewire/panewire/tools/internal/cut"
	"github.com/panewire/panewire/tools/internal/panestate"
	"github.com/panewire/panewire/tools/internal/shell"
)

// The pane options in which a shell's hooks leave what happened before we followed the pane.
const hooksOption, commandOption, endOption = "@panewire-hooks", "@panewire-command", "@panewire-end"

// recallHistory is how many rows of tmux's history are searched for a command.
const recallHistory = 10000

// recallHooks asks tmux, once for each shell that has printed no mark, whether it has hooks. It reports that it has.
func (p *Pane) recallHooks(ctx context.Context, s panestate.State) (hooked bool) {
	p.mu.Lock()
	known := p.asked == s.Foreground.PID
	p.asked = s.Foreground.PID
	p.mu.Unlock()
	if known || s.Hooked || !s.Foreground.Dialect.HasHooks() {
		return false
	}
	text, _ := p.Server().Tmux.Expand(ctx, p.ID(), "#{"+hooksOption+"}") // Without an answer, the wrapper serves.
	mark, ok := shell.ParseHookMark(text)
	if !ok || mark.PID != s.Foreground.PID {
		return false
	}
	p.tell(panestate.Hook{HookMark: mark})
	return p.State().Hooked
}

// History is the commands of some panes.
type History struct {
	Commands []*commands.Command // newest first
	// For one pane: no shell there marks its commands; or one runs that began before any mark was seen.
	Unmarked bool
	Unlisted string
}

// History brings a pane's commands up to date and returns them. If p is nil, it returns those of every followed pane.
func (ps *Panes) History(ctx context.Context, p *Pane) (out History, err error) {
	if p == nil {
		for _, server := range ps.Pool.Servers() {
			for _, stream := range server.Streams.All() {
				ps.Of(stream).State()
			}
		}
		out.Commands = ps.Commands.List(func(*commands.Command) bool { return true })
	} else {
		if err := p.Sync(ctx); err != nil {
			return out, err
		}
		inPane := func(cmd *commands.Command) bool { return cmd.Stream == p.stream }
		s := p.Current()
		if s.Kind != panestate.Dead {
			anyEnded := slices.ContainsFunc(ps.Commands.List(inPane),
				func(cmd *commands.Command) bool { return cmd.End() != nil })
			marked, err := p.recallCommand(ctx, !anyEnded)
			if out.Unmarked = !s.Marked && !marked; err != nil {
				return out, err
			}
		}
		if s.Command == "" && s.Certain && s.Kind != panestate.Prompt && s.Kind != panestate.Dead {
			out.Unlisted = p.job(s.Foreground)
		}
		out.Commands = ps.Commands.List(inPane)
	}
	// The marks of a person's commands may have been read late.
	slices.SortStableFunc(out.Commands, func(a, b *commands.Command) int { return b.Began.Compare(a.Began) })
	return out, nil
}

// recallCommand reports whether the pane has hooks and, if wanted,
// records the last command that they have left with tmux.
func (p *Pane) recallCommand(ctx context.Context, wanted bool) (marked bool, err error) {
	const format = "#{" + hooksOption + "}\t" +
		"#{" + endOption + "} #{history_size} #{cursor_y} #{pane_width}\t" +
		"#{" + commandOption + "}"
	text, err := p.Server().Tmux.Expand(ctx, p.ID(), format)
	fields := strings.SplitN(text+"\t\t", "\t", 4)
	mark, ok := shell.ParseHookMark(strings.TrimSuffix(fields[2], "."))
	if err != nil || !ok || !wanted {
		return fields[0] != "", err
	}
	var then, now struct{ history, row, column, width int }
	// What is missing fails the test below.
	_, _ = fmt.Sscan(fields[1], &then.history, &then.row, &then.column, &then.width, &now.history, &now.row, &now.width)
	// After a resize or once history has been cut, the place where it ended is lost.
	end := then.history + then.row - now.history
	located := then.width == now.width && then.history <= now.history && end <= now.row
	var lines []string
	if located {
		if then.column == 0 {
			end--
		}
		lines, err = p.Server().Tmux.Capture(ctx, p.ID(), tmux.CaptureOptions{
			Start: new(min(-recallHistory, end)), End: &end, Join: true,
		})
		if err != nil {
			return true, err
		}
	}
	command, output, whole := panestate.LastCommand(lines, mark.Text, then.column)
	p.View(func(v stream.View) {
		if p.recalled {
			return
		}
		cmd := &commands.Command{
			ID: commands.NewID(), Stream: p.stream, Text: p.recordedText(command), ByPerson: true, Within: cut.Default,
		}
		cmd.Start(v.Text.Now())
		end := commands.End{
			Event:  panestate.Event{Outcome: panestate.Exited, Status: &mark.Status},
			Cutoff: commands.Recalled(v.Text.Now(), output),
		}
		if end.Note = "Its output is from tmux's history."; !whole {
			end.Note, end.Output.Missed = "Some or all of its output could not be found in tmux's history.", true
		}
		if mark.Status == 130 {
			end.Outcome = panestate.Interrupted
		}
		cmd.Finish(v.Text, end)
		p.panes.Commands.Add(cmd)
		p.recalled = true
	})
	return true, nil
}
