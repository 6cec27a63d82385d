package live

import (
	"slices"
	"testing"
	"time"

	"github.com/panewire/panewire/controlmode"
)

func TestARepeatThatFollowsTheFirstReportersEndIsNoNews(t *testing.T) {
	var r repeats
	renamed := &controlmode.SessionRenamed{Session: "$0", Name: "a"}
	var passed []int
	for i, e := range []Event{
		{Client: 1, Wire: &controlmode.SessionChanged{Session: "$0"}},
		{Client: 1, Connection: Attached},
		{Client: 2, Wire: &controlmode.SessionChanged{Session: "$0"}},
		{Client: 2, Connection: Attached},
		{Client: 2, Wire: renamed},
		{Client: 2, Connection: Detached},
		{Client: 1, Wire: renamed},
		{Client: 1, Wire: renamed},
	} {
		if e.Session, e.Time = "$0", time.Now(); r.isNews(e) && e.Connection != Attached {
			passed = append(passed, i)
		}
	}
	if want := []int{4, 7}; !slices.Equal(passed, want) {
		t.Fatalf("events %v passed, want %v", passed, want)
	}
}

func TestANotificationIsNewsOnceHoweverEachConnectionWordsIt(t *testing.T) {
	var r repeats
	for i, c := range []struct {
		e    Event
		news bool
	}{
		{Event{Client: 1, Wire: &controlmode.SessionChanged{}}, false},
		{Event{Client: 1, Connection: Attached}, true},
		{Event{Client: 2, Wire: &controlmode.SessionChanged{}}, false},
		{Event{Client: 2, Connection: Attached}, true},
		{Event{Client: 1, Wire: &controlmode.WindowAdd{Window: "@1"}}, true},
		{Event{Client: 3, Wire: &controlmode.SessionChanged{}}, false},
		{Event{Client: 2, Wire: &controlmode.WindowAdd{Window: "@1", Unlinked: true}}, false},
		{Event{Client: 3, Wire: &controlmode.WindowAdd{Window: "@1"}}, true}, // It came too late for the first.
		{Event{Client: 3, Connection: Failed}, false},
		{Event{Client: 1, Connection: Detached}, false},
		{Event{Client: 2, Connection: Detached}, true},
	} {
		if got := r.isNews(c.e); got != c.news {
			t.Errorf("event %d: news is %t", i, got)
		}
	}
}
