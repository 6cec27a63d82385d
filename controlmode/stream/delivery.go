package stream

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/panewire/panewire/controlmode"
	"github.com/panewire/panewire/controlmode/conn"
	"github.com/panewire/panewire/controlmode/fault"
	"github.com/panewire/panewire/controlmode/internal/takeover"
	"github.com/panewire/panewire/controlmode/parse"
)

const (
	// Longer text goes through a buffer, which tmux handles many times faster than keys.
	mostTyped = 16 << 10
	// Large input goes in pieces, so that tmux serves its other clients in between.
	hexPiece = 2000
)

// obstacles are the states in which send-keys loses input or sends it elsewhere, as one digit each.
const obstacles = closed + "#{?pane_in_mode,1,0}#{pane_synchronized}"

// closed are those among them in which a pane takes no input by any way.
const closed = "#{" + parse.NoProgram + "}#{pane_input_off}#{" + takeover.Format + "}"

// blocked is the value of obstacles for a pane that was sent nothing.
type blocked string

func (b blocked) Error() string      { return "the pane takes no input now; nothing was sent, so try again" }
func (b blocked) has(digit int) bool { return len(b) > digit && b[digit] == '1' }
func (b blocked) dead() bool         { return b.has(0) }
func (b blocked) inputOff() bool     { return b.has(1) }
func (b blocked) takenOver() bool    { return b.has(2) }
func (b blocked) synchronized() bool { return b.has(4) }

// delivery gets one Input into a pane.
type delivery struct {
	stream     *Stream
	connection *connection
	input      Input
	arrived    func() // runs in stream order when tmux has taken the first part
	sent       bool
	leftMode   bool
}

func (d *delivery) run(ctx context.Context) error {
	text := d.input.Text
	var err error
	switch hasNUL := strings.Contains(text, "\x00"); {
	case d.input.Buffer != "":
		err, text = d.pasteFrom(ctx, d.input.Buffer, d.input.Bracketed), ""
	case hasNUL && d.input.Bracketed:
		return fault.Invalid("tmux cannot paste a NUL byte; nothing was sent. Remove it, or send the text as keys")
	case hasNUL:
		err, text = d.typeHex(ctx, text), ""
	case text != "" && (d.input.Bracketed || len(text) > mostTyped):
		err, text = d.paste(ctx, text, d.input.Bracketed), ""
	}
	if err == nil && (text != "" || len(d.input.Keys) > 0) {
		err = d.press(ctx, text, d.input.Keys)
	}
	if err != nil && d.sent && !errors.Is(err, fault.ErrOutcomeUnknown) {
		// Not wrapped: as a failure to send, it would be sent again.
		return fault.New(fault.ErrOutcomeUnknown, "only the first part of the input was sent: %s", err.Error())
	}
	return err
}

// press types text and keys. Where keys would go astray it pastes the same
// bytes, which leaves a person's copy mode and synchronized panes alone.
func (d *delivery) press(ctx context.Context, text string, keys []string) error {
	var cmds []controlmode.Command
	if text != "" {
		cmds = append(cmds, controlmode.Cmd("send-keys", "-t", d.stream.id, "-l", "--", text))
	}
	for some := range slices.Chunk(keys, hexPiece) {
		cmds = append(cmds, append(controlmode.Cmd("send-keys", "-t", d.stream.id, "--"), some...))
	}
	err := d.unless(ctx, "#{m:*1*,"+obstacles+"}", cmds...)
	var why blocked
	if !errors.As(err, &why) {
		return err
	}
	if pressed, ok := keyBytes(keys); ok {
		return d.paste(ctx, text+pressed, false)
	}
	return d.leaveModeAnd(ctx, why, cmds)
}

