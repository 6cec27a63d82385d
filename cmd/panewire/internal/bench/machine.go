package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"time"
)

func describeMachine(ctx context.Context) string {
	processor := procField("/proc/cpuinfo", "model name")
	if runtime.GOOS == "darwin" {
		processor = output(ctx, "sysctl", "-n", "machdep.cpu.brand_string")
	}
	return fmt.Sprintf("%s, %d CPUs, %s/%s, %s, %s.",
		processor, runtime.NumCPU(), runtime.GOOS, runtime.GOARCH, output(ctx, "tmux", "-V"), runtime.Version())
}

// output is empty if the program fails.
func output(ctx context.Context, program string, args ...string) string {
	out, _ := exec.CommandContext(ctx, program, args...).Output()
	return strings.TrimSpace(string(out))
}

// procField finds "name: value" in a file, and is empty if it cannot.
func procField(path, name string) string {
	content, _ := os.ReadFile(path)
	for line := range strings.Lines(string(content)) {
		if key, value, _ := strings.Cut(line, ":"); strings.TrimSpace(key) == name {
			return strings.TrimSpace(value)
		}
	}
	return ""
}

// cpuTime is what a process has used. On Linux that includes the children it has reaped, which is where a server
// that polls spends it.
func (l *lab) cpuTime(pid int) time.Duration {
	if runtime.GOOS != "linux" {
		clock := output(l.ctx, "ps", "-o", "time=", "-p", strconv.Itoa(pid))
		used, err := time.ParseDuration(strings.Replace(clock, ":", "m", 1) + "s")
		l.check(err)
		return used
	}
	const tick = 10 * time.Millisecond
	stat := fmt.Sprintf("/proc/%d/stat", pid)
	used := time.Duration(l.procNumber(stat, 13)+l.procNumber(stat, 14)) * tick
	// Each thread's schedstat counts nanoseconds, where stat counts ticks.
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", pid))
	l.expect(len(threads) > 0, "process %d has ended, or this kernel keeps no schedstat", pid)
	for _, path := range threads {
		used += time.Duration(l.procNumber(path, 0))
	}
	return used
}

// procNumber reads one of the numbers in a file, counting from after any process name.
func (l *lab) procNumber(path string, index int) (n int64) {
	content, err := os.ReadFile(path)
	if fields := strings.Fields(string(content[strings.LastIndexByte(string(content), ')')+1:])); index < len(fields) {
		n, err = strconv.ParseInt(fields[index], 10, 64)
	}
	l.check(err)
	return n
}

// peakMemory is in KiB. macOS tells only the present size.
func (l *lab) peakMemory(pid int) int {
	size := strings.TrimSuffix(procField(fmt.Sprintf("/proc/%d/status", pid), "VmHWM"), " kB")
	if runtime.GOOS != "linux" {
		size = output(l.ctx, "ps", "-o", "rss=", "-p", strconv.Itoa(pid))
	}
	kibibytes, err := strconv.Atoi(size)
	l.check(err)
	return kibibytes
}
