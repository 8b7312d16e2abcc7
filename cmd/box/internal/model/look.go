//go:build linux

package model

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A side is the project or a box: somewhere that the user runs commands.
type side struct {
	name, files, gitDir string
	// borrowed is the git directory whose objects this one can read too.
	borrowed string
	// ignored is a ref that doesn't count, or "".
	ignored string
}

// A view is what a side holds at one moment.
type view struct {
	// all has every token that can be had there, and files those in plain files.
	all, files places
	branches   []string
	// unfinished means that a merge or rebase waits for the user.
	unfinished bool
}

// operationFiles name commits that git gives back when a merge or rebase ends.
var operationFiles = []string{
	"MERGE_HEAD", "MERGE_AUTOSTASH", "CHERRY_PICK_HEAD",
	"rebase-merge/autostash", "rebase-merge/orig-head", "rebase-apply/autostash", "rebase-apply/orig-head",
}

func (r *reader) look(s side) view {
	v := view{files: places{}}
	eachFile(s.files, func(name string, text []byte) { v.files.add(s.name+": the file "+name, tokensIn(text)) })
	v.all = maps.Clone(v.files)

	stores, visited := []store{r.store(s.gitDir), r.store(s.borrowed)}, map[string]bool{}
	var visit func(place, id string)
	visit = func(place, id string) {
		for _, objects := range stores {
			if o, ok := objects[id]; ok && !visited[id] {
				visited[id] = true
				v.all.add(place, o.tokens)
				for _, link := range o.links {
					visit(place, link)
				}
			}
		}
	}
	roots := readRoots(s.gitDir)
	delete(roots, s.ignored)
	for _, name := range slices.Sorted(maps.Keys(roots)) {
		for _, id := range objectIDs.FindAllString(roots[name], -1) {
			visit(s.name+": "+name, id)
		}
		if branch, ok := strings.CutPrefix(name, "refs/heads/"); ok {
			v.branches = append(v.branches, branch)
		}
		v.unfinished = v.unfinished || slices.Contains(operationFiles, name)
	}
	for _, id := range r.staged(s.gitDir) {
		visit(s.name+": the index", id)
	}
	return v
}

// readRoots returns the text of each ref, and of each file that acts as one.
func readRoots(gitDir string) map[string]string {
	roots := map[string]string{}
	packed, _ := os.ReadFile(filepath.Join(gitDir, "packed-refs"))
	for line := range strings.Lines(string(packed)) {
		if fields := strings.Fields(line); len(fields) == 2 {
			roots[fields[1]] = fields[0]
		}
	}
	eachFile(filepath.Join(gitDir, "refs"), func(name string, text []byte) { roots["refs/"+name] = strings.TrimSpace(string(text)) })
	for _, name := range append([]string{"HEAD"}, operationFiles...) {
		if text, err := os.ReadFile(filepath.Join(gitDir, name)); err == nil {
			roots[name] = strings.TrimSpace(string(text))
		}
	}
	// The stash is a list, which git keeps in the second column of a reflog.
	stashes, _ := os.ReadFile(filepath.Join(gitDir, "logs/refs/stash"))
	for line := range strings.Lines(string(stashes)) {
		if fields := strings.Fields(line); len(fields) > 1 && roots["refs/stash"] != "" {
			roots["refs/stash"] += " " + fields[1]
		}
	}
	maps.DeleteFunc(roots, func(name, _ string) bool {
		pin, _ := filepath.Match("refs/box/*/pin", name)
		return pin || strings.HasSuffix(name, ".lock")
	})
	return roots
}

// eachFile passes over what it can't read, which then counts as lost.
func eachFile(dir string, visit func(name string, text []byte)) {
	root := os.DirFS(dir)
	_ = fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && entry.Name() == ".git" {
			return fs.SkipDir
		}
		if text, err := fs.ReadFile(root, name); err == nil {
			visit(name, text)
		}
		return nil
	})
}
