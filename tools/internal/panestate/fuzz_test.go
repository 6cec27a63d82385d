package panestate_test

import (
	"cmp"
	"flag"
	"strconv"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/panewire/panewire/controlmode/host"
	"github.com/panewire/panewire/controlmode/transcript"
	. "github.com/panewire/panewire/tools/internal/panestate"
	"github.com/panewire/panewire/tools/internal/shell"
)

// Every run tries the same cases, unless -rapid.seed names others.
var _ = flag.Set("rapid.seed", "1")

var (
	bash   = host.Process{PID: 1, Name: "bash", Args: []string{"bash"}}
	others = []host.Process{bash, bash, {}, {PID: 2, Parent: 1, Name: "zsh"}, {PID: 3, Parent: 1, Name: "ssh"}, {PID: 4, Parent: 2, Name: "python3"}}
	lines  = []string{"", "$ ", "$ ", "$ half", "name: ", ">>> ", "> ", "^C", "\xff"}
	recent = []string{"", "out\n", "^C\n$ ", "^Z\n[1]+ Stopped\n", "press ^C to abort\n"}
)

// FuzzMachine checks, for any observations, that each command ends exactly once, and that the pane is
// never said to be at a prompt while the shell that has the terminal is between a command's marks.
func FuzzMachine(f *testing.F) {
	f.Add([]byte("a seed that is long enough to give a few observations, and then some more of them"))
	f.Fuzz(rapid.MakeFuzz(checkMachine))
}

func TestMachineProperties(t *testing.T) { rapid.Check(t, checkMachine) }

func checkMachine(t *rapid.T) {
	var machine Machine
	if rapid.Bool().Draw(t, "remote") {
		machine.Sampling = host.Sampling{Silence: Silence, Interval: time.Second, Lag: 20 * time.Millisecond}
	}
	o := Observation{Time: epoch}
	shells := map[string]Foreground{} // of the commands that have not ended
	started := map[string]bool{}
	var state State
	count := 0
	step := func(fact Fact) {
		if c, ok := fact.(Submitted); ok && c.Handed {
			shells[c.ID] = Foreground{Process: host.Process{PID: state.Hosted.PID}}
		} else if ok && !c.Process {
			shells[c.ID] = state.Foreground
		} else if ok {
			shells[c.ID] = Foreground{Process: host.Process{PID: -1}}
		}
		o.Fact = fact
		r := machine.Step(o)
		state = r.State
		_, sampled := fact.(Sample)
		for _, e := range r.Events {
			if hook, _ := fact.(Hook); e.Found {
				shells[e.ID] = Foreground{Process: host.Process{PID: cmp.Or(hook.PID, -1)}}
			}
			if _, open := shells[e.ID]; !open || e.Outcome == "" && started[e.ID] {
				t.Fatalf("%+v is not the first of its kind", e)
			}
			mark, _ := fact.(Mark)
			if hook, _ := fact.(Hook); e.Status != nil && !mark.End && !hook.End {
				t.Fatalf("%+v has a status without an end mark", e)
			}
			if started[e.ID] = true; e.Outcome != "" {
				delete(shells, e.ID)
			} else if state.Kind == Prompt {
				t.Fatal("it is at a prompt at a start mark")
			}
		}
		for id, shell := range shells {
			if state.Kind == Prompt && shell.PID != 0 && shell.Is(state.Foreground) {
				t.Fatalf("it is at a prompt while %s runs", id)
			}
		}
		if (state.Command == "") != (len(shells) == 0) {
			t.Fatalf("it runs %q, with %d commands", state.Command, len(shells))
		}
		if l, _ := fact.(Sample); sampled && l.Synced && machine.Sampling.Lag == 0 && !l.Began.Before(state.ActiveAt) && !r.SampleAt.IsZero() && !r.SampleAt.After(l.Began) && state.SampledAt.Equal(l.Began) {
			t.Fatal("it asks for samples without end")
		}
	}
	for range rapid.IntRange(0, 60).Draw(t, "steps") {
		o.Time = o.Time.Add(rapid.SampledFrom([]time.Duration{time.Microsecond, 30 * time.Millisecond, 3 * time.Second}).Draw(t, "delay"))
		o.Pos += transcript.Pos(rapid.IntRange(0, 30).Draw(t, "bytes"))
		step(drawFact(t, o.Time, &count))
	}
	if step(Death{}); len(shells) > 0 {
		t.Fatalf("%v have not ended with the pane", shells)
	}
}

