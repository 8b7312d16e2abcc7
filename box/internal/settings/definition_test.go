//go:build linux

package settings

import (
	"testing"

	"box/box/internal/boxtest"
)

func TestChoosingTheFile(t *testing.T) {
	const main, gpu, web = ".devcontainer/devcontainer.json", ".devcontainer/gpu/devcontainer.json", ".devcontainer/web/devcontainer.json"
	for _, tt := range []struct {
		files               []string
		flag, want, problem string
	}{
		{},
		{files: []string{gpu}, want: gpu},
		{files: []string{main, ".devcontainer.json", gpu}, want: main},
		{files: []string{gpu, web}, problem: "choose with --config: " + gpu + ", " + web + ", none"},
		{files: []string{main, gpu}, flag: "gpu", want: gpu},
		{files: []string{main, gpu}, flag: "../" + gpu, want: gpu},
		{files: []string{main, gpu}, flag: ".devcontainer/gpu/", want: gpu},
		{files: []string{"src/other.json"}, flag: "other.json", want: "src/other.json"},
		{files: []string{"src/" + main, "src/" + gpu, "lib/" + main}, want: "src/" + main},
		{files: []string{"src/" + gpu, "src/" + web}, problem: "choose with --config: src/" + gpu},
		{files: []string{"src/" + main, "lib/" + main}, flag: "lib", want: "lib/" + main},
		{files: []string{main}, flag: "none", want: "none"},
		{files: []string{main}, flag: "gpu", problem: "no devcontainer file gpu"},
		{files: []string{"../outside.json"}, flag: "../../outside.json", problem: "no devcontainer file"},
	} {
		h, project := boxtest.NewHost(t)
		boxtest.Write(t, project+"/src/main.go", "")
		boxtest.Write(t, project+"/.git/HEAD", "ref: refs/heads/main\n")
		for _, file := range tt.files {
			boxtest.Write(t, project+"/"+file, `{"image": "a"}`)
		}
		c, err := preview(t, h, Input{Dir: project + "/src", Flags: Settings{Devcontainer: tt.flag}})
		if tt.problem != "" {
			boxtest.WantHint(t, err, tt.problem)
		} else if err != nil || c.Settings.Devcontainer != tt.want {
			t.Errorf("%v with %q gives %q, %v; want %q", tt.files, tt.flag, c.Settings.Devcontainer, err, tt.want)
		}
	}
}

func TestOnlyTheUserChooses(t *testing.T) {
	h, project := boxtest.NewHost(t)
	writeCustomizations(t, project, `{"image": "host", "engine": "docker", "mounts": ["/etc"], "devcontainer": "none", "telemetry": 1}`)
	c, err := preview(t, h, Input{Dir: project, Trust: new(true)})
	boxtest.Must(t, err)
	if s := c.Settings; s.Image != "" || s.Engine != "" || len(s.Mounts) > 0 || len(c.Dev.Config.Ignored) != 5 {
		t.Errorf("got %+v, ignoring %v", s, c.Dev.Config.Ignored)
	}

	boxtest.Write(t, project+"/.devcontainer.json", `{"image": "host"}`)
	if c, err := preview(t, h, Input{Dir: project}); err != nil || c.Settings.Image != "" {
		t.Errorf("the repository chose the image %q, %v", c.Settings.Image, err)
	}
}

func TestBadCustomizations(t *testing.T) {
	h, project := boxtest.NewHost(t)
	for settings, want := range map[string]string{
		`{"netwrok": "locked"}`:  `.devcontainer.json:1:29: unknown key "netwrok" / did you mean "network"?`,
		`{"gpu": "yes"}`:         `"gpu": true`,
		`{"packages": ["-o=x"]}`: "-o=x",
		`{"domains": ["*"]}`:     "--network open",
		`[]`:                     "expected a JSON object",
	} {
		writeCustomizations(t, project, settings)
		_, err := preview(t, h, Input{Dir: project})
		boxtest.WantHint(t, err, want)
	}
}
