//go:build linux

package userenv

import (
	"bytes"
	"encoding/binary"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
)

// variables turns "A=1 B=2" into a Getenv.
func variables(list string) func(string) string {
	return func(name string) string {
		for pair := range strings.FieldsSeq(list) {
			if value, ok := strings.CutPrefix(pair, name+"="); ok {
				return value
			}
		}
		return ""
	}
}

// newHost makes a machine on which a box can write to /project. A content of "-> TARGET" makes a link.
func newHost(t *testing.T, env string, files map[string]string) (Host, Box) {
	t.Helper()
	root := t.TempDir()
	for name, content := range files {
		path := filepath.Join(root, name)
		if !write(path, []byte(content)) {
			t.Fatal("can't write", path)
		}
		if target, ok := strings.CutPrefix(content, "-> "); ok && (os.Remove(path) != nil || os.Symlink(target, path) != nil) {
			t.Fatal("can't link", path)
		}
	}
	trusts := func(path string) bool { return !strings.HasPrefix(path, root+"/project") }
	return Host{Root: root, Getenv: variables(env), Trusts: trusts}, Box{Dir: t.TempDir(), Mount: "/m"}
}

func (b Box) content(name string) string {
	data, _ := os.ReadFile(filepath.Join(b.Dir, name))
	return string(data)
}

func pack(values ...any) string {
	var out []byte
	for _, v := range values {
		if s, ok := v.(string); ok {
			v = []byte(s)
		}
		out, _ = binary.Append(out, binary.LittleEndian, v)
	}
	return string(out)
}

// entry is a compiled terminfo entry that has only a name.
func entry(name string) string {
	name += strings.Repeat("\x00", 2-len(name)%2)
	return pack([]uint16{legacyMagic, uint16(len(name) & 0xff), 0, 0, 0, 0}, name)
}

func TestTerminfo(t *testing.T) {
	files := map[string]string{
		"kitty/x/xterm-kitty": entry("kitty"), "home/.terminfo/x/xterm-kitty": entry("home"),
		"nix/78/xterm-kitty": entry("nix"), "usr/share/terminfo/x/xterm-kitty": entry("system"),
		"project/x/xterm-kitty": entry("planted"), "other/x/xterm-kitty": "a secret, and no entry",
		"lib/terminfo/x/xterm-256color": entry("xterm"), "lib/terminfo/s/screen-256color": entry("screen"),
	}
	for _, tt := range []struct{ term, env, first, fallback string }{
		{"xterm-kitty", "TERMINFO=/kitty HOME=/home TERMINFO_DIRS=/nix", "kitty", "kitty"},
		{"xterm-kitty", "HOME=/home TERMINFO_DIRS=/nix", "home", "home"},
		{"xterm-kitty", "TERMINFO_DIRS=:/none:/nix", "nix", "nix"},
		{"xterm-kitty", "TERMINFO=/project", "system", "system"},
		{"xterm-kitty", "TERMINFO=/other", "system", "system"},
		{"xterm-kitty", "TERMINFO=kitty", "system", "system"},
		{"foot", "", "", "xterm"},
		{"screen.foot", "", "", "screen"},
		{"-", "", "", "xterm"},
	} {
		h, b := newHost(t, tt.env, files)
		got := h.provideTerminfo(b, variables("TERMINFO_DIRS=/image TERM="+tt.term))
		if want := []string{"TERMINFO_DIRS=/m/terminfo:/image:" + systemTerminfo + ":/m/terminfo-fallback"}; !slices.Equal(got, want) {
			t.Errorf("%s with %s: got %q", tt.term, tt.env, got)
		}
		if again := h.provideTerminfo(b, variables(got[0]+" TERM="+tt.term)); !slices.Equal(again, got) {
			t.Errorf("a second time gives %q", again)
		}
		for folder, want := range map[string]string{terminfoFolder: tt.first, fallbackFolder: tt.fallback} {
			if got := b.content(filepath.Join(folder, tt.term[:1], tt.term)); got != entry(want) && got+want != "" {
				t.Errorf("%s with %s: %s has %q, want %q", tt.term, tt.env, folder, got, want)
			}
		}
	}
	for _, term := range []string{"", "..", "../x/xterm-kitty", "x/../../escape", "a:b"} {
		h, b := newHost(t, "", files)
		got := h.provideTerminfo(b, variables("TERM="+term))
		if made, _ := os.ReadDir(b.Dir); got != nil || len(made) > 0 {
			t.Errorf("TERM=%s gave %q and made %v", term, got, made)
		}
	}
}

