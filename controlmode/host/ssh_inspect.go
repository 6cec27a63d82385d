package host

import (
	"context"
	"encoding/hex"
	"fmt"
	"hash/crc32"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// inspectScript gathers in one go all that a detective may ask for, in the order
// that local.inspect keeps. $selects and $polls list "machine:number" of the
// calls whose sets lie in memory.
const inspectScript = `
hex() { od -An -v -tx1; }
dump() { put "memory $1 $(($2))" "$(dd if="$proc/$1/mem" bs=1 skip=$(($2)) count=$(($3 < 32768 ? $3 : 32768)) | hex)"; }
thread() {
	slurp "$task/syscall"; call=$v
	set -- $1 $call
	case $selects in *" $machine:$2 "*) [ $(($4)) = 0 ] || dump $1 $4 $(((($3 & 0xffffff) + 7) / 8)) ;; esac
	case $polls in *" $machine:$2 "*) dump $1 $3 $((($4 & 0xffffff) * 8)) ;; esac
	slurp "$task/syscall"; [ "$v" = "$call" ] || call=running
	put "thread $1" "${task##*/}"
	put "call ${task##*/}" "$call"
	slurp "$task/wchan"; put "channel ${task##*/}" "$v"
}
describe() { put "args $1" "$(dd if="$proc/$1/cmdline" bs=4096 count=1 | hex)"; }
member() {
	found=yes
	[ $1 = $root ] || describe $1
	for task in "$proc/$1"/task/*; do thread $1; done
	[ -e "$proc/$1/root" ] || return
	put "files $1" "$(cd "$proc/$1/fdinfo" && grep '^tfd:' /dev/null *)"
	for fd in "$proc/$1"/fd/*; do
		if [ "$fd" -ef "$tty" ] || [ "$fd" -ef /dev/tty ]; then put "terminal $1" "${fd##*/}"; fi
	done
}
visit() {
	slurp "$proc/$1/stat"; set -- $1 ${v##*) }
	[ $1 != $root ] || session=$5 foreground=$7
	[ -n "$5" ] && [ "$5" = "$session" ] || return
	put stat "$v"
	[ "$4" != "$foreground" ] || [ "$2" = Z -a "${19}" -le 1 ] || member $1
	return 0
}
walk() {
	visit $1 || { put stat "$v"; describe $1; return; }
	for list in "$proc/$1"/task/*/children; do
		slurp "$list"
		for child in $v; do walk $child; done
	done
}
[ -c "$tty" ] || exit 0
BASH_ENV= bash --norc -c 'read -t 0 <"$0"' "$tty" && put unread yes
if [ -r "$proc/self/stat" ]; then
	machine=$(uname -m) found= session=
	put machine "$machine"
	put device "$(ls -lnL "$tty")"
	describe $root
	walk $root
	if [ -n "$session" ] && { [ -z "$found" ] || [ ! -e "$proc/$root/task/$root/children" ]; }; then
		for dir in "$proc"/[0-9]*; do [ ${dir##*/} = $root ] || visit ${dir##*/}; done
	fi
	slurp "$proc/uptime"; put uptime "$v"
else
	` + psScript + `
	put commands "$(ps -ww -t "${tty#/dev/}" -o pid= -o args=)"
fi
` + modesScript

func callsOfKind(kind waitKind) string {
	var list strings.Builder
	for machine, calls := range waitCalls {
		for call, k := range calls {
			if k == kind {
				fmt.Fprintf(&list, " %s:%d ", machine, call)
			}
		}
	}
	return list.String()
}

func (r *remote) inspect(ctx context.Context, panePID int, tty string) (State, error) {
	got, err := r.query(ctx, inspectScript, "proc", r.procDir, "root", strconv.Itoa(panePID), "tty", tty,
		"selects", callsOfKind(waitSelect), "polls", callsOfKind(waitPoll))
	if err != nil {
		return State{}, err
	}
	read := stateFromPS
	if got.first("machine") != "" {
		read = stateFromProc
	}
	state, ok := read(got, panePID, tty)
	if !ok {
		return State{}, notOnTerminal(panePID, tty+r.Where())
	}
	state.Unread = got.first("unread") != ""
	state.Modes, err = r.parseModes(got, tty)
	return state, err
}

func findLiving(table []entry, pid int) (entry, bool) {
	i := slices.IndexFunc(table, func(e entry) bool { return e.PID == pid && !e.dead })
	if i < 0 {
		return entry{}, false
	}
	return table[i], true
}

func stateFromProc(got answer, panePID int, _ string) (State, bool) {
	table := parseStats(got, got["stat"])
	for i, e := range table {
		table[i].Args = parseArgs(string(unhex(got.first("args " + strconv.Itoa(e.PID)))))
	}
	root, alive := findLiving(table, panePID)
	if device, ok := parseDevice(got.first("device")); !ok || !alive || root.terminal != device {
		return State{}, false
	}
	group := foregroundOf(root, table)
	state := newState(root, group, table)
	detective{
		calls:       waitCalls[got.first("machine")],
		about:       func(e entry) evidence { return fetchedEvidence{got, strconv.Itoa(e.PID)} },
		readBlocked: func() Reading { return ReadingUnknown },
	}.examine(&state, group)
	return state, true
}

// stateFromPS splits arguments at spaces, since ps does not show their bounds.
func stateFromPS(got answer, panePID int, tty string) (State, bool) {
	args := map[int][]string{}
	for line := range strings.Lines(got.first("commands")) {
		if f := strings.Fields(line); len(f) > 1 {
			args[number(f[0])] = f[1:]
		}
	}
	table, terminals := parsePS(got.first("ps"))
	for i, e := range table {
		table[i].Args, table[i].terminal = args[e.PID], uint64(crc32.ChecksumIEEE([]byte(terminals[e.PID])))
	}
	root, alive := findLiving(table, panePID)
	if name := terminals[panePID]; !alive || tty != "/dev/"+name && tty != "/dev/tty"+name {
		return State{}, false
	}
	return newState(root, foregroundOf(root, table), table), true
}

func unhex(dump string) []byte {
	data, _ := hex.DecodeString(strings.Join(strings.Fields(dump), ""))
	return data
}

// fetchedEvidence answers from what inspectScript put.
type fetchedEvidence struct {
	got answer
	pid string
}

func (f fetchedEvidence) threads() []int {
	var tids []int
	for _, tid := range f.got["thread "+f.pid] {
		tids = append(tids, number(tid))
	}
	return tids
}

func (f fetchedEvidence) call(tid int) string { return f.got.first("call " + strconv.Itoa(tid)) }

func (f fetchedEvidence) channel(tid int) string {
	return strings.TrimPrefix(f.got.first("channel "+strconv.Itoa(tid)), "0")
}

func (f fetchedEvidence) filesVisible() bool { return len(f.got["files "+f.pid]) > 0 }

func (f fetchedEvidence) isTerminal(fd int) Reading {
	switch {
	case !f.filesVisible():
		return ReadingUnknown
	case slices.Contains(f.got["terminal "+f.pid], strconv.Itoa(fd)):
		return ReadingTerminal
	}
	return NotReading
}

func (f fetchedEvidence) memory(address uint64, size int) ([]byte, bool) {
	data := unhex(f.got.first(fmt.Sprintf("memory %s %d", f.pid, address)))
	return data[:min(size, len(data))], len(data) >= size
}

func (f fetchedEvidence) epollSets() map[int][]epollWatch {
	sets := map[int][]epollWatch{}
	for line := range strings.Lines(f.got.first("files " + f.pid)) {
		fd, watch, _ := strings.Cut(line, ":")
		sets[number(fd)] = append(sets[number(fd)], parseEpoll(watch)...)
	}
	return sets
}

func (f fetchedEvidence) epollSet(fd int) ([]epollWatch, bool) {
	return f.epollSets()[fd], f.filesVisible()
}

func (f fetchedEvidence) epollFDs() ([]int, bool) {
	return slices.Collect(maps.Keys(f.epollSets())), f.filesVisible()
}
