package feature

import (
	"archive/tar"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func TestArchiveIsReadPackedOrNot(t *testing.T) {
	data := pack(t,
		member{tar.TypeSymlink, "lib/second", "../first"}, member{tar.TypeSymlink, "first", "lib/deep/a"},
		member{tar.TypeReg, "./lib/deep/a", "text"}, member{tar.TypeLink, "lib/hard", "./lib/deep/a"})
	for _, data := range [][]byte{data, zipped(t, data)} {
		files, err := readArchive(data)
		must(t, err)
		if got, want := strings.Join(files.names(), " "), "first lib lib/deep lib/deep/a lib/hard lib/second"; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
		for _, name := range []string{"first", "lib/second", "lib/hard"} {
			if f := files[name]; string(f.data) != "text" || f.mode != 0o644 {
				t.Errorf("%s = %q, %v; want a copy that all can read", name, f.data, f.mode)
			}
		}
	}
}

func TestArchiveRefusals(t *testing.T) {
	one := member{tar.TypeReg, "a", strings.Repeat("x", 1<<20)}
	copies := []member{one}
	for i := range maxSize >> 20 {
		copies = append(copies, member{tar.TypeLink, strconv.Itoa(i), "a"})
	}
	for _, tt := range []struct {
		name string
		data []byte
		want string
	}{
		{"dots in a name", pack(t, member{tar.TypeReg, "..a/b..", ""}), ""},
		{"parent", pack(t, member{tar.TypeReg, "a/../../b", ""}), "not a path inside it"},
		{"absolute", pack(t, member{tar.TypeReg, "/a", ""}), "not a path inside it"},
		{"link out", pack(t, one, member{tar.TypeSymlink, "b", "../a"}), `link "b"`},
		{"absolute link", pack(t, one, member{tar.TypeSymlink, "b", "/a"}), `link "b"`},
		{"hard link out", pack(t, one, member{tar.TypeLink, "d/b", "../a"}), `link "d/b"`},
		{"circle", pack(t, member{tar.TypeSymlink, "b", "b"}), `link "b"`},
		{"through a link", pack(t, one, member{tar.TypeSymlink, "b", "a"}, member{tar.TypeReg, "b/c", ""}), "both a file and a folder"},
		{"under a file", pack(t, one, member{tar.TypeReg, "a/b/c", ""}), "both a file and a folder"},
		{"device", pack(t, member{tar.TypeChar, "a", ""}), "special file"},
		{"pipe", pack(t, member{tar.TypeFifo, "a", ""}), "special file"},
		{"bomb", zipped(t, pack(t, slices.Repeat([]member{one}, maxSize>>20+1)...)), "larger than 64 MiB"},
		{"as large as may be", pack(t, copies[:len(copies)-1]...), ""},
		{"bomb of links", pack(t, copies...), "larger than 64 MiB"},
		{"as many as may be", pack(t, slices.Repeat([]member{{tar.TypeDir, "a", ""}}, maxEntries)...), ""},
		{"too many", pack(t, slices.Repeat([]member{{tar.TypeDir, "a", ""}}, maxEntries+1)...), "more than 10000 files"},
		{"cut short", pack(t, one)[:2000], "not a whole tar"},
		{"a web page", []byte("<html>"), "not a whole tar"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			_, err := readArchive(tt.data)
			wantError(t, err, tt.want)
		})
	}
}
