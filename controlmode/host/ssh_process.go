package host

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/panewire/panewire/controlmode/lazy"
)

const modesScript = `[ -c "$tty" ] && put modes "$(stty -a <"$tty")"` + "\n"

func (r *remote) terminal(ctx context.Context, tty string) (Modes, error) {
	got, err := r.query(ctx, modesScript, "tty", tty)
	if err != nil {
		return Modes{}, err
	}
	return r.parseModes(got, tty)
}

func (r *remote) parseModes(got answer, tty string) (Modes, error) {
	words := strings.Fields(got.first("modes"))
	on := func(flag string) bool { return slices.Contains(words, flag) }
	if !on("icanon") && !on("-icanon") {
		return Modes{}, unknown("stty cannot read the modes of %s%s", tty, r.Where())
	}
	return Modes{Canonical: on("icanon"), Echo: on("echo"), Signals: on("isig"), MapCR: on("icrnl")}, nil
}

// psScript is the process table of a machine without Linux's /proc.
const psScript = `put ps "$(ps -A -o pid= -o ppid= -o pgid= -o tpgid= -o stat= -o tty= -o etime= -o lstart= -o ucomm=)"`

const lstartLayout = "Mon Jan 2 15:04:05 2006"

func (r *remote) processes(ctx context.Context) ([]entry, error) {
	// grep labels each line with its file, which a name holding a newline cannot forge.
	got, err := r.query(ctx, `if [ -r "$proc/self/stat" ]; then
	slurp "$proc/uptime"; put uptime "$v"
	cd "$proc" && put table "$(printf '%s\n' [0-9]*/stat | xargs grep '' /dev/null)"
else `+psScript+`; fi`, "proc", r.procDir)
	if err != nil {
		return nil, err
	}
	table, _ := parsePS(got.first("ps"))
	table = append(table, parseStats(got, byFile(got.first("table")))...)
	if len(table) == 0 {
		return nil, unknown("neither /proc nor ps lists the processes%s", r.Where())
	}
	return table, nil
}

// byFile joins the lines that grep printed for each file.
func byFile(output string) []string {
	var texts []string
	last := ""
	for line := range strings.SplitSeq(output, "\n") {
		file, text, _ := strings.Cut(line, ":")
		if file == last && len(texts) > 0 {
			texts[len(texts)-1] += "\n" + text
		} else {
			texts, last = append(texts, text), file
		}
	}
	return texts
}

func parseStats(got answer, stats []string) []entry {
	seconds, _, _ := strings.Cut(got.first("uptime"), " ")
	uptime, _ := time.ParseDuration(seconds + "s")
	var table []entry
	for _, stat := range stats {
		if e, ok := parseStat(stat, uptime); ok {
			table = append(table, e)
		}
	}
	return table
}

// parsePS also returns the name of each process's terminal.
func parsePS(output string) ([]entry, map[int]string) {
	var table []entry
	terminals := map[int]string{}
	for line := range strings.Lines(output) {
		f := strings.Fields(line)
		if len(f) < 13 {
			continue
		}
		started, err := time.Parse(lstartLayout, strings.Join(f[7:12], " "))
		if err != nil {
			continue
		}
		table = append(table, entry{
			Process: Process{
				PID: number(f[0]), Parent: number(f[1]), Group: number(f[2]), Name: strings.Join(f[12:], " "),
				Started: uint64(started.Unix()), Age: parseElapsed(f[6]),
				Running: f[4][0] == 'R', Stopped: f[4][0] == 'T',
			},
			foreground: number(f[3]), dead: f[4][0] == 'Z', stopped: f[4][0] == 'T',
		})
		terminals[number(f[0])] = f[5]
	}
	return table, terminals
}

// parseElapsed reads [[days-]hours:]minutes:seconds.
func parseElapsed(text string) time.Duration {
	parts := strings.Split(strings.ReplaceAll(text, "-", ":"), ":")
	slices.Reverse(parts)
	var elapsed time.Duration
	for i, unit := range []time.Duration{time.Second, time.Minute, time.Hour, 24 * time.Hour} {
		if i < len(parts) {
			elapsed += time.Duration(number(parts[i])) * unit
		}
	}
	return elapsed
}

// signalFunction checks the start time right before it signals, as close as a
// shell can get.
const signalFunction = `send() {
	pid=$1 ticks=$2 date=$3
	if [ -r "$proc/self/stat" ]; then
		slurp "$proc/$pid/stat"; set -- ${v##*) }
		[ "${20}" = "$ticks" ] || return
	else
		set -- $(ps -o lstart= -p $pid)
		[ "$*" = "$date" ] || return
	fi
	kill -s "$signal" $pid || { ps -p $pid >/dev/null && put refused $pid; }
}
`

func (r *remote) signal(ctx context.Context, targets []entry, sig syscall.Signal) error {
	// Numbers differ between systems; names do not.
	name := strings.TrimPrefix(unix.SignalName(sig), "SIG")
	if name == "" {
		return fmt.Errorf("signal %d has no name that another machine would know", sig)
	}
	var sends strings.Builder
	for _, t := range targets {
		started := time.Unix(int64(t.Started), 0).UTC().Format(lstartLayout)
		fmt.Fprintf(&sends, "send %d %d '%s'\n", t.PID, t.Started, started)
	}
	got, err := r.query(ctx, signalFunction+sends.String(), "proc", r.procDir, "signal", name)
	failures := []error{err}
	for _, t := range targets {
		if slices.Contains(got["refused"], strconv.Itoa(t.PID)) {
			failures = append(failures, fmt.Errorf("cannot signal %s (%d)%s: %w", t.Name, t.PID, r.Where(), unix.EPERM))
		}
	}
	return errors.Join(failures...)
}

var deviceNumbers = lazy.Regexp(`^c.*? (\d+), +(\d+) `)

// parseDevice turns a line of ls -l into the number that /proc/PID/stat has.
func parseDevice(listing string) (uint64, bool) {
	found := deviceNumbers().FindStringSubmatch(listing)
	if found == nil {
		return 0, false
	}
	major, minor := uint64(number(found[1])), uint64(number(found[2]))
	return major<<8 | minor&0xff | minor&^0xff<<12, true
}
