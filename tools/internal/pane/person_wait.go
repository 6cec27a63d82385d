package pane

import (
	"bytes"
	"context"
	"time"

	"github.com/panewire/panewire/controlmode/stream"
	"github.com/panewire/panewire/controlmode/transcript"
	"github.com/panewire/panewire/tools/internal/commands"
	"github.com/panewire/panewire/tools/internal/cut"
	"github.com/panewire/panewire/tools/internal/panestate"
	"github.com/panewire/panewire/tools/internal/screen"
)

// personWait is a client's wait for a person in one pane. It outlives a timeout.
type personWait struct {
	panestate.PersonWait
	from    transcript.Cursor
	anchor  *Anchor           // the client's when it began; input or a hit since then makes it stale
	command *commands.Command // the one that needs them, or nil
	counted transcript.Pos
	lines   int

	withheld bool // an answer has been made a secret
}

// PersonResult is what followed a person's answer.
type PersonResult struct {
	Outcome   panestate.Outcome
	CommandID string
	Status    *int
	Lines     []string
	Omitted   cut.Omitted
	Screen    []string // if the pane needs more input
	Note      string
}

// AwaitPerson waits until a person has answered the pane's program, and goes on where the client's last such wait
// timed out. Unless they have answered already it calls summon, which reports whether anybody can have heard.
// With secret, what they type is withheld whatever the prompt asks for.
func (a *Agent) AwaitPerson(
	ctx context.Context, p *Pane, deadline time.Time, secret bool, summon func() (bool, error),
) (PersonResult, error) {
	_, err := p.sampleUntil(ctx, sampleOptions{sync: true, name: true}, panestate.Silence,
		func(s panestate.Sampled) bool { return s.IsSettled() && !s.SampledAt.Before(s.ActiveAt) })
	if err != nil {
		return PersonResult{}, err
	}
	h := a.personWaitIn(p)
	out := PersonResult{Outcome: panestate.TimedOut}
	check := func(final bool) (done bool, again time.Duration) {
		var s panestate.State
		p.View(func(v stream.View) { s = p.result.State; h.count(v.Text) })
		if h.command != nil && h.command.End() != nil {
			return true, 0
		}
		// The next question is the person's too, if it asks for a credential.
		if h.lines == 0 || s.Kind != panestate.Prompt && !s.SampledAt.Before(s.ActiveAt) {
			h.withheld = p.withholdAnswer(s, secret && !h.withheld) || h.withheld
		}
		if s.Kind != panestate.Dead && s.SampledAt.Before(s.ActiveAt) && !h.Answered() {
			return false, 0
		}
		done, again = h.Step(s, h.lines, time.Now())
		return done || final && h.Answered(), again
	}
	done, _ := check(false)
	if !done {
		heard := h.Answered()
		if !heard {
			if heard, err = summon(); err != nil {
				return PersonResult{}, err
			}
		}
		if w := (Waiter{States: []*Pane{p}, Deadline: deadline, Check: check}); heard {
			if done, err = w.Wait(ctx); err != nil {
				return PersonResult{}, err
			}
			out.Note = w.Note()
		} else {
			out.Outcome = panestate.Nobody
		}
	}
	if h.command != nil {
		out.CommandID = h.command.ID
	}
	a.update(p, func(at *position) {
		if at.personWait = &h; done {
			at.personWait, at.asking = nil, nil
		}
	})
	if done {
		a.personResult(p, h, &out)
	}
	return out, nil
}

// personWaitIn resumes or begins.
func (a *Agent) personWaitIn(p *Pane) (h personWait) {
	at := a.positionIn(p)
	if at.personWait != nil && at.personWait.anchor == at.anchor {
		return *at.personWait
	}
	p.View(func(v stream.View) {
		h = personWait{from: v.Text.Now(), anchor: at.anchor}
		if n := len(p.running); n > 0 {
			h.command = p.running[n-1]
		} else if cmd := at.asking; cmd != nil && cmd.End() != nil && at.anchor != nil &&
			at.anchor.At.Pos < cmd.End().At.Pos {
			// The person was quicker than the client.
			h.command, h.from = cmd, cmd.Span(v.Text, transcript.Cursor{}, nil).From
		}
	})
	h.counted = h.from.Pos
	return h
}

// count notes the lines that have ended. Only whether there are more matters, so a flood is not read.
func (h *personWait) count(text *transcript.Transcript) {
	since, _ := text.Journal(nil, h.counted, farFromEnd)
	h.lines, h.counted = h.lines+bytes.Count(since, []byte("\n")), text.Now().Pos
}

func (a *Agent) personResult(p *Pane, h personWait, out *PersonResult) {
	var now transcript.Cursor
	var end *commands.End
	p.View(func(v stream.View) {
		s := p.result.State
		now, out.Outcome = v.Text.Now(), panestate.Answered
		page := v.Text.Read(transcript.Query{From: h.from, MaxLines: cut.Default.Lines, MaxBytes: cut.Default.Bytes})
		out.Lines, out.Omitted = page.Lines, cut.Omitted{Lines: page.MissedLines + page.OmittedLines}
		if h.command != nil {
			end = h.command.End()
		}
		switch need, _ := (panestate.Wait{}).Ends(s, time.Now(), true); {
		case end != nil:
			out.Outcome, out.Status, out.Note = end.Outcome, end.Status, end.Note
		case s.Kind == panestate.Dead:
			out.Outcome, out.Status = panestate.PaneDied, v.Status.ExitStatus
		case need != "" && s.Kind != panestate.Prompt:
			out.Outcome, out.Screen = need, screen.Question(v.Text, h.from.Pos)
		}
	})
	// A wait for text goes on from the answer, so that it finds what followed.
	a.Advance(p, Anchor{At: h.from})
	a.MarkRead(p, now)
}
