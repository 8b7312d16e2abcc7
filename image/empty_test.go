package image

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
)

func TestEmpty(t *testing.T) {
	layout := []string{"bin -> usr/bin", "lib64 -> usr/lib", "sbin/"}
	tag, rootfs := empty(string(newRootDir(t, layout...)))

	var got []string
	for r := tar.NewReader(bytes.NewReader(rootfs)); ; {
		header, err := r.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			t.Fatal(err)
		}
		got = append(got, strings.TrimSpace(fmt.Sprintf("%s %o %s", header.Name, header.Mode, header.Linkname)))
	}
	want := []string{"bin 777 usr/bin", "lib64 777 usr/lib", "etc/ 755", "etc/nsswitch.conf 644", "tmp/ 1777", "var/ 755", "var/tmp/ 1777"}
	if !slices.Equal(got, want) {
		t.Errorf("entries = %q, want %q", got, want)
	}
	if !bytes.Contains(rootfs, []byte("hosts: files dns\n")) {
		t.Error("the proxy could not look names up")
	}
	if err := CheckRef(tag); err != nil {
		t.Error(err)
	}
	if same, _ := empty(string(newRootDir(t, layout...))); same != tag {
		t.Errorf("one layout has the tags %s and %s", tag, same)
	}
	if other, _ := empty(string(newRootDir(t, layout[0]))); other == tag {
		t.Errorf("two layouts share the tag %s", tag)
	}
}
