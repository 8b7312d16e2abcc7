package feature

import (
	"archive/tar"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"box/devcontainer"
)

// runStep runs the first step on the host, with its folders moved into a temporary one.
func runStep(t *testing.T, l Layers) (output, dir string, err error) {
	t.Helper()
	dir = t.TempDir()
	moved := strings.NewReplacer(stepDir, dir+"/step-1", SkillsDir, dir+"/skills")
	l.Base = "0123456789ab"
	files := contextOf(t, l)
	for _, name := range files.names() {
		if f := files[name]; f.mode.IsDir() {
			must(t, os.Mkdir(filepath.Join(dir, name), 0o700))
		} else {
			must(t, os.WriteFile(filepath.Join(dir, name), []byte(moved.Replace(string(f.data))), f.mode))
		}
	}
	cmd := exec.Command("/bin/sh", dir+"/step-1/step.sh", l.steps()[0].title)
	cmd.Env = []string{"PATH=/usr/bin:/bin"}
	out, err := cmd.CombinedOutput()
	if _, statErr := os.Stat(dir + "/step-1"); statErr == nil {
		t.Error("the step left its files behind")
	}
	return string(out), dir, err
}

func TestInstallScriptSeesItsSettings(t *testing.T) {
	const odd = "it's \"$(echo no)\" `echo no` \\\n$HOME"
	files := project(localFeature{"tool", `{"options": {"kept": {"default": true}, "my-option": {"default": "x"}, "none": {}}}`})
	files["tool/"+installFile].Data = []byte(script +
		`printf '%s|' "$KEPT" "$MY_OPTION" "${NONE-unset}" "$MIRROR" "$_CONTAINER_USER" "$_CONTAINER_USER_HOME" "$_REMOTE_USER" "$_REMOTE_USER_HOME"
		head -n 1 "$SSL_CERT_FILE"; exit 7`)
	features := resolve(t, Store{}, Request{Project: files, Features: []devcontainer.Feature{
		{Ref: "./tool", Options: []devcontainer.Option{{Name: "my-option", Value: odd}}},
	}})
	got, _, err := runStep(t, Layers{Features: features, BaseUser: "0:0", RemoteUser: "not-yet-added", CA: []byte("ours"), Env: []string{"MIRROR=" + odd}})
	want := "true|" + odd + "|unset|" + odd + "|0|/root|not-yet-added||ours\nbox: installing feature ./tool failed with exit status 7\n"
	if wantError(t, err, "exit status 7"); got != want {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func TestHelpersNeedNoExecuteBit(t *testing.T) {
	own := t.TempDir()
	write(t, own+"/tool/"+definitionFile, "{}")
	write(t, own+"/tool/"+installFile, script+"./lib/helper.sh")
	write(t, own+"/tool/lib/helper.sh", script+"echo helped")
	reg := startRegistry(t)
	reg.pushLayer("team/tool", "1", layerType, pack(t, member{tar.TypeReg, definitionFile, "{}"},
		member{tar.TypeReg, installFile, script + "./helper.sh"}, member{tar.TypeReg, "helper.sh", script + "echo helped"}))
	for _, request := range []Request{
		{Project: os.DirFS(own), Features: wanted("./tool")},
		{Bundles: []string{"tool"}, BundleDir: own},
		{Features: wanted(reg.host + "/team/tool:1")},
	} {
		if out, _, err := runStep(t, Layers{Features: resolve(t, newStore(t), request)}); err != nil || out != "helped\n" {
			t.Errorf("%v%v: the step said %q, %v", request.Features, request.Bundles, out, err)
		}
	}
}

func TestOnlyBundlesInstallSkills(t *testing.T) {
	own := t.TempDir()
	write(t, own+"/mine/skills/review/SKILL.md", "text")
	must(t, os.CopyFS(own, project(localFeature{"tool", "{}"})))
	write(t, own+"/tool/skills/review/SKILL.md", "text")
	for _, tt := range []struct {
		request Request
		want    string
	}{
		{Request{Bundles: []string{"mine"}, BundleDir: own}, "text"},
		{Request{Project: os.DirFS(own), Features: wanted("./tool")}, ""},
	} {
		out, dir, err := runStep(t, Layers{Features: resolve(t, Store{}, tt.request)})
		if got, _ := os.ReadFile(dir + "/skills/review/SKILL.md"); err != nil || string(got) != tt.want {
			t.Errorf("got %q, want %q; the step said %q, %v", got, tt.want, out, err)
		}
	}
}
