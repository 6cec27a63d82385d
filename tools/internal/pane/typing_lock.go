package pane

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/panewire/panewire/controlmode/stream"
	"github.com/panewire/panewire/tools/internal/commands"
	"github.com/panewire/panewire/tools/internal/panestate"
)

// unstartedLimit is how long a command that was typed and has not started keeps other processes from typing.
const unstartedLimit = 5 * time.Second

// typingLock keeps other panewire processes from typing a command into the pane. It is held from the sample for a
// prompt until the command has started, from when their own sample finds the pane busy. The pane's mutex guards it.
type typingLock struct {
	unlock  func()            // nil unless it is held
	awaited *commands.Command // whose start ends that
	expiry  *time.Timer
}

// lockTyping is for the command whose turn it is in the pane's queue. It must be followed by unlockTypingAfter.
func (p *Pane) lockTyping(ctx context.Context, r Request) error {
	p.mu.Lock()
	held := p.lock.unlock != nil
	p.lock.awaited = nil
	p.mu.Unlock()
	if held {
		return nil
	}
	for began := time.Now(); ; {
		if unlock, ok := p.Server().Host().TryLockTerminal(p.Server().Link.Epoch(), p.stream.Status().TTY); ok {
			p.mu.Lock()
			defer p.mu.Unlock()
			p.lock.unlock = unlock
			return nil
		}
		if time.Now().After(r.Deadline) && time.Since(began) > panestate.BusyGrace {
			return fmt.Errorf("not run: another panewire process is waiting to type in pane %s; "+
				"try again, or use another pane", p.ID())
		}
		r.Yield()
		select {
		case <-time.After(rand.N(4 * time.Millisecond)):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// unlockTypingAfter lets go once the command that was typed has started, or at once if it is nil.
func (p *Pane) unlockTypingAfter(cmd *commands.Command) {
	p.View(func(stream.View) {
		if p.lock.awaited = cmd; cmd == nil {
			p.lock.release()
			return
		}
		p.lock.stopExpiry()
		p.lock.expiry = time.AfterFunc(unstartedLimit, func() {
			p.mu.Lock()
			defer p.mu.Unlock()
			if p.lock.awaited == cmd {
				p.lock.release()
			}
		})
		p.lock.releaseIfStarted()
	})
}

func (l *typingLock) releaseIfStarted() {
	if l.awaited != nil && (l.awaited.Started() || l.awaited.End() != nil) {
		l.release()
	}
}

func (l *typingLock) release() {
	if l.stopExpiry(); l.unlock != nil {
		l.unlock()
	}
	*l = typingLock{}
}

func (l *typingLock) stopExpiry() {
	if l.expiry != nil {
		l.expiry.Stop()
	}
}
