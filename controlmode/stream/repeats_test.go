package stream

import (
	"slices"
	"testing"
	"time"

	"github.com/panewire/panewire/controlmode"
)

func TestARepeatThatFollowsTheFirstReportersEndIsNotNew(t *testing.T) {
	var r repeats
	renamed := &controlmode.Notification{Kind: controlmode.SessionRenamed, Line: "%session-renamed $0 a"}
	var passed []int
	for i, e := range []Event{
		{Serial: 1, Wire: &controlmode.Notification{Kind: controlmode.SessionChanged, Session: "$0"}},
		{Serial: 1, Connection: Attached},
		{Serial: 2, Wire: &controlmode.Notification{Kind: controlmode.SessionChanged, Session: "$0"}},
		{Serial: 2, Connection: Attached},
		{Serial: 2, Wire: renamed},
		{Serial: 2, Connection: Detached},
		{Serial: 1, Wire: renamed},
		{Serial: 1, Wire: renamed},
	} {
		if e.Session, e.Time = "$0", time.Now(); r.isNew(e) && e.Connection != Attached {
			passed = append(passed, i)
		}
	}
	if want := []int{4, 7}; !slices.Equal(passed, want) {
		t.Fatalf("events %v passed, want %v", passed, want)
	}
}

func TestANotificationIsNewOnceHoweverEachConnectionWordsIt(t *testing.T) {
	var r repeats
	for i, c := range []struct {
		e     Event
		fresh bool
	}{
		{Event{Serial: 1, Wire: &controlmode.Notification{Kind: controlmode.SessionChanged}}, false},
		{Event{Serial: 1, Connection: Attached}, true},
		{Event{Serial: 2, Wire: &controlmode.Notification{Kind: controlmode.SessionChanged}}, false},
		{Event{Serial: 2, Connection: Attached}, true},
		{Event{Serial: 1, Wire: &controlmode.Notification{Kind: controlmode.WindowAdd, Window: "@1"}}, true},
		{Event{Serial: 3, Wire: &controlmode.Notification{Kind: controlmode.SessionChanged}}, false},
		{Event{Serial: 2, Wire: &controlmode.Notification{Kind: controlmode.WindowAdd, Window: "@1", Line: "%unlinked-window-add @1"}}, false},
		{Event{Serial: 3, Wire: &controlmode.Notification{Kind: controlmode.WindowAdd, Window: "@1"}}, true}, // It came too late for the first.
		{Event{Serial: 3, Connection: Failed}, false},
		{Event{Serial: 1, Connection: Detached}, false},
		{Event{Serial: 2, Connection: Detached}, true},
	} {
		if got := r.isNew(c.e); got != c.fresh {
			t.Errorf("event %d: fresh is %t", i, got)
		}
	}
}
