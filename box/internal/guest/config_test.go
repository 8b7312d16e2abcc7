//go:build linux

package guest

import (
	"path/filepath"
	"strings"
	"testing"

	"box/box/internal/disk"
)

func TestPrepareChecksWhereMountsAre(t *testing.T) {
	h := newHomes(t, "mkdir home/project home/other; ln -s project home/link; ln -s home above")
	top := disk.Resolve(filepath.Dir(h.to))
	for target, ok := range map[string]bool{"home/project": true, "home/other": false, "home/absent": false, "home/link": false, "above/project": false} {
		anchor, err := NewAnchor(h.to+"/project", filepath.Join(top, target))
		must(t, err)
		if err := (Config{Anchors: []Anchor{anchor}}).Prepare(); (err == nil) != ok || !ok && !strings.Contains(err.Error(), target+" is not mounted") {
			t.Errorf("%s: got %v", target, err)
		}
	}
}

func TestSeedsNeverReplaceAFile(t *testing.T) {
	h := newHomes(t, "put home/mine image/borrowed; ln -s absent home/link")
	config := Config{Borrows: []Borrow{{From: h.image, To: h.to}}, Seeds: []Seed{{Path: h.to + "/folder"}}}
	for _, name := range []string{"a/new", "borrowed", "link", "mine", "mine/below"} {
		config.Seeds = append(config.Seeds, Seed{h.to + "/" + name, "seed"})
	}
	must(t, config.Prepare())
	h.want("a/ a/new=seed borrowed=image folder/ link>absent mine=home")
}
