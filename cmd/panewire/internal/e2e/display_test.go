package e2e

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/panewire/panewire/controlmode/tmuxtest"
)

func TestDisplayMessage(t *testing.T) {
	t.Parallel()
	tmux := tmuxtest.New(t, "")
	pane := showing(tmux, "work", "echo first; echo second", "second")
	const odd = "a\tb\nc\x1f\\033 $HOME !n #{pane_id} %Y é\n"
	tmux.Run("set-optio", "-g", "@odd", odd, ";", "set-optio", "-g", "@path", "/a b/c")
	pw := start(t, tmux, "--safety", "readonly")

	for format, want := range map[string]string{
		"":                             "",
		"#{@odd}":                      odd,
		"-p #D #S, 100%% {a} 5% ##(x)": "-p " + pane + " work, 100% {a} 5% #(x)",
		"#{?pane_dead,dead,a#,b#}}":    "a,b}",
		"#{==:#{pane_id}," + pane + "} #{&&:1,0} #{<:a,b}":   "1 0 1",
		"#{b:@path}|#{d:@path}|#{q:@path}|#{n:@path}":        `c|/a b|/a\ b/c|6`,
		"#{=2:session_name}|#{=/-2/..:session_name}":         "wo|..rk",
		"#{p6:session_name}|#{s/o(r)/\\1%/;=3:session_name}": "work  |wr%",
		"#{s/%//:pane_id}": pane[1:],
		"#{e|*:#{pane_width},2} #{e|%:7,4} #{e|/|f|1:1,2}":  "240 3 0.5",
		"#{m:w*,#S} #{m/ri:^W.+k$,#S} #{C:second} #{N/s:x}": "1 1 2 0",
		"#{S:#S,}":                      "work,",
		"#{S:#{W:#{P:#D;}}}":            pane + ";",
		"#{l:#{pane_id} a#,b}#{a:65}":   "#{pane_id} a,bA",
		"#{t/f/%%s#:x:session_created}": tmux.Show(pane, "session_created") + ":x",
		"#{m/r:^[0-9]+$,%Y}":            "1",
	} {
		if got := pw.call("display_message", args{"pane_id": pane, "format_string": format}).str("result"); got != want {
			t.Errorf("%q gave %q, want %q", format, got, want)
		}
	}
	pw.fail("display_message", args{"pane_id": "%999", "format_string": "#{pane_id}"}, "%999", "does not exist")
	pw.fail("display_message", args{"format_string": "#{buffer_sample}"}, "by design")
	pw.fail("display_message", args{"format_string": strings.Repeat("%c", 2000)}, "too long")
}

func TestReadonlyToolsRunNoProgram(t *testing.T) {
	t.Parallel()
	tmux := tmuxtest.New(t, "")
	pane := tmux.Session("work")
	job := "#(touch " + filepath.Join(tmux.Dir, "ran") + ")"
	tmux.Run("set-optio", "-g", "@job", job, ";", "set-environmen", "-g", "JOB", job)
	pw := start(t, tmux, "--safety", "readonly")

	for _, format := range []string{
		job, "###" + job[1:], "#{?1," + job + "," + job + "}", "#{E:@job}", "#{T:JOB}", "#{=99;E:@job}", "#{S:#{E:@job}}",
		"#{E:#{a:35}" + job[1:] + "}", "#{s|w|#{@job}|:session_name}", "#{s|w|#" + job + "|:session_name}", "#{=/#{E:@job}/x:host}",
	} {
		pw.fail("display_message", args{"format_string": format})
	}
	for format, want := range map[string]string{
		"#{@job}": job, "#{JOB}": job, "#" + job: job, "#{l:" + job + "}": job, "#{a:35}" + job[1:]: job,
		"#{?#{@job},#{@job},}": job, "#{S:#{@job}}": job, "#{s/@/y/:@job}": job, "#%%" + job[1:]: "#%" + job[1:],
	} {
		pw.call("display_message", args{"format_string": format}).want("result", want)
	}
	for _, text := range []string{job, "#{E:@job}", "}" + job} {
		pw.call("search_panes", args{"pattern": text}).want("total_panes_matched", 0)
		pw.call("show_option", args{"option": "@" + text}).want("value", nil)
		pw.fail("show_option", args{"option": text}, "no option")
		pw.fail("show_option", args{"option": "status-format[0" + text + "]"}, "index")
		pw.fail("show_option", args{"option": "status", "scope": "session", "target": text}, "does not exist")
		pw.fail("show_hook", args{"hook_name": text}, "no hook")
		pw.fail("show_buffer", args{"buffer_name": text}, "by design")
		pw.fail("show_environment", args{"session_name": text}, "does not exist")
	}
	pw.call("show_option", args{"option": "@job", "global_": true}).want("value", job)

	// A job that starts after all of those shows that any of theirs has had time to run.
	later := filepath.Join(tmux.Dir, "later")
	tmux.Run("run-shel", "-t", pane, "touch "+later)
	if _, err := os.Stat(filepath.Join(tmux.Dir, "ran")); err == nil {
		t.Error("a readonly tool ran a program")
	}
}

func TestNoVariableCrashesTmux(t *testing.T) {
	t.Parallel()
	tmux := tmuxtest.New(t, "")
	// panewire attaches to one session, so a pane of the other is expanded with no client.
	panes := []string{tmux.Session("a", "cat"), tmux.Session("b", "cat")}
	pw, pid := start(t, tmux), tmux.PID()
	absent := strings.Fields(`buffer_created buffer_name buffer_size client_activity client_created client_name client_session
		client_termfeatures client_width copy_cursor_word mouse_line mouse_word pane_dead_time pane_fg session_last_attached window_offset_x`)
	for _, pane := range panes {
		for _, name := range absent {
			pw.async("display_message", args{"pane_id": pane, "format_string": "#{" + name + "} #{S:#{" + name + "},x}"}).response()
		}
	}
	pw.call("display_message", args{"format_string": "#{pid}"}).want("result", strconv.Itoa(pid))
}
