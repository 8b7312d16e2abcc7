//go:build linux

package box

import (
	"fmt"
	"go/ast"
	"go/doc"
	"go/format"
	"go/parser"
	"go/token"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// TestAPI makes a change to what is promised show in a diff.
func TestAPI(t *testing.T) {
	const golden = "testdata/api.txt"
	var got strings.Builder
	for _, dir := range []string{".", "agent", "check", "mcp"} {
		fmt.Fprintf(&got, "// %s\n\n%s\n", path.Join("box/box", dir), exported(t, dir))
	}
	unpromised := regexp.MustCompile(`\b(devcontainer|engine|guest|image|inside|jsonc|proxy|sidecar|sshd|worktree)\.[A-Z]\w*`)
	if leaks := unpromised.FindAllString(got.String(), -1); leaks != nil {
		t.Errorf("the API names types that are not promised: %v", leaks)
	}
	if *update {
		if err := os.WriteFile(golden, []byte(got.String()), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if want, err := os.ReadFile(golden); err != nil || got.String() != string(want) {
		t.Errorf("the API is not that of %s; see how with: go test ./box -run TestAPI -update && git diff", golden)
	}
}

// exported returns a package's exported declarations, without their comments.
func exported(t *testing.T, dir string) string {
	fset := token.NewFileSet()
	names, _ := filepath.Glob(filepath.Join(dir, "*.go"))
	var files []*ast.File
	for _, name := range names {
		file, err := parser.ParseFile(fset, name, nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		files = append(files, file)
	}
	pkg, err := doc.NewFromFiles(fset, files, dir)
	if err != nil {
		t.Fatal(err)
	}

	var decls []ast.Decl
	values, funcs := slices.Concat(pkg.Consts, pkg.Vars), pkg.Funcs
	for _, typ := range pkg.Types {
		decls = append(decls, typ.Decl)
		values, funcs = slices.Concat(values, typ.Consts, typ.Vars), slices.Concat(funcs, typ.Funcs, typ.Methods)
	}
	for _, v := range values {
		decls = append(decls, v.Decl)
	}
	for _, f := range funcs {
		decls = append(decls, f.Decl)
	}

	texts := make([]string, len(decls))
	for i, decl := range decls {
		var text strings.Builder
		if err := format.Node(&text, token.NewFileSet(), decl); err != nil { // with no positions, so no blank lines
			t.Fatal(err)
		}
		texts[i] = text.String() + "\n"
	}
	slices.Sort(texts)
	return strings.Join(texts, "")
}
