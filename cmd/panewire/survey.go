package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/panewire/panewire/cmd/panewire/internal/daemon"
	"github.com/panewire/panewire/cmd/panewire/internal/debugsock"
	"github.com/panewire/panewire/tools"
)

// orderTool stands in a daemon's request for a tools.Order. No tool has such a name.
const orderTool = "(order)"

// survey is what the agents are doing, in every process of this user's that serves any.
type survey struct {
	tools.Activity
	Problems []string // why something may be missing

	here  *tools.Service // has the jobs of processes that have ended
	close func()

	processes []process
	askedAt   time.Time // when the last order was given
}

// process is one that serves agents, and so takes orders.
type process func(context.Context, tools.Order) (tools.Activity, error)

// processes finds this user's daemons, and the servers that work without one.
func (o *options) processes(ctx context.Context) (found []process, err error) {
	var daemons []int
	_, err = eachDaemon(ctx, func(conn *daemon.Conn) error {
		daemons = append(daemons, conn.Status.PID)
		found = append(found, func(ctx context.Context, order tools.Order) (tools.Activity, error) {
			return o.order(ctx, conn.Path, order)
		})
		return nil
	})
	for _, server := range ownProcesses(daemons) {
		found = append(found, func(ctx context.Context, order tools.Order) (tools.Activity, error) {
			return debugsock.Order(ctx, server, order)
		})
	}
	return found, err
}

// ownProcesses finds the servers that work without a daemon, given the pids of the daemons.
func ownProcesses(daemons []int) []debugsock.Found {
	return slices.DeleteFunc(debugsock.Find(), func(f debugsock.Found) bool {
		return slices.Contains(daemons, append(f.Info.PIDs, f.Info.PID)[0])
	})
}

func (o *options) survey(ctx context.Context) (_ *survey, err error) {
	s := &survey{Problems: []string{}}
	if s.here, s.close, err = o.openService(); err != nil {
		return nil, err
	}
	s.processes, err = o.processes(ctx)
	s.processes = append(s.processes, func(ctx context.Context, order tools.Order) (tools.Activity, error) {
		return s.here.Obey(ctx, order), nil
	})
	s.note(err)
	s.note(s.here.AdoptJobs(ctx))
	s.Activity = s.order(ctx, tools.Order{})
	return s, nil
}

// order gives all processes an order at once, and joins their answers.
func (s *survey) order(ctx context.Context, order tools.Order) tools.Activity {
	answers, failures := make([]tools.Activity, len(s.processes)), make([]error, len(s.processes))
	s.askedAt = time.Now()
	var asking sync.WaitGroup
	for i, ask := range s.processes {
		asking.Go(func() { answers[i], failures[i] = ask(ctx, order) })
	}
	asking.Wait()
	all := tools.Activity{ // JSON has no null for a list
		Agents: []tools.AgentStatus{}, Commands: []tools.CommandStatus{}, Questions: []tools.Question{},
	}
	for i, a := range answers {
		s.note(failures[i])
		all.Agents, all.Commands = append(all.Agents, a.Agents...), append(all.Commands, a.Commands...)
		all.Questions = append(all.Questions, a.Questions...)
	}
	return all
}

// leftovers lists what runs in the agents' shells besides s.Commands, and stops those that stop chooses.
func (s *survey) leftovers(ctx context.Context, stop func(tools.CommandStatus) bool) []tools.CommandStatus {
	rows, err := s.here.Leftovers(ctx, s.Commands, s.askedAt, stop)
	s.note(err)
	return rows
}

func (s *survey) note(err error) {
	if err != nil && !slices.Contains(s.Problems, err.Error()) {
		s.Problems = append(s.Problems, err.Error())
	}
}

// failure says what could not be asked.
func (s *survey) failure() (err error) {
	for _, problem := range s.Problems {
		fmt.Fprintln(os.Stderr, "panewire: something may be missing:", problem)
		err = exitStatus(1)
	}
	return err
}

// order gives an order to the daemon on a socket. One that has ended has no agents.
func (o *options) order(ctx context.Context, path string, order tools.Order) (found tools.Activity, err error) {
	conn, err := daemon.Dial(ctx, path)
	if conn == nil {
		return found, err
	}
	arguments, _ := json.Marshal(order) // It always encodes.
	result, err := o.ask(ctx, conn, daemon.Request{Tool: orderTool, Arguments: arguments})
	if d := conn.Status; errors.Is(err, daemon.ErrUnavailable) && d.Running+len(d.Clients) == 0 {
		return found, nil
	} else if errors.Is(err, daemon.ErrUnavailable) {
		return found, fmt.Errorf("the daemon with pid %d, of panewire %s, cannot be asked (agents: %d, commands: %d). "+
			"After panewire daemon stop, its jobs are found", d.PID, d.Version, len(d.Clients), d.Running)
	}
	return found, decodeResult(result, err, &found)
}

// obey is the daemon's side of order.
func (o *options) obey(ctx context.Context, arguments []byte) (result tools.Result, err error) {
	var order tools.Order
	if err := json.Unmarshal(arguments, &order); err != nil {
		return result, err
	}
	service, closeService, err := o.openService()
	if err != nil {
		return result, err
	}
	defer closeService()
	result.Outcome = tools.OutcomeOK
	result.Structured, err = json.Marshal(service.Obey(ctx, order))
	return result, err
}
