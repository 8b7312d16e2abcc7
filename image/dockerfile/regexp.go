package dockerfile

import (
	"regexp"
	"sync"
)

// lazyRegexp keeps compiling out of the start of every box, most of which build nothing.
func lazyRegexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}
