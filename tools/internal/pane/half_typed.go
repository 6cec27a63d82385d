package pane

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/panewire/panewire/controlmode/fault"
	"github.com/panewire/panewire/controlmode/stream"
	"github.com/panewire/panewire/controlmode/transcript"
	"github.com/panewire/panewire/tools/internal/cut"
	"github.com/panewire/panewire/tools/internal/panestate"
	"github.com/panewire/panewire/tools/internal/shell"
)

const (
	// lineGrace is how long a busy shell gets to show what is on its line.
	lineGrace = 3 * busyGrace
	// lineOption holds "PID DIGEST" of the last unfinished line that was sent to a pane which panewire made.
	lineOption = "@panewire-line"
)

// sentLine is what a client has put on a pane's line, by which its own text is told from a person's.
type sentLine struct {
	prefix  string // what stood before the cursor when text began
	text    string // typed since; after Enter, the end of the line that it entered
	open    bool   // the client has left something on the line
	entered bool
	at      time.Time
	command string // the last line that it entered at a shell's prompt
	ranAt   time.Time

	filtered int // the process id of the shell that the client has told what to keep out of its history
}

func squeezed(text string) string { return strings.Join(strings.Fields(text), "") }

// lineTail is enough of a text's last line to know it by.
func lineTail(text string) string {
	const enough = 30
	text = squeezed(text[strings.LastIndexByte(text, '\n')+1:])
	return text[max(0, len(text)-enough):]
}

// isOwnLine reports that the line holds only what the client has sent.
func (c *Client) isOwnLine(p *Pane, s panestate.State) (own bool) {
	sent, before := c.placeIn(p).line, squeezed(s.Screen.Before)
	if sent.entered && s.AwaitsNextLine() {
		p.text(func(text *transcript.Transcript) {
			rows := slices.DeleteFunc(slices.Clone(text.Screen()), func(row transcript.ScreenLine) bool { return squeezed(row.Text) == "" })
			var last string
			for _, row := range rows[max(0, len(rows)-2):] {
				last += squeezed(row.Text)
			}
			own = sent.text != "" && strings.Contains(last, sent.text)
		})
		return own
	}
	text := squeezed(sent.text)
	long := len(sent.text) > longestTyped || strings.Contains(sent.text, "\n")
	return sent.open && (before == squeezed(sent.prefix)+text || text != "" && squeezed(s.Typed()) == text ||
		long && lineTail(sent.text) != "" && strings.HasSuffix(before, lineTail(sent.text)))
}

// guarded has send deliver input, unless that would join or enter what somebody else has half typed.
// It is called in the pane's queue.
func (c *Client) guarded(ctx context.Context, p *Pane, input stream.Input, send func() (Sent, error)) (Sent, error) {
	s, own, err := c.awaitLine(ctx, p, input)
	if err != nil {
		return Sent{}, err
	}
	sent, err := send()
	if err == nil {
		c.noteLine(ctx, p, input, s, own)
	}
	return sent, err
}

// CheckLine fails as sending the input would, if somebody else has half typed a line.
func (c *Client) CheckLine(ctx context.Context, p *Pane, input stream.Input) error {
	_, _, err := c.awaitLine(ctx, p, input)
	return err
}

