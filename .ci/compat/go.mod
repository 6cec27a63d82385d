module github.com/panewire/panewire/ci/compat

go 1.26.0
