//go:build linux

package inside

// LookPath finds a program on the host's PATH, but never one that is in
// project, or that a box could have written.
var LookPath func(project, name string) (string, error)

// A NoImageError refuses a package or a bundle to a box that has the host's tools.
type NoImageError struct{ Err error }

func (e NoImageError) Error() string { return e.Err.Error() }
func (e NoImageError) Unwrap() error { return e.Err }
