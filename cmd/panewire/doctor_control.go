package main

import (
	"context"
	"fmt"

	"github.com/panewire/panewire/tools"
)

// checkHistory only warns, since commands run without the record.
func (e *examination) checkHistory() {
	if record := e.history(); record.Dir == "" {
		e.report("ok", "history", "off")
	} else if err := record.Check(); err != nil {
		e.report("warn", "history", "commands run, but may not be recorded: "+oneLine(err.Error()))
	} else {
		e.report("ok", "history", record.Dir)
	}
}

// checkControl reports what keeps agents from working on a tmux that is sound: a broken policy, or a pause on any
// server.
func (e *examination) checkControl(ctx context.Context, service *tools.Service, hostName string) (healthy bool) {
	file := service.Config().Policy
	rules, mistake := file.Rules()
	if mistake != nil {
		e.report("FAIL", "policy", mistake.Error())
	} else if rules != nil {
		e.report("ok", "policy", file.Path)
	}
	e.checkHistory()
	if service.Pool().AllTakenOver() {
		e.report("warn", "pause", "all agents are paused; panewire resume ends that")
	}
	if !e.finished {
		return mistake == nil
	}
	found, _ := service.Pool().Discover(ctx, hostName, nil) // It fails only when ctx ends.
	for _, f := range found {
		if own := f.SocketPath == e.server.SocketPath(); !own && e.namesSocket() {
			continue
		} else if f.Err != nil {
			e.report("warn", "also", f.Err.Error())
			continue
		} else if !own {
			e.report("ok", "also",
				fmt.Sprintf("%s has version %s, sessions: %d", f.SocketPath, f.Info.Version, f.Info.Sessions))
		}
		if n := len(e.pausesOn(ctx, service.Pool(), f)); n > 0 && !service.Pool().AllTakenOver() {
			e.report("warn", "pause", fmt.Sprintf("paused panes on %s: %d; panewire resume ends that", f.SocketPath, n))
		}
	}
	return mistake == nil
}
