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
	"github.com/panewire/panewire/tools/internal/history"
	"github.com/panewire/panewire/tools/internal/pane"
	"github.com/panewire/panewire/tools/internal/panestate"
	"github.com/panewire/panewire/tools/internal/phrase"
)

const usualCommands = 20

type listCommandsInput struct {
	PaneID      string `json:"pane_id" target:"true"`
	Running     *bool  `json:"running"`
	JobsOnly    bool   `json:"jobs_only" doc:"only start_process, and what runs or is unread"`
	AllProjects bool   `json:"all_projects"`
	Limit       int    `json:"limit" min:"1" max:"1000" doc:"default: 20, and older jobs"`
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
	PaneID         string            `json:"pane_id" doc:"Empty if only the record knows it"`
	SocketName     string            `json:"socket_name,omitempty" doc:"If it is not the socket of this call"`
	Host           string            `json:"host,omitempty" doc:"Likewise"`
	On             string            `json:"on,omitempty" doc:"user@host, if it ran inside ssh or another shell"`
	Command        string            `json:"command"`
	Description    string            `json:"description,omitempty"`
	By             string            `json:"by" enum:"agent,person"`
	Outcome        panestate.Outcome `json:"outcome"`
	ExitStatus     *int              `json:"exit_status"`
	ElapsedSeconds *float64          `json:"elapsed_seconds" doc:"Null if its start or end was not seen"`
}

func listCommands(ctx context.Context, c *call, in listCommandsInput) (out listCommandsResult, err error) {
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
	known, err := c.Panes().History(ctx, p)
	query := history.Query{Running: in.Running, Jobs: in.JobsOnly}
	if p == nil && !in.AllProjects && !c.Config().AllProjects {
		query.Project = c.Project(ctx)
	}
	for i, d := range describers {
		if in.serverArgs != (serverArgs{}) {
			query.Sockets[i] = commands.SocketOf(d.server)
		}
	}
	isAsked := func(server *live.Server) bool {
		return slices.ContainsFunc(describers, func(d describer) bool { return d.server == server })
	}
	wanted := slices.DeleteFunc(known.Commands, func(cmd *commands.Command) bool {
		return in.serverArgs != (serverArgs{}) && !isAsked(live.ServerOf(cmd.Stream)) ||
			cmd.Stream.Outdated() && !cmd.Open() ||
			query.Project != "" && cmd.Project != "" && cmd.Project != query.Project ||
			in.Running != nil && *in.Running != (cmd.End() == nil) || in.JobsOnly && !cmd.Process && !cmd.Open()
	})
	if out.Total = len(wanted); p == nil {
		var unreadable error
		newest := cmp.Or(in.Limit, usualCommands)
		wanted, out.Total, unreadable = c.Panes().Commands.WithRecorded(ctx, wanted, query, newest)
		if unreadable != nil {
			out.Note = phrase.Sentences(out.Note, "Earlier commands may be missing: "+unreadable.Error()+".")
		}
	}
	for _, cmd := range fitCommands(wanted, in.Limit) {
		out.Result = append(out.Result, c.rowOf(cmd, describers))
	}
	switch {
	case out.Note != "":
	case known.Unmarked:
		out.Note = "No shell in this pane marks its commands, so a person's are not listed. They can add " +
			`eval "$(panewire shell-init bash)" to their rc file (or zsh; in fish, panewire shell-init fish | source).`
	case known.Unlisted != "":
		out.Note = "`" + known.Unlisted + "` is running and is not listed: it began before the pane was followed."
	case p == nil && out.Total == 0:
		out.Note = "Only followed panes are known; give pane_id for a person's last command."
	}
	return out, err
}

// fitCommands keeps the newest that a result holds.
// Without a limit, open ones are kept first, so that no job is buried.
func fitCommands(all []*commands.Command, limit int) []*commands.Command {
	kept, room := map[*commands.Command]bool{}, cut.Default.Bytes
	keep := func(cmd *commands.Command) {
		if room > 0 && !kept[cmd] {
			kept[cmd], room = true, room-len(cmd.Text)-200
		}
	}
	for i, cmd := range all {
		if limit == 0 && (i == 0 || cmd.Open()) {
			keep(cmd)
		}
	}
	for _, cmd := range all[:min(len(all), cmp.Or(limit, usualCommands))] {
		keep(cmd)
	}
	return slices.DeleteFunc(all, func(cmd *commands.Command) bool { return !kept[cmd] })
}

// serverOfRecorded is the one, of some, on which another process runs a command from the record, or nil.
func serverOfRecorded(cmd *commands.Command, among []describer) *live.Server {
	for _, d := range among {
		if cmd.End() == nil && cmd.Entry.Local() && cmd.Entry.Socket == commands.SocketOf(d.server) {
			return d.server
		}
	}
	return nil
}

func (c *call) rowOf(cmd *commands.Command, describers []describer) commandRow {
	row := commandRow{
		CommandID: cmd.ID, Name: cmd.Name, On: cmd.Host,
		Command: cmd.Text, Description: cmd.Description, By: "agent", Outcome: panestate.InProgress,
	}
	var server *live.Server
	if e := cmd.Entry; e == nil {
		server = live.ServerOf(cmd.Stream)
		row.PaneID = c.name(server, cmd.PaneID())
	} else if server = serverOfRecorded(cmd, describers); server != nil {
		row.PaneID = c.name(server, e.Pane)
	} else {
		if cmd.Host == "" {
			row.Host = e.Host
		}
		if !e.Local() {
			row.Host = cmp.Or(row.Host, e.Machine)
		}
	}
	if asked := describers[0].server; server != nil && server != asked {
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
	if !cmd.Began.IsZero() && !until.IsZero() {
		row.ElapsedSeconds = new(phrase.Seconds(until.Sub(cmd.Began)))
	}
	return row
}