func drawFact(t *rapid.T, now time.Time, commands *int) Fact {
	flag := func() bool { return rapid.Bool().Draw(t, "flag") }
	rare := func() bool { return rapid.IntRange(0, 7).Draw(t, "rare") == 7 }
	line, text := rapid.SampledFrom(lines).Draw(t, "line"), rapid.SampledFrom(recent).Draw(t, "recent")
	id := strconv.Itoa(*commands - rapid.IntRange(0, 1).Draw(t, "id"))
	switch kind := rapid.IntRange(0, 18).Draw(t, "kind"); {
	case kind < 5:
		leader := rapid.SampledFrom(others).Draw(t, "leader")
		return Sample{
			Began: now, Synced: !rare(), Unseen: rare(), Failed: rare(), Recent: text, Rows: []transcript.ScreenLine{{Text: "$ read x"}, {Text: line}},
			Processes: host.State{
				Root: bash, Leader: leader, Reader: leader, Group: []host.Process{leader}, Unread: rare(), SideThread: rare(),
				Modes: host.Modes{Canonical: rare(), Echo: rare(), Signals: flag()}, Activity: uint64(rapid.IntRange(0, 2).Draw(t, "activity")),
				Reading: host.Reading(2 - rapid.IntRange(0, 2).Draw(t, "reading")), ReadSize: rapid.IntRange(0, 2).Draw(t, "size"),
			},
		}
	case kind < 8:
		return Screen{Before: line, After: rapid.SampledFrom([]string{"", "    right"}).Draw(t, "after"), Alternate: rare(), Paste: flag()}
	case kind < 10:
		return Mark{ID: id, End: flag(), Status: rapid.SampledFrom([]int{0, 130, 148}).Draw(t, "status"), Recent: text}
	case kind < 12:
		*commands++
		id = strconv.Itoa(*commands)
		if flag() {
			return Submitted{ID: id, Plain: true}
		}
		return Submitted{ID: id, Mark: id, Handed: rare(), Process: rare(), Reads: rare()}
	case kind < 15:
		*commands++
		mark := shell.HookMark{End: flag(), Status: rapid.IntRange(-1, 1).Draw(t, "status"), Text: rapid.SampledFrom([]string{"", "make", "read x"}).Draw(t, "text")}
		if !rare() {
			mark.PID, mark.Count = rapid.IntRange(1, 2).Draw(t, "pid"), rapid.IntRange(0, 3).Draw(t, "count")
			mark.Key = strconv.Itoa(mark.PID) + strconv.FormatBool(rare())
		}
		if kind := rapid.SampledFrom([]shell.NoticeKind{"", "", "", "K", "K", "R", "S", "T", "J", "X"}).Draw(t, "notice"); kind != "" {
			*commands--
			return Notice{shell.Notice{Key: mark.Key, Count: mark.Count, Kind: kind, Text: id + ";typed"}}
		}
		mark.Limits = rapid.SampledFrom([]shell.Limits{"k", "kh"}).Draw(t, "limits")
		return Hook{HookMark: mark, ID: strconv.Itoa(*commands), Above: "$ make", Recent: text}
	case kind < 17:
		return Input{Sent: now, Line: line, Enter: flag(), CtrlC: flag(), Paste: flag()}
	}
	return rapid.SampledFrom([]Fact{Watch{On: true}, Watch{}, Gap{}, Signal{}, EmptyPrompt{}, Withdrawn{ID: id}, Respawn{}, Death{}}).Draw(t, "fact")
}