func TestCopiesLastUntilReset(t *testing.T) {
	h, b := newHost(t, "", map[string]string{"etc/terminfo/t/t": entry("old")})
	for _, want := range []string{"old", "old", "new"} {
		if want == "new" && Reset(b.Dir) != nil {
			t.Fatal("can't reset")
		}
		if h.Provide(b, variables("TERM=t")); b.content("terminfo/t/t") != entry(want) {
			t.Errorf("got %q, want %s", b.content("terminfo/t/t"), want)
		}
		write(filepath.Join(h.Root, "etc/terminfo/t/t"), []byte(entry("new")))
	}
}

func TestReadSkipsPipes(t *testing.T) {
	path := filepath.Join(t.TempDir(), "pipe")
	if err := syscall.Mkfifo(path, 0o600); err != nil || readAt(path, 0, 10) != nil {
		t.Errorf("read a pipe, or %v", err)
	}
}

func TestLegacyEntry(t *testing.T) {
	// Both parts need padding before their numbers, and the first after its strings.
	standard := func(magic uint16, numbers any) string {
		return pack([]uint16{magic, 2, 1, 4, 1, 3}, "a\x00", "\x01\x00", numbers, uint16(0), "hi\x00")
	}
	extended := func(number any, table string) string {
		return pack("\x00", []uint16{1, 1, 0, 2, uint16(len(table) & 0xffff)}, "\x01\x00", number, []uint16{0, 2}, table)
	}
	wide, narrow := standard(wideMagic, []int32{256, 65536, -1, -2}), standard(legacyMagic, []int16{256, 32767, -1, -2})
	for name, tt := range map[string]struct{ in, want string }{
		"wide":          {wide, narrow},
		"narrow":        {narrow + extended(int16(8), "A\x00B\x00"), narrow + extended(int16(8), "A\x00B\x00")},
		"extended":      {wide + extended(int32(1<<24), "A\x00B\x00"), narrow + extended(int16(32767), "A\x00B\x00")},
		"too large":     {wide + extended(int32(8), strings.Repeat("x", maxLegacySize)), narrow},
		"broken ending": {wide + "\x00\x01", narrow},
		"not an entry":  {"#!/bin/sh\necho hello\n", ""},
	} {
		if got := legacyEntry([]byte(tt.in)); string(got) != tt.want {
			t.Errorf("%s: got %q, want %q", name, got, tt.want)
		}
	}
	for n := range len(wide) {
		if got := legacyEntry([]byte(wide[:n])); got != nil {
			t.Errorf("the first %d bytes give %q", n, got)
		}
	}
}

