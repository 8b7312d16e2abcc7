package image

import (
	"archive/tar"
	"bytes"
	"os"
	"path/filepath"
)

// binAndLibFolders are symlinks into /usr on most distributions, and real folders on the rest.
var binAndLibFolders = []string{"/bin", "/lib", "/lib32", "/lib64", "/libx32", "/sbin"}

// nsswitch lists no service that needs a daemon on the host. It lists dns because the proxy's resolver
// reads this file. A box still can't reach a name server.
const nsswitch = "passwd: files\ngroup: files\nhosts: files dns\n"

// Empty returns the name and the tar archive of an image with no programs. It is
// the proxy's image, and the root on which [HostSystem]'s folders are mounted.
// Machines with the same layout get the same bytes.
func Empty() (tag string, rootfs []byte) { return empty("/") }

func empty(root string) (tag string, rootfs []byte) {
	var archive bytes.Buffer
	w := tar.NewWriter(&archive)
	// Well-formed entries written to memory can't fail.
	add := func(header tar.Header, content string) {
		header.Size = int64(len(content))
		_ = w.WriteHeader(&header)
		_, _ = w.Write([]byte(content))
	}
	for _, name := range binAndLibFolders {
		if target, err := os.Readlink(filepath.Join(root, name)); err == nil {
			add(tar.Header{Typeflag: tar.TypeSymlink, Name: name[1:], Linkname: target, Mode: 0o777}, "")
		}
	}
	add(tar.Header{Typeflag: tar.TypeDir, Name: "etc/", Mode: 0o755}, "")
	add(tar.Header{Typeflag: tar.TypeReg, Name: "etc/nsswitch.conf", Mode: 0o644}, nsswitch)
	add(tar.Header{Typeflag: tar.TypeDir, Name: "tmp/", Mode: 0o1777}, "")
	add(tar.Header{Typeflag: tar.TypeDir, Name: "var/", Mode: 0o755}, "")
	add(tar.Header{Typeflag: tar.TypeDir, Name: "var/tmp/", Mode: 0o1777}, "")
	_ = w.Close()
	return "localhost/box-empty:" + shortHash(archive.Bytes()), archive.Bytes()
}
