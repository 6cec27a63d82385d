package host

import (
	"context"
	"slices"
	"strconv"
	"strings"
)

// Ports lists the TCP ports on which some processes listen, in order. Those of another user cannot be seen.
func (h *Host) Ports(ctx context.Context, processes []Process) (ports []int) {
	if len(processes) == 0 {
		return nil
	}
	script := `IFS=,; lsof -nP -a -p "$*" -iTCP -sTCP:LISTEN -Fn`
	if h.IsLinux(ctx) {
		script = `for pid; do ls -l /proc/$pid/fd; done; cat /proc/$1/net/tcp /proc/$1/net/tcp6`
	}
	argv := []string{"/bin/sh", "-c", script, "sh"}
	for _, p := range processes {
		argv = append(argv, strconv.Itoa(p.PID))
	}
	out, _ := h.Run(ctx, nil, argv...) // What has ended meanwhile listens nowhere.
	return listeningPorts(out.Stdout)
}

func listeningPorts(text string) (ports []int) {
	const listening = "0A"
	for line := range strings.Lines(text) {
		address, base := "", 10
		if row := strings.Fields(line); len(row) == 1 && line[0] == 'n' {
			address = row[0]
		} else if len(row) > 9 && row[3] == listening && strings.Contains(text, "socket:["+row[9]+"]") {
			address, base = row[1], 16
		}
		if port, err := strconv.ParseUint(address[strings.LastIndexByte(address, ':')+1:], base, 16); err == nil {
			ports = append(ports, int(port))
		}
	}
	slices.Sort(ports)
	return slices.Compact(ports)
}
