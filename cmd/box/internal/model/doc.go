//go:build linux

// Package model tests that box loses no work. An episode is a seeded, random
// sequence of a user's git and box commands, some in parallel and some killed,
// run with real git and the real box binary.
//
// Each edit and each commit message holds a token that is written only once.
// After every step, each token that was ever saved must still be in the project
// or in a box that exists: in a file, in the index, or reachable from a ref.
// Reflogs, dangling objects, box's pins and what box keeps of removed boxes do
// not count.
//
// A token is excused only if the user discarded it. The model does not predict
// that. It looks just before and just after each of the user's commands, while
// box waits, and excuses what left the side where the command ran. So nothing
// that box does before or after a command is ever excused. The exceptions are
// box undo and box rm --force, whose purpose is to discard.
//
// A busy box exchanges git's state with the host at any moment. The model holds
// the boxes' locks while it looks, and while a command that may discard runs.
// Commands that run in parallel race with the exchange.
//
// The package uses none of box's code. It knows only where a box keeps its
// files, its git directory and its lock.
package model
