package pane

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/panewire/panewire/controlmode/fault"
	"github.com/panewire/panewire/controlmode/host"
	"github.com/panewire/panewire/controlmode/stream"
	"github.com/panewire/panewire/controlmode/transcript"
	"github.com/panewire/panewire/tools/internal/panestate"
)

const (
	// lineGrace is how long a busy shell gets to show what is on its line.
	lineGrace = 3 * panestate.BusyGrace
	// lineOption holds "PID DIGEST" of the last unfinished line that was sent to a pane which panewire made.
	lineOption = "@panewire-line"
)

// isOwnLine reports that the line holds only what the client has sent.
func (a *Agent) isOwnLine(p *Pane, s panestate.State) bool {
	return a.positionIn(p).line.IsAllOf(s, func() (rows []transcript.ScreenLine) {
		p.text(func(text *transcript.Transcript) { rows = slices.Clone(text.Screen()) })
		return rows
	})
}

// guarded has send deliver input, unless that would join or enter what somebody else has half typed.
// It is called in the pane's queue. Send is told what the pane is doing, and may change how the input goes.
func (a *Agent) guarded(
	ctx context.Context, p *Pane, input *stream.Input, send func(panestate.Sampled) (Sent, error),
) (Sent, error) {
	s, own, err := a.awaitLine(ctx, p, *input)
	if err == nil && !Interrupts(*input) {
		err = a.CheckLoss(p, time.Now())
	}
	if err != nil {
		return Sent{}, err
	}
	now := s
	now.State = p.State()
	sent, err := send(now)
	if err == nil {
		a.noteLine(ctx, p, *input, sent.Time, s, own)
	}
	return sent, err
}

// awaitLine fails if somebody else has half typed a line. Own says that the line holds only what the client has sent.
// The sample must be followed by a round trip, or text that the shell has just echoed could still be with tmux.
func (a *Agent) awaitLine(ctx context.Context, p *Pane, input stream.Input) (s panestate.Sampled, own bool, err error) {
	if strings.HasPrefix(input.Text, "\x03") || input.Text == "" && len(input.Keys) > 0 && isCtrlC(input.Keys[0]) {
		return s, false, nil
	}
	made := a.makerOf(p.Server(), p.ID()) != nil
	s.State = p.State()
	atOnce := !s.MayHideTyping(made) // A round trip is spent only where a shell could be hiding a person's text.
	var line panestate.Line
	began, asked := time.Now(), false
	judge := func(final bool) (done bool) {
		lagging := s.Kind == panestate.FullScreen
		s = p.sample(ctx, sampleOptions{sync: !lagging, name: true, atOnce: atOnce})
		if own = a.isOwnLine(p, s.State); s.Skipped() {
			return true
		} else if !own && s.Line() != panestate.LineClear {
			if !asked {
				asked, made = true, a.Made(ctx, p.Server(), p.ID())
			}
			own = made && a.inheritsLine(ctx, p, s.State)
		}
		line, done = panestate.JudgeLine(panestate.LineObservation{
			Sampled: s, Final: final, Lagging: lagging, OwnLine: own, Made: made,
			Entered: a.positionIn(p).line.Entered,
		}, began)
		return done || s.SyncErr != nil
	}
	for range 2 { // A slow prompt that is drawn meanwhile spoils a probe.
		if !judge(false) {
			_, err = p.poll(ctx, lineGrace+4*p.Server().Link.RoundTrip(), judge)
		} else if s.Skipped() {
			return s, own, nil
		}
		if probe := (panestate.Probe{Before: s, Line: line}); err != nil || s.SyncErr != nil || probe.Key() == "" {
			break
		}
		judged := line
		if line, err = p.probeLine(ctx, s, line); err != nil || line != judged {
			break
		}
	}
	switch err = errors.Join(err, s.SyncErr); {
	case ctx.Err() != nil:
		return s, own, ctx.Err()
	case errors.Is(err, fault.ErrInvalid), errors.Is(err, fault.ErrNotFound):
		return s, own, err
	case err != nil:
		return s, own, fmt.Errorf("nothing was sent: %w", err)
	case line == panestate.LineClear, line == panestate.LineUnfamiliar && made:
		return s, own, nil
	}
	if taken := p.Server().Tmux.CheckTakenOver(ctx, p.ID()); errors.Is(taken, fault.ErrInvalid) {
		return s, own, taken
	}
	return s, own, fmt.Errorf("nothing was sent: %s. Use another pane or wait; if it may go, the key C-c discards it",
		p.describeLine(s.State, line))
}

