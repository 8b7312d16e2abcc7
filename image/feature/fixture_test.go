package feature

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"box/devcontainer"
	"box/worktree/hint"
)

const script = "#!/bin/sh\n"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// wantError checks err and its hint together. An empty want means no error.
func wantError(t *testing.T, err error, want string) {
	t.Helper()
	got := ""
	if err != nil {
		got = err.Error()
	}
	if next := hint.Of(err); next != "" {
		got += "\nhint: " + next
	}
	if (err == nil) != (want == "") || !strings.Contains(got, want) {
		t.Errorf("got the error %q, want %q", got, want)
	}
}

// A member is one entry of a test's archive.
type member struct {
	kind       byte
	name, text string // the text is a link's target
}

func pack(t *testing.T, members ...member) []byte {
	t.Helper()
	var out bytes.Buffer
	w := tar.NewWriter(&out)
	for _, m := range members {
		header, content := tar.Header{Typeflag: m.kind, Name: m.name, Mode: 0o600, Linkname: m.text}, ""
		if m.kind == tar.TypeReg {
			header.Linkname, header.Size, content = "", int64(len(m.text)), m.text
		}
		must(t, w.WriteHeader(&header))
		_, err := w.Write([]byte(content))
		must(t, err)
	}
	must(t, w.Close())
	return out.Bytes()
}

func packFeature(t *testing.T, definition string) []byte {
	t.Helper()
	return pack(t, member{tar.TypeDir, "./", ""}, member{tar.TypeReg, "./" + definitionFile, definition}, member{tar.TypeReg, "./" + installFile, script})
}

func zipped(t *testing.T, data []byte) []byte {
	t.Helper()
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, err := w.Write(data)
	must(t, errors.Join(err, w.Close()))
	return out.Bytes()
}

// A localFeature is a folder's name and its definition.
type localFeature struct{ name, definition string }

func project(features ...localFeature) fstest.MapFS {
	files := fstest.MapFS{}
	for _, f := range features {
		files[f.name+"/"+definitionFile] = &fstest.MapFile{Data: []byte(f.definition)}
		files[f.name+"/"+installFile] = &fstest.MapFile{Data: []byte(script)}
	}
	return files
}

func write(t *testing.T, name, text string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(name), 0o700))
	must(t, os.WriteFile(name, []byte(text), 0o600))
}

func wanted(refs ...string) (features []devcontainer.Feature) {
	for _, text := range refs {
		features = append(features, devcontainer.Feature{Ref: text})
	}
	return features
}

func newStore(t *testing.T) Store {
	return Store{Dir: t.TempDir(), Permit: func(string) error { return nil }}
}

func resolve(t *testing.T, s Store, r Request) []Feature {
	t.Helper()
	features, err := s.Resolve(t.Context(), r)
	must(t, err)
	return features
}

func refs(features []Feature) string {
	var all []string
	for _, f := range features {
		all = append(all, f.Ref)
	}
	return strings.Join(all, " ")
}
