package dockerfile

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"
)

var testID = "sha256:" + strings.Repeat("1", 64)

func file(text string) *fstest.MapFile { return &fstest.MapFile{Data: []byte(text), Mode: 0o644} }

func link(target string) *fstest.MapFile {
	return &fstest.MapFile{Data: []byte(target), Mode: fs.ModeSymlink}
}

// project has a Dockerfile and two files, a and b.
func project(text string) Source {
	return Source{Files: fstest.MapFS{"Dockerfile": file(text), "a": file("A"), "b": file("B")}, Dockerfile: "Dockerfile", Context: "."}
}

// bind loads a source and pins each of its images to base.
func bind(source Source, base Base) (*Build, error) {
	recipe, err := Load(source)
	if err != nil {
		return nil, err
	}
	var bases []Base
	for _, ref := range recipe.Images() {
		base.Ref, base.ID = ref, testID
		bases = append(bases, base)
	}
	return recipe.Bind(bases)
}

func mustBind(t *testing.T, source Source, base Base) *Build {
	t.Helper()
	build, err := bind(source, base)
	if err != nil {
		t.Fatal(err)
	}
	return build
}

// unpack returns an archive's Dockerfile, and a line for each other file or link.
func unpack(t *testing.T, build *Build, p Packing) (dockerfile string, listing []string) {
	t.Helper()
	var archive bytes.Buffer
	if err := build.Archive(t.Context(), &archive, p); err != nil {
		t.Fatal(err)
	}
	for r := tar.NewReader(&archive); ; {
		header, err := r.Next()
		if errors.Is(err, io.EOF) {
			return dockerfile, listing
		} else if err != nil {
			t.Fatal(err)
		}
		data, err := io.ReadAll(r)
		switch {
		case err != nil:
			t.Fatal(err)
		case header.Name == Name:
			dockerfile = strings.ReplaceAll(string(data), testID, "ID")
		case header.Typeflag == tar.TypeSymlink:
			listing = append(listing, header.Name+" -> "+header.Linkname)
		case header.Typeflag != tar.TypeDir:
			listing = append(listing, fmt.Sprintf("%s %o %s", header.Name, header.Mode, data))
		}
	}
}

func wantError(t *testing.T, about string, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("%q: got error %v, want one with %q", about, err, want)
	}
}
