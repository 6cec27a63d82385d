package pane

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/panewire/panewire/controlmode/stream"
	"github.com/panewire/panewire/tools/internal/panestate"
	"github.com/panewire/panewire/tools/internal/shell"
)

// filterTime is how long a shell gets to set up its history's filter.
const filterTime = 10 * time.Second

// throughRead is the way that works in any shell.
const throughRead = "Run `read -r VALUE` there, send the secret as its answer, and use \"$VALUE\""

func (p *Pane) historyError(why, next string) error {
	return fmt.Errorf("the secret was not sent: in pane %s %s, so it could reach a shell's history file. %s",
		p.ID(), why, next)
}

// keepUnrecorded prepares a pane for secret text, so that no shell's history file gets it, or refuses it.
func (a *Agent) keepUnrecorded(ctx context.Context, p *Pane, input stream.Input) error {
	options := sampleOptions{sync: true, name: true}
	s, err := p.sampleUntil(ctx, options, p.promptLimit(), panestate.Sampled.ShowsWhoReads)
	if err != nil {
		return fmt.Errorf("nothing was sent: %w", err)
	}
	switch s.HistoryRisk(input.Text, p.Status().PID) {
	case panestate.RiskUnread:
		return p.historyError("no program reads yet", "Wait until one asks for it")
	case panestate.RiskUnknownShell:
		return p.historyError("the shell cannot be told what to leave out", throughRead)
	case panestate.RiskSeveralLines:
		return p.historyError("the command would have several lines", "Send it as one line. Or: "+throughRead)
	case panestate.RiskAtPrompt:
		return a.openUnrecordedLine(ctx, p, s.State, input)
	}
	return nil
}

// openUnrecordedLine leaves the prompt's line open with [shell.Unrecorded], and then what the client had put there.
func (a *Agent) openUnrecordedLine(ctx context.Context, p *Pane, s panestate.State, input stream.Input) error {
	if _, _, err := a.awaitLine(ctx, p, input); err != nil {
		return err
	}
	line, begun := a.positionIn(p).line, ""
	if typed := s.Screen.AfterSign(); line.Open && !s.Empty {
		if a.positionIn(p).filtered == s.Foreground.PID && strings.HasPrefix(typed, shell.Unrecorded) {
			return nil
		}
		begun = line.Text
		if begun == "" || !strings.HasSuffix(s.Screen.Before, begun) || typed != begun || !s.Screen.NothingAfter() {
			return p.historyError("a line is already begun",
				"Clear it with C-c, and send its start as plain text with enter: false")
		}
		erase := slices.Repeat([]string{"BSpace"}, utf8.RuneCountInString(begun))
		if _, err := a.Send(ctx, p, stream.Input{Keys: erase}); err != nil {
			return err
		}
	}
	if filter := shell.HistoryFilter(s.Foreground.Dialect); filter != "" {
		extendTimeout(ctx)
		deadline := time.Now().Add(filterTime)
		cmd, err := a.Submit(ctx, p, Request{
			Text: filter, MaxLines: 1, SuppressHistory: true, Deadline: deadline, Yield: func() {},
		})
		if err == nil {
			_, err = p.await(ctx, time.Until(deadline), func(panestate.State) bool { return cmd.End() != nil })
		}
		var report Report
		if err == nil {
			report = a.Report(cmd, "", false)
		}
		if report.Status == nil || *report.Status != 0 || cmd.Subshell {
			if begun != "" {
				err = errors.Join(err, errors.New("the start of the line that you had sent was taken back"))
			}
			return errors.Join(p.historyError("the shell could not be told what to leave out", throughRead), err)
		}
	}
	extendTimeout(ctx)
	if _, err := p.settle(ctx, panestate.BusyGrace); err != nil {
		return err
	}
	_, err := a.Send(ctx, p, stream.Input{Text: shell.Unrecorded + strings.TrimLeft(begun, " ")})
	a.update(p, func(at *position) { at.filtered = s.Foreground.PID })
	if err == nil {
		_, err = p.awaitEcho(ctx, true)
	}
	return err
}

// withholdAnswer hides what is typed at the cursor's line,
// if that asks for a credential or always is set, and reports whether it does.
func (p *Pane) withholdAnswer(s panestate.State, always bool) bool {
	prompt, credential := panestate.Question(s.Screen.Before)
	asks := (always || credential && s.Kind != panestate.Prompt) &&
		(s.Kind != panestate.Running || s.Reading || always && prompt != "")
	if asks && !s.Password && s.Kind != panestate.Dead {
		p.stream.WithholdAnswer(prompt)
	}
	return asks
}
