//go:build linux

package engine

import (
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/docker/docker/pkg/stdcopy"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// record adds each request for pattern to calls, and answers it with no content.
func (f fakeEngine) record(pattern string, calls chan<- string) {
	f.HandleFunc(pattern, func(_ http.ResponseWriter, r *http.Request) { calls <- r.Method + " " + r.URL.RequestURI() })
}

func drained(calls chan string) (all []string) {
	for len(calls) > 0 {
		all = append(all, <-calls)
	}
	return all
}

func TestConnectRefuses(t *testing.T) {
	nothing := Host{LookPath: func(string) (string, error) { return "", fs.ErrNotExist }}
	for _, tt := range []struct {
		engine, address string
		want            error
	}{
		{Docker, "ssh://other.test", ErrRemote},
		{Podman, "tcp://other.test:1", ErrRemote},
		{Docker, "unix://" + t.TempDir() + "/s", fs.ErrNotExist},
		{Bubblewrap, "", ErrNotInstalled},
	} {
		t.Setenv("DOCKER_HOST", tt.address)
		t.Setenv("CONTAINER_HOST", tt.address)
		if _, err := Connect(t.Context(), tt.engine, nothing); !errors.Is(err, tt.want) {
			t.Errorf("%s at %s: got %v, want %v", tt.engine, tt.address, err, tt.want)
		}
	}
}

func TestCreateNamesATakenName(t *testing.T) {
	f := newFakeEngine()
	f.answer("/containers/create", http.StatusConflict, `{"message": "Conflict"}`)
	f.answer("/libpod/containers/create", http.StatusInternalServerError, `{"message": "the name \"a\" is already in use"}`)
	for _, name := range []string{Podman, Docker} {
		if _, err := f.connect(t, name).Create(t.Context(), Spec{Name: "a"}); !errors.Is(err, ErrNameTaken) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestStopAndRemove(t *testing.T) {
	const stop, remove = "POST /containers/a/stop?t=", "DELETE /containers/a?force=1&v=1"
	for name, want := range map[string][]string{Docker: {stop + "3", remove}, Podman: {stop + "3", stop + "0", remove}} {
		f, calls := newFakeEngine(), make(chan string, 9)
		f.record("/containers/a", calls)
		f.record("/containers/a/stop", calls)
		f.answer("/containers/going", http.StatusConflict, `{"message": "removal is already in progress"}`)
		f.answer("/containers/going/wait", http.StatusOK, `{}`)
		f.answer("/containers/stuck", http.StatusConflict, `{"message": "device busy"}`)
		e := f.connect(t, name)
		for _, id := range []string{"a", "gone", "going"} {
			must(t, e.Stop(t.Context(), id, 3*time.Second))
			must(t, e.Remove(t.Context(), id))
		}
		if got := drained(calls); !slices.Equal(got, want) {
			t.Errorf("%s was asked %q, want %q", name, got, want)
		}
		if err := e.Remove(t.Context(), "stuck"); fmt.Sprint(err) != "device busy" {
			t.Errorf("%s: a container that stays gave %v", name, err)
		}
	}
}

func TestLookingAtContainers(t *testing.T) {
	f := newFakeEngine()
	f.HandleFunc("/containers/json", func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("all") == "1" && r.FormValue("filters") == `{"label":{"a=1":true,"b=2":true}}` {
			_, _ = io.WriteString(w, `[{"Id": "a", "State": "running", "Labels": {"a": "1"}}, {"Id": "b", "State": "exited"}]`)
		}
	})
	f.HandleFunc("/containers/b/logs", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(stdcopy.NewStdWriter(w, stdcopy.Stdout), "out\n")
		_, _ = io.WriteString(stdcopy.NewStdWriter(w, stdcopy.Stderr), "err\n")
	})
	f.answer("/containers/b/changes", http.StatusOK, `[{"Path": "/etc", "Kind": 0}, {"Path": "/etc/new", "Kind": 1}]`)
	e := f.connect(t, Docker)
	want := []Container{{ID: "a", Running: true, Labels: map[string]string{"a": "1"}}, {ID: "b"}}
	if got, err := e.List(t.Context(), "a=1", "b=2"); !reflect.DeepEqual(got, want) {
		t.Errorf("List = %+v, %v", got, err)
	}
	if got, err := e.Output(t.Context(), "b"); got != "out\nerr" {
		t.Errorf("Output = %q, %v", got, err)
	}
	if got, err := e.Changes(t.Context(), "b"); !slices.Equal(got, []string{"/etc", "/etc/new"}) {
		t.Errorf("Changes = %q, %v", got, err)
	}
}

func TestLstat(t *testing.T) {
	// The name's last letters differ between the two alphabets of base64.
	link := fmt.Appendf(nil, `{"name": "??????", "mode": %d}`, fs.ModeSymlink)
	f := newFakeEngine()
	f.HandleFunc("HEAD /containers/a/archive", func(w http.ResponseWriter, r *http.Request) {
		switch r.FormValue("path") {
		case "/a&b":
			w.Header().Set("X-Docker-Container-Path-Stat", base64.StdEncoding.EncodeToString(link))
		case "/dangling":
			w.Header().Set("X-Docker-Container-Path-Stat", base64.URLEncoding.EncodeToString(link))
			w.WriteHeader(http.StatusNotFound)
		case "/absent":
			w.WriteHeader(http.StatusNotFound)
		default:
			w.WriteHeader(http.StatusInternalServerError)
		}
	})
	e := f.connect(t, Podman)
	for path, want := range map[string]string{
		"/a&b": "L--------- <nil>", "/dangling": "L--------- <nil>", "/absent": fs.ErrNotExist.Error(), "/broken": "can't look at /broken: 500",
	} {
		if got := fmt.Sprint(e.Lstat(t.Context(), "a", path)); !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", path, got, want)
		}
	}
}