func (c *Client) awaitLine(ctx context.Context, p *Pane, input stream.Input) (s sample, own bool, err error) {
	if strings.HasPrefix(input.Text, "\x03") || input.Text == "" && len(input.Keys) > 0 && isCtrlC(input.Keys[0]) {
		return s, false, nil
	}
	made := c.makerOf(paneKey{p.Server(), p.Server().Link.Epoch(), p.ID()}) != nil
	// Over ssh a look costs a round trip, which is spent only where a shell could be hiding a person's text.
	if s.State = p.State(); p.remote() && (s.Screen.Alternate || s.Command != "" && s.Screen.Before == "" || made && !s.Screen.TextAfterSign()) {
		return s, c.isOwnLine(p, s.State), nil
	}
	var line panestate.Line
	began, asked := time.Now(), false
	_, err = p.poll(ctx, lineGrace+4*p.Server().Link.RoundTrip(), func(final bool) bool {
		s = p.look(ctx, lookOptions{sync: !s.Screen.Alternate, name: true})
		line, own = s.Line(s.processes), c.isOwnLine(p, s.State)
		if line != panestate.LineClear && !own && !asked {
			asked, made = true, c.Made(ctx, p.Server(), p.ID())
		}
		switch own = own || made && line != panestate.LineClear && c.inheritsLine(ctx, p, s.State); {
		case s.behind != nil:
			return true
		case line == panestate.LineBusy, !s.fresh && !final:
			return false
		case own, line == panestate.LineAway && c.placeIn(p).line.entered, made && line > panestate.LineUnfamiliar:
			line = panestate.LineClear
		}
		// A background job may never let the line stand.
		stands := time.Since(s.ActiveAt) >= drawTime || time.Since(began) >= busyGrace
		echoed := time.Since(s.Unechoed) >= PromptGrace
		return line == panestate.LineClear || line < panestate.LineBusy && stands && echoed
	})
	if err == nil && s.behind == nil {
		line, err = p.probeLine(ctx, s, line)
	}
	switch err = errors.Join(err, s.behind); {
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
	return s, own, fmt.Errorf("nothing was sent: %s. Use another pane or wait; if it may go, the key C-c discards it", p.describeLine(s.State, line))
}

// describeLine says why a line that is not clear takes no input.
func (p *Pane) describeLine(s panestate.State, line panestate.Line) string {
	switch typed := p.shown(s.Typed()); {
	case s.AwaitsNextLine():
		return fmt.Sprintf("someone has half typed a command of several lines in pane %s", p.ID())
	case strings.TrimSpace(typed) != "" && line == panestate.LineTyped:
		return fmt.Sprintf("someone has half typed %q in pane %s", typed, p.ID())
	case strings.TrimSpace(typed) != "":
		return fmt.Sprintf("someone may have half typed %q in pane %s", typed, p.ID())
	case line == panestate.LineBusy || line == panestate.LineAway:
		return fmt.Sprintf("the shell in pane %s is busy, and may hold a half typed line that it has not shown", p.ID())
	}
	return fmt.Sprintf("output hides the prompt in pane %s, where someone may have half typed a line", p.ID())
}

// probeLine settles the doubt about an unfamiliar or hidden prompt, and changes nothing: Left and Right move the cursor
// only over typed text.
func (p *Pane) probeLine(ctx context.Context, s sample, line panestate.Line) (panestate.Line, error) {
	// With no line editor, the keys would be text.
	if line != panestate.LineUnfamiliar && line != panestate.LineHidden || s.Kind == panestate.Prompt && s.processes.Modes.Canonical {
		return line, nil
	}
	var first Sent
	moved, fresh := false, true
	for i, key := range []string{"Left", "Right"} {
		sent, err := p.send(ctx, stream.Input{Keys: []string{key}})
		if err != nil {
			return line, err
		}
		if ctx = context.WithoutCancel(ctx); i == 0 {
			first = sent
		}
		now, err := p.awaitEcho(ctx, s.Kind == panestate.Relay)
		if err != nil {
			return line, err
		}
		moved, fresh = moved || now.Screen.Before != s.Screen.Before, fresh && now.fresh && now.Kind == s.Kind
		// At the left edge, where a hidden prompt leaves the cursor, only the way back shows.
		if !moved && fresh && line == panestate.LineUnfamiliar {
			break
		}
	}
	switch {
	case !fresh || p.lineEnded(first):
		return line, nil
	case moved:
		return panestate.LineTyped, nil
	case line == panestate.LineUnfamiliar:
		p.tell(panestate.EmptyPrompt{})
	}
	return panestate.LineClear, nil
}

// awaitEcho returns the state once a line editor has taken its input in and drawn the result.
func (p *Pane) awaitEcho(ctx context.Context, relayed bool) (s sample, err error) {
	began := time.Now()
	_, err = p.poll(ctx, PromptGrace+4*p.Server().Link.RoundTrip(), func(bool) bool {
		s = p.look(ctx, lookOptions{sync: true, name: true})
		// fish may draw again once another thread has done its part.
		answered := s.Kind == panestate.Prompt && s.Certain && s.Unechoed.IsZero() && s.Foreground.Dialect != shell.Fish && !p.remote()
		drawn := answered || time.Since(s.ActiveAt) >= drawTime || time.Since(began) >= busyGrace
		return s.behind != nil || s.fresh && drawn && s.Line(s.processes) != panestate.LineBusy && (!relayed || s.Unechoed.IsZero())
	})
	return s, errors.Join(err, s.behind)
}

// noteLine remembers what input has left on the line. Before is the state in which it was sent.
func (c *Client) noteLine(ctx context.Context, p *Pane, input stream.Input, before sample, own bool) {
	line, text := c.placeIn(p).line, input.Text
	// Behind a relay, earlier text may not have come back yet.
	if lagging := line.open && before.Kind == panestate.Relay && time.Since(line.at) < PromptGrace; !line.open || !own && !lagging {
		line.prefix, line.text = before.Screen.Before, ""
	}
	if input.Secret {
		text = ""
	}
	last := ""
	if n := len(input.Keys); n > 0 {
		last = input.Keys[n-1]
	}
	if line.text += text; len(line.text) > longestLine {
		line.text = strings.Clone(line.text[len(line.text)-2*longestTyped:])
	}
	line.at = time.Now()
	line.entered = isEnter(last) || last == "" && !input.Bracketed && strings.TrimRight(input.Text, "\r\n") != input.Text
	line.open = !line.entered && !isCtrlC(last) && !strings.HasSuffix(input.Text, "\x03")
	atShell := before.Kind == panestate.Prompt || before.Kind == panestate.Starting || before.Foreground.Shell
	plain := last == "" && !input.Secret && !strings.ContainsFunc(text, unicode.IsControl) &&
		p.stream.Secrets().RedactLines("", []string{text}, "")[0] == text
	atLine := own || before.Empty || before.Kind == panestate.Prompt || before.InREPL(before.processes)
	switch {
	case line.entered && atShell:
		line.command, line.ranAt = strings.Clone(cut.First(line.text, 4096)), line.at
		fallthrough
	case !line.open:
		if line.text = strings.Clone(lineTail(strings.TrimRight(line.text, "\r\n"))); line.text == "" && own {
			line.text = lineTail(before.Screen.Before)
		}
	case !plain && atLine:
		// Only the screen tells what a key such as Up or Tab has made of the line.
		if now, err := p.awaitEcho(ctx, before.Kind == panestate.Relay); err == nil && now.Line(now.processes) != panestate.LineBusy {
			line.prefix, line.text, line.open = now.Screen.Before, "", !now.Empty
		}
	}
	c.move(p, func(at *place) { at.line = line })
	if line.open && atLine && !input.Secret && !p.remote() && c.Made(ctx, p.Server(), p.ID()) {
		c.leaveOnPane(p.Server(), p.ID(), lineOption, strconv.Itoa(c.maker.pid)+" "+c.lineDigest(p, line.prefix+line.text))
	}
}

func (c *Client) lineDigest(p *Pane, line string) string {
	return digest(c.maker.dir + "\x00" + p.Server().Link.Epoch() + "\x00" + squeezed(line))
}

// inheritsLine reports that a client of this directory has sent the line and left, as each call does with no daemon.
func (c *Client) inheritsLine(ctx context.Context, p *Pane, s panestate.State) bool {
	left, _ := p.Server().Tmux.Expand(ctx, p.ID(), "#{"+lineOption+"}") // In doubt it is somebody else's.
	first, line, _ := strings.Cut(left, " ")
	pid, _ := strconv.Atoi(first)
	return line == c.lineDigest(p, s.Screen.Before) && HasEnded(pid)
}

func digest(text string) string { return fmt.Sprintf("%.8x", sha256.Sum256([]byte(text))) }
