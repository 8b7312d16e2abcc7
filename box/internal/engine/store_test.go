//go:build linux

package engine

import (
	"errors"
	"io"
	"net/http"
	"reflect"
	"testing"
)

func TestImage(t *testing.T) {
	f := newFakeEngine()
	f.answer("/images/a/json", http.StatusOK, `{"Id": "sha256:aa", "RepoDigests": ["a@sha256:bb"],
		"Config": {"User": "ann", "Env": ["A=b"], "Labels": {"devcontainer.metadata": "[]"}}}`)
	e := f.connect(t, Docker)
	want := Image{ID: "aa", User: "ann", Env: []string{"A=b"}, Metadata: "[]", Digests: []string{"a@sha256:bb"}}
	if got, err := e.Image(t.Context(), "a"); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
	if _, err := e.Image(t.Context(), "b"); !errors.Is(err, ErrNoImage) {
		t.Errorf("a missing image gave %v", err)
	}
}

func TestImages(t *testing.T) {
	f := newFakeEngine()
	f.HandleFunc("/images/json", func(w http.ResponseWriter, r *http.Request) {
		if got := r.FormValue("filters"); got != `{"label":{"k=v":true}}` {
			t.Errorf("the filters are %s", got)
		}
		_, _ = io.WriteString(w, `[{"Id": "sha256:aa", "RepoTags": ["a:1"], "Size": 1}, {"Id": "bb", "ParentId": "sha256:aa", "RepoTags": ["<none>:<none>"]}]`)
	})
	f.answer("/containers/json", http.StatusOK, `[{"ImageID": "sha256:bb"}]`)
	want := []StoredImage{{ID: "aa", Tags: []string{"a:1"}, Size: 1}, {ID: "bb", Parent: "aa", Tags: []string{}, InUse: true}}
	if got, err := f.connect(t, Docker).Images(t.Context(), "k=v"); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestRemoveImage(t *testing.T) {
	f := newFakeEngine()
	f.HandleFunc("DELETE /images/free", func(w http.ResponseWriter, r *http.Request) {
		if r.URL.RawQuery != "" {
			t.Errorf("removed with %s", r.URL.RawQuery)
		}
		_, _ = io.WriteString(w, "[]")
	})
	f.answer("DELETE /images/used", http.StatusConflict, `{"message": "busy"}`)
	f.answer("DELETE /images/built-on", http.StatusConflict, `{"message": "image used by c0ffee: image is in use by a container"}`)
	e := f.connect(t, Podman)
	for ref, want := range map[string]error{"free": nil, "gone": nil, "used": ErrImageInUse, "built-on": ErrImageInBuild} {
		if err := e.RemoveImage(t.Context(), ref); !errors.Is(err, want) {
			t.Errorf("removing %s gave %v, want %v", ref, err, want)
		}
	}
}

func TestDiskUsage(t *testing.T) {
	for answer, want := range map[string]int64{`{"LayersSize": 7}`: 7, `{"LayersSize": 0}`: 200 + 0 + 30} {
		f := newFakeEngine()
		f.answer("/system/df", http.StatusOK, answer)
		f.answer("/images/json", http.StatusOK, `[{"Id": "sha256:aa", "Size": 200},
			{"Id": "sha256:bb", "ParentId": "aa", "Size": 101}, {"Id": "sha256:cc", "ParentId": "bb", "Size": 131}]`)
		if got, err := f.connect(t, Podman).DiskUsage(t.Context()); err != nil || got != want {
			t.Errorf("after %s got %d, %v; want %d", answer, got, err, want)
		}
	}
}
