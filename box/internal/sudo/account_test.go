//go:build linux

package sudo

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"
)

var etc = fstest.MapFS{
	"passwd": {Data: []byte("ann:*:1000:1000::/home/box:/bin/sh\nbroken\nroot:x:0:0::/root:/bin/bash\r\npostgres:x:101:103::/var/lib/postgresql:")},
	"group":  {Data: []byte("root:x:0:\nssl-cert:x:102:ann,postgres\nadm:x:4:postgres2\n")},
}

func TestFindAccount(t *testing.T) {
	for _, tt := range []struct{ user, group, want string }{
		{"#0", "", "{root /root /bin/bash {0 0 [0] false}} <nil>"},
		{"postgres", "", "{postgres /var/lib/postgresql /bin/sh {101 103 [103 102] false}} <nil>"},
		{"root", "adm", "{0 4 [0] false}} <nil>"},
		{"#77", "#78", "{#77 / /bin/sh {77 78 [77] false}} <nil>"},
		{"101", "", "unknown user 101"},
		{"#-1", "", "unknown user #-1"},
		{"broken", "", "unknown user broken"},
		{"root", "staff", "unknown group staff"},
	} {
		if got := fmt.Sprint(findAccount(etc, tt.user, tt.group)); !strings.HasSuffix(got, tt.want) {
			t.Errorf("-u %s -g %s: got %s, want %s", tt.user, tt.group, got, tt.want)
		}
	}
}

func TestEnvironment(t *testing.T) {
	ann, _ := findAccount(etc, "ann", "")
	root, _ := findAccount(etc, "root", "")
	given := []string{"HOME=/home/box", "PATH=/mine:/usr/bin", "SHELL=/bin/zsh", "https_proxy=p", "GIT_CONFIG_SYSTEM=g"}
	for line, want := range map[string]string{
		"id -u":      "HOME=/root USER=root SHELL=/bin/bash SUDO_USER=ann SUDO_UID=1000 https_proxy=p GIT_CONFIG_SYSTEM=",
		"-E id":      "HOME=/home/box PATH=/mine:/usr/bin:/usr/local/sbin:/usr/local/bin:/usr/sbin:/sbin:/bin",
		"-s":         "SHELL=/bin/zsh SUDO_COMMAND=/bin/zsh",
		"-Ei":        "HOME=/root SHELL=/bin/bash",
		"HOME=/x id": "HOME=/x",
	} {
		o, _ := parse(strings.Fields(line))
		env := o.environment(given, ann, root)
		for _, pair := range strings.Fields(want) {
			if name, value, _ := strings.Cut(pair, "="); env.Get(name) != value {
				t.Errorf("sudo %s: %s is %q, want %q", line, name, env.Get(name), value)
			}
		}
	}
}
