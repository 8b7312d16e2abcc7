package proxy

import (
	"regexp"
	"sync"
)

// lazyRegexp compiles on first use, which most processes never come to.
func lazyRegexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}
