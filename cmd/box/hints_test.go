//go:build linux

package main

import (
	"errors"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/spf13/pflag"
	"mvdan.cc/sh/v3/shell"
)

var (
	// A hint's command follows a colon, and ends with its clause. What follows "error:" is prose.
	hintedCommand = regexp.MustCompile(`(error)?: box ([a-z][^;,)\n]*)`)
	formatVerb    = regexp.MustCompile(`%(\[\d\])?[sdv]`)
)

// anyValue stands for what is filled in at run time. It passes for a name, a port and a command.
const anyValue = "1"

func accepts(line string) error {
	words, err := shell.Fields(line, nil)
	if err != nil {
		return err
	}
	cmd, args, err := newRoot(nil).Find(words)
	if err == nil {
		err = cmd.ParseFlags(args)
	}
	if err == nil {
		err = cmd.ValidateArgs(cmd.Flags().Args())
	}
	if errors.Is(err, pflag.ErrHelp) {
		return nil
	}
	return err
}

func TestWrongCommandsAreNoticed(t *testing.T) {
	for _, line := range []string{"run --package NAME", "shell 1", "stpo 1", "diff --name 1", "merge 1 2"} {
		if accepts(line) == nil {
			t.Errorf("box %s is accepted", line)
		}
	}
}

func TestHintsAreCommands(t *testing.T) {
	found := 0
	forEachMessage(t, func(path, text string) {
		for _, match := range hintedCommand.FindAllStringSubmatch(formatVerb.ReplaceAllString(text, anyValue), -1) {
			found++
			if err := accepts(match[2]); err != nil && match[1] == "" {
				t.Errorf("%s: box %s: %v", path, match[2], err)
			}
		}
	})
	if found < 50 {
		t.Errorf("found only %d commands", found)
	}
}

// forEachMessage calls visit with each string in box's source, apart from the tests.
func forEachMessage(t *testing.T, visit func(path, text string)) {
	t.Helper()
	err := filepath.WalkDir("../..", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".go" || strings.HasSuffix(path, "_test.go") || strings.Contains(path, "/e2e/") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, 0)
		if err != nil {
			return err
		}
		for _, text := range messages(file) {
			visit(path, text)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

// messages returns a file's strings, with those that + joins as one.
func messages(file *ast.File) (texts []string) {
	var flatten func(ast.Expr) string
	flatten = func(e ast.Expr) string {
		switch e := e.(type) {
		case *ast.BasicLit:
			text, _ := strconv.Unquote(e.Value)
			return text
		case *ast.BinaryExpr:
			return flatten(e.X) + flatten(e.Y)
		}
		return anyValue
	}
	ast.Inspect(file, func(n ast.Node) bool {
		sum, isSum := n.(*ast.BinaryExpr)
		if _, isLiteral := n.(*ast.BasicLit); isLiteral || isSum && sum.Op == token.ADD {
			texts = append(texts, flatten(n.(ast.Expr)))
			return false
		}
		return true
	})
	return texts
}
