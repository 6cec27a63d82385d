package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/panewire/panewire/cmd/panewire/internal/daemon"
	"github.com/panewire/panewire/tools"
)

const (
	// usualRows is how many commands the table has unless it is told otherwise.
	usualRows = 100
	// flushTime is how long a daemon is waited for, which may have the last half second unwritten.
	flushTime = 4 * time.Second
)

type logCommand struct {
	ID string `arg:"" optional:"" name:"id" help:"A command's id, or a job's name: print its output and nothing else."`

	Failed bool    `help:"Only those that did not exit with 0."`
	Since  seconds `placeholder:"TIME" help:"Only those that started within this time, such as 2h or 7d."`
	Grep   string  `placeholder:"TEXT" help:"Only those with this text in the command or its output."`
	Here   bool    `help:"Only those of the project in this directory, or that ran in or below it."`
	Limit  *int    `short:"n" placeholder:"N" help:"Only the newest N; 0 is all. The default is 100, and all with --json."`
	JSON   bool    `name:"json" xor:"form" help:"Print one JSON object for each command."`
	Follow bool    `short:"f" xor:"form" help:"With an id: go on printing until the command ends."`
	Cast   bool    `xor:"form" help:"With an id: print an asciicast, with timing and colour."`
	Clear  bool    `xor:"form" help:"Remove all commands from the record."`
}

func (*logCommand) Help() string {
	return `It reads the record in ~/.panewire/history, and lists the newest command last.

Examples:

  panewire log --failed --since 2h
  panewire log esbtvdw3cl | grep -n error
  panewire log -f dev
  panewire log esbtvdw3cl --cast > build.cast`
}

// Run lists the record, prints one command of it or empties it.
func (c *logCommand) Run(ctx context.Context, o *options) error {
	chooses := c.Failed || c.Since > 0 || c.Grep != "" || c.Here || c.Limit != nil
	switch {
	case c.Clear && (chooses || c.ID != ""):
		return usageErrorf("--clear removes all commands, so it takes no id and no filter")
	case c.ID != "" && chooses:
		return usageErrorf("--failed, --since, --grep, --here and --limit choose from the list, so they take no id")
	case c.ID == "" && (c.Follow || c.Cast):
		return usageErrorf("--follow and --cast need a command's id; panewire log lists them")
	case c.Limit != nil && *c.Limit < 0:
		return usageErrorf("--limit cannot be negative")
	}
	o.NoHistory = false // What was recorded earlier can still be read, and removed.
	record := o.history()
	if record.Dir == "" {
		return errors.New("HOME is not set to an absolute path, so there is no record")
	}
	flushing, cancel := context.WithTimeout(ctx, flushTime)
	_, _ = eachDaemon(flushing, func(conn *daemon.Conn) error { conn.Flush(flushing); return nil })
	cancel()
	switch {
	case c.Clear:
		return record.Clear()
	case c.ID != "":
		return c.show(ctx, record)
	}
	query := tools.HistoryQuery{Failed: c.Failed, Grep: c.Grep}
	if c.Since > 0 {
		query.Since = time.Now().Add(-time.Duration(c.Since))
	}
	if c.Here {
		query.Under = workingDirectory()
	}
	return c.list(ctx, record, query)
}

func (c *logCommand) show(ctx context.Context, record tools.History) error {
	e, found, err := record.Find(c.ID)
	for _, in := range []string{workingDirectory(), ""} {
		if jobs, _ := record.First(tools.HistoryQuery{Name: c.ID, Project: in}, 1); !found && len(jobs) > 0 {
			e, found, err = record.Find(jobs[0].ID)
		}
	}
	switch {
	case !found:
		return errors.Join(fmt.Errorf("the record has no command %.40q; panewire log lists what it has", c.ID), err)
	case c.JSON:
		return printJSON(os.Stdout, e)
	case c.Cast:
		err = record.Cast(e, os.Stdout)
	default:
		ctx, stop := untilSignal(ctx)
		defer stop()
		remark := func(text string) { fmt.Fprintln(os.Stderr, "panewire:", text) }
		if e, err = record.Print(ctx, e, c.Follow, os.Stdout, remark); ctx.Err() != nil {
			return exitStatus(statusSignal + signalOf(ctx))
		}
	}
	if e.Abandoned || e.Ended.IsZero() && e.Note != "" {
		fmt.Fprintln(os.Stderr, "panewire:", e.Note)
	}
	return err
}

func (c *logCommand) list(ctx context.Context, record tools.History, query tools.HistoryQuery) (err error) {
	limit := 0
	if c.Limit != nil {
		limit = *c.Limit
	} else if !c.JSON {
		limit = usualRows
	}
	out := bufio.NewWriter(os.Stdout)
	table := newTable(out)
	if !c.JSON {
		table.row("ID", "STARTED", "TIME", "STATE", "WHERE", "COMMAND")
	}
	rows := 0
	write := func(e tools.HistoryEntry) error {
		if c.JSON {
			return printJSON(out, e)
		}
		writeRow(table, e)
		if rows++; rows%(10*usualRows) == 0 { // A table holds all its rows until then.
			return table.Flush()
		}
		return nil
	}
	var newest []tools.HistoryEntry
	query.OldestFirst = limit == 0
	for e, failure := range record.List(ctx, query) {
		if failure != nil {
			err = errors.Join(err, failure)
		} else if limit == 0 {
			if err := write(e); err != nil {
				return err
			}
		} else if newest = append(newest, e); len(newest) > limit {
			if newest = newest[:limit]; c.Limit == nil {
				fmt.Fprintln(os.Stderr, "panewire: older commands are left out; -n 0 lists all")
			}
			break
		}
	}
	for _, e := range slices.Backward(newest) {
		_ = write(e) // The flush meets the same error.
	}
	return cmp.Or(table.Flush(), out.Flush(), err)
}

func writeRow(table table, e tools.HistoryEntry) {
	const longest = 200
	took, where, command := "", e.Directory, e.Command
	if !e.Ended.IsZero() {
		took = roundedDuration(e.Ended.Sub(e.Started))
	} else if !e.Abandoned {
		took = roundedDuration(time.Since(e.Started))
	}
	if e.Host == "" {
		where = shortPath(where)
	}
	if e.Host != "" || !e.Local() {
		where = strings.TrimSuffix(cmp.Or(e.Host, e.Machine)+":"+where, ":")
	}
	if e.Name != "" {
		command = "[" + e.Name + "] " + command
	}
	if short := fmt.Sprintf("%.*s", longest, command); short != command {
		command = short + "…"
	}
	table.row(e.ID, e.Started.Local().Format(time.DateTime), took, e.State(), where, command)
}

func roundedDuration(d time.Duration) string {
	if d < time.Second {
		return d.Round(time.Millisecond).String()
	}
	return d.Round(time.Second).String()
}
