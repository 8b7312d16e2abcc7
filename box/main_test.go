//go:build linux

package box

import (
	"flag"
	"testing"
)

// TestMain leaves out the examples, which would make boxes of this checkout.
// The script api.txtar runs them on each engine, in a project of their own.
func TestMain(m *testing.M) {
	flag.Parse()
	skip := flag.Lookup("test.skip").Value
	if also := skip.String(); also != "" {
		_ = skip.Set("^Example|" + also)
	} else {
		_ = skip.Set("^Example")
	}
	m.Run()
}
