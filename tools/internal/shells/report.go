package shells

import (
	"cmp"
	"context"
	"fmt"

	"github.com/panewire/panewire/controlmode/lazy"
	"github.com/panewire/panewire/controlmode/live"
	"github.com/panewire/panewire/tools/internal/commands"
	"github.com/panewire/panewire/tools/internal/pane"
	"github.com/panewire/panewire/tools/internal/panestate"
	"github.com/panewire/panewire/tools/internal/shell"
)

// This file keeps the context and the shells in step: it reads what they report, and says what they lack.

// afterwards reads a command's report as soon as there is one, since its shell may be lost before the next call.
func (c *Owner) afterwards(g *group, sh *ownShell, cmd *commands.Command, reported chan<- struct{}) {
	select {
	case <-cmd.Ended:
	case <-c.service.ctx.Done():
		close(reported)
		return
	}
	c.collect(c.service.ctx, g, sh)
	close(reported)
	if c.locked(g.wake); !c.service.isPresent(c.owner) {
		c.sweep(g.server)
	}
}

// mayExport finds the usual ways in which a command sets a variable for programs.
var mayExport = lazy.Regexp(`\b(export|source|eval|declare|typeset)\b|(^|[\s;&(])\.\s`)

// LearnFrom reads what a command that has ended has exported, if it looks as if it had,
// so that its own output can be masked.
func (c *Owner) LearnFrom(ctx context.Context, cmd *commands.Command) {
	if !cmd.Hosted || cmd.End() == nil || !mayExport().MatchString(cmd.Text) {
		return
	}
	g := c.groupOn(live.ServerOf(cmd.Stream))
	for _, sh := range c.living(g) {
		if sh.pane.ID() == cmd.Stream.PaneID() {
			c.collect(ctx, g, sh)
		}
	}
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
