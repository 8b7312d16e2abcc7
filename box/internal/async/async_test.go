package async

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

func TestEachRunsAllAtOnceAndKeepsTheirOrder(t *testing.T) {
	var started sync.WaitGroup
	started.Add(3)
	errs := Each(3, func(i int) error {
		started.Done()
		started.Wait()
		return fmt.Errorf("%d", i)
	})
	if got := fmt.Sprint(errs, Each(0, nil)); got != "[0 1 2] []" {
		t.Errorf("got %s", got)
	}
}

func TestSleepEndsWithItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		if !Sleep(ctx, time.Second) || Sleep(ctx, time.Hour) {
			t.Error("want true exactly if the time passed first")
		}
	})
}
