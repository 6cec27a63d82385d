package shells

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/panewire/panewire/controlmode/live"
	"github.com/panewire/panewire/tools/internal/commands"
	"github.com/panewire/panewire/tools/internal/fifo"
	"github.com/panewire/panewire/tools/internal/pane"
	"github.com/panewire/panewire/tools/internal/panestate"
	"github.com/panewire/panewire/tools/internal/shell"
)

// group is a client's own shells on one server. The workspace's lock guards it.
type group struct {
	server  *live.Server
	context *clientContext
	order   fifo.Queues[struct{}] // of the commands that have yet to get a shell

	shells  []*ownShell   // the main one first
	current *ownShell     // that got the latest command or input
	changed chan struct{} // closed and replaced when a shell may have become free
	notices []string      // for the next answer
	refusal refusal
}

// ownShell is one of them.
type ownShell struct {
	made    chan struct{} // closed when its pane is set, or it has failed
	pane    *pane.Pane
	session string
	adopted bool // another process made it
	pid     int

	taken bool
	guest bool // it takes no handover, so no other shell could stand in for it
	run   run

	reading  chan struct{} // holds a token while its report is read
	reported shell.Report  // with what it has been given since
	saved    int           // which report that was
}

// run is a shell's latest command.
type run struct {
	cmd      *commands.Command
	number   int  // in the context; 0 once its changes have been taken over
	opens    bool // by its text, it opens another shell
	inner    bool // it ran inside such a one
	keepsDir bool // it was given a directory, for itself only
}

func (r run) running() bool { return r.cmd != nil && r.cmd.End() == nil }

func (w *workspace) groupOn(server *live.Server) *group {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.groups[server] == nil {
		w.groups[server] = &group{server: server, context: w.contextOn(server.Host()), changed: make(chan struct{})}
	}
	return w.groups[server]
}

func (w *workspace) locked(change func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	change()
}

// wake is called with mu held.
func (g *group) wake() {
	close(g.changed)
	g.changed = make(chan struct{})
}

func (g *group) add() *ownShell {
	sh := &ownShell{made: make(chan struct{}), reading: make(chan struct{}, 1)}
	g.shells = append(g.shells, sh)
	return sh
}

func (g *group) notice(text string) {
	if !slices.Contains(g.notices, text) {
		g.notices = append(g.notices[max(0, len(g.notices)-3):], text)
	}
}

func (g *group) takeNotices() string {
	text := strings.Join(g.notices, " ")
	g.notices = nil
	return text
}

// living returns the shells whose panes have been made.
func (c *Owner) living(g *group) (shells []*ownShell) {
	c.locked(func() {
		shells = slices.DeleteFunc(slices.Clone(g.shells), func(sh *ownShell) bool { return sh.pane == nil })
	})
	return shells
}

// IsOwn reports whether a pane is one of the client's own shells. It never asks tmux.
func (c *Owner) IsOwn(server *live.Server, paneID string) bool {
	return slices.ContainsFunc(c.living(c.groupOn(server)), func(sh *ownShell) bool {
		return sh.pane.ID() == paneID && !sh.pane.Outdated()
	})
}

// refresh drops the shells that have gone, and brings the context up to date with those that are left.
func (c *Owner) refresh(ctx context.Context, g *group) error {
	for _, sh := range c.living(g) {
		if err := sh.pane.Sync(ctx); err != nil {
			return err
		}
		c.collect(ctx, g, sh)
		// One that a person has moved out of the agents' session is theirs.
		status, s := sh.pane.Status(), sh.pane.State()
		// One that gives no reports was respawned by a person, without the client's environment.
		foreign := s.Hosted.Prompts > 0 && s.Hosted.Saved == 0
		if status.Dead || foreign || s.Hosted.Exiting || sh.pane.Outdated() || status.SessionID != sh.session {
			c.drop(g, sh)
		}
	}
	if !c.named || len(c.living(g)) > 0 {
		return nil
	}
	rows, err := listHome(ctx, g.server, "#{==:#{"+ownerOption+"},"+c.owner+"}", "#{pane_id}")
	if err != nil || len(rows) == 0 {
		return err
	}
	return c.adopt(ctx, g, rows)
}

const lostNotice = "Your shell had ended or gone, so this is another, with the same directory, variables and " +
	"functions. Its background jobs are lost."

