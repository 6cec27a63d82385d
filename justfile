set positional-arguments

# Outside a git checkout this is empty, and the binary keeps its own version.
version := `git describe --tags --always --dirty 2>/dev/null || true`
stamp := if version == "" { "" } else { "-X main.version=" + version }

# List the recipes
default:
    @just --list --unsorted

# Build ./panewire
build:
    CGO_ENABLED=0 go build -ldflags "{{ stamp }}" -o panewire ./cmd/panewire

# Run the tests; arguments go to `go test`
test *args="./...":
    go test "$@"

# Run CI with every test under the race detector, on every tmux version and with the heavy configuration
test-all:
    .ci/run --all

# Run the pinned golangci-lint, whose modules stay out of go.mod
lint *args="./...":
    go tool -modfile=.tools/golangci-lint.mod golangci-lint run "$@"

# Check that what each commit in .ci/releases offered still works
compat *args:
    go test -C .ci/compat -count=1 "$@"

# Run each fuzz target for some seconds
fuzz seconds="30":
    #!/usr/bin/env bash
    set -euo pipefail
    log=$(mktemp)
    trap 'rm -f "$log"' EXIT
    targets=$(for package in ./fuzz ./tools/internal/{panestate,policy,schema}; do go test -list '^Fuzz' $package | sed -n "s|^Fuzz|$package:Fuzz|p"; done)
    for each in $targets; do
        package=${each%:*} target=${each#*:}
        echo "$target"
        go test -run '^$' -fuzz "^$target\$" -fuzztime "$1s" -fuzzminimizetime 2s "$package" 2>&1 | tee "$log" && continue
        # A race in Go's fuzzer can report the end of -fuzztime as a failure. A finding always comes with its input.
        grep -qx ' *context deadline exceeded' "$log" && ! grep -q 'Failing input' "$log" || exit 1
        echo "$target ran out its time and found nothing"
    done

# Measure the real binary; arguments go to the benchmark program
bench *args:
    go run ./cmd/panewire/internal/bench "$@"

# Keep the real binary busy for ten minutes
soak:
    PANEWIRE_SOAK=10m go test -count=1 -run Soak -timeout 20m -v ./cmd/panewire/internal/e2e

alias docs := snapshots

# Rewrite the snapshots and the generated docs
snapshots:
    UPDATE_SNAPSHOTS=1 go test -count=1 ./...

# Build archives for Linux and macOS, npm packages, an .mcpb bundle and server.json in dist/
dist:
    cmd/panewire/packaging/build "{{ version }}"
