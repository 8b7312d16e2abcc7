package devcontainer

import (
	"fmt"
	"strings"
	"testing"
)

func TestIgnored(t *testing.T) {
	for _, tt := range []struct{ text, fields, reasonEnd string }{
		{`{"name": "${env:A}", "settings": {}, "init": true, "other": 1, "customizations": {"vscode": {"a": "${env:A}"}}}`, "", ""},
		{`// {"image": "a"}`, testFile, "only comments"},
		{`{"mounts": [], "runArgs": [ /* none */ ], "privileged": false, "initializeCommand": "", "hostRequirements": {"gpu": false}}`, "", ""},
		{`{"initializeCommand": ["a"], "privileged": true, "capAdd": ["A"], "securityOpt": ["b"]}`, "capAdd securityOpt initializeCommand privileged", ""},
		{`{"dockerFile": "Dockerfile", "build": {"options": ["--pull", "--label", "a=b"]}}`, "", ""},
		{`{"dockerFile": "Dockerfile", "build": {"options": ["--ssh"]}}`, "build.options", ""},
		{`{"mounts": ["type=bind,source=${localEnv:HOME}/a,target=/a"]}`, "mounts", "--mount PATH"},
		{`{"hostRequirements": {"gpu": "optional", "storage": "1gb"}}`, "hostRequirements.gpu", "--gpu to have it"},
		{`{"remoteEnv": {"A": "${localEnv:TOKEN}", "B": "${env:TOKEN}"}}`, "${localEnv:TOKEN}", "--env TOKEN"},
		{`{"remoteEnv": {"A": "${env:a;\u001bb}"}}`, "${localEnv:a;?b}", "--env NAME"},
		{`{"postcreateComand": "a"}`, "postcreateComand", `did you mean "postCreateCommand"?`},
		{`{"dockerFile": "Dockerfile", "build": {"arg": {}}}`, "build.arg", `did you mean "args"?`},
		{`{"customizations": {"Box": {}, "hi": {}, "zed": {}}}`, "customizations.Box", `did you mean "box"?`},
	} {
		ignored := mustRead(t, tt.text).Ignored
		equal(t, tt.text, fields(ignored), tt.fields)
		if len(ignored) > 0 && !strings.HasSuffix(ignored[0].Reason, tt.reasonEnd) {
			t.Errorf("%s: the reason %q does not end with %q", tt.text, ignored[0].Reason, tt.reasonEnd)
		}
	}
}

func TestIgnoredIsBounded(t *testing.T) {
	var command strings.Builder
	for i := range 5000 {
		fmt.Fprintf(&command, "${env:V%d}", i)
	}
	ignored := mustRead(t, `{"postStartCommand": "`+command.String()+`"}`).Ignored
	equal(t, "the end of the list", fields(ignored[maxOmissions:]), "other fields")
}

func TestOverrideCommand(t *testing.T) {
	equal(t, "false", fields(mustRead(t, `{"overrideCommand": false}`).Unsupported), "overrideCommand")
	equal(t, "true", fields(mustRead(t, `{"overrideCommand": true}`).Unsupported), "")
}
