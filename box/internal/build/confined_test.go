//go:build linux

package build

import (
	"archive/tar"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"box/box/internal/boxtest"
	"box/box/internal/egress"
	"box/box/internal/engine"
	"box/box/internal/sandbox"
	"box/box/internal/self"
	"box/box/internal/settings"
	"box/box/internal/store"
	"box/proxy"
)

// A site is a machine on which images build. It keeps each job, and the hosts that the job could reach.
type site struct {
	*boxtest.Machine
	jobs    []engine.BuildJob
	files   [][]string
	allowed []proxy.Allowlist
	// fault is the result of each build.
	fault error
}

func newSite(t *testing.T) *site {
	s := &site{Machine: boxtest.NewMachine(t)}
	s.Engine.Local["registry.test/base"] = engine.Image{ID: boxtest.ImageID("1")}
	s.Engine.OnBuild = func(job engine.BuildJob) error {
		var files []string
		for archive := tar.NewReader(job.Context); ; {
			header, err := archive.Next()
			if err != nil {
				break
			}
			files = append(files, path.Base(header.Name))
		}
		names, _ := fs.Glob(os.DirFS(s.Host.StateDir), ".build-*")
		network := store.Box{Host: s.Host, Name: names[0]}
		s.jobs, s.files, s.allowed = append(s.jobs, job), append(s.files, files), append(s.allowed, egress.ReadAllowlist(network))
		if !InProgress(s.Host) {
			t.Error("box prune could remove the steps of this build")
		}
		return s.fault
	}
	return s
}

func (s *site) builder(t *testing.T, in settings.Input) *Builder {
	t.Helper()
	r, err := store.Resolve(s.Ctx, in)
	boxtest.Must(t, err)
	binary, err := self.Find()
	boxtest.Must(t, err)
	return &Builder{Request: r, Policy: egress.Policy{Settings: r.Settings}, Plan: sandbox.NewPlan(r), Self: binary, Engine: s.Engine}
}

func (s *site) build(t *testing.T, b *Builder) (sandbox.Image, error) {
	t.Helper()
	img, err := b.Build(s.Ctx)
	if left, _ := fs.Glob(os.DirFS(s.Host.StateDir), ".build-*"); len(left)+len(s.Engine.Specs) > 0 {
		t.Errorf("the build left the folders %q and %d containers", left, len(s.Engine.Specs))
	}
	return img, err
}

func writeDockerfile(t *testing.T, steps string) {
	boxtest.Write(t, ".devcontainer.json", `{"build": {"dockerfile": "Dockerfile"}}`)
	boxtest.Write(t, "Dockerfile", "FROM registry.test/base\n"+steps)
}

func TestDockerfileIsBuiltConfinedAndOnlyWhenItsFilesChange(t *testing.T) {
	s := newSite(t)
	writeDockerfile(t, "COPY src /src\nRUN make")
	boxtest.Write(t, "src/main.c", "")
	in := settings.Input{Trust: new(true), Flags: settings.Settings{Hide: []string{"src/key"}, Network: settings.NetworkLocked, Domains: []string{"a.test"}}}
	var last store.Image
	for i, tt := range []struct {
		write string
		jobs  int
		stale bool
	}{{"src/key", 1, false}, {"notes", 1, false}, {"src/key", 1, false}, {"src/main.c", 2, true}} {
		boxtest.Write(t, tt.write, strings.Repeat("x", i+1))
		b := s.builder(t, in)
		if stale := Inputs(s.Ctx, b.Request, b.Plan, last) != last.Inputs; stale != tt.stale {
			t.Errorf("after a write to %s, the image is stale: %v", tt.write, stale)
		}
		img, err := s.build(t, b)
		if last = img.Facts; err != nil || len(s.jobs) != tt.jobs {
			t.Fatalf("after a write to %s: %d builds, %v", tt.write, len(s.jobs), err)
		}
	}
	job := s.jobs[0]
	if job.Unconfined || !strings.HasPrefix(job.Network, "box-.build-") || !slices.Equal(job.Args, sandbox.ProxyEnv()) || fmt.Sprint(s.allowed[0].Rules) != "[a.test]" {
		t.Errorf("the job %+v could reach %v", job, s.allowed[0].Rules)
	}
	if !slices.Contains(s.files[0], "main.c") || slices.Contains(s.files[0], "key") {
		t.Errorf("the build got the files %q", s.files[0])
	}
}

func TestFailedBuildSaysWhatToDo(t *testing.T) {
	for steps, want := range map[string]string{
		"RUN false":                           "exit status 1 / fix the step that failed",
		"ADD http://unlisted.test/tool /tool": "the proxy refused unlisted.test",
		"COPY missing /":                      "Dockerfile:2",
	} {
		t.Run(want, func(t *testing.T) {
			s := newSite(t)
			s.fault = errors.New("exit status 1")
			writeDockerfile(t, steps)
			_, err := s.build(t, s.builder(t, settings.Input{Trust: new(true)}))
			boxtest.WantHint(t, err, want)
		})
	}
}