func (c *Owner) drop(g *group, sh *ownShell) {
	wasFar := sh.pane != nil && (sh.pane.State().Far.Host != "" || c.panes.CheckLoss(sh.pane, time.Now()) != nil)
	c.mu.Lock()
	defer c.mu.Unlock()
	at := slices.Index(g.shells, sh)
	if at < 0 {
		return
	}
	if g.shells = slices.Delete(g.shells, at, at+1); g.current == sh {
		g.current = nil
	}
	switch {
	case wasFar || sh.run.inner && sh.run.cmd.Host == "" ||
		sh.run.opens && sh.run.cmd.End() != nil && sh.run.cmd.End().Outcome == panestate.PaneDied:
		g.refuse("not run: your shell has ended, and with it the ssh or other shell that it was in. " +
			"The next command runs on this machine, so connect again first if it was meant for there")
	case at == 0 && sh.pane != nil:
		g.notice(lostNotice)
	}
	g.wake()
}

// collect takes over into the context what a shell has reported since it was last asked.
func (c *Owner) collect(ctx context.Context, g *group, sh *ownShell) {
	select {
	case sh.reading <- struct{}{}:
		defer func() { <-sh.reading }()
	case <-ctx.Done():
		return
	}
	s, err := sh.pane.AwaitReport(ctx)
	pid := sh.pane.Status().PID
	var previous int
	c.locked(func() {
		if pid != sh.pid {
			sh.pid, sh.saved, sh.reported, sh.run = pid, 0, shell.Report{}, run{}
			g.notice(lostNotice)
		}
		previous = sh.saved
	})
	if err != nil || s.Hosted.Saved == previous {
		return
	}
	launch, _ := sh.pane.Launch(ctx) // Without it there is no file, as after a gap in which none was written.
	machine, file := g.server.Host(), launch.Files+shell.ReportFile
	text, _ := machine.ReadPrivate(ctx, file)
	report, whole := shell.ParseReport(text)
	c.panes.Pool.Vault.LearnCredentials(report.Variables.Entries())
	if whole && !c.named { // The next process reads a named context from it.
		machine.Remove(ctx, file)
	}
	if report.Left != "" {
		// The file may be ahead of the marks that tell who typed. The next step reports a failure.
		_ = sh.pane.Sync(ctx)
	}
	c.ShareSecrets(sh.pane)
	byPerson := sh.pane.PersonRanSince(previous)
	c.mu.Lock()
	defer c.mu.Unlock()
	if sh.saved = s.Hosted.Saved; !whole {
		return
	}
	if report.Left != "" && sh.run.number != 0 { // What was typed ahead has overwritten the command's own report.
		g.merge(sh, shell.Report{Dir: report.Left, Variables: report.Variables}, false)
	}
	g.merge(sh, report, byPerson)
}

// ShareSecrets makes the masks of typed secrets go wherever the context takes their values.
func (c *Owner) ShareSecrets(p *pane.Pane) {
	c.sharing.Lock()
	defer c.sharing.Unlock()
	c.secrets = p.ShareSecrets(c.secrets)
}

// merge is called with mu held. Where a person has moved the shell, the next command moves it back.
func (g *group) merge(sh *ownShell, report shell.Report, byPerson bool) {
	before, r := sh.reported, sh.run
	if sh.reported = report; before.Variables == nil {
		g.context.dir = cmp.Or(g.context.dir, report.Dir)
		return
	}
	if sh.run.number = 0; r.number == 0 {
		r = run{number: g.context.next()} // It was typed.
	}
	overtaken := r.number < g.context.latest
	g.context.set(report.Variables.Since(before.Variables), r.number)
	// A server that is stopped after an hour must not take the client back to where it was started.
	stopped := overtaken && r.cmd != nil && r.cmd.End() != nil && r.cmd.End().Outcome != panestate.Exited
	if report.Dir == before.Dir || r.keepsDir || stopped || byPerson && r.cmd == nil {
		return
	}
	switch moved := g.context.move(report.Dir, r.number); {
	case !overtaken || r.cmd == nil:
	case moved:
		g.notice(fmt.Sprintf("Command %s has ended, and its cd has moved you to %s.", r.cmd.ID, report.Dir))
	case report.Dir != g.context.dir:
		g.notice(fmt.Sprintf("Command %s has ended, but its cd came before a later one: you stay in %s.",
			r.cmd.ID, g.context.dir))
	}
}

// setUp returns what brings a shell into the context, and counts it as done. It is called with mu held.
func (g *group) setUp(sh *ownShell) shell.Setup {
	setup := shell.Setup{Dir: g.context.dir, Changes: g.context.missingFrom(sh.reported.Variables)}
	if sh.reported.Dir = setup.Dir; sh.reported.Variables != nil {
		sh.reported.Variables.Apply(setup.Changes)
	}
	return setup
}

// projectName is that of the directory in which the client started, or empty. It is called with mu held.
func (g *group) projectName() string {
	if g.context.start == "" {
		return ""
	}
	return path.Base(g.context.start)
}
