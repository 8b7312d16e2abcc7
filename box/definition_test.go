//go:build linux

package box

import (
	"fmt"
	"strings"
	"testing"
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
		{files: []string{main}, flag: "none", want: "none"},
		{files: []string{main}, flag: "gpu", problem: "no devcontainer file gpu"},
		{files: []string{"../outside.json"}, flag: "../../outside.json", problem: "no devcontainer file"},
	} {
		_, project := newTestHost(t)
		write(t, project+"/src/main.go", "")
		write(t, project+"/.git/HEAD", "ref: refs/heads/main\n")
		for _, file := range tt.files {
			write(t, project+"/"+file, `{"image": "a"}`)
		}
		c, err := Resolve(t.Context(), Options{Dir: project + "/src", Settings: Settings{Devcontainer: tt.flag}})
		if tt.problem != "" {
			wantProblem(t, err, tt.problem)
		} else if err != nil || c.Settings.Devcontainer != tt.want {
			t.Errorf("%v with %q gives %q, %v; want %q", tt.files, tt.flag, c.Settings.Devcontainer, err, tt.want)
		}
	}
}

func TestOnlyTheUserChooses(t *testing.T) {
	_, project := newTestHost(t)
	writeCustomizations(t, project, `{"image": "host", "engine": "docker", "mounts": ["/etc"], "devcontainer": "none", "telemetry": 1}`)
	c, err := Resolve(t.Context(), Options{Dir: project, Trust: new(true)})
	must(t, err)
	if s := c.Settings; s.Image != "" || s.Engine != "" || len(s.Mounts) > 0 || len(c.Ignored) != 5 {
		t.Errorf("got %+v, ignoring %v", s, c.Ignored)
	}

	write(t, project+"/.devcontainer.json", `{"image": "host"}`)
	if c, err := Resolve(t.Context(), Options{Dir: project}); err != nil || c.Settings.Image != "" {
		t.Errorf("the repository chose the image %q, %v", c.Settings.Image, err)
	}
}

func TestBadCustomizations(t *testing.T) {
	_, project := newTestHost(t)
	for settings, want := range map[string]string{
		`{"netwrok": "locked"}`:  `.devcontainer.json:1:29: unknown key "netwrok" / did you mean "network"?`,
		`{"gpu": "yes"}`:         `"gpu": true`,
		`{"packages": ["-o=x"]}`: "-o=x",
		`{"domains": ["*"]}`:     "--network open",
		`[]`:                     "expected a JSON object",
	} {
		writeCustomizations(t, project, settings)
		_, err := Resolve(t.Context(), Options{Dir: project})
		wantProblem(t, err, want)
	}
}

func TestWhoseImage(t *testing.T) {
	h, project := newTestHost(t)
	write(t, h.configFile(), `{"image": "mine"}`)
	for _, tt := range []struct{ file, env, want string }{
		{`{}`, "", "mine"},
		{`{"image": "theirs"}`, "", "theirs"},
		{`{"image": "theirs"}`, "chosen", "chosen"},
		{`{"dockerFile": "Dockerfile"}`, "", "Dockerfile [{build "},
	} {
		write(t, project+"/.devcontainer.json", tt.file)
		write(t, project+"/Dockerfile", "FROM a\nRUN --network=host true\n")
		t.Setenv("BOX_IMAGE", tt.env)
		c, err := Resolve(t.Context(), Options{Dir: project})
		if got := fmt.Sprint(c.Image, c.Dockerfile, " ", c.Unsupported); err != nil || !strings.HasPrefix(got, tt.want) {
			t.Errorf("%s gives %s, %v; want %s", tt.file, got, err, tt.want)
		}
	}
}
