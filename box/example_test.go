//go:build linux

package box_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"strings"
	"sync"
	"time"

	"box/box"
)

// A throwaway box for the current folder's project. The program has called [box.Init].
func Example() {
	ctx := context.Background()
	b, err := box.Open(ctx, box.Options{Remove: true, Settings: box.Settings{Network: box.NetworkLocked}})
	if err != nil {
		log.Fatal(err)
	}
	defer b.Close()

	result, err := b.Run(ctx, box.Command{
		Args:   []string{"tr", "a-z", "A-Z"},
		Stdin:  strings.NewReader("hello\n"),
		Stdout: os.Stdout,
	})
	fmt.Println(result.Status, err)
	// Output:
	// HELLO
	// 0 <nil>
}

// A command that fails or runs out of time is a result, not an error.
func ExampleBox_Run() {
	ctx := context.Background()
	b, err := box.Open(ctx, box.Options{Remove: true})
	if err != nil {
		log.Fatal(err)
	}
	defer b.Close()

	result, err := b.Run(ctx, box.Command{Args: []string{"sleep", "600"}, Timeout: 100 * time.Millisecond})
	fmt.Println(result.Status == box.StatusTimeout, result.Cause, err)
	// Output: true timed out after 100ms <nil>
}

// Boxes with worktrees work side by side, and leave the project's folder alone.
func ExampleDiff() {
	ctx := context.Background()
	attempt := func(file string) (box.Changes, error) {
		b, err := box.Open(ctx, box.Options{Worktree: true})
		if err != nil {
			return box.Changes{}, err
		}
		_, runErr := b.Run(ctx, box.Command{Args: []string{"touch", file}})
		closeErr := b.Close()
		changes, err := box.Diff(ctx, b.Name(), box.Reporter{})
		return changes, errors.Join(runErr, closeErr, err, box.Remove(ctx, b.Name(), true, box.Reporter{}))
	}

	var attempts sync.WaitGroup
	for _, file := range []string{"one.txt", "two.txt"} {
		attempts.Go(func() {
			changes, err := attempt(file)
			if err != nil {
				log.Fatal(err)
			}
			for _, f := range changes.Files {
				fmt.Println(f.Status, f.Path)
			}
		})
	}
	attempts.Wait()
	// Unordered output:
	// added one.txt
	// added two.txt
}

// A box that holds work is not removed until that is merged.
func ExampleMerge() {
	ctx := context.Background()
	b, err := box.Open(ctx, box.Options{Worktree: true})
	if err != nil {
		log.Fatal(err)
	}
	_, err = b.Run(ctx, box.Command{Args: []string{"touch", "NOTES"}})
	if err := errors.Join(err, b.Close()); err != nil {
		log.Fatal(err)
	}

	fmt.Println(errors.Is(box.Remove(ctx, b.Name(), false, box.Reporter{}), box.ErrHasWork))
	fmt.Println(box.Merge(ctx, b.Name(), box.MergeOptions{Message: "Add notes"}))
	fmt.Println(box.Remove(ctx, b.Name(), false, box.Reporter{}))
	// Output:
	// true
	// 1 <nil>
	// <nil>
}
