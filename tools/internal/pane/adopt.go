package pane

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"os"
	"strings"
	"time"

	"github.com/panewire/panewire/controlmode"
	"github.com/panewire/panewire/controlmode/fault"
	"github.com/panewire/panewire/controlmode/live"
	"github.com/panewire/panewire/controlmode/stream"
	"github.com/panewire/panewire/tools/internal/commands"
	"github.com/panewire/panewire/tools/internal/cut"
	"github.com/panewire/panewire/tools/internal/panestate"
)

// jobOption holds a savedJob, as JSON in base64, on each pane of start_process.
const jobOption = "@panewire-job"

// savedJob lets another process take a job over, if the one that follows it ends first.
type savedJob struct {
	Follower             int    // its pid
	Place                string // of that pid
	Wrapper              int    // the pane's pid, which a respawn changes
	ID, Mark, Name, Text string
	Project              string
	Began                time.Time
}

func (p *Pane) saveJob(cmd *commands.Command, mark string) {
	job, _ := json.Marshal(savedJob{
		Follower: os.Getpid(), Place: scopeDigest("", p.Server().Link.Epoch()), Wrapper: p.stream.Status().PID,
		ID: cmd.ID, Mark: mark, Name: cmd.Name, Text: cmd.Text, Project: cmd.Project, Began: cmd.Began,
	})
	p.panes.leaveOnPane(p.Server(), p.ID(), jobOption, base64.StdEncoding.EncodeToString(job))
}

// AdoptOnce is Adopt, the first time that it is called for a tmux process.
func (a *Agent) AdoptOnce(ctx context.Context, server *live.Server) {
	a.Panes.mu.Lock()
	done := a.searched[server] == server.Link.Epoch()
	a.Panes.mu.Unlock()
	if !done {
		_ = a.Adopt(ctx, server) // The call goes on without, and the next one tries again.
	}
}

// Adopt takes over the running jobs of panewire processes that have ended.
func (a *Agent) Adopt(ctx context.Context, server *live.Server) error {
	const format, filter = "#{pane_id} #{" + jobOption + "}", "#{?pane_dead,0,#{" + jobOption + "}}"
	reply, err := server.Link.Query(ctx, controlmode.Cmd("list-panes", "-a", "-F", format, "-f", filter))
	// With no session, tmux refuses.
	if _, refused := errors.AsType[*controlmode.CommandError](err); refused || errors.Is(err, fault.ErrNoServer) {
		return nil
	} else if err != nil {
		return err
	}
	epoch := server.Link.Epoch()
	for _, line := range reply.Lines() {
		var job savedJob
		paneID, encoded, _ := strings.Cut(line, " ")
		text, _ := base64.StdEncoding.DecodeString(encoded)
		if json.Unmarshal(text, &job) != nil || job.Place != scopeDigest("", epoch) || !HasEnded(job.Follower) {
			continue
		}
		if p, err := a.Follow(ctx, server, paneID); err == nil {
			a.adopt(p, job)
		} else if !errors.Is(err, fault.ErrNotFound) {
			return err
		}
	}
	a.Panes.mu.Lock()
	defer a.Panes.mu.Unlock()
	if len(a.searched) >= maxMade {
		clear(a.searched)
	}
	a.searched[server] = epoch
	return nil
}

func (a *Agent) adopt(p *Pane, job savedJob) {
	cmd := &commands.Command{
		ID: job.ID, Stream: p.stream, Client: a.ID, Name: job.Name, Text: job.Text, Began: job.Began,
		Process: true, Subshell: true, Within: cut.Default, Ended: make(chan struct{}),
		Origin: commands.Origin{Project: cmp.Or(job.Project, a.maker.dir)},
		Note:   "The panewire process that started it has ended, so its earlier output is what tmux's history had.",
	}
	adopted := false
	p.View(func(v stream.View) {
		if adopted = v.Status.PID == job.Wrapper && !v.Status.Wrapped && !v.Status.Dead; adopted {
			p.running = append(p.running, cmd)
			p.step(&v, time.Now(), panestate.Submitted{ID: cmd.ID, Mark: job.Mark, Process: true})
			// It began before anything in the transcript.
			start := panestate.Observation{Time: time.Now(), Pos: v.Text.Now().Pos, Fact: panestate.Mark{ID: job.Mark}}
			p.apply(&v, start, &stream.Mark{})
			a.Commands.Add(cmd)
			p.startTracking()
		}
	})
	if adopted {
		p.saveJob(cmd, job.Mark)
	}
}
