package pane

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/panewire/panewire/controlmode"
	"github.com/panewire/panewire/controlmode/fault"
	"github.com/panewire/panewire/controlmode/live"
	"github.com/panewire/panewire/controlmode/secret"
	"github.com/panewire/panewire/controlmode/stream"
	"github.com/panewire/panewire/tools/internal/commands"
	"github.com/panewire/panewire/tools/internal/cut"
	"github.com/panewire/panewire/tools/internal/panestate"
	"github.com/panewire/panewire/tools/internal/shell"
)

// jobOption holds a savedJob, as JSON in base64, on each pane of start_process.
const jobOption = "@panewire-job"

const statusFileLimit = 10 * time.Second

// savedJob lets another process take a job over, if the one that follows it ends first.
type savedJob struct {
	Follower             int    // its pid
	PIDScope             string `json:"Place"` // where that pid means something
	Wrapper              int    // the pane's pid, which a respawn changes
	ID, Mark, Name, Text string
	StatusFile, Project  string
	Began                time.Time
	Credentials          secret.Fingerprints // salted with Mark
}

// unrecorded reports a job of a release that kept no record, and did not say which credentials it has.
func (j savedJob) unrecorded() bool { return j.StatusFile == "" }

func (p *Pane) saveJob(cmd *commands.Command, credentials secret.Fingerprints) {
	job, _ := json.Marshal(savedJob{
		Follower: os.Getpid(), PIDScope: scopeDigest("", p.Server().Link.Epoch()), Wrapper: p.stream.Status().PID,
		ID: cmd.ID, Mark: cmd.Mark, Name: cmd.Name, Text: cmd.Text, Project: cmd.Project, Began: cmd.Began,
		StatusFile: cmd.StatusFile, Credentials: credentials,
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

// Adopt takes over the jobs of panewire processes that have ended. It also follows the jobs with these ids beside a
// process that still does, as after an upgrade, and all the jobs of a release that keeps no record.
func (a *Agent) Adopt(ctx context.Context, server *live.Server, ids ...string) error {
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
		if json.Unmarshal(text, &job) != nil || job.PIDScope != scopeDigest("", epoch) {
			continue
		}
		orphan := HasEnded(job.Follower)
		if _, unknown := a.Commands.Find(job.ID); unknown == nil ||
			!orphan && !job.unrecorded() && !slices.Contains(ids, job.ID) {
			continue
		}
		if p, err := a.Follow(ctx, server, paneID); err == nil {
			a.adopt(ctx, p, job, orphan)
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

func (a *Agent) adopt(ctx context.Context, p *Pane, job savedJob, orphan bool) {
	cmd := &commands.Command{
		ID: job.ID, Stream: p.stream, Client: a.ID, Name: job.Name, Text: job.Text, Began: job.Began,
		Process: true, Adopted: true, Subshell: true, Within: cut.Default, Ended: make(chan struct{}),
		Origin: commands.Origin{Project: job.Project}, StatusFile: job.StatusFile, Mark: job.Mark,
		Note: "Another panewire process started it, so its earlier output here is what tmux's history had.",
	}
	earlier, _ := a.Commands.FromRecord(ctx, job.ID) // The job is worth following without.
	if earlier != nil && !earlier.Entry.Open() {
		p.release(job.StatusFile)
		return
	} else if earlier != nil {
		cmd.Origin, cmd.Dir, cmd.Description = earlier.Origin, earlier.Dir, earlier.Description
	} else if cmd.Dir = p.Status().Dir; job.Project == "" {
		if cmd.Project = cmd.Dir; a.maker.dir != "" && strings.HasPrefix(cmd.Dir, a.maker.dir+"/") {
			cmd.Project = a.maker.dir
		}
	}
	canMask := func() bool { return !job.unrecorded() && a.Pool.Vault.Knows(job.Mark, job.Credentials) }
	adopted := false
	p.View(func(v stream.View) {
		if adopted = v.Status.PID == job.Wrapper && !v.Status.Wrapped && !v.Status.Dead; adopted {
			if orphan || job.unrecorded() {
				cmd.Whole = job.Text
				a.Commands.Resume(cmd, earlier, v, canMask)
			}
			p.running = append(p.running, cmd)
			p.step(&v, time.Now(), panestate.Submitted{ID: cmd.ID, Mark: job.Mark, Process: true})
			// It began before anything in the transcript.
			start := panestate.Observation{Time: time.Now(), Pos: v.Text.Now().Pos, Fact: panestate.Mark{ID: job.Mark}}
			p.apply(&v, start, &stream.Mark{})
			a.Commands.Add(cmd)
			p.startTracking()
		}
	})
	if !adopted {
		return
	}
	if orphan {
		p.saveJob(cmd, job.Credentials)
		p.releaseAtEnd(cmd)
	}
	if !job.unrecorded() {
		p.readStatusFile(context.WithoutCancel(ctx), cmd)
	}
}

// readStatusFile ends a job whose last mark came while its pane was not followed.
func (p *Pane) readStatusFile(ctx context.Context, job *commands.Command) {
	ctx, cancel := context.WithTimeout(ctx, statusFileLimit)
	defer cancel()
	text, _ := p.Server().Host().ReadPrivate(ctx, job.StatusFile) // Without it, the pane's end tells.
	if status, at, ended := shell.ParseStatus(text, job.Began); ended {
		p.CaughtUp(ctx)
		p.View(func(v stream.View) {
			last := recent(v.Text, v.Text.Now().Pos, nearEnd)
			p.step(&v, at, panestate.Mark{ID: job.Mark, End: true, Status: status, Recent: last})
		})
	}
}

// readStatusFiles follows a gap, which may have taken a job's last mark. It is called with mu held.
func (p *Pane) readStatusFiles() {
	for _, cmd := range p.running {
		if cmd.StatusFile != "" && p.panes.ctx.Err() == nil {
			p.panes.workers.Go(func() { p.readStatusFile(p.panes.ctx, cmd) })
		}
	}
}

// releaseAtEnd lets a job's wrapper go once its end is in the record.
func (p *Pane) releaseAtEnd(cmd *commands.Command) {
	p.panes.workers.Go(func() {
		select {
		case <-cmd.Ended:
		case <-p.panes.ctx.Done():
		}
		if cmd.End() != nil {
			p.panes.Commands.Flush(context.Background())
			p.release(cmd.StatusFile)
		}
	})
}

func (p *Pane) release(statusFile string) {
	ctx, cancel := context.WithTimeout(context.Background(), statusFileLimit)
	defer cancel()
	if strings.HasSuffix(statusFile, shell.StatusFile) { // The name may come from a pane's option.
		p.Server().Host().Remove(ctx, statusFile)
	}
}
