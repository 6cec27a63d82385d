package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/panewire/panewire/controlmode"
	"github.com/panewire/panewire/controlmode/live"
	"github.com/panewire/panewire/controlmode/transcript"
	"github.com/panewire/panewire/tools/internal/shell"
)

var startProcess = define(spec{
	name: "start_process", tier: Mutating, core: true, ordered: true, openWorld: true, destructive: true,
	description: "Start a server, build or REPL in a new background window and wait for its ready pattern or its exit. " +
		"Keeps all output and the exit status; later waits on the pane end when it does.",
}, handleStartProcess)

const (
	// With no pattern, a process counts as started after this much silence, or this long in all.
	startQuiet, startAtMost = 500 * time.Millisecond, 2 * time.Second
	// lastWordsTime lets a process that has just printed its failure go on to exit.
	lastWordsTime = 150 * time.Millisecond
)

type processInput struct {
	Command string `json:"command" required:"true" private:"true"`
	Name    string `json:"name" doc:"of the window"`
	patternArgs
	Timeout     float64 `json:"timeout" default:"30" min:"0"`
	SessionName string  `json:"session_name" doc:"created if missing"`
	spawnArgs
	serverArgs
}

func handleStartProcess(ctx context.Context, c *call, in processInput) (reply, error) {
	set, err := in.compile(false)
	if err != nil {
		return reply{}, err
	}
	if strings.TrimSpace(in.Command) == "" {
		return reply{}, errors.New("command is empty; for a plain shell use create_window")
	}
	limit := c.limit(in.Timeout)
	c.waiting(limit, in.Patterns)
	// A window that is left half started would wait for its signal for ever.
	stream, typed, err := c.spawnProcess(context.WithoutCancel(ctx), in)
	if err != nil {
		return reply{}, err
	}
	c.release()

	l := listen(stream, anchor{at: typed.At}, set, in.patternArgs)
	l.stalls = newStallWatch(stream)
	l.stalls.patient = l.patterns
	deadline, outOfTime := c.started.Add(limit), timedOut
	if !l.patterns {
		l.quiet, outOfTime = startQuiet, running
		if len(in.Stop) == 0 {
			deadline = time.Now().Add(min(startAtMost, time.Until(deadline)))
		}
	}
	note, err := l.wait(ctx, deadline)
	if err == nil && l.outcome == stopped {
		err = settle(ctx, stream, lastWordsTime, 2*lastWordsTime)
	} else if err == nil && l.hit != nil {
		err = settle(ctx, stream, 4*afterHit, afterHitAtMost)
	}
	if err != nil {
		return reply{}, err
	}
	if l.outcome == "" || l.outcome == quiet {
		l.outcome = outOfTime
	}
	out := c.reply(l, typed, limit)
	if out.Outcome == paneDied && out.ExitStatus != nil {
		out.Outcome = exited
	}
	out.Note = sentences(out.Note, note)
	return out, nil
}

// spawnProcess opens the window, starts recording, and only then lets the command begin.
func (c *call) spawnProcess(ctx context.Context, in processInput) (*live.Stream, live.Typed, error) {
	server, err := c.server(ctx, in.serverArgs)
	if err != nil {
		return nil, live.Typed{}, err
	}
	flags, err := in.flags(ctx, server)
	if err != nil {
		return nil, live.Typed{}, err
	}
	session, err := c.sessionForProcess(ctx, server, in.SessionName)
	if err != nil {
		return nil, live.Typed{}, err
	}
	id, t := randomWord(8), c.client.terminal
	flags = append(flags, "-n", controlmode.EscapeFormat(cmp.Or(in.Name, processName(in.Command))))
	paneID, err := c.newWindow(ctx, server, session.ID, flags, shell.ProcessArgv(in.Command, id, int(t.processes.Add(1)))...)
	if err != nil {
		return nil, live.Typed{}, err
	}
	stream, typed, err := c.letRun(ctx, server, paneID, id)
	if err != nil {
		return nil, typed, fmt.Errorf("pane %s was opened, but the process was not seen to start (close_pane removes it): %w", paneID, err)
	}
	environment, err := in.environmentFlags()
	t.startedWith(stream, environment)
	return stream, typed, err
}

// letRun follows a pane whose wrapper has that id, lets it begin, and has the client's waits look from there.
func (c *call) letRun(ctx context.Context, server *live.Server, paneID, id string) (*live.Stream, live.Typed, error) {
	if !server.Version().AtLeast("3.3") {
		// There, a pane cannot be followed under remain-on-exit. If this fails, following it says why.
		_, _ = server.Change(ctx, controlmode.Cmd("set-option", "-p", "-t", paneID, "remain-on-exit", "off"))
	}
	stream, err := server.Stream(ctx, paneID)
	if err != nil {
		return nil, live.Typed{}, err
	}
	start, err := c.client.terminal.release(ctx, stream, id)
	if err != nil {
		return nil, live.Typed{}, err
	}
	typed := live.Typed{At: start}
	c.client.terminal.sent(stream, typed)
	return stream, typed, nil
}

func processName(command string) string {
	if program, ok := shell.Program(command); ok {
		return path.Base(program)
	}
	return "process"
}

// sessionForProcess finds or makes the session. A new one keeps its shell window:
// tmux can crash when the last windows of a session end together.
func (c *call) sessionForProcess(ctx context.Context, server *live.Server, name string) (live.Session, error) {
	var failure error
	// Another client may make it in between, so a failure to do so is followed by one more look.
	for range 2 {
		sessions, err := server.Sessions(ctx)
		if err != nil {
			return live.Session{}, err
		}
		asStored := strings.NewReplacer(".", "_", ":", "_").Replace(name)
		if at := slices.IndexFunc(sessions, func(s live.Session) bool { return name == "" || s.Name == name || s.Name == asStored }); at >= 0 {
			return sessions[at], nil
		}
		if failure != nil {
			break
		}
		var made live.Session
		if made, failure = c.newSession(ctx, server, name); failure == nil {
			return made, nil
		}
	}
	return live.Session{}, failure
}

// release lets a wrapped process begin, tracks it to its end, and returns where its output starts.
func (t *terminalState) release(ctx context.Context, stream *live.Stream, id string) (transcript.Cursor, error) {
	started := make(chan transcript.Cursor, 1)
	stopMarks := stream.Watch(nil, func(v live.View, payload string) {
		switch markID, status, end, ok := shell.ParseMark(payload); {
		case !ok || markID != id:
		case end:
			v.ReportExit(status)
		case len(started) == 0:
			v.ReportWrapped()
			started <- v.Text.Now()
		}
	})
	pid := stream.Status().PID
	t.trackers.Go(func() {
		defer stopMarks()
		w := waiter{streams: []*live.Stream{stream}, deadline: time.Now().AddDate(1, 0, 0), check: func(bool) (bool, time.Duration) {
			status := stream.Status()
			return status.Dead || status.PID != pid, 0
		}}
		_, _ = w.wait(t.ctx) // It fails only when the client has left.
	})
	typed, err := stream.Send(ctx, live.Input{Keys: []string{"C-d"}})
	if err != nil {
		return transcript.Cursor{}, err
	}
	w := waiter{streams: []*live.Stream{stream}, deadline: time.Now().Add(inspectLimit), check: func(bool) (bool, time.Duration) {
		return len(started) > 0 || stream.Status().Dead, 0
	}}
	if _, err = w.wait(ctx); len(started) > 0 {
		return <-started, nil
	}
	return typed.At, err
}