func TestBuildKitIsUsedOnlyUnconfined(t *testing.T) {
	s := newSite(t)
	s.Engine.Name = engine.Docker
	writeDockerfile(t, "RUN --network=none make")
	var said string
	in := settings.Input{Trust: new(true), Reporter: boxtest.Listen(&said)}
	_, err := s.build(t, s.builder(t, in))
	boxtest.WantHint(t, err, "--unconfined-build")
	b := s.builder(t, in)
	b.Unconfined = true
	_, err = s.build(t, b)
	if err != nil || len(s.jobs) != 1 || !s.jobs[0].BuildKit || s.jobs[0].Network != "" || !strings.Contains(said, "can reach all that you can") {
		t.Errorf("got %v and the jobs %+v; box said %q", err, s.jobs, said)
	}
}

func TestSourcesThatARepositorysFeatureAddsNeedConsent(t *testing.T) {
	s := newSite(t)
	s.Engine.Print = func(engine.Spec) string { return fmt.Sprintf(`{"urls": ["https://after%d.test"]}`, len(s.jobs)) }
	for _, name := range []string{"a", "b"} {
		boxtest.Write(t, ".devcontainer/"+name+"/devcontainer-feature.json", `{"id": "`+name+`", "version": "1.0.0"}`)
		boxtest.Write(t, ".devcontainer/"+name+"/install.sh", "")
	}
	boxtest.Write(t, ".devcontainer/devcontainer.json", `{"features": {"./a": {}, "./b": {}}, "customizations": {"box": {"packages": ["jq"]}}}`)
	img, err := s.build(t, s.builder(t, settings.Input{}))
	if err != nil || len(s.jobs) < 3 {
		t.Fatalf("got %d builds, %v", len(s.jobs), err)
	}
	// The packages came first, and are trusted. Feature a came second, and is not.
	if ofB := s.allowed[2]; !ofB.Covers("after0.test") || !ofB.Covers("after1.test") || ofB.Covers("after2.test") {
		t.Errorf("the second Feature could reach %v", ofB.Rules)
	}
	if got := fmt.Sprint(img.Facts.Asks); got != "[reach after2.test reach after3.test]" || len(img.Uses) != 1+len(s.jobs) {
		t.Errorf("the image asks to %s, and uses %q", got, img.Uses)
	}
}

func TestImagesUser(t *testing.T) {
	for name, tt := range map[string]struct {
		account, want string
		adopts        bool
	}{
		"another id":      {`"Name": "dev", "Home": "/home/dev/", "UID": 1001, "HasSh": true`, "/home/dev", true},
		"our id":          {`"Name": "dev", "Home": "/home/dev", "UID": 1000, "HasSh": true`, "/home/dev", false},
		"root":            {`"Name": "root", "Home": "/root", "HasSh": true`, "/root", false},
		"no shell":        {`"Name": "dev", "Home": "/home/dev", "UID": 1001`, "/home/dev", false},
		"a second line":   {`"Name": "dev\nroot", "Home": "/home/dev", "UID": 1001, "HasSh": true`, "", false},
		"a relative home": {`"Name": "dev", "Home": "dev", "UID": 1001, "HasSh": true`, "", false},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			s.Engine.Print = func(engine.Spec) string { return "{" + tt.account + "}" }
			boxtest.Write(t, ".devcontainer.json", `{"remoteUser": "dev"}`)
			img, err := s.build(t, s.builder(t, settings.Input{}))
			if err != nil || img.Facts.Account.Home != tt.want || (len(s.jobs) > 0) != tt.adopts {
				t.Errorf("got %+v, %v after %d builds", img.Facts.Account, err, len(s.jobs))
			}
		})
	}
}

func TestFailedRebuildOfTheBaseShowsItsLog(t *testing.T) {
	m := boxtest.NewMachine(t)
	for _, ref := range baseSources(nil) {
		m.Engine.Remote[ref] = engine.Image{ID: ref}
	}
	m.Engine.OnBuild = func(job engine.BuildJob) error {
		job.Progress("no route to host")
		return errors.New("exit status 100")
	}
	var said string
	base := Base{Host: m.Host, Engine: m.Engine, Reporter: boxtest.Listen(&said)}
	boxtest.Must(t, base.Rebuild(m.Ctx, nil, false)) // it is there already
	if boxtest.WantHint(t, base.Rebuild(m.Ctx, nil, true), "name a mirror"); said != "| no route to host\n" {
		t.Errorf("box said %q", said)
	}
}
