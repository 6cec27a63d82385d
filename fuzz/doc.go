// Package fuzz holds the fuzz targets for everything that reads bytes from tmux
// or writes text for it. `go test` runs their seeds, which are recorded from
// real tmux, and `just fuzz` searches for more.
package fuzz
