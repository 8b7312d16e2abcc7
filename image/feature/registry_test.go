package feature

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"box/devcontainer"
)

func TestRegistryVersions(t *testing.T) {
	reg, store := startRegistry(t), newStore(t)
	name := reg.host + "/team/tool"
	byTag := Request{Features: wanted(name + ":1")}
	check := func(when string, s Store, r Request, version, digest string) {
		t.Helper()
		if got := resolve(t, s, r)[0]; got.Version != version || got.Digest != digest {
			t.Errorf("%s: got %s %s, want %s %s", when, got.Version, got.Digest, version, digest)
		}
	}
	old := reg.push("team/tool", "1", `{"version": "1.0"}`)
	var group errgroup.Group
	for range 8 {
		group.Go(func() error { _, err := store.Resolve(t.Context(), byTag); return err })
	}
	must(t, group.Wait())

	current := reg.push("team/tool", "1", `{"version": "1.1"}`)
	check("remembered", store, byTag, "1.0", old)
	refresh := store
	refresh.Refresh = true
	check("refreshed", refresh, byTag, "1.1", current)

	locked := byTag
	locked.Lock = []devcontainer.Locked{{Ref: name + ":1", Resolved: name + "@" + old, Integrity: old}}
	check("locked", refresh, locked, "1.0", old)
	check("locked, on a new machine", newStore(t), locked, "1.0", old)
	check("by digest", newStore(t), Request{Features: wanted(name + "@" + old)}, "1.0", old)
	check("after another project's lockfile", store, byTag, "1.1", current)

	blobs, _ := filepath.Glob(store.Dir + "/blobs/*")
	if len(blobs) != 4 {
		t.Errorf("the cache holds %q, want two manifests and two archives", blobs)
	}
	for _, blob := range blobs {
		write(t, blob, "damaged")
	}
	check("damaged", store, byTag, "1.1", current)

	reg.stop()
	store.Progress = func(detail string) { t.Errorf("offline: %s", detail) }
	check("offline", store, byTag, "1.1", current)
}

func TestRegistryDependencies(t *testing.T) {
	reg, store := startRegistry(t), newStore(t)
	other := strings.Replace(reg.host, "127.0.0.1", "localhost", 1)
	reg.push("team/z", "1", `{"legacyIds": ["old"]}`)
	reg.push("team/z", "1.0", `{"legacyIds": ["old"]}`)
	reg.push("team/b", "latest", fmt.Sprintf(`{"dependsOn": {"%s/team/z:1": {}}}`, other))
	reg.push("team/a", "latest", fmt.Sprintf(`{"installsAfter": ["%s/team/old"]}`, reg.host))
	r := Request{Features: wanted(reg.host+"/team/a", reg.host+"/team/z:1.0", reg.host+"/team/b")}
	if got, want := strings.ReplaceAll(refs(resolve(t, store, r)), reg.host+"/team/", ""), "z:1.0 a b"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}

	refused := errors.New("not that one")
	store.Permit = func(host string) error {
		if host == other {
			return refused
		}
		return nil
	}
	if _, err := store.Resolve(t.Context(), r); !errors.Is(err, refused) {
		t.Errorf("a cached dependency on a refused host gave %v", err)
	}
}

func TestRegistryRefusals(t *testing.T) {
	reg := startRegistry(t)
	good, absent := reg.push("good", "1", "{}"), digestOf(nil)
	reg.push("broken", "1", "{")
	reg.pushLayer("image", "1", "application/vnd.oci.image.layer.v1.tar", packFeature(t, "{}"))
	for _, tt := range []struct{ ref, integrity, want string }{
		{"good:2", "", "not found\nhint: check its name and version"},
		{"image:1", "", "is not a Feature"},
		{"broken:1", "", "devcontainer-feature.json:1:"},
		{"good:1", absent, "the lockfile pins it"},
		{"good:1", "sha256:../../x", "not a SHA-256 digest"},
		{"good@" + absent, good, "two different digests"},
	} {
		store, r := newStore(t), Request{Features: wanted(reg.host + "/" + tt.ref)}
		if tt.integrity != "" {
			r.Lock = []devcontainer.Locked{{Ref: r.Features[0].Ref, Integrity: tt.integrity}}
		}
		_, err := store.Resolve(t.Context(), r)
		wantError(t, err, tt.want)
		if left, _ := filepath.Glob(store.Dir + "/*/*"); len(left) > 0 {
			t.Errorf("%s left %q in the cache", tt.ref, left)
		}
	}
}
