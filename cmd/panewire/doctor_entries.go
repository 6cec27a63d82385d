package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/panewire/panewire/cmd/panewire/internal/install"
)

// checkEntries starts panewire as each MCP host that has it would, and prints what came of that.
func checkEntries(ctx context.Context) (healthy bool) {
	var e examination
	healthy = true
	for _, host := range install.Hosts {
		files, err := host.Read()
		if err != nil && slices.ContainsFunc(files, install.Settings.MayHaveEntry) {
			e.report("warn", "entry", err.Error())
		}
		for _, settings := range files {
			argv := settings.CommandLine()
			if len(argv) == 0 {
				continue
			}
			entry, again := host.Name+", in "+settings.Path, "`panewire install "+host.Name+"`"
			switch version, err := startEntry(ctx, settings); {
			case err != nil:
				healthy = false
				e.report("FAIL", "entry", fmt.Sprintf("%s: %s. %s writes it anew, with any flag that you give",
					entry, oneLine(err.Error()), again))
			case version != buildVersion():
				e.report("warn", "entry", fmt.Sprintf("%s, starts %s, which is version %s; %s registers this one",
					entry, argv[0], version, again))
			case isOutdated(host, settings):
				e.report("warn", "entry", fmt.Sprintf("%s, works; %s brings it up to date", entry, again))
			default:
				e.report("ok", "entry", fmt.Sprintf("%s, starts %s", entry, argv[0]))
			}
		}
	}
	if len(e.wrong)+len(e.right) > 0 {
		fmt.Println("\nMCP hosts:")
		e.print()
	}
	return healthy
}

// isOutdated is false for an entry that install would not touch, such as one that goes through npx.
func isOutdated(host install.Host, settings install.Settings) bool {
	flags, err := entryFlags(host, settings, nil)
	if err != nil {
		return false
	}
	program := settings.CommandLine()[0]
	hook, err := host.Hook(flags.hookFor(program))
	return err != nil || hook.Changes || !settings.IsCurrent(flags.after(program))
}

// firstMessages open a session and make one call that needs tmux, but starts no server.
const firstMessages = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25",` +
	`"capabilities":{},"clientInfo":{"name":"panewire doctor","version":"1"}}}
{"jsonrpc":"2.0","method":"notifications/initialized"}
{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"list_sessions","arguments":{}}}
`

// startEntry returns the version of the panewire that the entry starts.
func startEntry(ctx context.Context, settings install.Settings) (version string, err error) {
	ctx, cancel := context.WithTimeout(ctx, doctorLimit)
	defer cancel()
	cmd, err := settings.Command(ctx)
	if err != nil {
		return "", err
	}
	var complaints bytes.Buffer
	// Nothing is to stay, and no notice to be taken from an agent.
	cmd.Env = append(cmd.Env, "PANEWIRE_NO_DAEMON=1", "PANEWIRE_NO_DEBUG_SOCKET=1", "PANEWIRE_NO_HISTORY=1")
	cmd.Stderr, cmd.WaitDelay = &complaints, time.Second
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		return "", err
	}
	defer context.AfterFunc(ctx, func() { _ = out.Close() })() // A wrapper's child may hold it open.
	_, _ = io.WriteString(in, firstMessages)                   // If it has ended, it says why.
	var answer struct {
		Result struct {
			ServerInfo struct{ Version string }
			IsError    bool
			Content    []struct{ Text string }
		}
	}
	answers := json.NewDecoder(out)
	err = errors.Join(answers.Decode(&answer), answers.Decode(&answer))
	_ = in.Close()
	ended, _ := errors.AsType[*exec.ExitError](cmd.Wait())
	switch result := answer.Result; {
	case err != nil && ctx.Err() != nil:
		return "", fmt.Errorf("it did not answer in %s", doctorLimit)
	case err != nil && ended != nil:
		return "", errors.New(cmp.Or(strings.TrimSpace(complaints.String()), ended.Error()))
	case len(result.Content) == 0:
		return "", errors.New("what it starts does not answer as panewire does")
	case result.IsError:
		return "", errors.New(result.Content[0].Text)
	}
	return answer.Result.ServerInfo.Version, nil
}
