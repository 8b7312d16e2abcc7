//go:build linux

package worktree

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
)

// patternFiles are copied into the private directory.
var patternFiles = []string{"info/exclude", "info/attributes", "info/sparse-checkout"}

// seed records the state that a private git directory and the host last agreed on.
// Comparing each side with it shows which side changed.
type seed struct {
	Refs   refs              `json:"refs"` // nil if the directory was never synced
	Config config            `json:"config"`
	Staged string            `json:"staged"`
	Files  map[string]string `json:"files"` // digests, by name
	// Borrowed lists other tips of the box whose commits the host was found to have.
	Borrowed []string `json:"borrowed"`
	Ledger   ledger   `json:"ledger"`
}

// loadSeeds returns the seeds, keyed by the names from [modules]. Losing them is safe:
// more of the box's commits then count as its own.
func (p Private) loadSeeds() map[string]seed {
	var seeds map[string]seed
	if loadJSON(p.seedsFile(), &seeds) != nil || seeds == nil {
		return map[string]seed{}
	}
	return seeds
}

// sameHistory reports whether s and other have the same refs and staging.
func (s seed) sameHistory(other seed) bool {
	return s.Staged == other.Staged && maps.Equal(s.Refs, other.Refs)
}

// snapshot is the host's repository as a box may see it.
type snapshot struct {
	seed
	index index
	files map[string][]byte
}

func (p Private) takeSnapshot(ctx context.Context, host *repository, submodule bool, stores []store, excludes []byte, filters config) (snapshot, error) {
	c, err := host.config()
	if err != nil {
		return snapshot{}, err
	}
	all, err := p.hostRefs(ctx, host, c)
	if err != nil {
		return snapshot{}, err
	}
	ix, err := readIndex(host.own, c.format())
	if err != nil {
		return snapshot{}, err
	}
	files := map[string][]byte{}
	if files["shallow"], err = host.common.read("shallow", maxText); err != nil {
		return snapshot{}, err
	}
	for _, name := range patternFiles {
		from := host.common
		if name == "info/sparse-checkout" {
			from = host.own
		}
		// Git works without them, so one that can't be read safely is left out.
		files[name], _ = from.read(name, maxText)
	}
	if len(excludes) > 0 {
		// Put the user's global patterns first. Later patterns win, and git ranks the
		// repository's higher.
		files["info/exclude"] = slices.Concat(excludes, []byte("\n"), files["info/exclude"])
	}
	for _, s := range stores {
		files[alternatesFile] = append(files[alternatesFile], s.target()+"\n"...)
	}
	digests := map[string]string{}
	for name, data := range files {
		digests[name] = fmt.Sprintf("%x", sha256.Sum256(data))
	}
	return snapshot{
		seed:  seed{Refs: all.shared(), Config: append(boxConfig(c, submodule), filters...), Staged: ix.staged, Files: digests},
		index: ix,
		files: files,
	}, nil
}

const alternatesFile = "objects/info/alternates"
