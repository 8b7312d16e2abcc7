//go:build linux

package e2e

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"testing"

	"box/cmd/box/internal/model"
)

var (
	firstSeed = flag.Uint64("model.seed", 1, "the seed of the model's first episode")
	episodes  = flag.Uint64("model.episodes", quickEpisodes, "how many episodes the model runs")
)

// quickEpisodes is enough for every kind of step to have worked.
const quickEpisodes = 20

// TestModel checks that random use loses no work: see package model.
func TestModel(t *testing.T) {
	if name := os.Getenv("BOX_E2E_ENGINE"); name != "" && name != "bwrap" || os.Getenv("BOX_E2E_SUITE") != "" || *episodes == 0 {
		t.Skip("the model runs once, on the fastest engine")
	}
	e, err := openBubblewrap()
	if err != nil && os.Getenv("CI") != "" {
		t.Fatal(err)
	} else if err != nil {
		fmt.Printf("skipped the model: %v\n", err)
		t.Skip(err)
	}
	work := t.TempDir()
	if err := muteTools(work); err != nil {
		t.Fatal(err)
	}
	m := &model.Model{
		Box: filepath.Join(binaries(t), "box"), Patience: patience,
		Env: append(e.vars(work), "BOX_IMAGE=host", "XDG_RUNTIME_DIR="+os.Getenv("XDG_RUNTIME_DIR"), "PATH="+filepath.Join(work, mutedFolder)+":/usr/local/bin:/usr/bin:/bin"),
	}
	var ran atomic.Int32
	// As deep as the scripts, so that a pattern for a script leaves the episodes out.
	t.Run("seed", func(t *testing.T) {
		for seed := *firstSeed; seed < *firstSeed+*episodes; seed++ {
			t.Run(strconv.FormatUint(seed, 10), func(t *testing.T) {
				t.Parallel()
				ran.Add(1)
				if trace, err := m.Episode(t.TempDir(), seed); err != nil {
					t.Fatalf("\n%s%v\nreplay it with: make test-model SEED=%d EPISODES=1", trace, err, seed)
				} else {
					t.Log("\n" + trace)
				}
			})
		}
	})
	if ran.Load() > 0 {
		fmt.Println("the model:", m.Summary())
	}
	if untried := m.Untried(); ran.Load() >= quickEpisodes && len(untried) > 0 {
		t.Errorf("these never worked, so the episodes prove little: %q", untried)
	}
}
