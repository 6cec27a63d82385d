package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/panewire/panewire/tools"
)

const unseenNote = "A process that has outlived its job or made itself a daemon, as with nohup, may not be found."

type stopCommand struct {
	Job  string `arg:"" optional:"" help:"A job's name, a command's id or a pane, as panewire status shows them."`
	Here bool   `xor:"which" help:"Stop all that agents run in the project that holds this directory."`
	All  bool   `xor:"which" help:"Stop all that agents run."`
}

func (*stopCommand) Help() string {
	return `Each gets Ctrl-C, then SIGTERM and SIGKILL two seconds apart, with its children. Your own commands are never
stopped, and --here and --all leave a pane that you have paused by itself. Agents can start more unless you run
panewire pause first. The exit status is 1 if something was left running, or there is no such job.`
}

// Run stops what was chosen, and prints a line for each.
func (c *stopCommand) Run(ctx context.Context, o *options) error {
	if (c.Job != "") == (c.Here || c.All) {
		return usageErrorf("give one of a job, --here and --all; panewire status shows what runs")
	}
	all, err := o.survey(ctx)
	if err != nil {
		return err
	}
	defer all.close()
	chosen, err := c.chooser(all.Commands)
	if err != nil {
		return errors.Join(err, all.failure())
	}
	stops := func(row tools.CommandStatus) bool {
		return chosen(row) && (c.Job != "" || !row.Paused && !row.Doubtful)
	}
	var order tools.Order
	var rows []tools.CommandStatus
	for _, row := range all.Commands {
		if stops(row) {
			order.Stop = append(order.Stop, row.ID)
		} else {
			rows = append(rows, row)
		}
	}
	if order.Stop != nil {
		rows = append(rows, all.order(ctx, order).Commands...)
		all.Commands = all.order(ctx, tools.Order{}).Commands
	}
	rows = slices.Concat(rows, all.leftovers(ctx, stops))
	rows = slices.DeleteFunc(rows, func(row tools.CommandStatus) bool { return !chosen(row) })
	for _, row := range rows {
		if !stops(row) {
			why := "no agent is known to have started it, so it may be yours"
			if row.Paused {
				why = "you have paused its pane"
			}
			row.NotStopped = fmt.Sprintf("%s; panewire stop %s stops it all the same", why, paneName(row))
		}
		if row.NotStopped == "" {
			fmt.Println("Stopped", describeCommand(row))
		} else {
			fmt.Printf("Left %s\n  %s\n", describeCommand(row), oneLine(row.NotStopped))
			err = exitStatus(1)
		}
	}
	if len(rows) == 0 && c.Job != "" && order.Stop == nil {
		err = fmt.Errorf("no job or command %q of an agent runs; panewire status shows those that do", c.Job)
	} else if len(rows) == 0 {
		fmt.Println("Nothing was found to stop.")
	}
	if c.Job == "" {
		fmt.Println(unseenNote)
	}
	return cmp.Or(err, all.failure())
}

// chooser decides what was meant. A name means the jobs of this project, or else those of the only one that has it.
func (c *stopCommand) chooser(running []tools.CommandStatus) (func(tools.CommandStatus) bool, error) {
	dir := workingDirectory()
	isHere := func(row tools.CommandStatus) bool {
		holds := row.Project != os.Getenv("HOME") && strings.HasPrefix(dir, row.Project+"/")
		return row.Project != "" && (row.Project == dir || holds)
	}
	if c.Job == "" {
		return func(row tools.CommandStatus) bool { return c.All || isHere(row) }, nil
	}
	isNamed := func(row tools.CommandStatus) bool {
		return row.ID == c.Job || row.Name == c.Job || paneName(row) == c.Job
	}
	named := slices.DeleteFunc(slices.Clone(running), func(row tools.CommandStatus) bool { return !isNamed(row) })
	if slices.ContainsFunc(named, isHere) {
		return func(row tools.CommandStatus) bool { return isNamed(row) && isHere(row) }, nil
	}
	if slices.ContainsFunc(named, func(row tools.CommandStatus) bool { return row.Project != named[0].Project }) {
		text := fmt.Sprintf("nothing was stopped: %q is in several projects; give an id, or run this in one", c.Job)
		for _, row := range named {
			text += "\n  " + describeCommand(row)
		}
		return nil, errors.New(text)
	}
	return isNamed, nil
}

func describeCommand(c tools.CommandStatus) string {
	text := strings.Join(strings.Fields(c.Kind+" "+c.Name+" "+c.ID), " ") + " in " + paneName(c)
	if c.Project != "" {
		text += " of " + shortPath(c.Project)
	}
	if len(c.Ports) > 0 {
		text += ", on port " + portList(c)
	}
	return oneLine(text) + ": " + shortCommand(c)
}

// workingDirectory is spelt as projects are. One that is gone is in no project.
func workingDirectory() string {
	dir, _ := os.Getwd()
	dir, _ = filepath.EvalSymlinks(cmp.Or(dir, os.DevNull))
	return cmp.Or(dir, os.DevNull)
}
