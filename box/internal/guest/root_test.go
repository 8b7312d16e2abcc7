//go:build linux

package guest

import "testing"

func TestRootIsSubordinate(t *testing.T) {
	for _, tt := range []struct {
		idMap string
		uid   int
		want  bool
	}{
		{"  0 1 1000\n 1000 0 1\n 1001 1001 64536\n", 1000, true},
		{"0 0 4294967295\n", 1000, false},   // no user namespace
		{"0 0 1\n1 1 65536\n", 1000, false}, // rootless Podman without keep-id
		{"0 1000 1\n1 100000 65536\n", 0, false},
		{"1000 1000 1\n", 1000, false},
		{"", 1000, false},
	} {
		if got := rootIsSubordinate(tt.idMap, tt.uid); got != tt.want {
			t.Errorf("%q as %d: got %v", tt.idMap, tt.uid, got)
		}
	}
}

func TestMergeAccounts(t *testing.T) {
	const ours = "ann:*:1000:1000::/home/box:/bin/sh\nroot:*:0:0::/root:/bin/sh\nnode:*:1000:1000::/home/node:/bin/sh\n"
	for _, tt := range []struct{ ours, file, want string }{
		{ours, "", ours},
		{
			ours, "root:x:0:0:root:/root:/bin/bash\nubuntu:x:1000:1000::/home/ubuntu:/bin/sh\nnode:x:1001:1001::/home/node:/bin/sh\nann:x:1000:1000::/home/ann:/bin/sh",
			"ann:*:1000:1000::/home/box:/bin/sh\nroot:x:0:0:root:/root:/bin/bash\nnode:*:1000:1000::/home/node:/bin/sh\nubuntu:x:1000:1000::/home/ubuntu:/bin/sh\n",
		},
		{"ann:x:1000:\nroot:x:0:\n", "root:x:0:ann\nodd\nann:x:5:\n", "ann:x:1000:\nroot:x:0:ann\nodd\n"},
	} {
		got := mergeAccounts(tt.ours, tt.file)
		if again := mergeAccounts(tt.ours, got); got != tt.want || again != got {
			t.Errorf("%q became %q and then %q, want %q", tt.file, got, again, tt.want)
		}
	}
}
