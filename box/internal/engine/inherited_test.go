//go:build linux

package engine

import (
	"crypto/sha256"
	"fmt"
	"os"
	"slices"
	"testing"
	"testing/fstest"
)

func TestStoredConfigIsKnownByItsDigest(t *testing.T) {
	config := []byte(`{"config": {"OnBuild": ["ADD http://a.test/ /"], "Shell": ["bash", "-c"]}}`)
	id, other := fmt.Sprintf("%x", sha256.Sum256(config)), fmt.Sprintf("%064d", 0)
	dir := t.TempDir()
	if err := os.CopyFS(dir, fstest.MapFS{id + "/=a": {Data: []byte(`{}`)}, id + "/=b": {Data: config}, other + "/=b": {Data: config}}); err != nil {
		t.Fatal(err)
	}
	if got, ok := readStoredConfig(dir, id); !ok || !slices.Equal(got.OnBuild, []string{"ADD http://a.test/ /"}) || len(got.Shell) != 2 {
		t.Errorf("got %v, %v", got, ok)
	}
	if got, ok := readStoredConfig(dir, other); ok {
		t.Errorf("took %v from another image's file", got)
	}
}
