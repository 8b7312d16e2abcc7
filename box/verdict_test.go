//go:build linux

package box

import (
	"strings"
	"testing"

	"box/box/internal/boxtest"
)

func TestVerdict(t *testing.T) {
	_, project := boxtest.NewHost(t)
	boxtest.Write(t, project+"/setup.sh", "# docker is optional\necho sudo\nsudo apt-get install jq\n")
	boxtest.Write(t, project+"/secret.env", "A=b\n")
	boxtest.Write(t, project+"/Dockerfile", "FROM a\nRUN --network=host true\n")
	trusted := Options{Trust: new(true)}
	for _, tt := range []struct {
		fields string
		o      Options
		want   string
	}{
		{`"image": "ubuntu", "capAdd": ["SYS_PTRACE"], "hostRequirements": {"cpus": 4}, "remoteEnv": {"A": "${localEnv:A:b}"}, "mounts": ["source=a,target=/a"]`, Options{}, ""},
		{`"forwardPorts": [3000]`, Options{}, "consent (--trust)"},
		{`"forwardPorts": [3000]`, trusted, ""},
		{`"forwardPorts": [3000]`, Options{Settings: Settings{Network: NetworkLocked}}, "forwardPorts (--publish PORT)"},
		{`"remoteEnv": {"A": "${localEnv:TOKEN}"}`, Options{}, "${localEnv:TOKEN} (--env TOKEN)"},
		{`"remoteEnv": {"A": "${localEnv:TOKEN}"}`, Options{Env: []string{"TOKEN=a"}}, ""},
		{`"privileged": true, "runArgs": ["-v", "/a:/a"]`, trusted, "runArgs -v (--mount PATH), privileged ()"},
		{`"runArgs": ["--env-file", "secret.env"]`, Options{}, ""},
		{`"runArgs": ["--env-file", "secret.env"]`, Options{Settings: Settings{Hide: []string{"secret.env"}}}, "runArgs --env-file ()"},
		{`"mounts": ["source=a,target=${containerWorkspaceFolder}/setup.sh"]`, Options{}, "mounts ()"},
		{`"dockerFile": "Dockerfile"`, trusted, "build (--image IMAGE)"},
		{`"image": "ubuntu"`, Options{Settings: Settings{Engine: "bwrap"}}, "image (--engine podman)"},
		{`"features": {"docker-in-docker": {}, "./gone": {}, "node": {}}`, trusted, "features (), the Feature ghcr.io/devcontainers/features/docker-in-docker:1 ()"},
		{`"postCreateCommand": "sh setup.sh"`, Options{}, "consent (--trust)"},
		{`"postCreateCommand": "sh setup.sh"`, trusted, ""},
		{`"postCreateCommand": "sh setup.sh"`, Options{Trust: new(true), Settings: Settings{Engine: "docker"}}, "a lifecycle command (--engine podman)"},
		{`"postStartCommand": "make && docker compose up"`, trusted, "a lifecycle command ()"},
		{`"postCreateCommand": "echo a >/etc/motd"`, Options{Trust: new(true), Settings: Settings{Sudo: new(false)}}, "a lifecycle command (--sudo)"},
		{`"image": "ubuntu"`, Options{Settings: Settings{Sudo: new(true), Engine: "docker"}}, "sudo (--engine podman)"},
		{`"postCreateCommand": "echo a >/dev/null; touch /tmp/a"`, trusted, ""},
	} {
		boxtest.Write(t, project+"/.devcontainer.json", "{"+tt.fields+"}")
		tt.o.Dir = project
		c, err := Resolve(t.Context(), tt.o)
		boxtest.Must(t, err)
		var got []string
		for _, p := range c.Verdict.Problems {
			got = append(got, p.What+" ("+p.Flag+")")
		}
		if strings.Join(got, ", ") != tt.want {
			t.Errorf("%s: got %+v, want %q", tt.fields, c.Verdict.Problems, tt.want)
		}
	}
}
