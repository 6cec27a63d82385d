package main

import (
	"slices"
	"testing"
	"time"

	"github.com/panewire/panewire/controlmode"
	"github.com/panewire/panewire/controlmode/live"
)

func TestSieveDropsARepeatThatFollowsTheFirstReportersEnd(t *testing.T) {
	s := sieve{since: map[uint64]time.Time{}}
	renamed := &controlmode.SessionRenamed{Session: "$0", Name: "a"}
	var passed []int
	for i, e := range []live.Event{
		{Client: 1, Wire: &controlmode.SessionChanged{Session: "$0"}},
		{Client: 1, Connection: live.Attached},
		{Client: 2, Wire: &controlmode.SessionChanged{Session: "$0"}},
		{Client: 2, Connection: live.Attached},
		{Client: 2, Wire: renamed},
		{Client: 2, Connection: live.Detached},
		{Client: 1, Wire: renamed},
		{Client: 1, Wire: renamed},
	} {
		if e.Session, e.Time = "$0", time.Now(); s.passes(e) {
			passed = append(passed, i)
		}
	}
	if want := []int{4, 7}; !slices.Equal(passed, want) {
		t.Fatalf("events %v passed, want %v", passed, want)
	}
}
