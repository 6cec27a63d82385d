package panestate_test

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/panewire/panewire/controlmode/host"
	"github.com/panewire/panewire/controlmode/transcript"
	. "github.com/panewire/panewire/tools/internal/panestate"
	"github.com/panewire/panewire/tools/internal/shell"
)

// A scenario file has an observation on each line: its time in milliseconds, its position, its
// fact and that fact's fields that are not zero. The indented lines after it say what it must lead to,
// whenever that changes. A process is declared once, and then goes by its label, with a * while it runs.
//
//	process bash1 name="bash" pid=1 args="bash -i" born=-40
//	12.5 @34 sample began=12.1 synced root=bash1 group=bash1 reader=bash1 ...
//	    = prompt empty
//	    c1 exited 0

var (
	epoch = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	facts = []Fact{Screen{}, Input{}, Submitted{}, Withdrawn{}, Mark{}, Hook{}, Notice{}, Sample{}, EmptyPrompt{}, Signal{}, Gap{}, Death{}, Respawn{}, Watch{}, Introduced{}, Identified{}, Typing{}}
	token = regexp.MustCompile(`([\w@.*-]+)(?:=("(?:[^"\\]|\\.)*"|\S*))?`)
)

func nameOf(fact Fact) string { return strings.ToLower(reflect.TypeOf(fact).Name()) }

func millis(d time.Duration) string { return strconv.FormatFloat(d.Seconds()*1e3, 'f', 2, 64) }

func moment(text string) time.Time {
	d, _ := time.ParseDuration(text + "ms")
	return epoch.Add(d)
}

// summary is the lines that a result is written as.
func summary(r Result) (state string, events []string) {
	s := r.State
	state = "= " + string(s.Kind)
	if !s.Certain {
		state = "= probably " + string(s.Kind)
	}
	for i, on := range []bool{s.Empty, s.Password, s.Blocked, s.Relayed} {
		if on {
			state += ", " + []string{"empty", "password", "blocked", "relayed"}[i]
		}
	}
	if s.Far.Host != "" {
		state += ", on " + s.Far.Host
	}
	if !s.Far.Loss.At.IsZero() {
		state += ", has lost " + s.Far.Loss.Host
	}
	for _, e := range r.Events {
		line := e.ID + " " + string(e.Outcome)
		if e.Outcome == "" {
			line += "started"
		}
		if e.Status != nil {
			line += " " + strconv.Itoa(*e.Status)
		}
		if e.Suspended {
			line += " suspended"
		}
		if e.Strayed {
			line += " strayed"
		}
		events = append(events, line)
	}
	return state, events
}

// eachField visits the fields of a struct, and those of the structs in it, that are written by name.
func eachField(v reflect.Value, visit func(name string, field reflect.Value)) {
	for i := range v.NumField() {
		switch field := v.Field(i); field.Interface().(type) {
		case host.State, host.Modes, shell.HookMark, shell.Notice, shell.Identity, Editor:
			eachField(field, visit)
		default:
			visit(strings.ToLower(v.Type().Field(i).Name), field)
		}
	}
}

// writer turns observations into lines.
type writer struct {
	began  time.Time
	pids   []int
	known  map[string]bool
	lines  []string
	screen Observation
}

func (w *writer) pid(pid int) int {
	if !slices.Contains(w.pids, pid) {
		w.pids = append(w.pids, pid)
	}
	return slices.Index(w.pids, pid) + 1
}

func (w *writer) label(p host.Process, at time.Time) string {
	label := strings.Trim(p.Name, "0123456789.") + strconv.Itoa(w.pid(p.PID))
	if !w.known[label] {
		w.known[label] = true
		w.lines = append(w.lines, fmt.Sprintf("process %s name=%q pid=%d parent=%d args=%q born=%s",
			label, p.Name, w.pid(p.PID), w.pid(p.Parent), strings.Join(p.Args, " "), millis(at.Sub(w.began)-p.Age)))
	}
	if p.Running {
		label += "*"
	}
	return label
}

