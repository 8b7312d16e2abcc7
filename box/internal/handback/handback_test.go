//go:build linux

package handback

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

func TestWhatIsDue(t *testing.T) {
	const file, folder, since = unix.S_IFREG | 0o755, unix.S_IFDIR | 0o755, 100
	for name, tt := range map[string]struct {
		stat             unix.Stat_t
		rootOnly, always bool
	}{
		"the user's":          {unix.Stat_t{Uid: 1000, Gid: 1000, Mode: file}, false, false},
		"in a shared folder":  {unix.Stat_t{Uid: 1000, Gid: unmapped, Mode: folder | unix.S_ISGID}, false, false},
		"root's":              {unix.Stat_t{Mode: folder}, true, true},
		"in root's group":     {unix.Stat_t{Uid: 1000, Mode: file}, true, true},
		"a server's":          {unix.Stat_t{Uid: 101, Gid: 103, Mode: file}, false, true},
		"nobody's":            {unix.Stat_t{Uid: unmapped, Gid: unmapped, Mode: file}, false, true},
		"setuid, to the user": {unix.Stat_t{Uid: 1000, Gid: 1000, Mode: file | unix.S_ISUID}, true, true},
		"setgid, to a server": {unix.Stat_t{Uid: 101, Gid: 103, Mode: file | unix.S_ISGID}, true, true},
	} {
		due := func(rootOnly bool, changed int64) bool {
			tt.stat.Ctim = unix.NsecToTimespec(changed * 1e9)
			return (&walk{job: Job{time.Unix(since, 0), rootOnly}, uid: 1000, gid: 1000}).isDue(&tt.stat)
		}
		if due(true, since) != tt.rootOnly || due(false, since) != tt.always || due(false, since-3) {
			t.Errorf("%s: due after a command: %v; at the end: %v; if older: %v", name, due(true, since), due(false, since), due(false, since-3))
		}
	}
}

func TestRunAllClearsSetuidAndFollowsNoLink(t *testing.T) {
	t.Chdir(t.TempDir())
	names := map[string]fs.FileMode{"mounts/0/a/\xff\n/tool": 0o755, "mounts/1": 0o755, "outside/tool": 0o755 | fs.ModeSetuid}
	for name := range names {
		must(t, os.MkdirAll(filepath.Dir(name), 0o700))
		must(t, os.WriteFile(name, nil, 0o600))
		must(t, os.Chmod(name, 0o755|fs.ModeSetuid))
	}
	must(t, os.Symlink("../../outside", "mounts/0/folder"))
	must(t, os.Symlink("../../outside/tool", "mounts/0/file"))

	must(t, RunAll("mounts", time.Now().Add(-time.Minute).Format(time.RFC3339)))
	for name, want := range names {
		if info, err := os.Stat(name); err != nil || info.Mode() != want {
			t.Errorf("%q: got %v, %v; want %v", name, info.Mode(), err, want)
		}
	}
}

// Package boxtest imports this one.
func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
