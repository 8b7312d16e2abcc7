//go:build linux

// Package feature fetches and orders Dev Container Features and bundles, and
// writes the build context that puts them and system packages on an image.
//
// References, archives and local folders are untrusted. Nothing is unpacked or
// run on the host: a Feature is read into memory, within fixed limits, and
// reaches the engine as plain files. Downloads are anonymous, start only at a
// host that the caller permits, and go on from there only to public addresses.
//
// A Feature's install.sh runs as root and can do anything to the image. Keeping
// it off the network is the job of whoever runs the build.
package feature

import "fmt"

// A fixable error knows what the user can do next.
type fixable struct {
	error
	fix string
}

func (e fixable) Hint() string  { return e.fix }
func (e fixable) Unwrap() error { return e.error }

func problem(fix, format string, args ...any) error {
	return fixable{fmt.Errorf(format, args...), fix}
}