func TestZone(t *testing.T) {
	const berlin, tokyo = "TZif berlin", "TZif tokyo"
	for _, tt := range []struct{ tz, localtime, timezone, want, copied string }{
		{"Europe/Berlin", "", "", "Europe/Berlin", berlin},
		{":Europe/Berlin", "", "", "Europe/Berlin", berlin},
		{"/usr/share/zoneinfo/Europe/Berlin", "", "", "Europe/Berlin", berlin},
		{"", "-> ../usr/share/zoneinfo/Europe/Berlin", "", "Europe/Berlin", berlin},
		{":/etc/localtime", "-> /usr/share/zoneinfo/posix/Europe/Berlin", "", "Europe/Berlin", berlin},
		{"", "-> link", "", "Europe/Berlin", berlin},
		{"", berlin, "Europe/Berlin\n", "Europe/Berlin", berlin},
		{"", tokyo, "Europe/Berlin\n", ":/m/zoneinfo/localtime", tokyo},
		{"", "-> /usr/share/zoneinfo/Etc/UTC", "", "UTC", ""},
		{"", "", "", "", ""},
		{"/project/zone", "", "", "", ""},
		{"CET-1CEST,M3.5.0,M10.5.0/3", "", "", "CET-1CEST,M3.5.0,M10.5.0/3", ""},
		{"../../../project/zone", "", "", "../../../project/zone", ""},
		{"zone.tab", "", "", "zone.tab", ""},
	} {
		h, b := newHost(t, "TZ="+tt.tz, map[string]string{
			"usr/share/zoneinfo/Europe/Berlin": berlin, "usr/share/zoneinfo/zone.tab": "text", "project/zone": tokyo,
			"etc/link": "-> ../usr/share/zoneinfo/Europe/Berlin", "etc/localtime": tt.localtime, "etc/timezone": tt.timezone,
		})
		zone := h.Zone(b.Mount)
		var want []string
		if tt.copied == berlin {
			want = []string{"TZDIR=/m/zoneinfo"}
		}
		got := h.provideZone(b, zone)
		if copied := b.content("zoneinfo/" + strings.TrimPrefix(zone, ":/m/zoneinfo/")); zone != tt.want || copied != tt.copied || !slices.Equal(got, want) {
			t.Errorf("%+v: got TZ=%s, %q and the file %q", tt, zone, got, copied)
		}
		if b.Image.HasZone = true; h.provideZone(b, zone) != nil {
			t.Errorf("%+v: an image that has the zone should keep its own", tt)
		}
	}
}

// addLocale adds a locale folder whose files all have that many items.
func addLocale(files map[string]string, dir string, items uint32) {
	for i, file := range categories {
		if file != "" {
			files[dir+"/"+file] = pack(magic(i), items, dir)
		}
	}
}

// archive has one locale, whose files all have one item and then text.
func archive(name, text string) string {
	const slots, names, record, data = 32, 56, 88, 196
	name += strings.Repeat("\x00", record-names-len(name))
	var places []uint32
	var files string
	for i := range categories {
		file := pack(magic(i), uint32(1), text)
		places, files = append(places, data+uint32(len(files)&0xffff), uint32(len(file)&0xff)), files+file
	}
	return pack([]uint32{archiveMagic, 0, slots, 1, 2, names, record - names, record - names}, []uint32{0, 0, 0, 7, names, record}, name,
		uint32(1), places, files)
}

func TestLocales(t *testing.T) {
	files := map[string]string{"usr/lib/locale/locale-archive": archive("en_US.utf8", "english")}
	addLocale(files, "usr/lib/locale/de_DE.utf8", 1)
	addLocale(files, "usr/lib/locale/C.utf8", 1)
	addLocale(files, "usr/lib/locale/fr_FR.utf8", 2)
	addLocale(files, "project/it_IT.utf8", 1)
	format := locale(func(i int, _ int64) []byte { return []byte(pack(magic(i), uint32(1))) }).format()
	const lent = "LOCPATH=/m/locale"
	for _, tt := range []struct{ env, folders, archived, want, copies string }{
		{"LANG=de_DE.UTF-8", "C.utf8 de_DE.utf8", "", "", ""},
		{"LANG=en_US.UTF-8 LC_ALL=C LC_TIME=POSIX", "", "en_US.utf8", "", ""},
		{"LANG=de_DE.UTF-8", "C.utf8", "", lent, "de_DE.utf8"},
		{"LANG=C.UTF-8 LC_TIME=en_US.utf8", "C.UTF-8", "", lent, "en_US.utf8"},
		{"LANG=de_DE.UTF-8", "C.utf8", "en_US.utf8", lent, "de_DE.utf8 en_US.utf8"},
		// The image's archive would be lost.
		{"LANG=de_DE.UTF-8", "C.utf8", "es_ES.utf8", "LANG=C.UTF-8", ""},
		// The host's is of another glibc, or a box's work.
		{"LANG=fr_FR.UTF-8", "C.utf8", "", "LANG=C.UTF-8", ""},
		{"LANG=it_IT.UTF-8", "C.utf8", "", "LANG=C.UTF-8", ""},
		{"LANG=en_NZ.UTF-8", "C.utf8 en_AG.utf8 en_US.utf8", "", "LANG=en_US.utf8", ""},
		{"LANG=C.UTF-8 LC_CTYPE=UTF-8 LC_ALL=../C.utf8", "C.utf8", "", "LC_ALL=C.UTF-8 LC_CTYPE=C.UTF-8", ""},
		{"", "C.utf8 en_US.utf8", "", "LANG=C.UTF-8", ""},
		{"", "", "", "LANG=C.UTF-8 " + lent, "C.utf8"},
		{"LANG=C.UTF-8", "", "es_ES.utf8", "LANG=C", ""},
	} {
		h, b := newHost(t, "LOCPATH=/project", files)
		b.Image = Image{Glibc: true, Folders: strings.Fields(tt.folders), Archived: strings.Fields(tt.archived), Format: format}
		got := strings.Join(h.provideLocales(b, variables(tt.env)), " ")
		var copies []string
		entries, _ := os.ReadDir(filepath.Join(b.Dir, localeFolder))
		for _, e := range entries {
			copies = append(copies, e.Name())
		}
		if got != tt.want || strings.Join(copies, " ") != tt.copies {
			t.Errorf("%+v: got %q and copies of %q", tt, got, copies)
		}
		if file := b.content("locale/en_US.utf8/LC_MESSAGES/SYS_LC_MESSAGES"); strings.Contains(tt.copies, "en_US") && file != pack(magic(5), uint32(1), "english") {
			t.Errorf("%+v: the archive gave %q", tt, file)
		}
	}
	h, b := newHost(t, "", files)
	if got := h.provideLocales(b, variables("LANG=de_DE.UTF-8")); got != nil {
		t.Errorf("musl takes any name, but got %q", got)
	}
}

