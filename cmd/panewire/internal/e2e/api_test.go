package e2e

import (
	"bytes"
	"go/ast"
	"go/format"
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// Exported names are promises, so none may come, go or change unnoticed.
func TestExportedGoAPIMatchesItsSnapshot(t *testing.T) {
	const root = "../../../.."
	packages := map[string][]string{}
	check(t, filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		name, _ := filepath.Rel(root, path)
		switch {
		case err != nil:
			return err
		case entry.IsDir() && (slices.Contains([]string{"internal", "testdata", "cmd", "dist"}, entry.Name()) || (name != "." && name[0] == '.')):
			return filepath.SkipDir
		case strings.HasSuffix(name, ".go") && !strings.HasSuffix(name, "_test.go"):
			packages[filepath.Dir(name)] = append(packages[filepath.Dir(name)], exportsOf(t, path)...)
		}
		return nil
	}))
	var snapshot strings.Builder
	for _, name := range slices.Sorted(maps.Keys(packages)) {
		slices.Sort(packages[name])
		snapshot.WriteString("# " + name + "\n\n" + strings.Join(slices.Compact(packages[name]), "\n") + "\n\n")
	}
	wantSnapshot(t, "testdata/api.txt", snapshot.String())
}

// exportsOf prints each exported declaration of a file, without bodies, comments or padding.
func exportsOf(t *testing.T, path string) (declarations []string) {
	file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
	check(t, err)
	ast.FileExports(file)
	add := func(keyword string, node ast.Node) {
		var text bytes.Buffer
		check(t, format.Node(&text, token.NewFileSet(), node))
		var lines []string
		for line := range strings.Lines(text.String()) {
			if words := strings.Fields(line); len(words) > 0 && words[0] != "//" {
				lines = append(lines, strings.Join(words, " "))
			}
		}
		declarations = append(declarations, keyword+strings.ReplaceAll(strings.Join(lines, "\n\t"), "\n\t}", "\n}"))
	}
	for _, declaration := range file.Decls {
		switch d := declaration.(type) {
		case *ast.FuncDecl:
			if d.Body = nil; d.Recv == nil || exportedReceiver(d.Recv.List[0].Type) {
				add("", d)
			}
		case *ast.GenDecl:
			for _, spec := range d.Specs {
				if value, ok := spec.(*ast.ValueSpec); ok && d.Tok == token.VAR {
					value.Values = nil
				}
				if d.Tok != token.IMPORT {
					add(d.Tok.String()+" ", spec)
				}
			}
		}
	}
	return declarations
}

func exportedReceiver(receiver ast.Expr) bool {
	switch r := receiver.(type) {
	case *ast.StarExpr:
		return exportedReceiver(r.X)
	case *ast.IndexExpr:
		return exportedReceiver(r.X)
	case *ast.Ident:
		return r.IsExported()
	}
	return false
}
