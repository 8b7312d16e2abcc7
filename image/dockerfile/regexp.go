package dockerfile

import (
	"regexp"
	"sync"
)

// lazyRegexp compiles pattern on first use. Most runs of box build nothing, and never need it.
func lazyRegexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}
