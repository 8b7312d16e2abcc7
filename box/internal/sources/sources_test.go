package sources

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
)

//nolint:gosec // The passwords are made up.
func TestAdd(t *testing.T) {
	for raw, want := range map[string]string{
		" https://a.test:8443/x/\n":            "https://a.test:8443/x/",
		"https://ann:secret@a.test/x?k=secret": "https://a.test/x",
		"https://a.test/t/secret/x":            "https://a.test/x",
		"https://a.test/tools/x":               "https://a.test/tools/x",
		"https://a.test/x%0AB=c":               "https://a.test/x%0AB=c",
		"https://ann:sec/ret@a.test/":          "",
		"ftp://a.test":                         "",
		"https://":                             "",
		"a.test":                               "",
	} {
		if got := new(Sources).add(raw); got != want {
			t.Errorf("add(%q) = %q, want %q", raw, got, want)
		}
	}
}

func TestDiscover(t *testing.T) {
	dir := t.TempDir()
	script := "#!/bin/sh\nprintf '%s\\n' http://b.test http://b.test/x \"http://$MIRROR\" \"http://$HOST_ONLY\"\n[ \"$(pwd)\" = / ] || echo http://wrong-folder.test\n"
	if err := os.WriteFile(filepath.Join(dir, "apt-get"), []byte(script), 0o700); err != nil { //nolint:gosec // It is a program.
		t.Fatal(err)
	}
	t.Setenv("HOST_ONLY", "leaked.test")
	system := System{Env: []string{"MIRROR=a.test"}, LookPath: func(name string) (string, error) { return exec.LookPath(filepath.Join(dir, name)) }}

	if got := Discover(t.Context(), system); got.Incomplete || !slices.Equal(got.URLs, []string{"http://a.test", "http://b.test"}) || !slices.Equal(got.Tools, []string{"apt"}) {
		t.Errorf("Discover() = %+v", got)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if got := Discover(ctx, system); !got.Incomplete {
		t.Errorf("out of time, Discover() = %+v", got)
	}
}

func TestInputs(t *testing.T) {
	t.Setenv("npm_config_userconfig", "/elsewhere/npmrc")
	t.Setenv("EDITOR", "vi")
	env, files := Inputs("/home/ann", "/config")
	if !slices.Contains(env, "npm_config_userconfig=/elsewhere/npmrc") || slices.Contains(env, "EDITOR=vi") {
		t.Error("the wrong variables count as inputs")
	}
	for _, want := range []string{"/elsewhere/npmrc", "/home/ann/.npmrc", "/config/go/env"} {
		if !slices.Contains(files, want) {
			t.Errorf("%s is not an input", want)
		}
	}
}