func (w *writer) write(o Observation) {
	if _, ok := o.Fact.(Screen); ok {
		if o == w.screen {
			return
		}
		w.screen = o
	}
	line := fmt.Sprintf("%s @%d %s", millis(max(o.Time.Sub(w.began), -time.Second)), o.Pos, nameOf(o.Fact))
	eachField(reflect.ValueOf(o.Fact), func(name string, field reflect.Value) {
		if field.IsZero() {
			return
		}
		if name == "pid" {
			field = reflect.ValueOf(w.pid(int(field.Int())))
		}
		switch value := field.Interface().(type) {
		case bool:
			line += " " + name
		case string, shell.Limits, shell.NoticeKind:
			line += fmt.Sprintf(" %s=%q", name, value)
		case time.Time:
			line += " " + name + "=" + millis(value.Sub(w.began))
		case host.Process:
			line += " " + name + "=" + w.label(value, o.Time)
		case []host.Process:
			for _, p := range value {
				line += " " + name + "=" + w.label(p, o.Time)
			}
		case host.Reading:
			line += " " + name + "=" + readings[value]
		case []transcript.ScreenLine:
			for _, row := range value {
				line += fmt.Sprintf(" %s=%q", name, fmt.Sprintf("@%d %s", row.Changed, row.Text))
			}
		default:
			line += fmt.Sprintf(" %s=%d", name, value)
		}
	})
	w.lines = append(w.lines, line)
}

var readings = []string{host.ReadingUnknown: "unknown", host.NotReading: "no", host.ReadingTerminal: "terminal"}

// reader turns lines into observations.
type reader map[string]host.Process

// read returns false for a line that only declares a process.
func (r reader) read(line string) (o Observation, ok bool, err error) {
	tokens := token.FindAllStringSubmatch(line, -1)
	if len(tokens) < 3 {
		return o, false, fmt.Errorf("%q is too short", line)
	}
	values := map[string][]string{}
	for _, t := range tokens[2:] {
		if unquoted, err := strconv.Unquote(t[2]); err == nil {
			t[2] = unquoted
		}
		values[t[1]] = append(values[t[1]], t[2])
	}
	number := func(text string) int { n, _ := strconv.Atoi(text); return n }
	if tokens[0][1] == "process" {
		r[tokens[1][1]] = host.Process{
			Name: values["name"][0], PID: number(values["pid"][0]), Parent: number(values["parent"][0]),
			Args: strings.Fields(values["args"][0]), Age: epoch.Sub(moment(values["born"][0])),
		}
		return o, false, nil
	}
	o.Time, o.Pos = moment(tokens[0][1]), transcript.Pos(number(tokens[1][1][1:]))
	at := slices.IndexFunc(facts, func(f Fact) bool { return nameOf(f) == tokens[2][1] })
	if at < 0 {
		return o, false, fmt.Errorf("there is no fact %q", tokens[2][1])
	}
	if values[tokens[2][1]] = values[tokens[2][1]][1:]; len(values[tokens[2][1]]) == 0 {
		delete(values, tokens[2][1])
	}
	process := func(label string) host.Process {
		p := r[strings.TrimSuffix(label, "*")]
		p.Running, p.Age = strings.HasSuffix(label, "*"), p.Age+o.Time.Sub(epoch)
		return p
	}
	fact := reflect.New(reflect.TypeOf(facts[at])).Elem()
	eachField(fact, func(name string, field reflect.Value) {
		for _, text := range values[name] {
			switch target := field.Addr().Interface().(type) {
			case *bool:
				*target = true
			case *string:
				*target = text
			case *shell.Limits:
				*target = shell.Limits(text)
			case *shell.NoticeKind:
				*target = shell.NoticeKind(text)
			case *time.Time:
				*target = moment(text)
			case *host.Process:
				*target = process(text)
			case *[]host.Process:
				*target = append(*target, process(text))
			case *host.Reading:
				*target = host.Reading(slices.Index(readings, text))
			case *[]transcript.ScreenLine:
				stamp, row, _ := strings.Cut(text[1:], " ")
				*target = append(*target, transcript.ScreenLine{Text: row, Changed: transcript.Pos(number(stamp))})
			default:
				field.Set(reflect.ValueOf(number(text)).Convert(field.Type()))
			}
		}
		delete(values, name)
	})
	if len(values) > 0 {
		return o, false, fmt.Errorf("%s has no fields %v", tokens[2][1], values)
	}
	o.Fact = fact.Interface().(Fact)
	return o, true, nil
}

// replay returns a scenario with the results that the machine gives now.
func replay(scenario string) (string, error) {
	var out strings.Builder
	var machine Machine
	var last string
	processes := reader{}
	for line := range strings.Lines(scenario) {
		if strings.HasPrefix(line, " ") {
			continue
		}
		if out.WriteString(line); strings.HasPrefix(line, "#") || line == "\n" {
			continue
		}
		o, ok, err := processes.read(line)
		if err != nil {
			return "", err
		} else if !ok {
			continue
		}
		state, lines := summary(machine.Step(o))
		if state != last {
			lines, last = append(lines, state), state
		}
		for _, line := range lines {
			out.WriteString("    " + line + "\n")
		}
	}
	return out.String(), nil
}
