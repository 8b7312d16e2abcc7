//go:build linux

package guest

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"box/box/internal/disk"
	"box/box/internal/paths"
	"box/box/internal/sudo"
	"box/worktree/safefile"
)

// prepare adds the box's lines to the image's files. Other boxes get read-only files in their place,
// but packages add users and groups. Root may have broken any of these, which must not stop the box.
func (r Root) prepare() {
	sudo.Install()
	_ = os.MkdirAll("/etc/profile.d", 0o755) //nolint:gosec // All users read it.
	_ = editSystemFile("/etc/profile.d/box.sh", func(string) string { return r.Profile })
	_ = editSystemFile("/etc/passwd", func(old string) string { return mergeAccounts(r.Passwd, old) })
	_ = editSystemFile("/etc/group", func(old string) string { return mergeAccounts(r.Group, old) })
}

func editSystemFile(path string, edit func(old string) string) error {
	old, _ := safefile.ReadFile(path, disk.MaxFileSize)
	text := edit(string(old))
	if text == string(old) {
		return nil
	}
	dir, err := os.OpenRoot(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer dir.Close()
	if err := place(dir, filepath.Base(path), []byte(text), 0o644); err != nil {
		return err
	}
	return dir.Lchown(filepath.Base(path), 0, 0)
}

// mergeAccounts adds the box's lines to a passwd or group file. The user's lines come first, since a
// lookup by ID takes the first match. The file keeps its own lines for root and nobody, and whatever
// root has changed in a line that already has the right ID, such as the shell.
func mergeAccounts(ours, file string) string {
	split := func(text string) []string {
		return slices.DeleteFunc(strings.Split(text, "\n"), func(line string) bool { return line == "" })
	}
	// nameAndID returns the first and the third field.
	nameAndID := func(line string) [2]string {
		fields := append(strings.Split(line, ":"), "", "")
		return [2]string{fields[0], fields[2]}
	}
	first, rest := split(ours), split(file)
	for i, line := range first {
		key := nameAndID(line)
		if at := slices.IndexFunc(rest, func(other string) bool { return nameAndID(other) == key }); at >= 0 && sameHome(line, rest[at]) {
			first[i] = rest[at]
		}
		rest = slices.DeleteFunc(rest, func(other string) bool { return nameAndID(other)[0] == key[0] })
	}
	return strings.Join(append(first, rest...), "\n") + "\n"
}

// sameHome compares the sixth field of two lines. Lines of a group file have none.
func sameHome(a, b string) bool {
	home := func(line string) string { return append(strings.Split(line, ":"), make([]string, 5)...)[5] }
	return home(a) == home(b)
}

// checkLoader fails if the next start of this container could load root's code into the guest. That
// guest could then claim anything. Only a binary that is linked against libc has a loader.
func (c Config) checkLoader() error {
	if !slices.Contains(c.Targets, paths.Loader) {
		return nil
	}
	// The loader prefers a library in a subfolder to the mounted one.
	found, err := filepath.Glob(paths.Libraries + "/*")
	if preload := "/etc/ld.so.preload"; disk.Exists(preload) {
		found = append(found, preload)
	}
	if i := slices.IndexFunc(found, func(path string) bool { return !slices.Contains(c.Targets, path) }); i >= 0 {
		return fmt.Errorf("%s could load code into the guest", found[i])
	}
	return err
}
