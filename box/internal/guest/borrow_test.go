//go:build linux

package guest

import (
	"fmt"
	"path/filepath"
	"testing"
)

func (h homes) borrow(version string) {
	h.t.Helper()
	if err := (Borrow{From: h.image, To: h.to, Version: version}).apply(); err != nil {
		h.t.Fatal(err)
	}
}

func TestBorrow(t *testing.T) {
	for _, tt := range []struct{ name, script, want string }{
		{"settings are copied", "put image/.rc image/a/b/c image/a/b/d/e", ".rc=image a/ a/b/ a/b/c=image a/b/d/ a/b/d/e@"},
		{"programs are linked", "put image/top image/bin/x; chmod +x image/top image/bin/x", "bin/ bin/x@ top=image"},
		{"a large file", fmt.Sprintf("truncate -s %d image/big", maxCopySize+1), "big@"},
		{"a deep folder", "put image/a/b/c/d/e/f", "a/ a/b/ a/b/c/ a/b/c/d/ a/b/c/d/e@"},
		{"a crowded folder", fmt.Sprintf("mkdir image/a; cd image/a; seq %d | xargs touch", folderEntries+1), "a@"},
		{"a repository", "put image/a/.git/HEAD", "a/ a/.git@"},
		{"a link", "put image/a; ln -s a image/b", "a=image b@"},
		{"a FIFO", "mkfifo image/a", ""},
		{"the image's own mark", "put image/" + markFile + "/a image/" + tempPrefix, ""},
		{"the box's files win", "put image/a image/b/c image/d/e image/d/f home/a home/b home/d/e", "a=home b=home d/ d/e=home d/f=image"},
		{"the box's links are not followed", "put image/a/b image/c; mkdir home/x; ln -s x home/a; ln -s x/c home/c", "a>x c>x/c x/"},
		{"a damaged mark", "put image/a home/" + markFile, "a=image"},
		{"a FIFO for a mark", "put image/a; mkfifo home/" + markFile, "a=image"},
		{"no folder in the image", "rmdir image", ""},
	} {
		t.Run(tt.name, func(t *testing.T) {
			h := newHomes(t, tt.script)
			h.borrow("1")
			h.want(tt.want)
		})
	}
}

func TestBorrowFromAnotherImage(t *testing.T) {
	h := newHomes(t, "put image/edited image/gone/x image/kept/x image/kind image/mode image/removed image/same; ln -s same image/link")
	h.borrow("1")
	h.sh(`put home/edited home/kept/mine; chmod +x home/mode; rm home/removed
		rm -r image/gone image/kept image/kind image/link; put image/kind/x; for f in edited mode same; do printf new >image/$f; done`)
	h.borrow("1")
	h.want("edited=home gone/ gone/x=image kept/ kept/mine=home kept/x=image kind=image link@ mode=image same=image")
	h.borrow("2")
	h.want("edited=home kept/ kept/mine=home kind/ kind/x=image mode=image removed=image same=new")
	h.image = ""
	h.borrow("3")
	h.want("edited=home kept/ kept/mine=home mode=image")
}

func TestBorrowOverTheImage(t *testing.T) {
	h := newHomes(t, "put image/rc image/edited image/d/a own/rc own/edited own/d/b own/d/e/f/deep")
	own := filepath.Dir(h.to) + "/own"
	borrow := func(over, version string) {
		t.Helper()
		if err := (Borrow{From: h.image, Over: over, To: h.to, Version: version}).apply(); err != nil {
			t.Fatal(err)
		}
	}
	h.borrow("1")
	h.sh("put home/edited")
	borrow(own, "2")
	h.want("d/ d/a=image d/b=own d/e/ d/e/f/ d/e/f/deep>own/d/e/f/deep edited=home rc=own")
	borrow("", "3")
	h.want("d/ d/a=image edited=home rc=image")
	h.sh("rm -r image own/d")
	borrow(own, "4")
	h.want("edited=home rc=own")
}

func TestBorrowAdoptsAnInterruptedStart(t *testing.T) {
	h := newHomes(t, "put image/a; ln -s a image/b")
	h.borrow("1")
	h.sh("rm home/" + markFile)
	h.borrow("1")
	h.sh("rm image/*")
	h.borrow("2")
	h.want("")
}

func TestShallowBorrow(t *testing.T) {
	h := newHomes(t, "put image/README image/new/x image/old/x image/taken/x image/replaced/x home/taken/y; ln -s gone home/mine")
	prepare := func(version string) {
		t.Helper()
		if err := (Config{Borrows: []Borrow{{From: h.image, To: h.to, Version: version, Shallow: true}}}).Prepare(); err != nil {
			t.Fatal(err)
		}
	}
	prepare("1")
	h.want("mine>gone new@ old@ replaced@ taken/ taken/y=home")
	h.sh("rm -r image/old; ln -sfn mine home/replaced")
	prepare("2")
	h.want("mine>gone new@ replaced>mine taken/ taken/y=home")
	h.sh("rm -r image")
	prepare("3")
	h.want("mine>gone replaced>mine taken/ taken/y=home")
	h.sh("rm -r home")
	prepare("4")
	if isFolder(h.to) {
		t.Error("a folder was made for nothing")
	}
}

func TestLends(t *testing.T) {
	h := newHomes(t, "put image/a/file")
	for _, tt := range []struct {
		from, to string
		want     bool
	}{
		{h.image, h.to, true},
		{h.image, h.image + "2", true},
		{h.image, h.image + "/", false},
		{h.image, h.image + "/a", false},
		{h.image + "/a", h.image, false},
		{h.image + "/a/file", h.to, false},
		{"/", h.to, false},
		{"", h.to, false},
	} {
		if got := (Borrow{From: tt.from, To: tt.to}).lends(); got != tt.want {
			t.Errorf("%q lends to %q: %v, want %v", tt.from, tt.to, got, tt.want)
		}
	}
}

func TestOwnPath(t *testing.T) {
	h := newHomes(t, "put home/a/b/c; ln -s a home/link")
	for name, want := range map[string]bool{"a/b/c": true, "a/new": true, "link": true, "link/b/c": false, "a/b/c/d": false, "link/../a": false, "/a": false} {
		if got := ownPath(h.to, name); got != want {
			t.Errorf("ownPath(%q) = %v, want %v", name, got, want)
		}
	}
	if ownPath("/", "proc/version") {
		t.Error("a path into a mount counts as the folder's own")
	}
}
