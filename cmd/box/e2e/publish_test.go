//go:build linux

package e2e

import (
	"compress/gzip"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
	"github.com/rogpeppe/go-internal/testscript"

	"box/image"
)

// publish puts something in the fixtures' registry, and nothing in the engine's
// store. NAME is under one of registryHosts. Scripts run side by side, so only
// one of them may use each name.
//
//	publish image NAME DIR|TAR     an image with those files
//	publish source ARG DIR|TAR     the same, under the name that the Containerfile gives that argument
//	publish feature NAME DIR       a Feature
func (s *script) publish(ts *testscript.TestScript, _ bool, args []string) {
	s.needs(ts, false, []string{"closed"})
	switch ref, archive := args[1], archiveOf(ts, args[2]); args[0] {
	case "source":
		ref = string(regexp.MustCompile(`(?m)^ARG ` + ref + `=(.*)`).FindSubmatch(image.Containerfile())[1])
		fallthrough
	case "image":
		s.publishImage(ts, ref, archive, "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin")
	case "feature":
		content, err := os.ReadFile(archive)
		ts.Check(err)
		feature, err := mutate.AppendLayers(emptyOCI("application/vnd.devcontainers"), static.NewLayer(content, "application/vnd.devcontainers.layer.v1+tar"))
		ts.Check(err)
		s.push(ts, ref, feature)
	default:
		ts.Fatalf("unknown: publish %s", args[0])
	}
}

// publishImage puts the image in an index of platforms, as public images are.
func (s *script) publishImage(ts *testscript.TestScript, ref, archive, path string) {
	layer, err := tarball.LayerFromFile(archive, tarball.WithMediaType(types.OCILayer), tarball.WithCompressionLevel(gzip.NoCompression))
	ts.Check(err)
	img, err := mutate.ConfigFile(emptyOCI(types.OCIConfigJSON), &v1.ConfigFile{
		OS: "linux", Architecture: runtime.GOARCH, RootFS: v1.RootFS{Type: "layers"},
		Config: v1.Config{Env: []string{"PATH=" + path}, Labels: map[string]string{imageLabel: s.name}},
	})
	ts.Check(err)
	img, err = mutate.AppendLayers(img, layer)
	ts.Check(err)
	platform := v1.Descriptor{Platform: &v1.Platform{OS: "linux", Architecture: runtime.GOARCH}}
	s.push(ts, ref, mutate.AppendManifests(empty.Index, mutate.IndexAddendum{Add: img, Descriptor: platform}))
}

func emptyOCI(config types.MediaType) v1.Image {
	return mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), config)
}

// push goes to the registry's own port, so the fixtures see only what box asks for.
func (s *script) push(ts *testscript.TestScript, ref string, content remote.Taggable) {
	_, path, _ := strings.Cut(ref, "/")
	tag, err := name.NewTag(s.fixtures.registry.address + "/" + path)
	ts.Check(err)
	token, err := s.fixtures.registry.token(tag.RepositoryStr(), []string{"pull", "push"})
	ts.Check(err)
	ts.Check(remote.Push(tag, content, remote.WithAuth(&authn.Bearer{Token: token})))
}

// archiveOf returns the path of a tar file, which it makes if source is a folder.
func archiveOf(ts *testscript.TestScript, source string) string {
	if source = ts.MkAbs(source); filepath.Ext(source) == ".tar" {
		return source
	}
	ts.Check(ts.Exec("tar", "--owner=0", "--group=0", "--mode=a+rX", "-C", source, "-cf", source+".tar", "."))
	return source + ".tar"
}
