package pane

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/panewire/panewire/controlmode/fault"
	"github.com/panewire/panewire/controlmode/stream"
	"github.com/panewire/panewire/controlmode/transcript"
	"github.com/panewire/panewire/tools/internal/commands"
	"github.com/panewire/panewire/tools/internal/panestate"
	"github.com/panewire/panewire/tools/internal/shell"
)

const (
	// answerLimit is how long one step of a transfer may take. The script waits 25 s for each byte.
	answerLimit = 40 * time.Second
	// endLimit is how long its command gets to end after the last step.
	endLimit = 10 * time.Second
)

// ErrUnconfirmed is a failure after which the last request may have taken effect.
var ErrUnconfirmed = errors.New("its end was not confirmed")

// Transfer is our end of a [shell.Transfer] whose command has been submitted.
type Transfer struct {
	shell.File

	pane     *Pane
	cmd      *commands.Command
	label    string
	exchange *stream.Exchange // nil until the command has asked for its script
	waiting  bool             // the script waits for a request, or soon will
}

// Transfer gives the command its script and calls move. It stops a transfer that move has not finished.
func (a *Agent) Transfer(
	ctx context.Context, cmd *commands.Command, spec shell.Transfer, move func(*Transfer) error,
) (shell.File, error) {
	p := a.Of(cmd.Stream)
	t := &Transfer{pane: p, cmd: cmd, label: spec.Label}
	defer t.close(ctx)
	// Only the script can be told to stop, so a cancelled call gets that far.
	seeThrough := context.WithoutCancel(ctx)
	typed, rows := a.Anchor(p), 0
	err := t.await(seeThrough, func() (asked bool, _ error) {
		p.View(func(v stream.View) {
			if asked = p.transferMark == spec.Mark(); asked && typed != nil {
				rows = v.Text.RowsSince(typed.At.Pos)
			}
		})
		return asked, nil
	})
	if err != nil {
		return t.File, err
	}
	t.exchange, t.waiting = p.stream.OpenExchange(), true
	answer, err := t.ask(seeThrough, spec.Script(rows))
	if err == nil {
		t.File, err = shell.ParseFile(answer)
	}
	if err == nil {
		err = move(t)
	}
	return t.File, err
}

// Read returns the next piece, which is empty at the end of the file.
func (t *Transfer) Read(ctx context.Context, size int) ([]byte, error) {
	answer, err := t.ask(ctx, shell.ReadRequest(size))
	if err != nil {
		return nil, err
	}
	return shell.ParsePiece(answer, size)
}

// Write sends the next piece.
func (t *Transfer) Write(ctx context.Context, piece []byte) error {
	_, err := t.ask(ctx, shell.WriteRequest(piece))
	return err
}

// Finish has a write take effect, and says how: created, replaced or overwritten.
func (t *Transfer) Finish(ctx context.Context) (how string, err error) {
	if err = t.send(ctx, shell.LastRequest); err != nil && !errors.Is(err, fault.ErrOutcomeUnknown) {
		return "", err
	}
	t.waiting = false
	if how, err = t.answer(context.WithoutCancel(ctx)); err != nil && !t.endedByItself() {
		err = fmt.Errorf("%w: %w", ErrUnconfirmed, err)
	}
	return how, err
}

// Secrets is what to mask in the file's text.
func (t *Transfer) Secrets(ctx context.Context) transcript.Secrets {
	t.pane.stream.SyncSecrets(ctx)
	return t.pane.stream.Secrets()
}

// close stops a transfer that is not finished, and waits until the shell is free.
func (t *Transfer) close(ctx context.Context) {
	ctx = context.WithoutCancel(ctx)
	defer t.cmd.MarkRead()
	if t.exchange == nil {
		return
	}
	// If that cannot be sent, the script gives up by itself.
	if !t.waiting || t.send(ctx, shell.StopRequest) == nil {
		w := Waiter{States: []*Pane{t.pane}, Deadline: time.Now().Add(endLimit), brief: true}
		w.Check = func(bool) (bool, time.Duration) { return t.ended(), 0 }
		_, _ = w.Wait(ctx) // Its context never ends.
	}
	t.exchange.Close(!t.ended() || t.status() != 0)
	if t.waiting && t.ended() && !t.endedByItself() {
		t.pane.dropUnentered(ctx)
	}
}

// dropUnentered is for a shell with no line editor, which takes for a line's start what its terminal held on the
// return to line mode, erasing keys and all.
func (p *Pane) dropUnentered(ctx context.Context) {
	_ = p.AwaitSilence(ctx, panestate.DefaultQuiet, endLimit) // Its context never ends.
	s := p.sample(ctx, sampleOptions{sync: true})
	if s.Kind == panestate.Prompt && s.Command == "" && s.Processes.Modes.Canonical {
		_, _ = p.send(ctx, stream.Input{Keys: []string{"C-c"}}) // The pane may be gone.
	}
}

func (t *Transfer) ended() bool {
	t.pane.View(func(stream.View) {})
	return t.cmd.End() != nil
}

// status is -1 unless the command has ended with one.
func (t *Transfer) status() int {
	if end := t.cmd.End(); end != nil && end.Status != nil {
		return *end.Status
	}
	return -1
}

// endedByItself reports that the script has said why it failed, and has left no input unread.
func (t *Transfer) endedByItself() bool { return t.status() == 1 }

func (t *Transfer) ask(ctx context.Context, request string) (answer string, err error) {
	if err := t.send(ctx, request); err != nil {
		return "", err
	}
	return t.answer(ctx)
}

func (t *Transfer) send(ctx context.Context, request string) error {
	if t.ended() {
		return t.failure()
	} else if err := ctx.Err(); err != nil {
		return err
	}
	return t.exchange.Send(context.WithoutCancel(ctx), request)
}

func (t *Transfer) answer(ctx context.Context) (answer string, err error) {
	err = t.await(ctx, func() (whole bool, err error) {
		answer, whole, err = t.exchange.Received(shell.AnswerEnd)
		return whole, err
	})
	return answer, err
}

// await fails if the command ends first.
func (t *Transfer) await(ctx context.Context, arrived func() (bool, error)) (failure error) {
	panes := []*Pane{t.pane}
	w := Waiter{Output: panes, States: panes, Deadline: time.Now().Add(answerLimit), brief: true}
	w.Check = func(bool) (done bool, _ time.Duration) {
		ended := t.ended() // first, since the last answer comes before the end
		if done, failure = arrived(); !done && ended {
			failure = t.failure()
		}
		return done || failure != nil, 0
	}
	if done, err := w.Wait(ctx); err != nil || done {
		return errors.Join(err, failure)
	}
	return fmt.Errorf("the shell in pane %s has not answered for %s; capture_pane shows what it is doing",
		t.pane.ID(), answerLimit)
}

// failure is why the command has ended early.
func (t *Transfer) failure() error {
	end := t.cmd.End()
	switch {
	case end.Strayed:
		return errors.New(end.Note)
	case end.Outcome == panestate.Lost || end.Outcome == panestate.PaneDied:
		return fmt.Errorf("the shell on %s has ended, or its link has dropped", Where(t.pane.Server(), t.cmd.Host))
	case end.Status == nil:
		return fmt.Errorf("its command in pane %s has ended early, with the outcome %s", t.pane.ID(), end.Outcome)
	}
	said := slices.DeleteFunc(slices.Clone(end.Output.Lines), func(line string) bool { return line == t.label })
	if said = said[max(0, len(said)-3):]; len(said) == 0 {
		return fmt.Errorf("its command ended with status %d", *end.Status)
	}
	return fmt.Errorf("`%s`", strings.Join(said, "; "))
}
