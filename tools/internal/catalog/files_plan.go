package catalog

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/panewire/panewire/tools/internal/dispatch"
	"github.com/panewire/panewire/tools/internal/policy"
	"github.com/panewire/panewire/tools/internal/shell"
)

const asRead, asWrite = "cat ", "cat > "

func (in *readFileInput) Plan(ctx context.Context, c dispatch.Call, await turn) (plan, error) {
	return in.plan(ctx, c, await, asRead, asWrite, in.LocalPath)
}

func (in *writeFileInput) Plan(ctx context.Context, c dispatch.Call, await turn) (plan, error) {
	return in.plan(ctx, c, await, asWrite, asRead, in.LocalPath)
}

// plan is the commands that would do the same at each end, for each name under which a rule may know the file.
// A rule against scp also makes a question of a copy to another machine.
func (in fileArgs) plan(ctx context.Context, c dispatch.Call, await turn, there, here, localPath string) (plan, error) {
	p, err := (&runInput{Command: there + shell.PathWord(in.Path), paneArgs: in.paneArgs}).Plan(ctx, c, await)
	p.Arguments = fmt.Sprintf("path=%q", in.Path)
	if clean := path.Clean(in.Path); clean != in.Path {
		p.Actions = append(p.Actions, policy.Command(there+shell.PathWord(clean)))
	}
	if localPath == "" || err != nil {
		return p, err
	}
	p.Arguments += fmt.Sprintf(" local_path=%q", localPath)
	local, err := findLocal(ctx, c, localPath)
	for _, name := range slices.Compact([]string{local.path, cmp.Or(local.inProject, local.path), localPath}) {
		p.Actions = append(p.Actions, policy.Command(here+shell.PathWord(name)).Here())
	}
	if there == asWrite && (p.Far || c.Config().Host(in.Host) != "") {
		upload := "scp " + shell.PathWord(local.path) + " host:" + shell.PathWord(in.Path)
		p.Actions = append(p.Actions, policy.Perhaps(upload).Here())
	}
	p.Where += ", and on this machine for " + local.path
	return p, err
}

// judgeTarget holds the rules against the file that a path's links lead to, which only the shell could tell.
// Nobody is asked, since the transfer would not wait: a call that names that file is judged as any other.
func (c *call) judgeTarget(ctx context.Context, spec shell.Transfer, f shell.File, far bool) error {
	if f.Real == path.Clean(f.Path) || f.Real == path.Join(f.Dir, spec.Path) {
		return nil
	}
	as, name := asRead, f.Real
	if spec.Write {
		as = asWrite
	}
	if rest, inside := strings.CutPrefix(f.Real, f.Dir+"/"); inside && f.Dir != "" && rest[0] != '~' {
		name = rest
	}
	finding, err := c.Judge(ctx, plan{Dir: f.Dir, Far: far, Actions: []policy.Action{
		policy.Command(as + shell.PathWord(name)), policy.Command(as + shell.PathWord(f.Real)),
	}})
	switch {
	case err != nil || finding.Decision == policy.Allow:
		return err
	case finding.Decision == policy.Deny:
		return fmt.Errorf("%q leads to %q, and the person's policy denies %s. "+
			"Do not try another way to the same end; tell them if it is needed", spec.Path, name, finding)
	}
	return fmt.Errorf("%q leads to %q, which needs the person's approval because of %s. "+
		"Call again with that path, and they are asked", spec.Path, name, finding)
}
