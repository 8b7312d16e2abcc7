//go:build linux

package e2e

import (
	"net/http"

	"github.com/rogpeppe/go-internal/testscript"
)

// redirect HOST URL makes a fixture host send every request on to URL.
func (s *script) redirect(_ *testscript.TestScript, _ bool, args []string) {
	s.fixtures.sites.Store(args[0], http.RedirectHandler(args[1], http.StatusFound))
}
