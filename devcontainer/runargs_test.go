package devcontainer

import (
	"fmt"
	"runtime"
	"testing"
)

func TestRunArgs(t *testing.T) {
	c := mustRead(t, `{"containerEnv": {"A": "file"}, "containerUser": "a", "runArgs": [
		"--rm", "-it", "--name", "${localEnv:USER}-x", "--ipc=host", "--shm-size 1g", "--security-opt", "label:disable", "--platform=linux/`+runtime.GOARCH+`",
		"-e", "A=b=c", "-eB=${localEnv:B:x}", "-u", "node", "--hostname=dev", "--add-host=app.test:127.0.0.1", "${localEnv:MORE:--cpus=2}",
		"-v", "cache:/cache:ro,z", "-v", "${localWorkspaceFolder}/ci:/workspaces/shop/ci:ro", "--mount", "source=m,target=/m", "--tmpfs", "/scratch:size=1g",
		"-p", "8000:80", "-m", "2g", "--pids-limit", "-1", "--gpus", "all"]}`)
	rt, _ := c.Apply("")
	equal(t, "ignored", fields(c.Ignored), "${localEnv:MORE} ${localEnv:B}")
	equal(t, "variables", rt.Container(nil), []string{"A=b=c", "B=x"})
	equal(t, "names", fmt.Sprint(rt.RemoteUser, " ", rt.Hostname, " ", rt.LocalNames), "node dev [app.test]")
	equal(t, "volumes", rt.Volumes[:2], []Volume{{Name: "cache", Target: "/cache", ReadOnly: true}, {Name: "m", Target: "/m"}})
	equal(t, "tmpfs", rt.Volumes[2].Tmpfs && rt.Volumes[2].Target == "/scratch", true)
	equal(t, "ports", c.Ports, []Port{{8000, 80}})
	equal(t, "settings", fmt.Sprint(c.Settings), "[{cpus 2} {memory 2g} {pids -1} {gpu true} {protect ci}]")
}

func TestIgnoredRunArgs(t *testing.T) {
	for _, tt := range []struct {
		args, fields, flag string
		harmless           bool
	}{
		{`"--privileged"`, "runArgs --privileged", "", false},
		{`"--net", "host"`, "runArgs --net", "--host-port PORT", false},
		{`"--add-host", "host.docker.internal:host-gateway"`, "runArgs --add-host", "--host-port PORT", true},
		{`"--add-host", "db:10.0.0.1"`, "runArgs --add-host", "--allow HOST", false},
		{`"--hostname", "a\n127.0.0.1"`, "runArgs --hostname", "", false},
		{`"-v", "/etc:/a"`, "runArgs -v", "--mount PATH", false},
		{`"-v", "./data:/a"`, "runArgs -v", "--mount PATH", false},
		{`"--device", "/dev/ttyACM0"`, "runArgs --device", "", false},
		{`"--platform", "linux/s390x"`, "runArgs --platform", "", false},
		{`"--made-up", "a"`, "runArgs --made-up", "", false},
		{`"-e", "TOKEN"`, "${localEnv:TOKEN}", "--env TOKEN", false},
		{`"--security-opt", "seccomp=unconfined"`, "runArgs --security-opt", "", false},
		{`"--cap-add=NET_ADMIN"`, "runArgs --cap-add", "", false},
		{`"--cap-add=SYS_PTRACE", "--security-opt", "seccomp=unconfined"`, "runArgs --cap-add runArgs --security-opt", "", true},
	} {
		ignored := mustRead(t, `{"runArgs": [`+tt.args+`]}`).Ignored
		equal(t, tt.args, fields(ignored), tt.fields)
		for _, o := range ignored {
			equal(t, tt.args+": the flag", o.Flag(), tt.flag)
			equal(t, tt.args+": harmless", o.Harmless(), tt.harmless)
		}
	}
}

func TestPorts(t *testing.T) {
	for _, tt := range []struct{ text, ports, ignored string }{
		{`"forwardPorts": [3000, "5173", "localhost:8080", 3000]`, "[3000 5173 8080]", ""},
		{`"appPort": 3000`, "[3000]", ""},
		{`"appPort": ["8000:80", "0.0.0.0:1:81/tcp", "127.0.0.1::82", "83"], "forwardPorts": [80]`, "[8000:80 1:81 0:82 0:83]", ""},
		{`"appPort": ["53/udp", "8000-8010:8000-8010"]`, "[]", "appPort"},
		{`"forwardPorts": [0, 70000, "$(a)", null]`, "[]", "forwardPorts"},
		{`"forwardPorts": ["db:5432"]`, "[]", "forwardPorts"},
	} {
		c := mustRead(t, "{"+tt.text+"}")
		equal(t, tt.text, fmt.Sprint(c.Ports), tt.ports)
		equal(t, tt.text, fields(c.Ignored), tt.ignored)
	}
}
