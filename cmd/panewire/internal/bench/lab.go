package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"sync"
	"time"
)

type settings struct {
	dir    string
	server []string
	budget time.Duration
}

// lab owns the processes of one section, and its first error. After an error they are stopped and
// every step returns at once, so a measurement reads as a plain script.
type lab struct {
	settings
	ctx      context.Context
	fail     context.CancelCauseFunc
	cleanups []func()
}

func newLab(ctx context.Context, with settings) *lab {
	l := &lab{settings: with}
	l.ctx, l.fail = context.WithCancelCause(ctx)
	return l
}

func (l *lab) ok() bool { return l.ctx.Err() == nil }

func (l *lab) check(err error) {
	if err != nil {
		l.fail(err)
	}
}

func (l *lab) expect(holds bool, format string, args ...any) {
	if !holds {
		l.fail(fmt.Errorf(format, args...))
	}
}

// atEnd has stop run once: when the section ends, or as soon as it fails, which ends blocked reads.
func (l *lab) atEnd(stop func()) (stopNow func()) {
	stop = sync.OnceFunc(stop)
	context.AfterFunc(l.ctx, stop)
	l.cleanups = append(l.cleanups, stop)
	return stop
}

func (l *lab) close() {
	for _, stop := range slices.Backward(l.cleanups) {
		stop()
	}
	l.fail(nil)
}

func (l *lab) sleep(d time.Duration) {
	select {
	case <-time.After(d):
	case <-l.ctx.Done():
	}
}

// child is a process that is spoken to over pipes.
type child struct {
	in, out *os.File
	pid     int
	stop    func()
}

func (l *lab) start(cmd *exec.Cmd) child {
	stdin, in, err := os.Pipe()
	l.check(err)
	out, stdout, err := os.Pipe()
	l.check(err)
	defer closeAll(stdin, stdout)
	// Fd makes them block, which keeps Go's poller out of the measurement.
	in.Fd()
	out.Fd()
	cmd.Stdin, cmd.Stdout = stdin, stdout
	if err := cmd.Start(); err != nil {
		l.fail(err)
		closeAll(in, out)
		return child{in: in, out: out, stop: func() {}}
	}
	return child{in, out, cmd.Process.Pid, l.atEnd(func() {
		closeAll(in)
		go func() { _, _ = io.Copy(io.Discard, out) }() // tmux keeps a client that has unread output
		kill := time.AfterFunc(5*time.Second, func() { _ = cmd.Process.Kill() })
		defer kill.Stop()
		_ = cmd.Wait()
		closeAll(out)
	})}
}

func closeAll(files ...*os.File) {
	for _, file := range files {
		_ = file.Close()
	}
}

// trial does something once, and returns the part of the time that counts.
type trial func() time.Duration

func timed(work func()) trial {
	return func() time.Duration {
		began := time.Now()
		work()
		return time.Since(began)
	}
}

// samples are sorted.
type samples []time.Duration

func (s samples) percentile(p int) time.Duration {
	if len(s) == 0 {
		return 0
	}
	return s[len(s)*p/100]
}

func (s samples) median() time.Duration { return s.percentile(50) }

// interleave samples the trials in turns, so that a noisy moment hits them all. A turn lasts long
// enough that a quick trial is not measured on the caches that its neighbour left. Nil trials are skipped.
func (l *lab) interleave(leastRounds int, trials ...trial) []samples {
	const turn = 10 * time.Millisecond
	all := make([]samples, len(trials))
	for round, end := 0, time.Now().Add(l.budget); l.ok() && (round < leastRounds || time.Now().Before(end)); round++ {
		for i, try := range trials {
			for began := time.Now(); try != nil && l.ok() && time.Since(began) < turn; {
				all[i] = append(all[i], try())
			}
		}
	}
	for _, s := range all {
		slices.Sort(s)
	}
	return all
}

func (l *lab) medians(leastRounds int, trials ...trial) []time.Duration {
	var medians []time.Duration
	for _, s := range l.interleave(leastRounds, trials...) {
		medians = append(medians, s.median())
	}
	return medians
}
