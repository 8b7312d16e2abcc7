package image

import (
	"fmt"
	"slices"
	"strings"

	"github.com/distribution/reference"
)

// transports are the prefixes that make Podman read an image from the host's files. Some uses, such as
// "dir:x", are also well-formed image names. "docker" is not listed because "docker:27" is an image,
// and "docker://" is malformed anyway.
var transports = []string{
	"atomic", "containers-storage", "dir", "docker-archive", "docker-daemon",
	"oci", "oci-archive", "ostree", "sif", "tarball",
}

// Transport returns the prefix of ref that would make Podman read it from the host's files, or "".
func Transport(ref string) string {
	if prefix, _, ok := strings.Cut(ref, ":"); ok && slices.Contains(transports, prefix) {
		return prefix
	}
	return ""
}

// CheckRef returns an error unless ref has the form of an image's name or id.
func CheckRef(ref string) error {
	if prefix := Transport(ref); prefix != "" {
		return fmt.Errorf("invalid image %q: %s: is a transport, not part of a name", ref, prefix)
	}
	if _, err := reference.ParseAnyReference(ref); err != nil {
		return fmt.Errorf("invalid image %q: want a lower-case NAME[:TAG], NAME@DIGEST or id", ref)
	}
	return nil
}
