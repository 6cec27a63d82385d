package compat

import (
	"go/types"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/exp/apidiff"
	"golang.org/x/tools/go/packages"
)

func goBreaks(t *testing.T, releasedDir, currentDir string) (breaks []string) {
	released, current := load(t, releasedDir), load(t, currentDir)
	adoptMovedTypes(released, current)
	for _, change := range apidiff.ModuleChanges(released, current).Changes {
		if !change.Compatible {
			breaks = append(breaks, "Go API: "+change.Message)
		}
	}
	return breaks
}

// load returns the packages that another module can import.
func load(t *testing.T, dir string) *apidiff.Module {
	loaded, err := packages.Load(&packages.Config{Dir: dir, Mode: packages.NeedName | packages.NeedTypes | packages.NeedImports | packages.NeedModule}, "./...")
	check(t, err)
	if packages.PrintErrors(loaded) > 0 || len(loaded) == 0 {
		t.Fatalf("the packages in %s do not load", dir)
	}
	module := &apidiff.Module{Path: loaded[0].Module.Path}
	for _, p := range loaded {
		if p.Name != "main" && !internal(p.Types) {
			module.Packages = append(module.Packages, p.Types)
		}
	}
	return module
}

func internal(p *types.Package) bool { return p != nil && strings.Contains(p.Path()+"/", "/internal/") }

// adoptMovedTypes gives a type that has moved to an internal package the released name that is now its
// alias. apidiff knows the types of other packages only by name: it would call the move a break, and
// would not compare fields and methods. This is why it is used as a library and not as a command.
func adoptMovedTypes(released, current *apidiff.Module) {
	defined := map[string]bool{}
	for _, p := range released.Packages {
		for _, name := range p.Scope().Names() {
			object, ok := p.Scope().Lookup(name).(*types.TypeName)
			defined[p.Path()+"."+name] = ok && object.Exported() && !object.IsAlias()
		}
	}
	for _, p := range current.Packages {
		for _, name := range p.Scope().Names() {
			moved, ok := types.Unalias(p.Scope().Lookup(name).Type()).(*types.Named)
			if ok && defined[p.Path()+"."+name] && internal(moved.Obj().Pkg()) {
				*moved.Obj() = *types.NewTypeName(moved.Obj().Pos(), p, name, moved.Origin())
			}
		}
	}
}

func TestGoCheckTellsBreaksFromMoves(t *testing.T) {
	const (
		source = `type Tier int
			const (Low Tier = iota; High)
			type Service struct{ Tier Tier }
			func (s *Service) Close() {}
			func New(Tier) *Service { return nil }`
		forwarders = `import "m/a/internal/b"
			type (Tier = b.Tier; Service = b.Moved)
			const (Low = b.Low; High = b.High)
			func New(t Tier) *Service { return b.New(t) }`
	)
	module := func(t *testing.T, public, hidden string) string {
		dir := t.TempDir()
		for name, text := range map[string]string{
			"go.mod":            "module m\ngo 1.26",
			"a/a.go":            "package a\n" + public,
			"a/internal/b/b.go": "package b\n" + strings.ReplaceAll(hidden, "Service", "Moved"),
			"user/user.go":      "package user\nimport \"m/a\"\nfunc Serve(*a.Service) {}",
		} {
			check(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
			check(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
		}
		return dir
	}
	released := module(t, source, "func Internal() {}")
	for _, c := range []struct{ name, from, to, want string }{
		{"nothing changed", "", "", ""},
		{"additions", "{ Tier Tier }", "{ Tier Tier; More int }; func Other() {}", ""},
		{"reordered constants", "Low Tier = iota; High", "High Tier = iota; Low", "High: value changed from 1 to 0"},
		{"method gone", "Close", "Shut", "Close: removed"},
		{"method changed", "Close()", "Close(int)", "Close: changed from func() to func(int)"},
		{"field gone", "{ Tier Tier }", "{}", "Service.Tier: removed"},
		{"field changed", "{ Tier Tier }", "{ Tier int }", "Service.Tier: changed from Tier to int"},
	} {
		t.Run(c.name, func(t *testing.T) {
			changed := strings.Replace(source, c.from, c.to, 1)
			wantBreak(t, goBreaks(t, released, module(t, changed, "")), c.want)
			wantBreak(t, goBreaks(t, released, module(t, forwarders, changed)), c.want)
		})
	}
}
