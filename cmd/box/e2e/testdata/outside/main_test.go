// These tests use package box as another module does. See ./build.
package box_test

import (
	"os"
	"strings"
	"sync"
	"testing"

	"box/box"
)

func TestMain(m *testing.M) {
	if os.Getenv("FORGET_INIT") == "" {
		box.Init()
	}
	m.Run()
}

func open(t *testing.T, o box.Options) *box.Box {
	t.Helper()
	b, err := box.Open(t.Context(), o)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { check(t, b.Close()) })
	return b
}

func check(t *testing.T, err error) bool {
	t.Helper()
	if err != nil {
		t.Error(err)
	}
	return err == nil
}

func shell(script string) box.Command { return box.Command{Args: []string{"sh", "-c", script}} }

// output runs a command that must succeed.
func output(t *testing.T, b *box.Box, cmd box.Command) string {
	t.Helper()
	var out strings.Builder
	cmd.Stdout = &out
	if result, err := b.Run(t.Context(), cmd); err != nil || result.Status != 0 {
		t.Errorf("%q: %+v, %v: %s", cmd.Args, result, err, &out)
	}
	return out.String()
}

func together(n int, do func(i int)) {
	var all sync.WaitGroup
	for i := range n {
		all.Go(func() { do(i) })
	}
	all.Wait()
}
