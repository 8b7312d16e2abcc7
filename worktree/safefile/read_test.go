//go:build linux

package safefile

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestReadFile(t *testing.T) {
	dir := t.TempDir()
	setUp := exec.CommandContext(t.Context(), "sh", "-ec", `printf 1234 >full; printf 12345 >over; : >empty; truncate -s 20G huge
		mkfifo pipe; mkdir folder; ln -s full link; ln -s folder linked; ln -s /dev/zero device; ln -s gone dangling; ln -s loop loop`)
	setUp.Dir = dir
	if out, err := setUp.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	for name, want := range map[string]string{"full": "1234", "link": "1234", "empty": ""} {
		if got, err := ReadFile(filepath.Join(dir, name), 4); err != nil || string(got) != want {
			t.Errorf("ReadFile(%s) = %q, %v", name, got, err)
		}
	}
	for _, name := range []string{"gone", "gone/file", "linked/gone"} {
		if _, err := ReadFile(filepath.Join(dir, name), 4); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("ReadFile(%s) = %v, want fs.ErrNotExist", name, err)
		}
	}
	for name, want := range map[string]string{
		"over": "larger", "huge": "larger", "pipe": notRegular, "folder": notRegular, "device": notRegular,
		"dangling": "nowhere", "dangling/file": "nowhere", "loop": "loop of links",
	} {
		path := filepath.Join(dir, name)
		_, readErr := ReadFile(path, 4)
		_, writeErr := Open(path, os.O_WRONLY, 4)
		for _, err := range []error{readErr, writeErr} {
			if odd, ok := errors.AsType[*Error](err); !ok || !strings.Contains(odd.Reason, want) || errors.Is(err, fs.ErrNotExist) {
				t.Errorf("%s: got %v, want %q", name, err, want)
			}
		}
	}
}

func TestReadAll(t *testing.T) {
	if data, err := ReadAll(strings.NewReader("abc"), 3); string(data) != "abc" || err != nil {
		t.Errorf("at the limit: %q, %v", data, err)
	}
	if data, err := ReadAll(strings.NewReader("abcd"), 3); data != nil || !errors.Is(err, ErrTooLarge) {
		t.Errorf("over the limit: %q, %v", data, err)
	}
}
