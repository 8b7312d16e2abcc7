//go:build linux

package sandbox

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"box/box/internal/access"
	"box/box/internal/boxtest"
	"box/box/internal/engine"
	"box/box/internal/settings"
	"box/box/internal/store"
	"box/devcontainer"
	"box/worktree"
)

func TestWhereAVolumeMayBe(t *testing.T) {
	h, project := boxtest.NewHost(t)
	boxtest.Write(t, project+"/file", "")
	boxtest.Must(t, os.Symlink("/.box", project+"/link"))
	for _, tt := range []struct{ targets, mounted, blocked string }{
		{"/cache /cache/inner", "/cache", ""},
		{"/w/shop/a/node_modules", "/w/shop/a/node_modules PROJECT/a/node_modules", ""},
		{"/w/shop/link /w/shop/link/etc /w/shop/file /w/shop/file/x", "", "a file or a symlink"},
		{"/w /data /data/x /w/shop/.husky/x", "", "overlaps another mount"},
		{"/w/shop/secret /w/shop/secret/keys /w/shop/secret/keys/x", "", "hidden or protected"},
		{"/w/shop/secret/keys/x", "", "hidden or protected"},
	} {
		var mounts []string
		for target := range strings.FieldsSeq(tt.targets) {
			mounts = append(mounts, fmt.Sprintf(`"source=v,target=%s"`, target))
		}
		boxtest.Write(t, project+"/.devcontainer.json", `{"workspaceFolder": "/w/shop", "mounts": [`+strings.Join(mounts, ",")+`]}`)
		config, err := devcontainer.Read(devcontainer.Project{Files: os.DirFS(project), Path: project}, ".devcontainer.json")
		boxtest.Must(t, err)
		p := Plan{
			Box: store.Box{Host: h, Name: "shop-1"}, Project: project, Files: project, Settings: settings.Defaults(), Dev: &settings.Definition{Config: config},
			Mounts: []engine.Mount{{Source: "/data", Target: "/data"}},
			Git:    worktree.Layout{Mounts: []worktree.Mount{{Source: "/private", Target: project + "/.git"}}, HookCopies: []string{project + "/.husky"}},
		}
		p.Access.Hidden = []access.Place{{Target: project + "/secret/keys", Folder: true}}
		p.FindVolumes()
		var img Image
		img.Facts.Runtime, _ = config.Apply("")
		specs, err := p.Specs(img, Machine{})
		boxtest.Must(t, err)

		var count int
		for _, m := range specs.Box.Mounts {
			if m.Source != p.Box.File(VolumesFolder, "v") {
				continue
			}
			if count++; !m.Writable || !strings.Contains(tt.mounted+" ", strings.Replace(m.Target, project, "PROJECT", 1)+" ") {
				t.Errorf("%s: got the mount %+v", tt.targets, m)
			}
		}
		blocked := p.Unsupported()
		if count != len(strings.Fields(tt.mounted)) || !strings.Contains(fmt.Sprint(blocked), tt.blocked) || (tt.blocked == "") != (len(blocked) == 0) {
			t.Errorf("%s: got %d mounts and %v, want %q and %q", tt.targets, count, blocked, tt.mounted, tt.blocked)
		}
		if over := p.MountedOver(); (len(over) > 0) != strings.Contains(tt.mounted, "PROJECT") {
			t.Errorf("%s: git overlooks %v", tt.targets, over)
		}
	}
}
