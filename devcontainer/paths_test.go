//go:build unix

package devcontainer

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func TestFind(t *testing.T) {
	for _, tt := range []struct {
		files []string
		want  string
	}{
		{[]string{"devcontainer.json", "", ".devcontainer", "a file"}, ""},
		{[]string{".devcontainer/a/b/devcontainer.json", "", ".devcontainer/other.json", ""}, ""},
		{[]string{".devcontainer/b/devcontainer.json", "", ".devcontainer/a/devcontainer.json", "", ".devcontainer.json", "", testFile, ""},
			testFile + " .devcontainer.json .devcontainer/a/devcontainer.json .devcontainer/b/devcontainer.json"},
		{[]string{".devcontainer", "-> env", "env/a/devcontainer.json", ""}, ".devcontainer/a/devcontainer.json"},
		{[]string{".devcontainer/a", "-> ../env", "env/devcontainer.json", ""}, ".devcontainer/a/devcontainer.json"},
		{[]string{".devcontainer/notes", "-> ../../notes"}, ""},
		{[]string{".devcontainer.json", "-> gone"}, ""},
		{[]string{".devcontainer", "-> ../elsewhere"}, testFile},
		{[]string{"apps/web/" + testFile, "", "apps/.devcontainer.json", "", "apps/api/.devcontainer.json", ""}, "apps/web/" + testFile},
		{[]string{"apps/.devcontainer.json", "", "apps/web/src/deeper/.devcontainer.json", ""}, "apps/.devcontainer.json"},
		{[]string{"apps/web/" + testFile, "", testFile, ""}, testFile},
	} {
		got, err := FindNearest(project(tt.files...).Files, "apps/web/src")
		if err != nil || strings.Join(got, " ") != tt.want {
			t.Errorf("Find(%q) = %q, %v; want %q", tt.files, got, err, tt.want)
		}
	}
}

func TestBuildPaths(t *testing.T) {
	links := []string{
		"in", "-> docker", "abs", "-> /src/shop/docker", "top", "-> .", "a/deep", "-> ../docker", "back", "-> a/deep/..",
		"up", "-> ..", "near", "-> /src/shop2", "sly", "-> top/..", "absup", "-> /src/shop/..", "loop", "-> loop",
		"..d/Dockerfile", "", "Linked", "-> in/Dockerfile",
	}
	for _, tt := range []struct{ dockerfile, context, want, wantErr string }{
		{"../in/Dockerfile", "", "docker/Dockerfile in docker", ""},
		{"../Linked", "", "docker/Dockerfile in .", ""},
		{"../abs/Dockerfile", "../top", "docker/Dockerfile in .", ""},
		{"../..d/Dockerfile", "../back", "..d/Dockerfile in .", ""},
		{"Dockerfile", "../..", "", "context /src is outside"},
		{"Dockerfile", "/src/shop2", "", "context /src/shop2 is outside"},
		{"Dockerfile", "../up", "", "through the symlink up, is outside"},
		{"Dockerfile", "../near", "", "through the symlink near, is outside"},
		{"Dockerfile", "../sly", "", "is outside"},
		{"Dockerfile", "../absup", "", "is outside"},
		{"../up/shop/docker/Dockerfile", "..", "", "through the symlink up, is outside"},
		{"../loop", "", "", "loop of symlinks"},
		{"../docker", "", "", "docker is not a regular file"},
		{"Dockerfile", "Dockerfile", "", "is not a folder"},
	} {
		text := fmt.Sprintf(`{"build": {"dockerfile": %q, "context": %q}}`, tt.dockerfile, tt.context)
		if tt.wantErr != "" {
			_, err := read(text, links...)
			fails(t, text, err, tt.wantErr)
			fails(t, text, err, testFile+":1:")
			continue
		}
		build := mustRead(t, text, links...).Build
		equal(t, text, build.Dockerfile+" in "+build.Context, tt.want)
	}
}

func TestReadFromDisk(t *testing.T) {
	outer := t.TempDir()
	dir := filepath.Join(outer, "shop")
	for _, err := range []error{
		os.Mkdir(dir, 0o700),
		os.WriteFile(outer+"/outside.json", []byte("{}"), 0o600),
		os.WriteFile(dir+"/ok.json", []byte("{}"), 0o600),
		os.WriteFile(dir+"/huge.json", nil, 0o600),
		os.Truncate(dir+"/huge.json", 1<<30),
		os.Symlink(outer+"/outside.json", dir+"/link.json"),
		syscall.Mkfifo(dir+"/fifo.json", 0o600),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
	p := Project{Files: os.DirFS(dir), Path: dir}
	for _, tt := range []struct{ file, want string }{
		{"fifo.json", "fifo.json is not a regular file"},
		{"huge.json", "huge.json is larger than 1 MiB"},
		{"link.json", "is outside the project"},
		{"../outside.json", "is outside the project"},
		{"ok.json/x", "ok.json/x does not exist"},
	} {
		_, err := Read(p, tt.file)
		fails(t, tt.file, err, tt.want)
	}
	if c, err := Read(p, dir+"/./ok.json"); err != nil || c.File != "ok.json" {
		t.Errorf("by absolute path: got %+v, %v", c, err)
	}
}
