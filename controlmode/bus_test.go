package controlmode_test

import (
	"context"
	"errors"
	"io"
	"sync"
	"testing"

	cm "github.com/panewire/panewire/controlmode"
)

func TestBusAccountsForEveryItem(t *testing.T) {
	const total = 20000
	var bus cm.Bus[int]
	var readers sync.WaitGroup
	for _, capacity := range []int{0, 7, total} {
		sub := bus.Subscribe(capacity)
		readers.Go(func() {
			for next := 0; ; next++ {
				item, missed, err := sub.Next(t.Context())
				if errors.Is(err, io.EOF) && next == total {
					return
				}
				if next += missed; err != nil || item != next || capacity == total && missed > 0 {
					t.Errorf("capacity %d: got %d after missing %d, %v; want %d", capacity, item, missed, err, next)
					return
				}
			}
		})
	}
	for i := range total {
		bus.Publish(i)
	}
	bus.Close()
	readers.Wait()
	if _, _, err := bus.Subscribe(1).Next(t.Context()); !errors.Is(err, io.EOF) || bus.Active() {
		t.Errorf("subscribing to a closed bus: %v", err)
	}
}

func TestSubscriptionEnds(t *testing.T) {
	var bus cm.Bus[int]
	sub := bus.Subscribe(1)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, _, err := sub.Next(ctx); !errors.Is(err, context.Canceled) || !bus.Active() {
		t.Errorf("cancelled: %v, active %v", err, bus.Active())
	}
	sub.Close()
	bus.Publish(1)
	if _, _, err := sub.Next(t.Context()); !errors.Is(err, io.EOF) || bus.Active() {
		t.Errorf("closed: %v, active %v", err, bus.Active())
	}
}
