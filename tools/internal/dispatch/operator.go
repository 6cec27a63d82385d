package dispatch

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/panewire/panewire/controlmode/conn"
	"github.com/panewire/panewire/controlmode/host"
	"github.com/panewire/panewire/controlmode/live"
	"github.com/panewire/panewire/tools/internal/commands"
	"github.com/panewire/panewire/tools/internal/pane"
	"github.com/panewire/panewire/tools/internal/panestate"
	"github.com/panewire/panewire/tools/internal/phrase"
	"github.com/panewire/panewire/tools/internal/shells"
)

// Order is what the command line asks of a process that serves agents, without being a client. An empty one asks only
// for its Activity.
type Order struct {
	Stop []string `json:"stop,omitempty"` // command ids
	Wake int      `json:"wake,omitempty"` // the pid of a host, for whose agent a notice is awaited
}

// Activity is what the agents of a process are doing or, after an order to stop, the commands that it named.
type Activity struct {
	Agents    []AgentStatus   `json:"agents"`
	Commands  []CommandStatus `json:"commands"`
	Questions []Question      `json:"questions"`
	Notices   []string        `json:"notices,omitempty"` // all that an order to wake gets
}

// AgentStatus describes an MCP client.
type AgentStatus struct {
	Client  string `json:"client"` // its host's name for itself
	PID     int    `json:"pid"`    // of the panewire that the host started
	Project string `json:"project"`
	Safety  string `json:"safety"`
	Rules   Rules  `json:"rules"`
}

// Rules says which rules are in force.
type Rules struct {
	File    string `json:"file,omitempty"`    // empty if everything is allowed
	Mistake string `json:"mistake,omitempty"` // nothing runs until it is mended
}

// CommandStatus describes something that an agent has started, and that runs.
type CommandStatus struct {
	ID          string  `json:"command_id,omitempty"` // a leftover has none
	Kind        string  `json:"kind"`                 // job, command or leftover
	Name        string  `json:"name,omitempty"`
	Command     string  `json:"command"`
	Description string  `json:"description,omitempty"`
	Client      string  `json:"client,omitempty"`
	AgentPID    int     `json:"agent_pid,omitempty"` // if that client is still there
	Project     string  `json:"project"`
	Host        string  `json:"host,omitempty"`
	On          string  `json:"on,omitempty"` // user@host, inside ssh or another shell
	Socket      string  `json:"socket_path"`
	PaneID      string  `json:"pane_id"`
	Seconds     float64 `json:"elapsed_seconds"`
	Asking      bool    `json:"awaiting_input"`
	Paused      bool    `json:"paused"`                 // its own pane is, which is then the person's
	Doubtful    bool    `json:"may_be_yours,omitempty"` // of a leftover
	PIDs        []int   `json:"pids"`
	Ports       []int   `json:"ports"`
	NotStopped  string  `json:"not_stopped,omitempty"` // why
}

// RulesInForce says what the file holds now.
func (f *PolicyFile) RulesInForce() Rules {
	if rules, err := f.Rules(); err != nil {
		return Rules{File: f.Path, Mistake: err.Error()}
	} else if rules != nil {
		return Rules{File: f.Path}
	}
	return Rules{}
}

// Obey carries out an order.
func (s *Service) Obey(ctx context.Context, order Order) (out Activity) {
	if order.Wake != 0 {
		return Activity{Notices: s.awaitNotices(ctx, order.Wake)}
	}
	ctx = s.OnBehalf(ctx)
	person, agentPIDs := s.Panes.NewAgent(pane.Origin{}), map[uint64]int{}
	for _, c := range s.connected() {
		agent := c.status()
		out.Agents, agentPIDs[c.panes.ID] = append(out.Agents, agent), agent.PID
	}
	out.Questions = s.asked.Questions()
	running := slices.DeleteFunc(s.Panes.OfAgents(ctx), func(cmd *commands.Command) bool {
		return order.Stop != nil && !slices.Contains(order.Stop, cmd.ID)
	})
	out.Commands = make([]CommandStatus, len(running))
	var each sync.WaitGroup
	for i, cmd := range running {
		each.Go(func() {
			row := &out.Commands[i]
			*row = s.commandStatus(ctx, cmd)
			if row.AgentPID = agentPIDs[cmd.Client]; order.Stop != nil {
				row.NotStopped = reason(person.StopForPerson(ctx, cmd))
			}
		})
	}
	each.Wait()
	return out
}

func reason(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}

