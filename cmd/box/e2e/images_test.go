//go:build linux

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
)

// imageLabel has the script's name. All that is built on one of its images inherits it.
const imageLabel = "box-test.script"

// import-image VAR DIR|TAR [FLAG...] makes an image in the engine's store, as a user's own build does, and sets VAR to its name.
func (s *script) importImage(ts *testscript.TestScript, _ bool, args []string) {
	source, tag := archiveOf(ts, args[1]), "localhost/"+s.name+":"+strings.ToLower(args[0])
	_, err := s.engine.run(slices.Concat([]string{"import", "--change=LABEL " + imageLabel + "=" + s.name}, args[2:], []string{source, tag})...)
	ts.Check(err)
	ts.Setenv(args[0], tag)
	s.imported = true
}

// busybox-image VAR [FLAG...] makes a tiny system with the user dev, and lets the
// project choose its image. On the closed network the image is left for box to
// pull. Elsewhere, or with flags, this is import-image.
func (s *script) busyboxImage(ts *testscript.TestScript, _ bool, args []string) {
	s.needs(ts, false, []string{"busybox-static"})
	root := filepath.Join(ts.Getenv("WORK"), "busybox-"+args[0])
	for _, dir := range []string{"bin", "etc", "home/dev", "root", "tmp", "usr/local/bin"} {
		ts.Check(os.MkdirAll(filepath.Join(root, dir), 0o700))
	}
	ts.Check(os.Chmod(filepath.Join(root, "tmp"), 0o777|os.ModeSticky))
	for name, text := range map[string]string{ //nolint:gosec // there are no passwords in it
		"etc/passwd":   "root:x:0:0::/root:/bin/sh\ndev:x:4321:4321::/home/dev:/bin/sh\n",
		"etc/group":    "root:x:0:\ndev:x:4321:\n",
		"etc/image-of": s.name, // so that no two scripts share a layer
	} {
		ts.Check(os.WriteFile(filepath.Join(root, name), []byte(text), 0o600))
	}
	ts.Check(ts.Exec("cp", "/bin/busybox", filepath.Join(root, "bin")))
	applets, err := exec.Command("/bin/busybox", "--list").Output()
	ts.Check(err)
	for applet := range strings.FieldsSeq(string(applets)) {
		if applet != "busybox" {
			ts.Check(os.Symlink("busybox", filepath.Join(root, "bin", applet)))
		}
	}
	ts.Setenv("BOX_IMAGE", "")
	const path = "/usr/local/bin:/bin"
	if s.fixtures == nil || len(args) > 1 {
		s.importImage(ts, false, append([]string{args[0], root, "--change=ENV PATH=" + path}, args[1:]...))
		return
	}
	ref := "registry.test/" + s.name + ":" + strings.ToLower(args[0])
	s.publishImage(ts, ref, archiveOf(ts, root), path)
	ts.Setenv(args[0], ref)
}

// removeImages leaves the user's own engine as it was. That of the closed network is thrown away.
func (s *script) removeImages() {
	if !s.imported || s.fixtures != nil {
		return
	}
	ids, _ := s.engine.run("images", "--all", "--quiet", "--filter", "label="+imageLabel+"="+s.name)
	for _, id := range strings.Fields(ids) { // newest first
		_, _ = s.engine.run("rmi", "-f", id)
	}
}
