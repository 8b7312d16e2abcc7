//go:build unix

package feature

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

// onDisk is a request for .devcontainer/tool, in a project that has a Feature beside it too.
func onDisk(t *testing.T) (Request, string) {
	t.Helper()
	top := filepath.Join(t.TempDir(), "project")
	must(t, os.CopyFS(top, project(localFeature{".devcontainer/tool", `{"dependsOn": {"../shared": {}}}`}, localFeature{"shared", "{}"})))
	must(t, os.CopyFS(filepath.Dir(top), project(localFeature{"outside", "{}"})))
	return Request{Project: os.DirFS(top), Dir: ".devcontainer", Features: wanted("./tool")}, top
}

func TestLinksStayInTheProject(t *testing.T) {
	for _, tt := range []struct{ target, copied, want string }{
		{"install.sh", "link", ""},
		{"../../shared", "link/install.sh", ""},
		{"../../here/shared/install.sh", "link", ""},
		{"../../../outside/install.sh", "", "leads outside the project"},
		{"../../here/../outside", "", "leads outside the project"},
		{"/shared", "", "leads outside the project"},
		{"link", "", "circle"},
		{".", "", "circle"},
		{"..", "", "circle"},
		{"absent", "", "no such file"},
	} {
		t.Run(tt.target, func(t *testing.T) {
			r, top := onDisk(t)
			must(t, os.Symlink(".", top+"/here"))
			must(t, os.Symlink(tt.target, top+"/.devcontainer/tool/link"))
			_, err := r.Stamp()
			wantError(t, err, tt.want)
			features, err := Store{}.Resolve(t.Context(), r)
			if wantError(t, err, tt.want); err == nil && string(features[1].source.files[tt.copied].data) != script {
				t.Errorf("%s was not copied", tt.copied)
			}
		})
	}
}

func TestLocalRefusals(t *testing.T) {
	r, top := onDisk(t)
	must(t, os.Symlink("../../outside", top+"/.devcontainer/away"))
	must(t, os.CopyFS(top+"/.devcontainer", project(
		localFeature{"pipe", "{}"}, localFeature{"crlf", "{}"}, localFeature{"large", "{}"}, localFeature{"broken", "{\n  id"},
		localFeature{"name", `{"containerEnv": {"A B": ""}}`}, localFeature{"value", `{"containerEnv": {"A": "\nRUN id"}}`})))
	must(t, syscall.Mkfifo(top+"/.devcontainer/pipe/p", 0o600))
	must(t, os.Truncate(top+"/.devcontainer/large/install.sh", maxSize+1))
	write(t, top+"/.devcontainer/crlf/install.sh", "#!/bin/sh\r\n")
	write(t, top+"/.devcontainer/half/"+definitionFile, "{}")
	for _, tt := range []struct{ ref, want string }{
		{"../../outside", "leads outside the project"},
		{"./away", "leads outside the project"},
		{"./absent", `feature "./absent": the project has no folder ".devcontainer/absent"`},
		{"./pipe", "special file"},
		{"./large", "larger than 64 MiB"},
		{"./crlf", "Windows line endings"},
		{"./half", "no install.sh"},
		{"./broken", "devcontainer-feature.json:2:"},
		{"./name", "not the name of a variable"},
		{"./value", "line break"},
	} {
		r.Features = wanted(tt.ref)
		_, err := Store{}.Resolve(t.Context(), r)
		wantError(t, err, tt.want)
	}
}

func TestStamp(t *testing.T) {
	r, top := onDisk(t)
	r.Bundles, r.BundleDir = []string{"data"}, t.TempDir()
	last, err := r.Stamp()
	must(t, err)
	for _, tt := range []struct {
		name    string
		change  func()
		differs bool
	}{
		{"nothing", func() {}, false},
		{"another file", func() { write(t, top+"/.devcontainer/notes", "") }, false},
		{"another bundle", func() { write(t, r.BundleDir+"/other/install.sh", "") }, false},
		{"a script", func() { write(t, top+"/.devcontainer/tool/install.sh", "true") }, true},
		{"a mode", func() { must(t, os.Chmod(top+"/shared/"+definitionFile, 0o400)) }, true},
		{"a dependency's new file", func() { write(t, top+"/shared/new", "") }, true},
		{"the user's own bundle", func() { write(t, r.BundleDir+"/data/install.sh", "") }, true},
		{"the order", func() { r.Order = []string{"./tool"} }, true},
		{"a remote Feature", func() { r.Features = wanted("./tool", "registry.test/a/b") }, true},
		{"files without times", func() { r.Project = project(localFeature{".devcontainer/tool", `{"id":"a"}`}) }, true},
		{"one of them", func() { r.Project = project(localFeature{".devcontainer/tool", `{"id":"b"}`}) }, true},
	} {
		tt.change()
		stamp, err := r.Stamp()
		if must(t, err); (stamp != last) != tt.differs {
			t.Errorf("%s: the stamp differs = %v, want %v", tt.name, stamp != last, tt.differs)
		}
		last = stamp
	}
}
