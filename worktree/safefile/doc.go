// Package safefile holds the operations on files that a box or a stranger may have
// prepared: reading with a bound, replacing atomically, and following symlinks one at a
// time. A named pipe, a device, a folder, a broken link or a huge file gives an error,
// and never a hang or a crash.
//
// It is for box's own packages. Locks are in package lock.
package safefile
