//go:build linux

package engine

import (
	"errors"
	"strings"
	"testing"
	"testing/fstest"
)

func TestBlockedNamespaces(t *testing.T) {
	const (
		restricted = "proc/sys/kernel/apparmor_restrict_unprivileged_userns"
		refused    = "bwrap: No permissions to create new namespace"
		noLoopback = "bwrap: loopback: Failed RTM_NEWADDR: Operation not permitted"
	)
	for _, tt := range []struct {
		files               map[string]string
		failure, cause, fix string
	}{
		{map[string]string{restricted: "1"}, noLoopback, "AppArmor restricts", `profile box-bwrap "/usr/bin/bwrap"`},
		{map[string]string{restricted: "1"}, "bwrap: setting up uid map: Permission denied", "AppArmor restricts", "apparmor_parser -r /etc/apparmor.d/box-bwrap"},
		{map[string]string{"proc/sys/kernel/unprivileged_userns_clone": "0"}, refused, "turned off", "unprivileged_userns_clone=1"},
		{map[string]string{".dockerenv": "", restricted: "1"}, refused, "this is a container", "seccomp=unconfined"},
		{map[string]string{"run/.containerenv": ""}, "bwrap: Can't mount proc on /newroot/proc: Operation not permitted", "this is a container", "systempaths"},
		{map[string]string{"proc/self/status": "Name:\tbox\nSeccomp:\t2\n"}, refused, "seccomp filter", "outside"},
		// No cause is made up.
		{map[string]string{restricted: "1", "etc/apparmor.d/bwrap-userns-restrict": "profile bwrap /usr/bin/bwrap"}, noLoopback, "", ""},
		{map[string]string{".dockerenv": ""}, "bwrap: Can't find source path /gone", "", ""},
	} {
		root := fstest.MapFS{}
		for path, text := range tt.files {
			root[path] = &fstest.MapFile{Data: []byte(text)}
		}
		s := System{Root: root, UID: 1000, LookPath: func(name string) (string, error) { return "/usr/bin/" + name, nil }}
		err := errors.New(tt.failure)
		text, fix := s.Explain(Bubblewrap, err), s.Fix(Bubblewrap, err)
		if !strings.Contains(text, tt.cause) || !strings.Contains(fix, tt.fix) || (tt.cause == "") != (text == tt.failure && fix == "") {
			t.Errorf("%v, %q:\ngot %q and %q\nwant %q and %q", tt.files, tt.failure, text, fix, tt.cause, tt.fix)
		}
	}
}
