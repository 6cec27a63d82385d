package dispatch

import (
	"cmp"
	"sync"
	"time"
)

const (
	progressInterval = time.Second

	// longWait is how long a batch's row may wait before the rows after it give up their turns. Up to
	// here a batch of quick commands stays ahead of later calls; past it, a Ctrl-C must get through.
	longWait = 250 * time.Millisecond
)

// progress owns the timers of a waiting call. They act under mu, so that none acts after stop.
type progress struct {
	mu       sync.Mutex
	stopped  bool
	deadline time.Time
	text     string
	report   *time.Timer
	yield    *time.Timer
}

func (c *call) Waiting(limit time.Duration, patterns []string) {
	c.observeWait(limit, patterns)
	if c.request.Progress == nil && len(c.laterRows) == 0 {
		return
	}
	p := &c.progress
	p.mu.Lock()
	defer p.mu.Unlock()
	p.deadline = time.Now().Add(limit)
	if c.request.Progress != nil && p.report == nil {
		p.report = time.AfterFunc(progressInterval, func() { p.unlessStopped(c.reportProgress) })
	}
	if len(c.laterRows) > 0 && p.yield == nil {
		p.yield = time.AfterFunc(longWait, func() { p.unlessStopped(c.releaseLaterRows) })
	}
}

func (c *call) Progress(text string, left time.Duration) {
	c.progress.unlessStopped(func() { c.progress.text, c.progress.deadline = text, time.Now().Add(left) })
}

func (c *call) reportProgress() {
	// Progress must rise, so a row counts from the start of its batch.
	started := c.Arrived()
	elapsed := time.Since(started)
	text := c.tool.Name + " " + cmp.Or(c.progress.text, "is waiting")
	c.request.Progress(elapsed, max(elapsed, c.progress.deadline.Sub(started)), text)
	c.progress.report.Reset(progressInterval)
}

func (c *call) releaseLaterRows() {
	for _, row := range c.laterRows {
		row.Release()
	}
}

func (p *progress) unlessStopped(act func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.stopped {
		act()
	}
}

func (p *progress) stop() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.stopped = true
	if p.report != nil {
		p.report.Stop()
	}
	if p.yield != nil {
		p.yield.Stop()
	}
}
