package devcontainer

import (
	"io/fs"
	"path"
	"slices"
	"strings"
	"testing"
	"unicode"

	"box/box/fuzztest"
)

func FuzzRead(f *testing.F) {
	for _, text := range fuzztest.Variants(
		`{"build": {"dockerfile": "../in/Dockerfile", "context": "../in", "args": {"A": "${env:B:c}"}}, "runArgs": ["-e", "A", "out"]}`,
		`{"image": "a", "workspaceMount": "source=${localWorkspaceFolder},target=/a", "workspaceFolder": "/a/b",
		"features": {"git": "1"}, "remoteEnv": {"A": "${containerEnv:A}"}, "mounts": ["source=/etc,target=/usr", "source=b,target=/a/c"]}`,
	) {
		f.Add(text, "", "")
	}
	for _, compose := range fuzztest.Variants(
		"services: {b: &b {build: in}, app: {<<: *b, extends: b, environment: ['A=${B:-c}'], volumes: ['.:/a', 'out:/usr']}}",
		"services:\n  app:\n    extends: {file: docker/base.yml, service: base}\n    working_dir: /a\n    environment:\n      A: $$b\n",
	) {
		f.Add(composeConfig, compose, "{}")
	}
	for _, label := range fuzztest.Variants(`[{"id": "a", "onCreateCommand": {"a": ["b"]}, "containerEnv": {"A": "b"}, "privileged": true}]`) {
		f.Add(`{"image": "a"}`, "", label)
	}
	f.Fuzz(func(t *testing.T, text, compose, label string) {
		// The test's project would make these symlinks, not files.
		if strings.HasPrefix(text, "-> ") || strings.HasPrefix(compose, "-> ") {
			t.Skip()
		}
		c, err := read(text, append(composeFiles(compose, ""), "in", "-> docker", "out", "-> ..")...)
		if err != nil {
			if file, _, _ := strings.Cut(err.Error(), ":"); !strings.HasSuffix(file, ".json") && !strings.HasSuffix(file, ".yml") {
				t.Errorf("the error names no file: %v", err)
			}
			return
		}
		if c.Build != nil {
			for _, name := range []string{c.Build.Dockerfile, c.Build.Context} {
				if top, _, _ := strings.Cut(name, "/"); !fs.ValidPath(name) || top == "in" || top == "out" {
					t.Errorf("the build uses %q", name)
				}
			}
		}
		if mount := c.Workspace.Mount; !path.IsAbs(mount) || mount != path.Clean(mount) || isSystem(mount) {
			t.Errorf("the project is mounted at %q", mount)
		}
		rt, ignored := c.Apply(label)
		for _, o := range slices.Concat(c.Ignored, c.Unsupported, ignored) {
			if strings.ContainsFunc(o.Field+o.Reason, unicode.IsControl) {
				t.Errorf("%q is not one printable line", o)
			}
		}
		for _, v := range rt.Volumes {
			if strings.Contains(v.Name, "/") || v.Name[0] == '.' || v.Target != path.Clean(v.Target) || isSystem(v.Target) || !path.IsAbs(v.Target) && !fs.ValidPath(v.Target) {
				t.Errorf("there is a volume %+v", v)
			}
		}
		env := rt.Container(nil)
		for _, assignment := range rt.Remote(env, env) {
			if strings.Index(assignment, "=") < 1 || strings.Contains(assignment, "\x00") {
				t.Errorf("the environment holds %q", assignment)
			}
		}
	})
}
