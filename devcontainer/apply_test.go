package devcontainer

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
)

func sh(script string) []string { return []string{"/bin/sh", "-c", script} }

func TestApply(t *testing.T) {
	c := mustRead(t, `{
		"postStartCommand": {"b": "x", "a": ["y", 1], "off": ""},
		"postCreateCommand": ["make", "a b"], "updateContentCommand": [], "onCreateCommand": "own",
		"containerEnv": {"A": "file"}, "remoteEnv": {"R": null}, "remoteUser": "${localEnv:USER}", "privileged": true}`)
	got, ignored := c.Apply(`[
		{"remoteUser": "vscode", "containerUser": "root", "containerEnv": {"A": "image", "B": "${containerWorkspaceFolder}"},
		 "remoteEnv": {"R": "${localEnv:TOKEN}"}, "postCreateCommand": "image", "userEnvProbe": "loginShell"},
		{"id": "r/go", "postCreateCommand": "go", "capAdd": ["SYS_PTRACE"], "entrypoint": "/init", "privileged": false}]`)
	want := Runtime{
		ContainerUser: "root", RemoteUser: "vscode", Probe: "-lc",
		ContainerEnv: []Variable{{Name: "A", Value: "file"}, {Name: "B", Value: "/workspaces/shop"}},
		RemoteEnv:    []Variable{{Name: "R", Unset: true}},
		Commands: []Command{
			{OnCreate, testFile, []Step{{Args: sh("own")}}},
			{PostCreate, "the image", []Step{{Args: sh("image")}}},
			{PostCreate, "r/go", []Step{{Args: sh("go")}}},
			{PostCreate, testFile, []Step{{Args: []string{"make", "a b"}}}},
			{PostStart, testFile, []Step{{"b", sh("x")}, {"a", []string{"y", "1"}}}},
		},
	}
	equal(t, "Runtime", got, want)
	equal(t, "ignored", fields(ignored), "${localEnv:TOKEN} capAdd entrypoint")
	for i, origin := range []string{"from the image: ", "from Feature r/go: "} {
		equal(t, ignored[i].Reason, strings.HasPrefix(ignored[i].Reason, origin), true)
	}

	data, err := json.Marshal(got)
	equal(t, "Marshal", err, nil)
	var back Runtime
	equal(t, "Unmarshal", json.Unmarshal(data, &back), nil)
	equal(t, "after a round trip", back, want)
}

func TestApplyWithoutFile(t *testing.T) {
	for _, tt := range []struct {
		label   string
		want    Runtime
		ignored string
	}{
		{``, Runtime{}, ""},
		{`[{`, Runtime{}, labelName},
		{`{"containerUser": "1000:1000"}`, Runtime{ContainerUser: "1000:1000", RemoteUser: "1000:1000", Probe: "-lic"}, ""},
		{`[{"remoteUser": "a"}, {"remoteUser": "", "userEnvProbe": "none"}]`, Runtime{RemoteUser: "a"}, ""},
		{`[3, {"remoteUser": "a"}]`, Runtime{RemoteUser: "a", Probe: "-lic"}, labelName},
		{`{"remoteUser": "a", "containerUser": "-u", "containerEnv": {"A=": "b"}}`, Runtime{RemoteUser: "a", Probe: "-lic"}, labelName},
		{`[{"mounts": ["type=bind,src=/a,dst=/a"]}, {"mounts": ["type=bind,src=/b,dst=/b"]}]`, Runtime{Probe: "-lic"}, "mounts"},
	} {
		got, ignored := new(Config).Apply(tt.label)
		equal(t, tt.label, got, tt.want)
		equal(t, tt.label, fields(ignored), tt.ignored)
	}
}

func TestVariables(t *testing.T) {
	t.Setenv("HOST", "secret")
	for _, tt := range []struct{ in, want string }{
		{"${localEnv:HOST}${env:HOST}", ""},
		{"${localEnv:HOST:http://x}", "http"},
		{"${localWorkspaceFolder} ${localWorkspaceFolderBasename}", "/src/shop shop"},
		{"${containerWorkspaceFolder} ${containerWorkspaceFolderBasename} ${devcontainerId}", "/app app id1"},
		{"$SET ${SET} ${HOST:-x} ${localenv:HOST} ${env", "$SET ${SET} ${HOST:-x} ${localenv:HOST} ${env"},
		{"${containerEnv:SET:x} ${containerEnv:UNSET:x} [${containerEnv:EMPTY:x}${containerEnv:HOST}]", "a=b x []"},
	} {
		text := fmt.Sprintf(`{"workspaceFolder": "/app", "containerEnv": {"V": %q}, "remoteEnv": {"V": %[1]q}, "postStartCommand": %[1]q}`, "="+tt.in)
		rt, _ := mustRead(t, text).Apply("")
		env := []string{"SET=a=b", "EMPTY="}
		equal(t, "containerEnv "+tt.in, rt.Container(env), append(env, "V=="+tt.want))
		equal(t, "remoteEnv "+tt.in, rt.Remote(env, nil), []string{"V==" + tt.want})
		equal(t, "command "+tt.in, rt.Args(rt.Commands[0].Steps[0], env), sh("="+tt.want))
	}
}

