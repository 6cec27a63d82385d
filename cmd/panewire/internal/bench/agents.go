package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

var byAgents = &layout{
	"agents", "Agents on one session",
	row{"Agents", "Processes", "Control clients", "Memory of the processes (PSS)"},
}

func measureAgents(l *lab) (rows []row) {
	t := l.newTmux()
	var pids []int
	for agents := 1; agents <= 8; agents++ {
		s := t.serve()
		s.reply(s.request("tools/list", "{}"))
		for range 20 {
			s.runTrue()()
			s.capturePane()()
		}
		pids = append(pids, s.pid)
		if agents != 1 && agents != 8 {
			continue
		}
		holders := t.holders()
		processes, total := slices.Compact(slices.Sorted(slices.Values(slices.Concat(pids, holders)))), 0
		for _, pid := range processes {
			pss := procField(fmt.Sprintf("/proc/%d/smaps_rollup", pid), "Pss")
			size, err := strconv.Atoi(strings.TrimSuffix(pss, " kB"))
			l.expect(err == nil, "only Linux tells a process's PSS")
			total += size
		}
		rows = append(rows, row{
			strconv.Itoa(agents), strconv.Itoa(len(processes)), strconv.Itoa(len(holders)), mebibytes(total),
		})
	}
	return rows
}

// holders lists the parent of each control client.
func (t *tmux) holders() (pids []int) {
	for client := range strings.FieldsSeq(t.run("list-clients", "-F", "#{?client_control_mode,#{client_pid},}")) {
		parent, err := strconv.Atoi(output(t.lab.ctx, "ps", "-o", "ppid=", "-p", client))
		t.lab.check(err)
		pids = append(pids, parent)
	}
	return pids
}

// worker is the process that does the server's work, which may be a daemon.
func (s *server) worker() int { return append(s.holders(), s.pid)[0] }
