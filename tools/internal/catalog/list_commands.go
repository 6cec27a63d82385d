package catalog

import (
	"cmp"
	"context"
	"time"

	"github.com/panewire/panewire/tools/internal/commands"
	"github.com/panewire/panewire/tools/internal/cut"
	"github.com/panewire/panewire/tools/internal/dispatch"
	"github.com/panewire/panewire/tools/internal/pane"
	"github.com/panewire/panewire/tools/internal/phrase"
)

var listCommands = define(dispatch.Spec{
	Name: "list_commands", Tier: dispatch.Readonly, Idempotent: true, OpenWorld: true,
	Description: "List commands and jobs, newest first, a person's too, with exit status. capture_since reads one's output.",
}, handleListCommands)

type listCommandsInput struct {
	PaneID  string `json:"pane_id" target:"true"`
	Running *bool  `json:"running"`
	Limit   int    `json:"limit" default:"20" min:"1" max:"1000"`
	serverArgs
}

type listCommandsResult struct {
	Result []commandRow `json:"result"`
	Total  int          `json:"total"`
	Note   string       `json:"note,omitempty"`
}

type commandRow struct {
	CommandID      string       `json:"command_id"`
	PaneID         string       `json:"pane_id"`
	Command        string       `json:"command"`
	By             string       `json:"by" enum:"agent,person"`
	Outcome        pane.Outcome `json:"outcome"`
	ExitStatus     *int         `json:"exit_status"`
	ElapsedSeconds *float64     `json:"elapsed_seconds" doc:"Null if it ran before the pane was followed"`
}

func handleListCommands(ctx context.Context, c *call, in listCommandsInput) (out listCommandsResult, err error) {
	var p *pane.Pane
	server, err := c.server(ctx, in.serverArgs)
	if err == nil && in.PaneID != "" {
		p, err = c.pane(ctx, onePaneArgs{in.PaneID, in.serverArgs}.pane())
	}
	if err != nil {
		return out, err
	}
	history, err := c.Panes().History(ctx, p)
	room := cut.Default.Bytes
	for _, cmd := range history.Commands {
		if cmd.Stream.Server() != server || cmd.Stream.Outdated() || in.Running != nil && *in.Running != (cmd.End() == nil) {
			continue
		}
		if out.Total++; out.Total <= in.Limit && room > 0 {
			out.Result, room = append(out.Result, rowOf(cmd)), room-len(cmd.Text)-200
		}
	}
	switch {
	case history.Unmarked:
		out.Note = "No shell in this pane marks its commands, so a person's are not listed. They can add " +
			`eval "$(panewire shell-init bash)" to their rc file (or zsh; in fish, panewire shell-init fish | source).`
	case history.Unlisted != "":
		out.Note = "`" + history.Unlisted + "` is running and is not listed: it began before the pane was followed."
	case p == nil && out.Total == 0:
		out.Note = "Only followed panes are known; give pane_id for a person's last command."
	}
	return out, err
}

func rowOf(cmd *commands.Command) commandRow {
	row := commandRow{CommandID: cmd.ID, PaneID: cmd.Stream.PaneID(), Command: cmd.Text, By: "agent", Outcome: pane.Running}
	if cmd.ByPerson {
		row.By = "person"
	}
	until := time.Now()
	if end := cmd.End(); end != nil {
		row.Command, row.Outcome, row.ExitStatus, until = cmp.Or(end.Text, cmd.Text), end.Outcome, end.Status, end.Time
	}
	if !cmd.Began.IsZero() {
		row.ElapsedSeconds = new(phrase.Seconds(until.Sub(cmd.Began)))
	}
	row.Command = cmd.Stream.Redact(row.Command) // A secret may have been sent since.
	return row
}
