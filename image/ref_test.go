package image

import (
	"strings"
	"testing"
)

func TestCheckRef(t *testing.T) {
	id := strings.Repeat("ab", 32)
	for _, ref := range []string{
		Host, BaseTag(), "ubuntu:24.04", "docker:27", "dir", "oci/tool:1", "dirt:1",
		"registry.test:5000/a/b:c", "a@sha256:" + id, id, id[:12], "sha256:" + id,
	} {
		if err := CheckRef(ref); err != nil {
			t.Errorf("CheckRef(%q) = %v", ref, err)
		}
	}
	for _, ref := range []string{
		"", "Ubuntu", "a b", "a\n", "-a", "a:", "/x", "../x", "a/../b", "a?b=c", "a@sha256:ab",
		"oci-archive:/x", "oci-archive:x.tar", "dir:/x", "dir:x", "oci:5000/x", "sif:x", "tarball:x",
		"docker://ubuntu", "docker-archive:x", "docker-daemon:x", "containers-storage:x",
	} {
		if CheckRef(ref) == nil {
			t.Errorf("CheckRef(%q) accepted it", ref)
		}
	}
}
