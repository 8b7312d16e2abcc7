//go:build linux

package checkpoint

import "testing"

func TestMaskedFilesAreNoRunsWork(t *testing.T) {
	p := newProject(t, "key", "old", "keys", "old", "dir/a", "old")
	p.Masked = []string{"key", "dir"}
	p.during(func() { p.write("key", "new", "keys", "new", "dir/a", "new", "dir/b", "new") })
	changes, err := p.Changes(t.Context(), "")
	p.must(err)
	if len(changes) != 1 || changes[0].Path != "keys" {
		t.Errorf("got %v, want only keys", changes)
	}
}
