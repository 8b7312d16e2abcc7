package proxy

import (
	"regexp"
	"sync"
)

// lazyRegexp compiles pattern on first use. Most processes never need it.
func lazyRegexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}
