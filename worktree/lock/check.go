//go:build linux

package lock

import (
	"bytes"
	"fmt"
	"os"
	"runtime"
	"sync"
	"testing"
)

// CheckVariable turns the check of the order on in a program that tests run.
// In a test binary it is always on.
const CheckVariable = "BOX_CHECK_LOCKS"

var checking = testing.Testing() || os.Getenv(CheckVariable) != ""

// owners maps each held *Lock to the goroutine that took it, while checking is on.
var owners sync.Map

// goroutine returns the calling goroutine's number. A context could carry the
// held locks instead, but a caller that passed on the wrong one would escape the check.
func goroutine() string {
	stack := make([]byte, 64)
	return string(bytes.Fields(stack[:runtime.Stack(stack, false)])[1])
}

// checkOrder panics if the caller holds a lock that must come after kind. It
// does so whether or not the lock is free, and no caller can ignore a panic.
func checkOrder(kind Kind, path string) {
	if !checking {
		return
	}
	self := goroutine()
	for key, owner := range owners.Range {
		if held := key.(*Lock); owner == self && held.kind >= kind {
			panic(fmt.Sprintf("wrong lock order: taking the lock on %s (%s) while holding the one on %s (%s)", kind, path, held.kind, held.file.Name()))
		}
	}
}

func (l *Lock) noteOwner() {
	if checking {
		owners.Store(l, goroutine())
	}
}

// HandOver tells the check of the order that another goroutine now holds the
// lock, and will close it without waiting for anything that the caller does.
func (l *Lock) HandOver() { owners.Delete(l) }