func TestPullAndImport(t *testing.T) {
	f, imports := newFakeEngine(), make(chan string, 2)
	f.answer("/images/localhost/old:1/json", http.StatusOK, "{}")
	f.HandleFunc("POST /images/create", func(w http.ResponseWriter, r *http.Request) {
		if query := r.URL.Query(); query.Has("fromSrc") {
			rootfs, _ := io.ReadAll(r.Body)
			imports <- query.Get("repo") + " " + string(rootfs)
			return
		}
		_, _ = io.WriteString(w, `{"status": "Waiting"} {"error": "no space left"}`)
	})
	e := f.connect(t, Docker)
	var log string
	if err := e.Pull(t.Context(), "localhost/a:1", func(line string) { log += line }); fmt.Sprint(err) != "no space left" || log != "Waiting" {
		t.Errorf("a pull that fails halfway gave %v after %q", err, log)
	}
	for _, tag := range []string{"localhost/old:1", "localhost/new:1"} {
		must(t, e.Import(t.Context(), tag, strings.NewReader("files")))
	}
	if got := drained(imports); !slices.Equal(got, []string{"localhost/new:1 files"}) {
		t.Errorf("the imports are %q", got)
	}
}

func TestInheritedTriggers(t *testing.T) {
	const config = `{"config": {"OnBuild": ["RUN a"], "Shell": ["bash"]}}`
	id, store := fmt.Sprintf("%x", sha256.Sum256([]byte(config))), t.TempDir()
	must(t, os.MkdirAll(store+"/overlay-images/"+id, 0o700))
	must(t, os.WriteFile(store+"/overlay-images/"+id+"/config", []byte(config), 0o600))
	stored := func(store string) string {
		return `{"GraphDriver": {"Name": "overlay", "Data": {"UpperDir": "` + store + `/overlay/layer/diff"}}}`
	}
	for _, tt := range []struct{ engine, image, want string }{
		{Docker, config, "{[RUN a] [bash] <nil>} <nil>"},
		{Podman, stored(store), "{[RUN a] [bash] <nil>} <nil>"},
		// Unknown triggers must not count as none.
		{Podman, stored(t.TempDir()), "is not in Podman's store"},
	} {
		f := newFakeEngine()
		f.answer("/images/"+id+"/json", http.StatusOK, tt.image)
		if got := fmt.Sprint(f.connect(t, tt.engine).Inherited(t.Context(), id)); !strings.Contains(got, tt.want) {
			t.Errorf("%s with %s: got %q, want %q", tt.engine, tt.image, got, tt.want)
		}
	}
}
