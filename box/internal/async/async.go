// Package async waits for time to pass and for goroutines to end.
package async

import (
	"context"
	"sync"
	"time"
)

// Sleep waits for d, and reports false if ctx ended first.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

// Each calls do(0) to do(n-1) in parallel, and returns their errors in that order.
// The first call runs on the caller's goroutine, so it doesn't wait for a free core.
func Each(n int, do func(i int) error) []error {
	errs := make([]error, n)
	var wg sync.WaitGroup
	for i := 1; i < n; i++ {
		wg.Go(func() { errs[i] = do(i) })
	}
	if n > 0 {
		errs[0] = do(0)
	}
	wg.Wait()
	return errs
}
