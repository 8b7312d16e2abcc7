//go:build linux

package e2e

import (
	"fmt"
	"path"
	"sync/atomic"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// results says what was skipped and why. With -v, that is lost among the
// scripts' transcripts; without it, it is not shown.
type results struct {
	*testing.T
	passed, failed, skipped *atomic.Int32
}

func countResults(t *testing.T) results {
	r := results{t, new(atomic.Int32), new(atomic.Int32), new(atomic.Int32)}
	t.Cleanup(func() {
		fmt.Printf("%d passed, %d failed, %d skipped\n", r.passed.Load(), r.failed.Load(), r.skipped.Load())
	})
	return r
}

func (r results) Run(name string, f func(testscript.T)) {
	r.T.Run(name, func(t *testing.T) {
		t.Cleanup(func() {
			switch {
			case t.Failed():
				r.failed.Add(1)
			case t.Skipped():
				r.skipped.Add(1)
			default:
				r.passed.Add(1)
			}
		})
		f(results{t, r.passed, r.failed, r.skipped})
	})
}

func (r results) Skip(args ...any) {
	if len(args) > 0 {
		fmt.Printf("skipped %s: %s\n", r.Name(), fmt.Sprint(args...))
	}
	r.T.Skip(args...)
}

// Parallel leaves out the scripts that need the engine to themselves. Those run before the others.
func (r results) Parallel() {
	if name := path.Base(r.Name()); name != aloneScript && name != "first_day" && name != "many_starts" {
		r.T.Parallel()
	}
}

func (r results) Verbose() bool { return testing.Verbose() }
