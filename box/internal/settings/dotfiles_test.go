//go:build linux

package settings

import (
	"fmt"
	"testing"

	"box/box/internal/boxtest"
)

func TestDotfilesInTheConfig(t *testing.T) {
	h, _ := boxtest.NewHost(t)
	boxtest.Write(t, h.ConfigFile(), `{"dotfiles": ["~/.a", ".b/", "`+h.Home+`/.c/d"]}`)
	if c, err := ReadConfigFile(h); err != nil || fmt.Sprint(c.Dotfiles) != "[.a .b .c/d]" {
		t.Errorf("got %q, %v", c.Dotfiles, err)
	}
	for _, value := range []string{`".a"`, `[1]`, `["~"]`, `["~/"]`, `[""]`, `["../a"]`, `["~/../a"]`, `["/etc/passwd"]`} {
		boxtest.Write(t, h.ConfigFile(), `{"dotfiles": `+value+`}`)
		_, err := ReadConfigFile(h)
		boxtest.WantHint(t, err, `write it as in "dotfiles"`)
	}
}

func TestOnlyTheConfigListsDotfiles(t *testing.T) {
	h, project := boxtest.NewHost(t)
	const list = `{"dotfiles": ["~/.a"]}`
	boxtest.Write(t, h.Home+"/.a", "")
	boxtest.Write(t, project+"/.devcontainer.json", `{"customizations": {"box": `+list+`}}`)
	boxtest.Write(t, project+"/settings.json", list)
	in := Input{Dir: project, SettingsFile: "settings.json", Trust: new(true)}
	r, err := preview(t, h, in)
	boxtest.Must(t, err)
	if len(r.Dotfiles.Files) > 0 || len(r.Ignored) != 1 || len(r.Dev.Config.Ignored) != 1 {
		t.Errorf("got %v, and ignored %v and %v", r.Dotfiles, r.Ignored, r.Dev.Config.Ignored)
	}
	boxtest.Write(t, h.ConfigFile(), list)
	if r, err := preview(t, h, in); err != nil || len(r.Dotfiles.Files) != 1 {
		t.Errorf("from the config file: %v, %v", r, err)
	}
}
