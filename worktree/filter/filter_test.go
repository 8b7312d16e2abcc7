//go:build linux

package filter

import (
	"io"
	"os"
	"strings"
	"testing"
)

func TestKinds(t *testing.T) {
	for _, tt := range []struct {
		key, value, name string
		want             Kind
	}{
		{"filter.lfs.process", "git-lfs filter-process", "lfs", Native},
		{"filter.lfs.smudge", "/usr/bin/git-lfs smudge --skip -- %f", "lfs", Native},
		{"filter.lfs.clean", "git lfs clean %f", "lfs", Native},
		{"filter.lfs.clean", "encrypt | git-lfs clean -- %f", "lfs", Opaque},
		{"filter.lfs.clean", "git-lfs clean -- %f | encrypt", "lfs", Opaque},
		{"filter.git-crypt.clean", `"git-crypt" clean`, "git-crypt", Opaque},
		{"filter.git-crypt.clean", `"git-crypt" clean`, "Git-Crypt", Undefined},
		{"filter.a.b.smudge", "cat", "a.b", Opaque},
		{"filter.a.required", "true", "a", Opaque},
		{"filter.a.required", "false", "a", Undefined},
		{"filter.a.clean", "", "a", Undefined},
		{"filter.clean", "cat", "", Undefined},
	} {
		var d Drivers
		if d.Add(tt.key, tt.value); d.Kind(tt.name) != tt.want {
			t.Errorf("with %s = %s, %q is of kind %d, want %d", tt.key, tt.value, tt.name, d.Kind(tt.name), tt.want)
		}
	}
	var d Drivers
	d.Add("filter.lfs.required", "true")
	if d.Add("lfs.extension.crypt.clean", "?"); d.Kind(LFS) != Opaque {
		t.Error("LFS with an extension is not opaque")
	}
	if (Drivers{Incomplete: true}).Kind("any") != Opaque {
		t.Error("with config that can't be read, a filter is not opaque")
	}
}

func TestWeakens(t *testing.T) {
	var d Drivers
	d.Add("filter.crypt.clean", "?")
	d.Add("filter.strip.clean", "?")
	d.Add("filter.lfs.required", "true")
	const (
		key    = "*.key filter=crypt\n"
		except = "public.key -filter\n"
		macro  = "[attr]secret filter=crypt\n[attr]private secret\n"
	)
	for _, tt := range []struct {
		outer, before, after string
		want                 bool
	}{
		{"", key, "", true},
		{"", key, "# " + key, true},
		{"", key, "*.keys filter=crypt\n", true},
		{"", key, "*.key filter=other\n", true},
		{"", key, key + except, true},
		{"", key, key + "* !filter\n", true},
		{"", except + key, key + except, true},
		{key, "", except, true},
		{macro, "*.pem private\n", "", true},
		{macro, "", "*.pem -secret\n", true},
		{macro, "", "[attr]secret text\n", true},
		{"", key, key + "big.KEY filter=lfs\n", true},
		{"", key, key + "data/** filter=lfs\n", true},
		{"", key, key + "\"a b.key\" filter=lfs\n", true},
		{"secrets/** filter=crypt\n", "", "*.bin filter=lfs\n", true},
		{"", "* filter=lfs\n" + key, key + "* filter=lfs\n", true},
		{key + "*.key big\n", "", "[attr]big filter=lfs\n", true},
		{"", key, "*.key filter=strip\n", true},
		{"", key, key + "*y filter=strip\n", true},
		{macro, "", "[attr]secret filter=strip\n", true},
		{"", key, key + "*.ipynb filter=strip\n", false},
		{"", key + "* filter=lfs\n", key + "* filter=lfs\n*.md text\n", false},
		{"", key + "*.bin filter=lfs\n", key, false},
		{macro, "", "*.pem private\n", false},
		{"", key, key + "*.pem filter=crypt\n", false},
		{"", key, "* text=auto\n*.key  filter=crypt diff=crypt\r\n", false},
		{"", key, key + "*.bin filter=lfs -text\n", false},
		{"", key + except, key, false},
		{"", key + except, key + except + "*.md text\n", false},
		{"", "", except, false},
	} {
		if got := newEffects(d, []string{tt.outer, tt.before, tt.after}).weakens(tt.before, tt.after); got != tt.want {
			t.Errorf("beside %q, %q to %q weakens: %v, want %v", tt.outer, tt.before, tt.after, got, tt.want)
		}
	}
}

func TestParsePointer(t *testing.T) {
	want := Pointer{strings.Repeat("ab", 32), 12}
	text := string(want.Text())
	for data, ok := range map[string]bool{
		text:                                     true,
		strings.ReplaceAll(text, "\n", "\r\n"):   true,
		"":                                       false,
		text + "more\n":                          false,
		text + strings.Repeat("\n", MaxPointer):  false,
		strings.Replace(text, "abab", "../a", 1): false,
		strings.Replace(text, "12", "-12", 1):    false,
	} {
		if got, gotOK := ParsePointer([]byte(data)); gotOK != ok || ok && got != want {
			t.Errorf("ParsePointer(%q) = %v, %v", data, got, gotOK)
		}
	}
}

func TestCleanStoresUpToItsRoom(t *testing.T) {
	store := Store(t.TempDir())
	l := &lfs{host: store, target: store, room: 8}
	for _, tt := range []struct {
		content string
		fits    bool
	}{{"first", true}, {"second", false}, {"first", true}} {
		result, err := l.clean("file", strings.NewReader(tt.content))
		text, _ := io.ReadAll(result)
		if p, _ := ParsePointer(text); (err == nil) != tt.fits || store.Has(p) != tt.fits {
			t.Errorf("%s: %v, stored: %v", tt.content, err, store.Has(p))
		}
	}
	if left, _ := os.ReadDir(string(store) + "/tmp"); len(left) > 0 {
		t.Errorf("left %v", left)
	}
}

func TestPairsFollowNoLink(t *testing.T) {
	project := t.TempDir()
	if os.Mkdir(project+"/hidden", 0o700) != nil || os.WriteFile(project+"/hidden/key", []byte("key"), 0o600) != nil ||
		os.Symlink("hidden", project+"/dir") != nil || os.Symlink("hidden/key", project+"/file") != nil {
		t.Fatal("can't make the project")
	}
	for path, want := range map[string]int{"hidden/key": 1, "dir/key": 0, "file": 0} {
		pairs := LoadPairs(t.TempDir())
		err := pairs.Record(project, []Staged{{Filter: "crypt", Path: path, Blob: "id", Size: 3}}, func(string) bool { return false })
		if err != nil || len(pairs.all) != want {
			t.Errorf("%s: got %d pairs, %v", path, len(pairs.all), err)
		}
	}
}
