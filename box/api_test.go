//go:build linux

package box

import (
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

// TestAPINamesOnlyItsOwnTypes keeps box's parts out of the API. apidiff would not
// notice a change inside an internal type that an exported name mentions.
func TestAPINamesOnlyItsOwnTypes(t *testing.T) {
	parts := []string{"devcontainer", "image", "jsonc", "proxy", "sshd", "worktree"}
	internal, err := os.ReadDir("internal")
	if err != nil {
		t.Fatal(err)
	}
	for _, dir := range internal {
		parts = append(parts, dir.Name())
	}
	foreign := regexp.MustCompile(`\b(` + strings.Join(parts, "|") + `)\.[A-Z]\w*`)
	sentinel := regexp.MustCompile(`= \w+\.Err[A-Z]\w*`) // a value of type error
	for _, dir := range []string{".", "agent", "check", "mcp"} {
		if leaks := foreign.FindAllString(sentinel.ReplaceAllString(exported(t, dir), ""), -1); leaks != nil {
			t.Errorf("the API of %s names the types %v", path.Join("box/box", dir), leaks)
		}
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
