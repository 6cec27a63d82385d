package compat

import (
	"bufio"
	"context"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

const (
	patience = time.Minute
	token    = "token-for-this-test"
)

// binary is the path of a panewire.
type binary string

// build trims paths, so that the build cache knows a release in whichever directory it is unpacked.
func build(t *testing.T, dir, name string) binary {
	path := filepath.Join(scratch, "panewire-"+name)
	run(t, dir, "go", "build", "-trimpath", "-buildvcs=false", "-ldflags=-w", "-o", path, "./cmd/panewire")
	return binary(path)
}

// command has a private home. Its PATH holds no tmux, and an ssh that only fails, since --ssh wants one.
func (b binary) command(t *testing.T, args ...string) *exec.Cmd {
	home, err := os.MkdirTemp("/tmp", "pw") // t.TempDir is too long for a socket path
	check(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(home) })
	check(t, os.WriteFile(filepath.Join(home, "ssh"), []byte("#!/bin/sh\nexit 255\n"), 0o700))
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, string(b), args...)
	cmd.Dir, cmd.Env = home, []string{"HOME=" + home, "TMUX_TMPDIR=" + home, "XDG_RUNTIME_DIR=" + home, "PATH=" + home}
	return cmd
}

// program runs panewire to its end.
type program func(input string, args ...string) (output string, ok bool)

// program runs each distinct command only once.
func (b binary) program(t *testing.T) program {
	outputs, succeeded := map[string]string{}, map[string]bool{}
	return func(input string, args ...string) (string, bool) {
		key := fmt.Sprint(input, args)
		if _, ran := outputs[key]; !ran {
			cmd := b.command(t, args...)
			cmd.Stdin = strings.NewReader(input)
			output, err := cmd.Output()
			outputs[key], succeeded[key] = string(output), err == nil
		}
		return outputs[key], succeeded[key]
	}
}

// replacing is the program as it would be after a change.
func (p program) replacing(t *testing.T, pattern, replacement string) program {
	found, matched := regexp.MustCompile(pattern), false
	t.Cleanup(func() {
		if !matched {
			t.Errorf("nothing matched %s", pattern)
		}
	})
	return func(input string, args ...string) (string, bool) {
		output, ok := p(input, args...)
		matched = matched || found.MatchString(output)
		return found.ReplaceAllString(output, replacement), ok
	}
}

// serveHTTP returns the origin of a server that ends with the test.
func (b binary) serveHTTP(t *testing.T) string {
	cmd := b.command(t, "--http", "127.0.0.1:0")
	cmd.Env = append(cmd.Env, "PANEWIRE_HTTP_TOKEN="+token)
	log, err := cmd.StderrPipe()
	check(t, err)
	check(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })
	for lines := bufio.NewScanner(log); lines.Scan(); {
		if origin := regexp.MustCompile(`http://127\.0\.0\.1:\d+`).FindString(lines.Text()); origin != "" {
			return origin
		}
	}
	t.Fatal("--http announced no address")
	return ""
}

// facts are sentences about a binary that a program may rely on.
type facts map[string]bool

func (f facts) add(format string, args ...any) { f[fmt.Sprintf(format, args...)] = true }

func missing(released, current facts) (breaks []string) {
	for _, fact := range slices.Sorted(maps.Keys(released)) {
		if !current[fact] {
			breaks = append(breaks, "no longer true: "+fact)
		}
	}
	return breaks
}
