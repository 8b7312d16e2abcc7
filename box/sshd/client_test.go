//go:build linux

package sshd

import (
	"os"
	"strings"
	"testing"

	"box/box/internal/boxtest"
)

func TestConfigQuotesTheProgram(t *testing.T) {
	for path, want := range map[string]string{"/bin/box": "'/bin/box'", "/my tools/box": "'/my tools/box'", "/100%n/box": "'/100%%n/box'"} {
		text, err := Config(path)
		if err != nil || !strings.Contains(text, "\n  ProxyCommand "+want+" ssh --stdio '%n'\n") || !strings.HasSuffix(text, "\nMatch all\n") {
			t.Errorf("%s: got %q, %v", path, text, err)
		}
	}
	for _, path := range []string{"/a'b/box", `/a"b/box`, `/a\b/box`, "/$HOME/box", "/a\nb/box"} {
		_, err := Config(path)
		boxtest.WantHint(t, err, "ssh can't be told to run")
	}
}

func TestCommandNeverRunsTheProjectsSSH(t *testing.T) {
	m := boxtest.NewMachine(t)
	makeBox(t, m)
	tools := t.TempDir()
	t.Setenv("PATH", m.Project+":"+tools)
	install := func(dir string) { boxtest.Must(t, os.WriteFile(dir+"/ssh", nil, 0o700)) } //nolint:gosec // It must be executable.
	install(m.Project)
	_, err := Command("/bin/box", "demo", nil)
	boxtest.WantHint(t, err, "ssh is not installed")

	install(tools)
	cmd, err := Command("/bin/box", "demo", []string{"-oProxyCommand=x"})
	boxtest.Must(t, err)
	line := strings.Join(cmd.Args, " ")
	if !strings.HasPrefix(line, tools+"/ssh -F /dev/null ") || !strings.HasSuffix(line, " -- demo.box -oProxyCommand=x") {
		t.Errorf("got %s", line)
	}
}
