package e2e

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/panewire/panewire/controlmode"
	"github.com/panewire/panewire/controlmode/sshtest"
	"github.com/panewire/panewire/controlmode/tmuxtest"
)

func TestCLICall(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	tmux := tmuxtest.New(t, "")
	audit := filepath.Join(tmux.Dir, "audit")
	call := func(arguments ...string) finishedCLI {
		return runCLI(t, tmux, nil, append([]string{"call", "--audit-log", audit}, arguments...)...)
	}
	piped := spawn(t, tmux, nil, "call", "create_session", "-")
	_, err := io.WriteString(piped.stdin, "{\n\"session_name\": \"work\"\n}\n")
	check(t, err)
	printed, _ := piped.output()
	pane := parseValue(t, printed).str("active_pane_id")

	answer := call("run_command", toJSON(t, args{"pane_id": pane, "command": "echo hi; false"}))
	answer.want(0, answer.stdout)
	ran := parseValue(t, answer.stdout)
	ran.want("exit_status", 1, "output", []string{"hi"})
	cursor := parseValue(t, call("capture_since").stdout).str("cursor")
	wantContains(t, call("--text", "list_sessions").stdout, "work")

	byID, byCursor := toJSON(t, args{"command_id": ran.str("command_id")}), toJSON(t, args{"cursor": cursor})
	parseValue(t, call("wait_for_command", byID).stdout).want("exit_status", 1, "output", []string{"hi"})
	parseValue(t, call("capture_since", byCursor).stdout).want("pane_id", pane)
	runCLI(t, tmux, nil, "log", ran.str("command_id")).want(0, "hi\n") // So the daemon has written it, however slowly.
	parseValue(t, call("--no-daemon", "wait_for_command", byID).stdout).want("exit_status", 1, "output", []string{"hi"})
	call("--no-daemon", "--no-history", "wait_for_command", byID).want(1, "", "another panewire process")
	call("--no-daemon", "capture_since", byCursor).want(1, "", "another panewire process")
	call("kill_session", `{"session_name": "work"}`).want(1, "", "--safety destructive")
	call("list_pane").want(2, "", "list_panes")
	call("capture_pane", `{"pane": "%0"}`).want(2, "", "pane_id")
	call("list_panes", `{`).want(2, "", "JSON object")
	call("list_panes", `[]`).want(2, "", "JSON object")
	runCLI(t, tmux, nil, "run", "--audit-log", audit, "--", ": hush").want(0, "")

	log, err := os.ReadFile(audit)
	check(t, err)
	wantContains(t, string(log), `"client":"panewire call"`, `"tool":"kill_session","outcome":"denied"`, `"tool":"start_process","outcome":"ok"`)
	if strings.Contains(string(log), "hush") {
		t.Errorf("the audit log holds a command:\n%s", log)
	}
}

func TestCLIToolsListsWhatMCPDoes(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	tmux := tmuxtest.New(t, "")
	var names []string
	for line := range strings.Lines(runCLI(t, tmux, nil, "tools", "--safety", "readonly").stdout) {
		names = append(names, strings.Fields(line)[0])
	}
	asJSON := parseValue(t, runCLI(t, tmux, nil, "tools", "--safety", "readonly", "--json").stdout).pluck("", "name")
	want := listedTools(start(t, tmux, "--safety", "readonly"))
	for _, list := range [][]string{names, asJSON, want} {
		slices.Sort(list)
	}
	if !slices.Equal(names, want) || !slices.Equal(asJSON, want) {
		t.Errorf("listed %q and %q, want %q", names, asJSON, want)
	}
	parseValue(t, runCLI(t, tmux, nil, "tools", "kill_pane").stdout).want("inputSchema.properties.pane_id.type", "string")
	runCLI(t, tmux, nil, "tools", "nothing").want(2, "", "nothing")
}