// connected lists the clients that are not single calls, oldest first.
func (s *Service) connected() (clients []*Client) {
	for c := range s.clients.Range {
		clients = append(clients, c.(*Client))
	}
	slices.SortFunc(clients, func(a, b *Client) int { return cmp.Compare(a.panes.ID, b.panes.ID) })
	return clients
}

func (c *Client) status() AgentStatus {
	config := c.service.config
	return AgentStatus{
		Client: c.Name(), PID: config.Live.Caller.Lineage()[0], Project: c.project(), Safety: config.Safety.String(),
		Rules: config.Policy.RulesInForce(),
	}
}

// project is [Call.Project] between calls, when the host cannot be asked for its roots.
func (c *Client) project() string {
	if known := c.roots.project.Load(); known != nil {
		return *known
	}
	dir, _ := c.service.config.Live.Caller.Getwd() // empty if it has been removed
	return resolved(cmp.Or(c.service.config.Directory, dir))
}

func (s *Service) commandStatus(ctx context.Context, cmd *commands.Command) CommandStatus {
	p := s.Panes.Of(cmd.Stream)
	row := s.paneStatus(ctx, p.Server(), p.ID(), p.Processes(ctx, cmd))
	row.ID, row.Kind, row.Client, row.Project = cmd.ID, "command", cmd.ClientName, s.Panes.ProjectOf(cmd)
	masked := cmd.Stream.Secrets().Redact // A secret may have been learnt since it began.
	row.Name, row.Command, row.Description = masked(cmd.Name), masked(cmd.Text), masked(cmd.Description)
	row.On = cmd.Host
	row.Seconds = phrase.Seconds(time.Since(cmd.Began))
	if row.Asking = p.State().Kind == panestate.Asking; cmd.Process {
		row.Kind = "job"
	}
	return row
}

func (s *Service) paneStatus(
	ctx context.Context, server *live.Server, paneID string, processes []host.Process,
) CommandStatus {
	pids := []int{}
	for _, p := range processes {
		pids = append(pids, p.PID)
	}
	return CommandStatus{
		Host: server.Host().Name(), Socket: server.SocketPath(), PaneID: s.Name(server, paneID),
		Paused: server.Tmux.PaneTakenOver(conn.OnlyReading(ctx), paneID),
		PIDs:   pids, Ports: append([]int{}, server.Host().Ports(ctx, processes)...),
	}
}

// eachServer visits the default server of each host, and the agents' beside it.
func (s *Service) eachServer(ctx context.Context, visit func(context.Context, *live.Server) error) (failures error) {
	ctx = conn.OnlyReading(s.OnBehalf(ctx))
	for _, name := range append([]string{""}, s.config.Live.Hosts[min(1, len(s.config.Live.Hosts)):]...) {
		server, err := s.Pool().Server(ctx, name, "")
		if err == nil {
			err = visit(ctx, server)
		}
		if agents := s.Pool().Beside(ctx, name); agents != nil {
			err = cmp.Or(visit(ctx, agents), err)
		}
		failures = errors.Join(failures, err)
	}
	return failures
}

// AdoptJobs takes over the jobs of processes that have ended, so that an order reaches them.
func (s *Service) AdoptJobs(ctx context.Context) error {
	agent := s.Panes.NewAgent(pane.Origin{})
	return s.eachServer(ctx, func(ctx context.Context, server *live.Server) error { return agent.Adopt(ctx, server) })
}

// Leftovers lists what runs in own shells besides the commands that were known to at some time, and stops those that
// stop chooses.
func (s *Service) Leftovers(
	ctx context.Context, known []CommandStatus, asOf time.Time, stop func(CommandStatus) bool,
) (rows []CommandStatus, err error) {
	err = s.eachServer(ctx, func(ctx context.Context, server *live.Server) error {
		found, err := shells.Leftovers(ctx, server, func(paneID string) (pids []int, busy bool) {
			for _, c := range known {
				onServer := c.Socket == server.SocketPath() && c.Host == server.Host().Name()
				if onServer && c.PaneID == s.Name(server, paneID) {
					return c.PIDs, true
				}
			}
			return nil, false
		}, asOf)
		for _, l := range found {
			row := s.paneStatus(ctx, server, l.PaneID, l.Processes)
			row.Kind, row.Command, row.Project = "leftover", l.String(), l.Dir
			row.Seconds = phrase.Seconds(l.Processes[0].Age)
			if row.Doubtful = l.Doubtful; stop(row) {
				row.NotStopped = reason(l.Stop(ctx))
			}
			rows = append(rows, row)
		}
		return err
	})
	return rows, err
}