func (d *delivery) leaveModeAnd(ctx context.Context, why blocked, cmds []controlmode.Command) error {
	if why.synchronized() {
		return fault.Invalid("synchronize-panes is on, so these keys would also reach the panes beside %s; "+
			"nothing was sent. Send plain text, or turn that option off", d.stream.id)
	}
	leave := controlmode.Cmd("copy-mode", "-q", "-t", d.stream.id)
	// tmux announces a change of mode to all clients, hence the lock.
	err := d.stream.set.link.Exclusively(ctx, func(ctx context.Context) error {
		return d.unless(ctx, "#{m:*1*,"+closed+"#{pane_synchronized}}", slices.Insert(slices.Clip(cmds), 0, leave)...)
	})
	d.leftMode = err == nil
	return err
}

// typeHex sends text that holds NUL, which no tmux argument can.
func (d *delivery) typeHex(ctx context.Context, text string) error {
	for piece := range slices.Chunk([]byte(text), hexPiece) {
		hex := strings.Fields(fmt.Sprintf("% x", piece))
		cmd := append(controlmode.Cmd("send-keys", "-t", d.stream.id, "-H"), hex...)
		err := d.unless(ctx, "#{m:*1*,"+obstacles+"}", cmd)
		var why blocked
		if errors.As(err, &why) {
			err = d.leaveModeAnd(ctx, why, []controlmode.Command{cmd})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// paste goes through a buffer of our own that is gone when it returns. tmux
// announces buffers to all clients, hence the lock.
func (d *delivery) paste(ctx context.Context, text string, bracketed bool) error {
	name := "panewire-paste-" + rand.Text()[:10]
	return d.stream.set.link.Exclusively(ctx, func(ctx context.Context) error {
		err := d.connection.FillBuffer(ctx, name, text, d.input.Secret)
		if err == nil {
			err = d.pasteFrom(ctx, name, bracketed, "-d")
		}
		if err != nil {
			d.connection.DropBuffer(ctx, name, err)
		}
		return err
	})
}

func (d *delivery) pasteFrom(ctx context.Context, buffer string, bracketed bool, flags ...string) error {
	cmd := append(controlmode.Cmd("paste-buffer", "-r", "-b", buffer, "-t", d.stream.id), flags...)
	if bracketed {
		cmd = append(cmd, "-p")
	}
	if d.stream.set.link.Version().AtLeast("3.7") {
		cmd = append(cmd, "-S") // or control bytes are rewritten
	}
	// Pasting into a dead pane crashes tmux up to 3.3a.
	return d.unless(ctx, "#{m:*1*,"+closed+"}", cmd)
}

// unless runs cmds if the format condition is false for the pane. tmux tests and sends in one step.
func (d *delivery) unless(ctx context.Context, condition string, cmds ...controlmode.Command) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	id := d.stream.id
	send, err := controlmode.Line(cmds...)
	if err != nil {
		return fault.Mark(err, fault.ErrInvalid)
	}
	seen := obstacles
	if takeover.Lifted(ctx) {
		never := strings.NewReplacer("#{"+takeover.Format+"}", "0").Replace
		condition, seen = never(condition), never(seen)
	}
	report, err := controlmode.Line(conn.Display(id, seen))
	if err != nil {
		return err
	}
	reply, err := d.connection.Send(controlmode.Request{
		Commands: []controlmode.Command{controlmode.Cmd("if-shell", "-F", "-t", id, condition, report, send)},
		Secret:   d.input.Secret,
		OnReply: func(reply controlmode.Reply, err error) {
			if err == nil && len(reply.Lines()) == 0 {
				d.arrived()
			}
		},
	}).Wait(ctx)
	switch err = d.stream.set.link.ChangeError(err); {
	case errors.Is(err, fault.ErrNotFound):
		return fault.PaneNotFound(id)
	case err != nil:
		d.sent = d.sent || errors.Is(err, fault.ErrOutcomeUnknown)
		return err
	case len(reply.Lines()) == 0:
		d.sent = true
		return nil
	}
	switch why := blocked(reply.Lines()[0]); {
	case why.takenOver():
		return takeover.Error("pane " + id)
	case why.dead():
		return fault.Invalid("pane %s is dead: its program has ended, or it never had one, so nothing was sent; "+
			"respawn_pane starts it again", id)
	case why.inputOff():
		return fault.Invalid("input to pane %s is turned off (select-pane -e turns it on); nothing was sent", id)
	default:
		return why
	}
}
