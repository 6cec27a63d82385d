package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/panewire/panewire/cmd/panewire/internal/daemon"
	"github.com/panewire/panewire/tools"
)

type jobsCommand struct {
	JSON bool `name:"json" help:"Print one JSON object for each job."`
}

func (*jobsCommand) Help() string {
	return `It lists what start_process started, and each run_command that still runs or whose result nobody has read,
whichever agent started them.`
}

type job struct {
	ID         string   `json:"command_id"`
	Name       string   `json:"name"`
	PaneID     string   `json:"pane_id"`
	Socket     string   `json:"socket_name"`
	Command    string   `json:"command"`
	Outcome    string   `json:"outcome"`
	ExitStatus *int     `json:"exit_status"`
	Seconds    *float64 `json:"elapsed_seconds"`
}

// Run lists the jobs of all daemons, since an agent's host may have given it other settings than a shell has.
func (c *jobsCommand) Run(ctx context.Context, o *options) error {
	request := daemon.Request{Tool: "list_commands", Arguments: []byte(`{"jobs_only": true, "limit": 1000}`)}
	var jobs []job
	collect := func(result tools.Result, err error) error {
		var listed struct {
			Result []job
			Total  int
		}
		if err = decodeResult(result, err, &listed); listed.Total > len(listed.Result) {
			fmt.Fprintf(os.Stderr, "panewire: %d older jobs are left out\n", listed.Total-len(listed.Result))
		}
		for _, j := range listed.Result {
			if !slices.ContainsFunc(jobs, func(other job) bool { return other.ID == j.ID }) {
				jobs = append(jobs, j)
			}
		}
		return err
	}
	found, err := eachDaemon(ctx, func(conn *daemon.Conn) error { return collect(o.ask(ctx, conn, request)) })
	if found == 0 && err == nil {
		err = collect(o.call(ctx, request)) // tmux may have the jobs of a daemon that was killed
	}
	return errors.Join(err, c.print(jobs))
}

func (c *jobsCommand) print(jobs []job) error {
	if c.JSON {
		for _, j := range jobs {
			if err := printJSON(os.Stdout, j); err != nil {
				return err
			}
		}
		return nil
	}
	table := newTable(os.Stdout)
	table.row("ID", "NAME", "PANE", "STATE", "TIME", "COMMAND")
	for _, j := range jobs {
		state, took := j.Outcome, ""
		if j.ExitStatus != nil {
			state += " " + strconv.Itoa(*j.ExitStatus)
		}
		if j.Seconds != nil {
			took = wholeSeconds(*j.Seconds)
		}
		table.row(j.ID, j.Name, strings.TrimPrefix(j.Socket+":"+j.PaneID, ":"), state, took, j.Command)
	}
	return table.Flush()
}

func decodeResult(result tools.Result, err error, into any) error {
	switch {
	case err != nil:
		return err
	case result.Failed():
		return errors.New(result.Text)
	}
	return json.Unmarshal(result.Structured, into)
}

type waitCommand struct {
	Lines int    `short:"n" default:"20" help:"How many of its last lines to print."`
	ID    string `arg:"" name:"id" help:"A command_id; panewire jobs lists them."`
}

func (*waitCommand) Help() string {
	return `It waits for as long as the job takes, also while the job waits for input. Run as a host's background
command, it wakes the model once. Ending it leaves the job running.

The exit status is the job's; or 130 if it was interrupted, and 125 if its status is not known.`
}

// progress is what wait needs of wait_for_command's result.
type progress struct {
	Outcome    string   `json:"outcome"`
	ExitStatus *int     `json:"exit_status"`
	PaneID     string   `json:"pane_id"`
	Output     []string `json:"output"`
	HeadLines  int      `json:"output_head_lines"`
	LeftOut    int      `json:"output_truncated_lines"`
	Missed     bool     `json:"lines_missed"`
	Note       string   `json:"note"`
}

// Run waits for the job, and ends as it did.
func (c *waitCommand) Run(ctx context.Context, o *options) error {
	if c.Lines < 0 {
		return usageErrorf("--lines cannot be negative")
	}
	ctx, stop := untilSignal(ctx)
	defer stop()
	last, err := c.await(ctx, o)
	switch {
	case ctx.Err() != nil:
		return exitStatus(statusSignal + signalOf(ctx))
	case errors.As(err, new(usageError)):
		return err
	case err != nil:
		fmt.Fprintln(os.Stderr, "panewire:", err)
		return exitStatus(statusFailed)
	}
	tail := last.Output[max(last.HeadLines, len(last.Output)-c.Lines):]
	if earlier := len(last.Output) - len(tail) + last.LeftOut; earlier > 0 {
		fmt.Fprintf(os.Stderr, "panewire: earlier lines left out: %d; capture_since with command_id %s reads them\n",
			earlier, c.ID)
	}
	for _, line := range tail {
		if _, err := fmt.Println(line); err != nil {
			return err
		}
	}
	if last.Note != "" || last.Missed {
		fmt.Fprintln(os.Stderr, "panewire:", cmp.Or(last.Note, "some of its output was lost"))
	}
	switch {
	case last.ExitStatus != nil:
		return exitStatus(*last.ExitStatus)
	case last.Outcome == "interrupted":
		return exitStatus(statusSignal + syscall.SIGINT)
	}
	return exitStatus(statusFailed)
}

func (c *waitCommand) await(ctx context.Context, o *options) (last progress, err error) {
	request := func(timeout time.Duration) daemon.Request {
		arguments, _ := json.Marshal(struct {
			ID      string  `json:"command_id"`
			Timeout float64 `json:"timeout"`
			OnlyNew bool    `json:"only_new"`
		}{ID: c.ID, Timeout: timeout.Seconds()})
		return daemon.Request{Tool: "wait_for_command", Arguments: arguments, Stay: true}
	}
	// Whichever daemon knows the job; failing that, ours, which looks in tmux.
	call := o.call
	for _, path := range daemon.Sockets() {
		there := func(ctx context.Context, request daemon.Request) (tools.Result, error) {
			conn, err := daemon.Dial(ctx, path)
			if conn == nil {
				return tools.Result{}, cmp.Or(err,
					errors.New("the daemon has ended; the job runs on, and panewire jobs finds it"))
			}
			return o.ask(ctx, conn, request)
		}
		if result, err := there(ctx, request(0)); err == nil && !result.Failed() {
			call = there
			break
		}
	}
	for told := false; ; {
		result, err := call(ctx, request(longestWait))
		last = progress{}
		if err := decodeResult(result, err, &last); err != nil {
			return last, err
		}
		switch last.Outcome {
		case "timeout":
		case "awaiting_input", "password_prompt", "full_screen":
			if !told {
				told = true
				fmt.Fprintf(os.Stderr, "panewire: it is waiting for input in pane %s\n", last.PaneID)
			}
		default:
			return last, nil
		}
	}
}