// An image without locales takes any format, so the files themselves must prove to be a locale's.
func TestOnlyLocaleFilesAreCopied(t *testing.T) {
	for content, want := range map[string]bool{pack(magic(2), uint32(1)): true, "a secret, and no locale": false} {
		files := map[string]string{"home/file": content}
		addLocale(files, "download/de_DE.utf8", 1)
		files["download/de_DE.utf8/LC_TIME"] = "-> ../../home/file"
		h, b := newHost(t, "LOCPATH=/download", files)
		b.Image.Glibc = true
		h.provideLocales(b, variables("LANG=de_DE.UTF-8"))
		if got := b.content("locale/de_DE.utf8/LC_TIME") == content; got != want {
			t.Errorf("%q: copied is %v", content, got)
		}
	}
}

func TestTheSystemsLocaleHasAFormat(t *testing.T) {
	dir := filepath.Join(systemLocales, "C.utf8")
	if !exists(dir) {
		t.Skip("this machine has no", dir)
	}
	if localeInFolder(dir).format() == "" {
		t.Error("refused", dir)
	}
}

func TestInspect(t *testing.T) {
	whole := archive("en_US.utf8", "")
	files := map[string]string{"lib/x86_64-linux-gnu/libc.so.6": "", "usr/lib/locale/locale-archive": whole, "usr/share/zoneinfo/Asia/Tokyo": ""}
	addLocale(files, "usr/lib/locale/C.utf8", 1)
	h, _ := newHost(t, "", files)
	if img := Inspect(h.Root); !img.Glibc || !slices.Equal(img.Folders, []string{"C.utf8"}) || !slices.Equal(img.Archived, []string{"en_US.utf8"}) || img.Format == "" {
		t.Errorf("got %+v", img)
	}
	if !HasZone(h.Root, "Asia/Tokyo") || HasZone(h.Root, "Europe/Berlin") || HasZone(h.Root, "") || Inspect(t.TempDir()).Glibc {
		t.Error("wrong about a zone, or about an empty image")
	}
	// An image's archive can be damaged anywhere.
	for i := range whole {
		damaged := bytes.Clone([]byte(whole))
		damaged[i] = 0xff
		write(filepath.Join(h.Root, systemLocales, archiveFile), damaged)
		for name, locale := range localesInArchive(filepath.Join(h.Root, systemLocales, archiveFile)) {
			if locale.format(); !isName(name) {
				t.Errorf("byte %d gives the name %q", i, name)
			}
		}
	}
}
