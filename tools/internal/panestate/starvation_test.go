package panestate_test

import (
	"testing"

	"github.com/panewire/panewire/controlmode/host"
	. "github.com/panewire/panewire/tools/internal/panestate"
)

func TestStarvationEndsWithSleepOrWork(t *testing.T) {
	var s Starvation
	for i, c := range []struct {
		process host.Process
		want    bool
	}{
		{host.Process{CPU: ms(500)}, false},
		{host.Process{CPU: ms(900), Running: true}, true},
		{host.Process{CPU: ms(990), ThreadRunning: true}, true},
		{host.Process{CPU: ms(1000), Running: true}, false},
		{host.Process{CPU: ms(1000), Running: true}, false},
		{host.Process{CPU: ms(1000)}, false},
		{host.Process{CPU: ms(1000), Running: true}, true},
	} {
		if got := s.Step([]host.Process{{}, c.process}); got != c.want {
			t.Errorf("sample %d: got %v", i, got)
		}
	}
}

// samplePane tells the machine of a synced sample, which begins at a time and is done 1 ms later.
func samplePane(m *Machine, at int, front host.Process) State {
	p := host.State{Root: front, Leader: front, Group: []host.Process{front}, Reading: host.NotReading}
	if !front.Running {
		p.Reading, p.Reader = host.ReadingTerminal, front
	}
	sample := Sample{Began: epoch.Add(ms(at)), Processes: p, Synced: true}
	return m.Step(Observation{Time: epoch.Add(ms(at + 1)), Fact: sample}).State
}

func TestAShellIsNotBlockedWhileTmuxMayHoldItsInput(t *testing.T) {
	var m Machine
	m.Step(Observation{Time: epoch, Fact: Screen{Before: "$ ", Paste: true}})
	m.Step(Observation{Time: epoch.Add(ms(2)), Fact: Input{Sent: epoch.Add(ms(1))}})
	if s := samplePane(&m, 200, bash); !s.InTransit || s.Blocked {
		t.Errorf("before a round trip: %+v", s)
	}
	if s := samplePane(&m, 202, bash); s.InTransit || !s.Blocked {
		t.Errorf("after it: %+v", s)
	}
}

func TestACommandHasNotEndedWhileAStoppedTmuxHoldsItsKeys(t *testing.T) {
	var m Machine
	m.Step(Observation{Time: epoch, Fact: Screen{Before: "$ ", Paste: true}})
	samplePane(&m, 1, bash)
	m.Step(Observation{Time: epoch.Add(ms(3)), Fact: Submitted{ID: "c", Mark: "1"}})
	idle := host.State{Root: bash, Leader: bash, Group: []host.Process{bash}, Reading: host.ReadingTerminal, Reader: bash}
	m.Step(Observation{Time: epoch.Add(ms(3000)), Fact: Sample{Began: epoch.Add(ms(3000)), Processes: idle}})
	resumed := Observation{Time: epoch.Add(ms(9000)), Fact: Sample{Began: epoch.Add(ms(3500)), Processes: idle, Synced: true}}
	if s := m.Step(resumed).State; s.Command != "c" {
		t.Errorf("when tmux has just resumed: %+v", s)
	}
	if s := samplePane(&m, 9500, bash); s.Command != "" {
		t.Errorf("when the shell has had the keys for a while: %+v", s)
	}
}

func TestAStarvedProgramHasNotDrawnItsScreen(t *testing.T) {
	var m Machine
	m.Step(Observation{Time: epoch, Fact: Screen{Alternate: true, Drawn: true}})
	for i, want := range []Outcome{"", InFullScreen} {
		s := samplePane(&m, 2000+i, host.Process{PID: 5, Name: "dialog", Running: want == ""})
		if got, _ := (Wait{Began: epoch}).Ends(s, epoch.Add(ms(2010)), false); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAShellOnItsWayToItsEditorGetsNoSecret(t *testing.T) {
	var m Machine
	m.Step(Observation{Time: epoch, Fact: Screen{Before: "$ echo 1"}})
	atWork := bash
	atWork.Running = true
	samplePane(&m, 0, atWork)
	s := Sampled{State: samplePane(&m, 500, atWork), Fresh: true}
	if risk := s.HistoryRisk("x", bash.PID); s.ShowsWhoReads() || risk != RiskUnread {
		t.Errorf("the risk is %v in %+v", risk, s)
	}
	s.State = samplePane(&m, 600, bash)
	if risk := s.HistoryRisk("x", bash.PID); !s.ShowsWhoReads() || risk != RiskAtPrompt {
		t.Errorf("the risk is %v in %+v", risk, s)
	}
}
