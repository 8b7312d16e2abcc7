package devcontainer

import (
	"io/fs"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"box/worktree/hint"
)

const testFile = ".devcontainer/devcontainer.json"

// project makes a project from names and contents. "-> TARGET" makes a symlink.
func project(namesAndContents ...string) Project {
	files := fstest.MapFS{}
	for pair := range slices.Chunk(namesAndContents, 2) {
		file := &fstest.MapFile{Data: []byte(pair[1])}
		if target, ok := strings.CutPrefix(pair[1], "-> "); ok {
			file = &fstest.MapFile{Data: []byte(target), Mode: fs.ModeSymlink}
		}
		files[pair[0]] = file
	}
	return Project{Files: files, Path: "/src/shop", ID: "id1"}
}

func read(text string, others ...string) (*Config, error) {
	files := []string{testFile, text, ".devcontainer/Dockerfile", "", "docker/Dockerfile", ""}
	return Read(project(append(files, others...)...), testFile)
}

func mustRead(t *testing.T, text string, others ...string) *Config {
	t.Helper()
	c, err := read(text, others...)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return c
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

func fails(t *testing.T, what string, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("%s:\n got %v\nwant an error with %q", what, err, want)
	}
}

func fields(omitted []Omitted) string {
	var names []string
	for _, o := range omitted {
		names = append(names, o.Field)
	}
	return strings.Join(names, " ")
}

func TestReadImage(t *testing.T) {
	for _, tt := range []struct {
		text, image string
		build       *Build
	}{
		{``, "", nil},
		{`{"image": "a", "build": {}, "dockerComposeFile": []}`, "a", nil},
		{`{"image": "a", "image": "b:${localEnv:TAG:1}"}`, "b:1", nil},
		{`{"image": "a", "build": {"dockerfile": "Dockerfile"}}`, "", &Build{Dockerfile: ".devcontainer/Dockerfile", Context: ".devcontainer"}},
		{`{"build": {"dockerfile": "../docker/Dockerfile"}}`, "", &Build{Dockerfile: "docker/Dockerfile", Context: "docker"}},
		{`{"build": {"dockerfile": "${localWorkspaceFolder}/docker/Dockerfile", "context": "${localWorkspaceFolder}"}}`,
			"", &Build{Dockerfile: "docker/Dockerfile", Context: "."}},
		{`{"dockerFile": "Dockerfile", "context": "..", "build": {"target": "dev", "args": {"V": 3.10, "E": "", "N": null}}}`,
			"", &Build{".devcontainer/Dockerfile", ".", []string{"E=", "V=3.10"}, "dev"}},
	} {
		c := mustRead(t, tt.text)
		equal(t, tt.text, c.Image, tt.image)
		equal(t, tt.text, c.Build, tt.build)
	}
}

func TestReadErrors(t *testing.T) {
	for _, tt := range []struct {
		text, want string
		hint       bool
	}{
		{`[]`, "1:1: expected a JSON object", false},
		{"{\n  \"image\": 3}", "2:12: image must be a string", false},
		{`{"image": "${localEnv:IMAGE}"}`, "1:11: image is empty", true},
		{`{"build": "Dockerfile"}`, "1:11: build must be an object", false},
		{`{"build": {"dockerFile": "Dockerfile"}}`, `1:11: build has no "dockerfile"`, true},
		{`{"dockerFile": "Nope"}`, "1:16: the Dockerfile .devcontainer/Nope does not exist", false},
		{`{"dockerFile": "../../Dockerfile"}`, "1:16: the Dockerfile /src/Dockerfile is outside the project", true},
		{`{"containerEnv": ["A=b"]}`, "1:18: containerEnv must be an object", false},
		{`{"containerEnv": {"A=b": "c"}}`, `1:19: containerEnv: "A=b" is not a variable name`, false},
		{`{"remoteEnv": {"-e": "c"}}`, `1:16: remoteEnv: "-e" is not a variable name`, false},
		{`{"remoteEnv": {"A": "\u0000"}}`, "1:21: remoteEnv.A holds a NUL", false},
		{`{"remoteUser": "a\nRUN b"}`, "1:16: remoteUser: ", false},
		{`{"userEnvProbe": "login"}`, "1:18: userEnvProbe must be none, ", false},
		{`{"postCreateCommand": [["a"]]}`, "1:23: postCreateCommand must be a string, an array", false},
		{`{"postCreateCommand": {"a": true}}`, "1:29: postCreateCommand must be a string, an array", false},
		{`{"features": ["git"]}`, "1:14: the list of Features must be an object", false},
	} {
		_, err := read(tt.text)
		fails(t, tt.text, err, testFile+":"+tt.want)
		equal(t, tt.text+" has a hint", hint.Of(err) != "", tt.hint)
	}
}

func TestCustomizations(t *testing.T) {
	var got []string
	for _, v := range mustRead(t, `{"customizations": {"box": {"a": "${env:A}"}, "vscode": {}, "hi": 1}}`).Box {
		got = append(got, string(v.JSON()))
	}
	equal(t, "Box", got, []string{"1", `{"a":"${env:A}"}`})
}
