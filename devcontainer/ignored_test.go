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
		{`{"initializeCommand": ["a"], "privileged": true, "capAdd": ["A"], "securityOpt": ["b"], "appPort": 1, "forwardPorts": [1]}`,
			"initializeCommand privileged capAdd securityOpt appPort forwardPorts", ""},
		{`{"forwardPorts": [3000, "localhost:5173", "db:5432", 3000, 70000, "$(a)"]}`, "forwardPorts", "--publish 3000,5173"},
		{`{"appPort": ["8000:80", "127.0.0.1:1:81/tcp", "53/udp"]}`, "appPort", "--publish 80,81"},
		{`{"appPort": "db:5432"}`, "appPort", "--publish PORT"},
		{`{"dockerFile": "Dockerfile", "build": {"options": ["--ssh"]}}`, "build.options", ""},
		{`{"mounts": ["source=${localEnv:HOME}/a,target=/a", {"source": "b"}]}`, "mounts", "--mount PATH"},
		{`{"hostRequirements": {"gpu": "optional", "storage": "1gb"}}`, "hostRequirements.gpu", "--gpu"},
		{`{"remoteEnv": {"A": "${localEnv:TOKEN}", "B": "${env:TOKEN:x}"}}`, "${localEnv:TOKEN}", "--env TOKEN"},
		{`{"remoteEnv": {"A": "${env:a;\u001bb}"}}`, "${localEnv:a;?b}", "--env NAME"},
		{`{"runArgs": ["--gpus", "all", "--device=/dev/kfd", "-e", "A=1", "-m", "2g", "--cpus=2", "-v", "/a:/b"]}`,
			"runArgs", "use --gpu, --env A, --memory, --cpus, --mount PATH"},
		{`{"runArgs": ["--device", "/dev/dri"]}`, "runArgs", "use --gpu"},
		{`{"runArgs": ["--device", "/dev/ttyACM0", "--name", "nvidia"]}`, "runArgs", "to the engine"},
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
