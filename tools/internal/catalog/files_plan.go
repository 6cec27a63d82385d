package catalog

import (
	"context"
	"path"
	"slices"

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
func (in fileArgs) plan(ctx context.Context, c dispatch.Call, await turn, there, here, localPath string) (plan, error) {
	p, err := (&runInput{Command: there + shell.PathWord(in.Path), paneArgs: in.paneArgs}).Plan(ctx, c, await)
	lines := []string{there + shell.PathWord(in.Path), there + shell.PathWord(path.Clean(in.Path))}
	if localPath != "" && err == nil {
		var local localFile
		local, err = findLocal(ctx, c, localPath)
		for _, name := range []string{local.path, local.inProject, localPath} {
			if name != "" {
				lines = append(lines, here+shell.PathWord(name))
			}
		}
		p.Where += ", and on this machine for " + local.path
	}
	for i, line := range lines {
		if action := policy.Command(line); i > 0 && slices.Index(lines, line) == i {
			if i > 1 {
				action = action.Here()
			}
			p.Actions = append(p.Actions, action)
		}
	}
	return p, err
}
