package catalog

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/panewire/panewire/controlmode/live"
	"github.com/panewire/panewire/controlmode/tmux"
	"github.com/panewire/panewire/tools/internal/commands"
	"github.com/panewire/panewire/tools/internal/cut"
	"github.com/panewire/panewire/tools/internal/dispatch"
	"github.com/panewire/panewire/tools/internal/pane"
	"github.com/panewire/panewire/tools/internal/panestate"
	"github.com/panewire/panewire/tools/internal/phrase"
)

var listCommands = define(dispatch.Spec{
	Name: "list_commands", Tier: dispatch.Readonly, Idempotent: true, OpenWorld: true,
	Description: "List commands and jobs, newest first, a person's too. capture_since reads one's output.",
}, handleListCommands)

type listCommandsInput struct {
	PaneID   string `json:"pane_id" target:"true"`
	Running  *bool  `json:"running"`
	JobsOnly bool   `json:"jobs_only" doc:"only start_process, and what runs or is unread"`
	Limit    int    `json:"limit" min:"1" max:"1000" doc:"default: 20, and older jobs"`
	serverArgs
}

type listCommandsResult struct {
	Result []commandRow `json:"result"`
	Total  int          `json:"total"`
	Note   string       `json:"note,omitempty"`
}

type commandRow struct {
	CommandID      string            `json:"command_id"`
	Name           string            `json:"name,omitempty"`
	PaneID         string            `json:"pane_id"`
	SocketName     string            `json:"socket_name,omitempty" doc:"If it is not the socket of this call"`
	Host           string            `json:"host,omitempty" doc:"Likewise"`
	Command        string            `json:"command"`
	Description    string            `json:"description,omitempty"`
	By             string            `json:"by" enum:"agent,person"`
	Outcome        panestate.Outcome `json:"outcome"`
	ExitStatus     *int              `json:"exit_status"`
	ElapsedSeconds *float64          `json:"elapsed_seconds" doc:"Null if it ran before the pane was followed"`
}

func handleListCommands(ctx context.Context, c *call, in listCommandsInput) (out listCommandsResult, err error) {
	var p *pane.Pane
	describers, err := c.describers(ctx, in.serverArgs, tmux.Target{PaneID: in.PaneID})
	if err == nil && in.PaneID != "" {
		p, err = c.pane(ctx, onePaneArgs{in.PaneID, in.serverArgs}.pane())
	}
	if err == nil {
		_, out.Note, err = readEach(ctx, c, describers, func(d describer) ([]struct{}, error) {
			return nil, c.Panes().Adopt(ctx, d.server)
		})
	}
	if err != nil {
		return out, err
	}
	history, err := c.Panes().History(ctx, p)
	isAsked := func(server *live.Server) bool {
		return slices.ContainsFunc(describers, func(d describer) bool { return d.server == server })
	}
	wanted := slices.DeleteFunc(history.Commands, func(cmd *commands.Command) bool {
		return in.serverArgs != (serverArgs{}) && !isAsked(live.ServerOf(cmd.Stream)) ||
			cmd.Stream.Outdated() && !isOpen(cmd) ||
			in.Running != nil && *in.Running != (cmd.End() == nil) || in.JobsOnly && !cmd.Process && !isOpen(cmd)
	})
	out.Total = len(wanted)
	for _, cmd := range fitCommands(wanted, in.Limit) {
		out.Result = append(out.Result, c.rowOf(cmd, describers[0].server))
	}
	switch {
	case out.Note != "":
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

// isOpen reports that an agent's command runs, or that nobody has read its result.
func isOpen(cmd *commands.Command) bool { return cmd.Running() || cmd.Unread() }

// fitCommands keeps the newest that a result holds.
// Without a limit, open ones are kept first, so that no job is buried.
func fitCommands(all []*commands.Command, limit int) []*commands.Command {
	const usual = 20
	kept, room := map[*commands.Command]bool{}, cut.Default.Bytes
	keep := func(cmd *commands.Command) {
		if room > 0 && !kept[cmd] {
			kept[cmd], room = true, room-len(cmd.Text)-200
		}
	}
	for i, cmd := range all {
		if limit == 0 && (i == 0 || isOpen(cmd)) {
			keep(cmd)
		}
	}
	for _, cmd := range all[:min(len(all), cmp.Or(limit, usual))] {
		keep(cmd)
	}
	return slices.DeleteFunc(all, func(cmd *commands.Command) bool { return !kept[cmd] })
}

func (c *call) rowOf(cmd *commands.Command, asked *live.Server) commandRow {
	server := live.ServerOf(cmd.Stream)
	row := commandRow{
		CommandID: cmd.ID, PaneID: c.name(server, cmd.Stream.PaneID()), Name: cmd.Name,
		Command: cmd.Text, Description: cmd.Description, By: "agent", Outcome: panestate.InProgress,
	}
	if server != asked {
		if !c.qualifies(server) {
			row.SocketName = server.SocketName()
		}
		if server.Host() != asked.Host() {
			row.Host = server.Host().Name()
		}
	}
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
	return row
}
