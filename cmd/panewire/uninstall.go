package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/panewire/panewire/cmd/panewire/internal/daemon"
	"github.com/panewire/panewire/cmd/panewire/internal/daemon/sockdir"
	"github.com/panewire/panewire/cmd/panewire/internal/install"
	"github.com/panewire/panewire/controlmode/live"
	"github.com/panewire/panewire/controlmode/socket"
)

type uninstallCommand struct {
	Host  string `arg:"" optional:"" help:"As for install. Without it, every host."`
	Purge bool   `help:"Also stop the daemons, and remove the record of commands and your rules."`
}

func (*uninstallCommand) Help() string {
	return `It takes out panewire's entry and its hook, and leaves the rest of each file as it is. --purge is refused
while a host that is not named has panewire, or a command of an agent runs.`
}

// Run removes the entries, and then lists or removes the data.
func (c *uninstallCommand) Run(ctx context.Context, o *options) error {
	hosts := install.Hosts
	if c.Host != "" {
		host, err := install.Find(c.Host)
		if err != nil {
			return usageError{err}
		}
		hosts = []install.Host{host}
	}
	if c.Purge {
		if err := checkUnused(ctx, hosts); err != nil {
			return fmt.Errorf("nothing was changed: %w", err)
		}
	}
	if c.Host == "" && !slices.ContainsFunc(hosts, mayHaveEntry) {
		fmt.Println("No MCP host has panewire.")
	}
	var failures error
	for _, host := range hosts {
		failures = errors.Join(failures, unregister(ctx, host, c.Host != ""))
	}
	if failures != nil {
		return failures
	}
	if c.Purge {
		if _, err := eachDaemon(ctx, func(conn *daemon.Conn) error { return conn.Stop(ctx) }); err != nil {
			return err
		}
	}
	return errors.Join(c.reportData(), reportAgentsServer(ctx, o))
}

func mayHaveEntry(host install.Host) bool {
	files, _ := host.Read() // MayHaveEntry judges one that is malformed.
	return slices.ContainsFunc(files, install.Settings.MayHaveEntry)
}

// unregister removes a host's entries and its hook. Of a host that was not named, it tells only what it changes.
func unregister(ctx context.Context, host install.Host, named bool) error {
	hook, hookErr := host.Hook("")
	if hookErr == nil && hook.Changes {
		if hookErr = hook.Write(); hookErr == nil {
			fmt.Printf("Removed panewire's hook from %s.\n", hook.Path)
		}
	}
	files, err := host.Read()
	if err != nil && (named || slices.ContainsFunc(files, install.Settings.MayHaveEntry)) {
		return errors.Join(hookErr, err)
	} else if err != nil {
		return hookErr
	}
	for _, settings := range files {
		if changed, err := settings.Register(ctx, nil); err != nil {
			return errors.Join(hookErr, err)
		} else if changed {
			fmt.Printf("Removed panewire from %s.\n", settings.Path)
		} else if named {
			fmt.Printf("panewire is not in %s.\n", settings.Path)
		}
	}
	return hookErr
}

// checkUnused fails if an agent would go on without its rules, or a command without anybody to stop it.
func checkUnused(ctx context.Context, leaving []install.Host) error {
	for _, host := range install.Hosts {
		leaves := slices.ContainsFunc(leaving, func(h install.Host) bool { return h.Name == host.Name })
		if !leaves && mayHaveEntry(host) {
			return fmt.Errorf("%s still uses the data that --purge removes; leave out that or the host", host.Title)
		}
	}
	var daemons []int
	_, err := eachDaemon(ctx, func(conn *daemon.Conn) error {
		if daemons = append(daemons, conn.Status.PID); conn.Status.Running > 0 {
			return errors.New("commands of agents still run; panewire stop --all stops them")
		}
		return nil
	})
	for _, server := range ownProcesses(daemons) {
		err = errors.Join(err,
			fmt.Errorf("the panewire with pid %d still serves agents; end it first", server.Info.PID))
	}
	return err
}

// reportData lists what panewire keeps under the home directory, or removes it.
func (c *uninstallCommand) reportData() error {
	dir, err := sockdir.Path()
	if err != nil {
		return err
	}
	policy, remains := new(options).policyFile().Path, ""
	for _, data := range [][2]string{{dir, "the record of commands, logs and sockets"}, {policy, "your rules"}} {
		info, err := os.Lstat(data[0])
		if err != nil {
			continue
		}
		what := fmt.Sprintf("%s (%s)", data[0], data[1])
		if !c.Purge {
			remains += "  " + what + "\n"
			continue
		}
		if err := os.RemoveAll(data[0]); err != nil {
			return err
		}
		if info.Mode()&fs.ModeSymlink != 0 {
			what = "the link " + data[0] + ", and left what it leads to"
		}
		fmt.Printf("Removed %s.\n", what)
	}
	if c.Purge {
		_ = os.Remove(filepath.Dir(policy)) // It stays if it holds anything else.
	} else if remains != "" {
		fmt.Printf("This remains, and `panewire uninstall --purge` removes it:\n%s", remains)
	}
	return nil
}

// reportAgentsServer names what is never ended unasked, since a person can work there too.
func reportAgentsServer(ctx context.Context, o *options) error {
	pool, err := live.NewPool(o.toolsConfig().Live)
	if err != nil {
		return usageError{err}
	}
	defer pool.Close()
	if agents, err := pool.Server(ctx, "", socket.Agents); err == nil && agents.Probe(ctx) == nil {
		fmt.Printf("The agents' tmux%s still runs. `tmux -L agents kill-server` ends it, with all that runs there.\n",
			agents.Host().Where())
	}
	return nil
}