func TestCLISaysNothingWhenItsReaderHasLeft(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	r, w, err := os.Pipe()
	check(t, err)
	defer w.Close()
	check(t, r.Close())
	tmux := tmuxtest.New(t, "")
	for _, subcommand := range []string{"tools", "help"} {
		var complaint strings.Builder
		cmd := panewireCommand(tmux, nil, subcommand)
		cmd.Stdout, cmd.Stderr = w, &complaint
		if err := cmd.Run(); cmd.ProcessState.ExitCode() != 141 || complaint.Len() > 0 {
			t.Errorf("%s: %v: %s", subcommand, err, &complaint)
		}
	}
}

func wantDiagnosis(t *testing.T, got finishedCLI, status int, fragments ...string) {
	t.Helper()
	if got.status != status {
		t.Fatalf("status %d, want %d:\n%s%s", got.status, status, got.stdout, got.stderr)
	}
	wantContains(t, strings.Join(strings.Fields(got.stdout), " "), fragments...)
}

func TestCLIDoctorStartsNothingOnTheSocket(t *testing.T) {
	t.Parallel()
	tmux := tmuxtest.New(t, "run 'touch ~/configured'")
	wantDiagnosis(t, runCLI(t, tmux, nil, "doctor"), 0, "none is running", "throwaway", "respawn-pane", "panewire can work")
	for _, path := range []string{tmux.Socket, filepath.Join(tmux.Dir, "configured")} {
		if _, err := os.Stat(path); err == nil {
			t.Errorf("%s was made", path)
		}
	}
	tmux.Session("work")
	wantDiagnosis(t, runCLI(t, tmux, nil, "doctor"), 0, "version "+tmux.Show("work", "version")+", sessions: 1", "ok round trip")
}

// tmuxClaiming returns a real tmux that gives another version for -V.
func tmuxClaiming(t *testing.T, tmux *tmuxtest.Server, version string) string {
	t.Helper()
	path := filepath.Join(tmux.Dir, "tmux"+version)
	script := "#!/bin/sh\n[ \"$1\" = -V ] && exec echo tmux " + version + "\nexec tmux \"$@\"\n"
	check(t, os.WriteFile(path, []byte(script), 0o700))
	return path
}

// It is not parallel, since a fork elsewhere would hold the new scripts open for writing.
func TestCLIDoctorRefusesVersionsThatCannotWork(t *testing.T) {
	anyTmux(t)
	tmux := tmuxtest.New(t, "")
	doctor := func(version string) finishedCLI {
		return runCLI(t, tmux, nil, "doctor", "--tmux-bin", tmuxClaiming(t, tmux, version))
	}
	wantDiagnosis(t, doctor("3.1c"), 1, "FAIL tmux", "too old", "install")
	version, err := controlmode.ParseVersion(tmux.Show(tmux.Session("work"), "version"))
	check(t, err)
	other := "3.6a"
	if version.AtLeast("3.6") {
		other = "3.5a"
	}
	wantDiagnosis(t, doctor(other), 1, "FAIL server", "version mismatch", "point --tmux-bin at tmux "+version.String())
}

func TestCLIDoctorSaysWhatToMend(t *testing.T) {
	t.Parallel()
	tmux := tmuxtest.New(t, "")
	doctor := func(flags ...string) finishedCLI {
		return runCLI(t, tmux, nil, append([]string{"doctor"}, flags...)...)
	}
	wantDiagnosis(t, doctor("--tmux-bin", "/missing"), 1, "FAIL tmux", "install tmux")
	wantDiagnosis(t, doctor("--socket-path", filepath.Join(tmux.Dir, "missing", "s")), 1, "FAIL socket", "directory is missing")
	wantDiagnosis(t, doctor("--socket-path", filepath.Join(tmux.Dir, strings.Repeat("x", 120))), 1, "FAIL socket", "short path")

	sshd := sshtest.Start(t, tmux.Env())
	wantDiagnosis(t, doctor("--ssh-config", sshd.ConfigFile, "--ssh", sshtest.WrongKey, "--ssh", sshd.Destination), 1,
		"On "+sshtest.WrongKey+": FAIL", "On "+sshd.Destination+": ok tmux", "ok round trip")
}
