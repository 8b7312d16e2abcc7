//go:build linux

// Package filter deals with git's clean and smudge filters without running any
// program that git's config names.
//
// It implements one filter itself, Git LFS, without the network. Every other
// filter is opaque: box can't tell what it would make of a file. [Serve] stands
// in for those with [Pairs] that the host's git has already matched, and
// [Screen] finds the content that has bypassed them.
//
// It guards paths, not contents: a box can still copy a file that it can read
// to a path that no filter covers.
//
// It is a part of box, not of its promised API, and may change in any version.
package filter
