//go:build linux

package model

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
)

var (
	objectIDs   = regexp.MustCompile(`\b[0-9a-f]{40}\b`)
	objectLinks = regexp.MustCompile(`(?m)^(?:tree|parent|object) ([0-9a-f]{40})$`)
)

type object struct {
	tokens []token
	links  []string
}

// A store is the objects of one git directory, by id.
type store map[string]object

// A reader has git read objects and indexes. It asks again only when their
// files have changed, so most looks start no process.
type reader struct {
	// blank is a git directory with no part in the episode. The real ones may be too broken for git to open.
	blank   string
	stores  map[string]store    // by the names of their files, which never change their contents
	indexes map[string][]string // by their contents
	err     error
}

func newReader(blank string) *reader {
	return &reader{blank: blank, stores: map[string]store{}, indexes: map[string][]string{}}
}

func (r *reader) git(setting string, args ...string) []byte {
	cmd := exec.Command("git", args...)
	cmd.Env = []string{"GIT_DIR=" + r.blank, "GIT_CONFIG_NOSYSTEM=1", setting}
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("%s git %s: %w: %s", setting, args[0], err, exit.Stderr)
	}
	r.err = errors.Join(r.err, err)
	return out
}

func (r *reader) store(gitDir string) store {
	dir := filepath.Join(gitDir, "objects")
	files, _ := filepath.Glob(filepath.Join(dir, "*", "*"))
	if gitDir == "" || len(files) == 0 {
		return nil
	}
	key := strings.Join(files, "\x00")
	if r.stores[key] == nil {
		r.stores[key] = parseObjects(r.git("GIT_OBJECT_DIRECTORY="+dir, "cat-file", "--batch-all-objects", "--batch", "--buffer"))
	}
	return r.stores[key]
}

func parseObjects(batch []byte) store {
	objects := store{}
	for len(batch) > 0 {
		var header []byte
		var id, kind string
		var size int
		header, batch, _ = bytes.Cut(batch, []byte("\n"))
		if _, err := fmt.Sscan(string(header), &id, &kind, &size); err != nil || size >= len(batch) {
			continue // git could not read it
		}
		objects[id], batch = parseObject(kind, batch[:size]), batch[size+1:]
	}
	return objects
}

func parseObject(kind string, body []byte) (o object) {
	if kind != "tree" {
		o.tokens = tokensIn(body)
		for _, match := range objectLinks.FindAllSubmatch(body, -1) {
			o.links = append(o.links, string(match[1]))
		}
		return o
	}
	const idSize = 20
	for len(body) > 0 {
		_, body, _ = bytes.Cut(body, []byte{0})
		o.links, body = append(o.links, hex.EncodeToString(body[:idSize])), body[idSize:]
	}
	return o
}

// staged lists the blobs of an index, with all sides of a conflict.
func (r *reader) staged(gitDir string) []string {
	path := filepath.Join(gitDir, "index")
	index, err := os.ReadFile(path)
	if err != nil {
		return nil
	}
	ids, ok := r.indexes[string(index)]
	if !ok {
		ids = objectIDs.FindAllString(string(r.git("GIT_INDEX_FILE="+path, "ls-files", "--stage")), -1)
		r.indexes[string(index)] = ids
	}
	return ids
}
