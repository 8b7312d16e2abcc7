package feature

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"net/url"
	"path"
	"regexp"
	"strings"
	"sync"
)

type kind int

const (
	local kind = iota + 1
	registry
	tarball
	bundle
)

// A ref is a parsed reference.
type ref struct {
	kind        kind
	host        string // with its port, if one was written
	name        string // without a version: host/repository, a URL, ./folder or a bundle's name
	tag, digest string // exactly one is set for a Feature in a registry
}

const (
	hostPattern    = `(?:[a-z0-9](?:[a-z0-9.-]*[a-z0-9])?|\[[0-9a-f:.]+\])(?::[0-9]{1,5})?`
	segmentPattern = `[a-z0-9]+(?:[._-]+[a-z0-9]+)*`
	digestPattern  = `sha256:[0-9a-f]{64}`
)

var (
	hostSyntax     = lazyFullMatch(hostPattern)
	digestSyntax   = lazyFullMatch(digestPattern)
	registrySyntax = lazyFullMatch(`(` + hostPattern + `)((?:/` + segmentPattern + `)+)(?::(\w[\w.-]*))?(?:@(` + digestPattern + `))?`)
)

// lazyFullMatch returns a regexp that must match a whole string. It is compiled on first use, because
// most runs of box never need it.
func lazyFullMatch(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?:` + pattern + `)$`) })
}

// Host returns the host, and port if any, from which a Feature is downloaded.
// It is empty for a local Feature, and for a reference that Resolve refuses.
func Host(reference string) string {
	r, _ := parseRef(reference)
	return r.host
}

func parseRef(text string) (ref, error) {
	lower := strings.ToLower(text)
	switch {
	case isLocal(text):
		return ref{kind: local, name: "./" + path.Clean(text)}, nil
	case strings.HasPrefix(lower, "https://"):
		if u, err := url.Parse(text); err == nil && u.User == nil && hostSyntax().MatchString(strings.ToLower(u.Host)) {
			u.Host = strings.ToLower(u.Host)
			return ref{kind: tarball, host: u.Host, name: u.String()}, nil
		}
	default:
		// A first part with no dot or port is the old GitHub form OWNER/REPO/NAME, which the
		// specification dropped.
		if m := registrySyntax().FindStringSubmatch(lower); m != nil && (strings.ContainsAny(m[1], ".:") || m[1] == "localhost") {
			r := ref{kind: registry, host: m[1], name: m[1] + m[2], digest: m[4]}
			if r.digest == "" {
				r.tag = cmp.Or(m[3], "latest")
			}
			return r, nil
		}
	}
	return ref{}, problem("write REGISTRY/NAMESPACE/NAME:VERSION, ./FOLDER, or an https:// URL without a password",
		"this is not a reference to a Feature")
}

func isLocal(text string) bool {
	return strings.HasPrefix(text, "./") || strings.HasPrefix(text, "../")
}

// pinned returns the reference to one digest of the same Feature.
func (r ref) pinned(digest string) ref {
	r.tag, r.digest = "", digest
	return r
}

// String returns the canonical form of the reference.
func (r ref) String() string {
	switch {
	case r.kind == bundle:
		return "bundle:" + r.name
	case r.digest != "":
		return r.name + "@" + r.digest
	case r.tag != "":
		return r.name + ":" + r.tag
	}
	return r.name
}

// nameOf returns the name of the Feature in an installsAfter or overrideFeatureInstallOrder entry.
func nameOf(text string) string {
	if !strings.Contains(text, "/") {
		text = officialPrefix + text
	}
	r, _ := parseRef(text)
	return r.name
}

func digestOf(data []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(data)) }
