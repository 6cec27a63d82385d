package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/panewire/panewire/tools"
)

type statusCommand struct {
	JSON bool `name:"json" help:"Print it all as one JSON object."`
}

func (*statusCommand) Help() string {
	return `It shows each agent with its host, project and rules, what agents run with its age and listening ports, the
questions that wait for you, and any pause. The exit status is 1 if something could not be asked.`
}

type status struct {
	tools.Activity
	AllPaused bool        `json:"all_paused"`
	Pauses    []pause     `json:"pauses"`
	Rules     tools.Rules `json:"rules"` // for an agent with the flags given here
	Problems  []string    `json:"problems"`
}

// Run prints what the agents are doing.
func (c *statusCommand) Run(ctx context.Context, o *options) error {
	all, err := o.survey(ctx)
	if err != nil {
		return err
	}
	defer all.close()
	all.Commands = append(all.Commands, all.leftovers(ctx, func(tools.CommandStatus) bool { return false })...)
	s := status{Activity: all.Activity, Pauses: []pause{}, Rules: all.here.Config().Policy.RulesInForce()}
	s.Problems = all.Problems
	if s.AllPaused = all.here.Pool().AllTakenOver(); !s.AllPaused {
		found, _ := all.here.Pool().Discover(ctx, "", nil) // It fails only when ctx ends.
		for _, f := range found {
			s.Pauses = append(s.Pauses, o.pausesOn(ctx, all.here.Pool(), f)...)
		}
	}
	if c.JSON {
		err = printJSON(os.Stdout, s)
	} else {
		err = s.print(os.Stdout)
	}
	return cmp.Or(err, all.failure())
}

func (s status) print(out io.Writer) error {
	table := newTable(out)
	if len(s.Agents) == 0 {
		table.row("No agent is connected. Rules: " + describeRules(s.Rules))
	} else {
		table.row("AGENT", "PROJECT", "TIER", "RULES")
	}
	for _, a := range s.Agents {
		table.row(agentName(a.Client, a.PID), shortPath(a.Project), a.Safety, describeRules(a.Rules))
	}
	if fmt.Fprintln(table); len(s.Commands) == 0 {
		table.row("No command of an agent was found running.")
		table.row(unseenNote)
	} else {
		table.row("ID", "JOB", "AGENT", "PROJECT", "PANE", "AGE", "PORTS", "COMMAND")
	}
	for _, c := range s.Commands {
		text := shortCommand(c)
		if c.On != "" {
			text += "  (on " + c.On + ")"
		}
		if c.Asking {
			text += "  (waits for input)"
		}
		table.row(cmp.Or(c.ID, c.Kind), c.Name, agentName(c.Client, c.AgentPID), shortPath(c.Project),
			paneName(c), wholeSeconds(c.Seconds), portList(c), text)
	}
	for _, q := range s.Questions {
		where := ""
		if q.Approval {
			where = " (answer in its host, or in panewire tui)"
		}
		fmt.Fprintf(table, "\n%s asks%s:\n", oneLine(cmp.Or(q.Client, "An agent")), where)
		for line := range strings.Lines(q.Text) {
			if line = strings.TrimSpace(line); line != "" {
				table.row("  " + ansi.Truncate(oneLine(line), 200, "…"))
			}
		}
	}
	if s.AllPaused {
		fmt.Fprintln(table, "\nAll agents are paused; panewire resume ends that.")
	} else if len(s.Pauses) > 0 {
		fmt.Fprintln(table, "\nPaused until panewire resume:")
	}
	for _, p := range s.Pauses {
		table.row("  "+p.PaneID, strings.TrimPrefix(p.Host+":"+p.Socket, ":"))
	}
	return table.Flush()
}

func agentName(client string, pid int) string {
	if pid == 0 {
		return client
	}
	return fmt.Sprintf("%s (%d)", cmp.Or(client, "unnamed"), pid)
}

func describeRules(r tools.Rules) string {
	if r.Mistake != "" {
		return "nothing runs: " + r.Mistake
	}
	return cmp.Or(shortPath(r.File), "none, so everything is allowed")
}

func paneName(c tools.CommandStatus) string { return strings.TrimPrefix(c.Host+":"+c.PaneID, ":") }

func shortCommand(c tools.CommandStatus) string { return ansi.Truncate(oneLine(c.Command), 60, "…") }

func portList(c tools.CommandStatus) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(c.Ports), "[]"), " ", ",")
}
