package pane

import (
	"cmp"
	"fmt"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/panewire/panewire/controlmode/stream"
	"github.com/panewire/panewire/controlmode/transcript"
	"github.com/panewire/panewire/tools/internal/commands"
	"github.com/panewire/panewire/tools/internal/cut"
	"github.com/panewire/panewire/tools/internal/panestate"
)

// record writes a command's start or end into its record. Mark is the one that it came with, or nil.
func (p *Pane) record(v *stream.View, o panestate.Observation, event panestate.Event, mark *stream.Mark) {
	byAgent := event.Outcome == "" && p.enters.Start(o.Time, event.Text)
	if event.Found {
		found := &commands.Command{
			ID: event.ID, Stream: p.stream, Text: p.recordedText(event.Text),
			Host: p.result.State.Far.Host, ByPerson: !byAgent, Began: o.Time, Within: cut.Default,
		}
		if p.running = append(p.running, found); found.ByPerson {
			p.byPerson = new(p.result.State.Hosted)
		}
		p.panes.Commands.Add(found)
	}
	at := slices.IndexFunc(p.running, func(cmd *commands.Command) bool { return cmd.ID == event.ID })
	cmd := p.running[at]
	if event.Outcome == "" {
		if cmd.Start(mark.At); cmd.Process {
			v.ReportWrapped()
		}
		return
	}
	p.running = slices.Delete(p.running, at, at+1)
	if mark == nil {
		mark = &stream.Mark{At: v.Text.Now(), Unsettled: v.Text.Unsettled()}
	}
	if cmd.Process && event.Status != nil && v.Status.PID == p.seen.status.PID {
		v.ReportExit(*event.Status)
		v.Status.Dead, v.Status.ExitStatus = true, event.Status
	}
	end := commands.End{
		Event: event, Cutoff: cmd.CutoffAt(mark.At, mark.Unsettled, event.AtPrompt), Time: o.Time,
		Note: cmp.Or(p.farNote(cmd, event), endNote(cmd, event, v.Status, v.Status.PID != p.seen.status.PID)),
	}
	if p.stopping == cmd {
		end.Note, p.stopping = commands.StoppedNote, nil
	}
	if hook, ok := o.Fact.(panestate.Hook); ok && cmd.Client == 0 && event.Status != nil {
		end.Text = p.recordedText(hook.Text)
	}
	// A prompt may have several lines. Most line editors ask for pastes before they draw it.
	count, from := v.Text.PastesSince(cmd.Span(v.Text, transcript.Cursor{}, &end.Cutoff).From.Pos)
	if event.AtPrompt && count > 0 && v.Text.PasteMode() {
		end.Cutoff = end.EndingAt(from)
	}
	if cmd.Finish(v.Text, end); cmd.Process {
		p.process = cmd
	}
}

// recordedText is a command's text as its record keeps it.
func (p *Pane) recordedText(text string) string {
	return commands.Shorten(p.redact(cut.First(text, 64<<10)))
}

func (p *Pane) redact(line string) string {
	return p.stream.Secrets().RedactLines("", []string{line}, "")[0]
}

const serverGoneNote = "Its tmux server has ended, and took any last output with it. " +
	"A new server gives the same ids to other panes."

func endNote(cmd *commands.Command, e panestate.Event, status stream.Status, respawned bool) string {
	switch {
	case e.Suspended && e.Outcome == panestate.Exited:
		return "Its output shows ^Z. If someone pressed that, a part of it is only suspended; run jobs to see."
	case e.Suspended:
		return "Its job was suspended with Ctrl-Z and has not ended; run fg to resume it."
	case e.Signalled && e.Status != nil && !cmd.Process:
		return "interrupt ended a job of it with a signal. " +
			"The shell then ran whatever followed, and the status is that of the last part."
	case e.LostShell:
		return "The command ended its shell, and with that its background jobs."
	case e.Crashed != 0:
		// A shell without job control does not announce it, as bash -c would.
		signal := syscall.Signal(e.Crashed - 128)
		return fmt.Sprintf("A part of it ended with status %d, which stands for %s (%v).",
			e.Crashed, unix.SignalName(signal), signal)
	case e.Unstarted:
		return "The shell gave a new prompt without marking the command's start, so it may not have run; " +
			"the output includes its echo."
	case e.Outcome == panestate.Unknown:
		return "The shell is back at its prompt, but the command's end was not seen, so its status is unknown. " +
			"It was not run again."
	case e.Outcome != panestate.PaneDied:
		return ""
	case status.ServerGone:
		return serverGoneNote
	case respawned:
		return "The pane was respawned, so the last lines may be those of its new process."
	case cmd.Process:
		return "The command's pane closed before its exit status was seen, and its last output may be missing."
	case !status.Dead:
		return "The shell that ran it has ended; the pane is back in the shell around it."
	}
	return "The pane's shell has ended, and tmux may have dropped its last output."
}
