package pane

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

func TestStarvedSamplesMoveATimeoutOnlySoFar(t *testing.T) {
	for starvedFor, want := range map[int]time.Duration{0: 3 * time.Second, 1: 3 * time.Second, 4: 6 * time.Second, 20: 12 * time.Second} {
		synctest.Test(t, func(t *testing.T) {
			began := time.Now()
			limited, stop := WithTimeout(t.Context(), 3*time.Second, 2*time.Second)
			defer stop()
			ctx, cancel := context.WithCancel(limited)
			defer cancel()
			for i := 0; i < starvedFor && ctx.Err() == nil; i++ {
				select {
				case <-time.After(time.Second):
					extendTimeout(ctx)
				case <-ctx.Done():
				}
			}
			<-ctx.Done()
			if took := time.Since(began); took != want || !errors.Is(ctx.Err(), context.DeadlineExceeded) {
				t.Errorf("starved for %d s: %v after %v, want %v", starvedFor, ctx.Err(), took, want)
			}
		})
	}
}
