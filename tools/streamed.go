package tools

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"time"

	"github.com/panewire/panewire/controlmode/live"
	"github.com/panewire/panewire/controlmode/transcript"
)

// Command is one command for [Client.Stream].
type Command struct {
	Text    string
	Timeout time.Duration // from its start; 0 is none, and Config.MaxWait does not apply

	// PaneID is the pane whose shell runs it, under the rules of run_command. If it is empty the
	// command gets a session of its own, with this process's directory and environment unless tmux is remote.
	PaneID string
	Force  bool // as for run_command
}

// Listener receives what a streamed command does, on the goroutine that called Stream. An error stops the command.
type Listener interface {
	Started(paneID string) error
	// Output gets whole lines with their newlines; only the very last may lack one. It must not keep them.
	Output(lines []byte) error
	// Missed reports lost output: that many lines, or an unknown amount if 0.
	Missed(lines int) error
	// Notice is a remark for the person.
	Notice(text string) error
}

// Ending is how a streamed command ended.
type Ending struct {
	// Outcome is exited, interrupted, pane_died or unknown, as for run_command. It is timeout or
	// cancelled if the command had to be stopped.
	Outcome    string `json:"outcome"`
	ExitStatus *int   `json:"exit_status"` // nil if it was not seen
	Note       string `json:"note,omitempty"`
}

const cancelled outcome = "cancelled"

// Stream runs a command to its end and hands its output to listener as it comes. When its time is up,
// ctx ends or listener fails, the command is stopped. A listener that blocks delays neither that nor the
// removal of the command's session. The gate and the observers see a run_command, or without a pane a start_process.
//
// An error means that the command did not start.
func (c *Client) Stream(ctx context.Context, command Command, listener Listener) (Ending, error) {
	arguments, err := json.Marshal(struct {
		Command string `json:"command"`
		PaneID  string `json:"pane_id,omitempty"`
		Force   bool   `json:"force,omitempty"`
	}{command.Text, command.PaneID, command.Force})
	if err != nil {
		return Ending{}, err
	}
	declared := runCommand
	if command.PaneID == "" {
		declared = startProcess
	}
	var ending Ending
	streaming := *declared
	streaming.handle = func(ctx context.Context, c *call, _ any) (_ any, err error) {
		ending, err = c.runStreamed(ctx, command, listener)
		return &ending, err
	}
	pending := c.Begin(Request{Tool: declared.name, Arguments: arguments})
	pending.call.tool = &streaming
	if result := pending.Run(ctx); result.Failed() {
		return Ending{}, errors.New(result.Text)
	}
	return ending, nil
}

// streamedRun is a command that has started.
type streamedRun struct {
	call    *call
	cmd     *command
	session *scratchSession // nil in a pane's own shell
	notices chan string     // holds the one that a run can have
}

func (c *call) runStreamed(ctx context.Context, command Command, listener Listener) (Ending, error) {
	if strings.TrimSpace(command.Text) == "" {
		return Ending{}, errors.New("the command is empty")
	}
	r := streamedRun{call: c, notices: make(chan string, 1)}
	var err error
	if command.PaneID == "" {
		// A session that is left half started would wait for its signal for ever.
		r.session, r.cmd, err = c.startInScratchSession(context.WithoutCancel(ctx), command.Text)
	} else {
		r.cmd, err = c.startInPane(ctx, command)
	}
	if err != nil {
		return Ending{}, err
	}
	c.release()

	ctx, stop := context.WithCancel(ctx)
	defer stop()
	ended := make(chan Ending, 1)
	go func() { ended <- r.supervise(ctx, command.Timeout) }()
	if r.relay(listener) != nil {
		stop()
	}
	return <-ended, nil
}

func (c *call) startInPane(ctx context.Context, command Command) (*command, error) {
	stream, err := c.stream(ctx, paneArgs{PaneID: command.PaneID})
	if err != nil {
		return nil, err
	}
	in := runInput{Command: command.Text, Force: command.Force, MaxLines: 1}
	return c.launch(ctx, stream, in, time.Now().Add(sooner(command.Timeout, startingAge)))
}

// relay passes output on until the command has finished.
func (r *streamedRun) relay(listener Listener) error {
	cmd := r.cmd
	wake := make(chan struct{}, 1)
	defer cmd.stream.Watch(wake, nil)()
	err := listener.Started(cmd.stream.PaneID())
	if err == nil && cmd.note != "" {
		err = listener.Notice(cmd.note)
	}
	reader := lineReader{cmd: cmd}
	for err == nil {
		var batch lineBatch
		cmd.stream.View(func(v live.View) { batch = reader.next(v) })
		if batch.missed {
			err = listener.Missed(batch.missedLines)
		}
		if err == nil && len(batch.text) > 0 {
			err = listener.Output(batch.text)
		}
		if err != nil || batch.last {
			break
		}
		select {
		case <-wake:
		case <-cmd.done:
		case notice := <-r.notices:
			err = listener.Notice(notice)
		}
	}
	return err
}

// lineReader reads a command's lines, each when the cursor has left it.
type lineReader struct {
	cmd    *command
	from   transcript.Cursor
	buffer []byte
}

type lineBatch struct {
	text        []byte
	missed      bool
	missedLines int
	last        bool
}

func (l *lineReader) next(v live.View) lineBatch {
	batch := lineBatch{text: l.buffer[:0], last: l.cmd.finished()}
	r := reading{end: v.Text.Now(), query: transcript.Query{From: l.from}}
	l.cmd.bound(&r)
	l.from = r.query.From
	// The Line of a cursor moves on with each finished line, so it stands still at the one being written.
	finished := v.Text.CursorAt(l.from.Pos).Line
	batch.missed, batch.missedLines = v.Text.Scan(l.from, r.query.To, func(line []byte, after transcript.Cursor) bool {
		if after.Line == finished && !batch.last {
			return false
		}
		batch.text = append(append(batch.text, line...), '\n')
		l.from, finished = after, after.Line
		return true
	})
	// A loss stays ahead of the cursor until a line after it is finished, and is told just before that line.
	batch.missed = batch.missed && (len(batch.text) > 0 || batch.last)
	if batch.last {
		batch.text = append(batch.text, l.cmd.lastLine...)
	}
	l.buffer = batch.text
	return batch
}