func (p *Pane) describeLine(s panestate.State, line panestate.Line) string {
	return s.DescribeLine(p.ID(), line, p.recordedText(s.Typed()))
}

// probeLine presses the keys of a [panestate.Probe].
func (p *Pane) probeLine(ctx context.Context, s panestate.Sampled, line panestate.Line) (panestate.Line, error) {
	probe := panestate.Probe{Before: s, Line: line}
	var first *Sent
	for key := probe.Key(); key != ""; key = probe.Key() {
		sent, err := p.send(ctx, stream.Input{Keys: []string{key}})
		if err != nil {
			return line, err
		}
		ctx, first = context.WithoutCancel(ctx), cmp.Or(first, &sent) // The cursor must get back to where it was.
		now, err := p.awaitEcho(ctx, s.Kind == panestate.Relay)
		if err != nil {
			return line, err
		}
		probe.Step(now)
	}
	line, learnt := probe.Result(p.lineEnded(first))
	if learnt {
		p.tell(panestate.EmptyPrompt{})
	}
	return line, nil
}

// lineEnded reports that a new line has begun since some input, if there was any.
func (p *Pane) lineEnded(after *Sent) (ended bool) {
	if after != nil {
		p.text(func(text *transcript.Transcript) {
			since, _ := text.Journal(nil, after.At.Pos, 4096)
			ended = slices.Contains(since, '\n')
		})
	}
	return ended
}

// awaitEcho returns the state once a line editor has taken its input in and drawn the result.
func (p *Pane) awaitEcho(ctx context.Context, relayed bool) (panestate.Sampled, error) {
	began := time.Now()
	return p.sampleUntil(ctx, sampleOptions{sync: true, name: true}, p.promptLimit(), func(s panestate.Sampled) bool {
		return s.HasEchoed(began, relayed)
	})
}

// noteLine remembers what input has left on the line. Before is the state in which it was sent.
func (a *Agent) noteLine(
	ctx context.Context, p *Pane, input stream.Input, sentAt time.Time, before panestate.Sampled, own bool,
) {
	text, last := input.Text, ""
	if n := len(input.Keys); n > 0 {
		last = input.Keys[n-1]
	}
	keys := panestate.Keystrokes{
		At: sentAt, Secret: input.Secret, Keys: input.Keys,
		Entered:     isEnter(last) || last == "" && !input.Bracketed && strings.TrimRight(text, "\r\n") != text,
		Interrupted: isCtrlC(last) || strings.HasSuffix(text, "\x03"),
	}
	if !input.Secret {
		keys.Text = text
	}
	line := a.positionIn(p).line
	editing := line.Step(keys, before, own)
	if editing && (last != "" || input.Secret || !p.showsAsTyped(text)) {
		if now, err := p.awaitEcho(ctx, before.Kind == panestate.Relay); err == nil {
			line.Echoed(now)
		}
	}
	a.update(p, func(at *position) { at.line = line })
	pid := host.Own(p.Server().Host(), a.maker.pid) // Nobody elsewhere could tell that it has ended.
	if line.Open && editing && !input.Secret && pid != 0 && a.Made(ctx, p.Server(), p.ID()) {
		left := strconv.Itoa(pid) + " " + a.lineDigest(p, line.Prefix+line.Text)
		a.leaveOnPane(p.Server(), p.ID(), lineOption, left)
	}
}

func (p *Pane) showsAsTyped(text string) bool {
	return !strings.ContainsFunc(text, unicode.IsControl) && p.redact(text) == text
}

func (a *Agent) lineDigest(p *Pane, line string) string {
	return Digest(a.maker.dir, p.Server().Link.Epoch(), panestate.Squeezed(line))
}

// inheritsLine reports that a client of this directory has sent the line and left, as each call does with no daemon.
func (a *Agent) inheritsLine(ctx context.Context, p *Pane, s panestate.State) bool {
	left, _ := p.Server().Tmux.Expand(ctx, p.ID(), "#{"+lineOption+"}") // In doubt it is somebody else's.
	first, line, _ := strings.Cut(left, " ")
	pid, _ := strconv.Atoi(first)
	return line == a.lineDigest(p, s.Screen.Before) && HasEnded(pid)
}