func TestRemote(t *testing.T) {
	rt := Runtime{RemoteEnv: []Variable{
		{Name: "PATH", Value: "/new:${containerEnv:PATH}"},
		{Name: "GONE", Unset: true},
		{Name: "BAD=NAME", Value: "x"},
	}}
	env := []string{"GONE=1", "PATH=/probed", "KEPT=1"}
	equal(t, "Remote", rt.Remote([]string{"PATH=/bin", "OTHER=1"}, env), []string{"PATH=/new:/bin", "KEPT=1"})
	equal(t, "its argument", env, []string{"GONE=1", "PATH=/probed", "KEPT=1"})
}

func TestExpansionIsBounded(t *testing.T) {
	step := Step{Args: []string{strings.Repeat("${containerEnv:A}", 100)}}
	if n := len(Runtime{}.Args(step, []string{"A=" + strings.Repeat("a", 1<<20)})[0]); n > 2*maxExpansion {
		t.Errorf("expanded to %d bytes", n)
	}
}

func TestLocalVariables(t *testing.T) {
	p := project(testFile, `{
		"build": {"dockerfile": "Dockerfile", "args": {"A": "${localEnv:TOKEN}", "B": "${localEnv:EMPTY:b}", "C": "${localEnv:OTHER:c}"}},
		"containerEnv": {"C": "${localEnv:TOKEN:none}", "OVER": "file"}, "remoteEnv": {"R": "${env:TOKEN}"}, "postCreateCommand": ["${localEnv:TOKEN}"],
		"runArgs": ["--env-file", "a.env", "--env-file=gone.env", "--env-file", "../outside.env"]}`,
		".devcontainer/Dockerfile", "", "a.env", "\ufeff# note\r\n  F=\"a b\"\r\nBARE\r\nOVER=env-file")
	p.User = &User{Env: []string{"TOKEN=s3cret", "EMPTY="}}
	c, err := Read(p, testFile)
	equal(t, "Read", err, nil)
	equal(t, "build arguments", c.Build.Args, []string{"A=s3cret", "B=", "C=c"})
	equal(t, "ignored", fields(c.Ignored), "${localEnv:OTHER} runArgs --env-file")

	stored, _ := c.Apply("")
	rt, skipped := stored.WithLocal(p.User.Env, p.Files)
	equal(t, "containerEnv", rt.Container(nil), []string{`F="a b"`, "OVER=file", "C=s3cret"})
	equal(t, "remoteEnv", rt.Remote(nil, nil), []string{"R=s3cret"})
	equal(t, "the command", rt.Args(rt.Commands[0].Steps[0], nil), []string{"s3cret"})
	equal(t, "skipped", skipped, []Omitted{{"runArgs --env-file", "gone.env does not exist"}})
	equal(t, "for a command without the variable", stored.Container(nil), []string{"C=none", "OVER=file"})
	data, _ := json.Marshal(stored)
	equal(t, "the value is in what a box stores", strings.Contains(string(data), "s3cret"), false)
}

func TestWaitFor(t *testing.T) {
	for waitFor, last := range map[string]Stage{"": PostCreate, "initializeCommand": PostCreate, "onCreateCommand": PostCreate, "postStartCommand": PostStart, "later": PostCreate} {
		rt, _ := mustRead(t, `{"waitFor": "`+waitFor+`"}`).Apply("")
		equal(t, "waitFor "+waitFor, slices.DeleteFunc(slices.Clone(stages), func(s Stage) bool { return !rt.MustEnd(s) }), stages[:slices.Index(stages, last)+1])
	}
	rt, _ := mustRead(t, `{}`).Apply(`{"waitFor": "postStartCommand"}`)
	equal(t, "from the label", rt.MustEnd(PostStart), true)
}
