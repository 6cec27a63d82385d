package catalog

import (
	"cmp"
	"context"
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
// A rule against scp also makes a question of a copy between machines.
func (in fileArgs) plan(ctx context.Context, c dispatch.Call, await turn, there, here, localPath string) (plan, error) {
	p, err := (&runInput{Command: there + shell.PathWord(in.Path), paneArgs: in.paneArgs}).Plan(ctx, c, await)
	if clean := path.Clean(in.Path); clean != in.Path {
		p.Actions = append(p.Actions, policy.Command(there+shell.PathWord(clean)))
	}
	if localPath == "" || err != nil {
		return p, err
	}
	local, err := findLocal(ctx, c, localPath)
	for _, name := range slices.Compact([]string{local.path, cmp.Or(local.inProject, local.path), localPath}) {
		p.Actions = append(p.Actions, policy.Command(here+shell.PathWord(name)).Here())
	}
	if p.Far || c.Config().Host(in.Host) != "" {
		ends := []string{shell.PathWord(local.path), "host:" + shell.PathWord(in.Path)}
		if here == asWrite {
			slices.Reverse(ends)
		}
		p.Actions = append(p.Actions, policy.Perhaps("scp "+strings.Join(ends, " ")).Here())
	}
	p.Where += ", and on this machine for " + local.path
	return p, err
}
