//go:build linux

// Package worktree gives a box a private git directory, so that it can commit
// without seeing or writing the user's .git.
//
// The private directory borrows the host's objects read-only and gets a
// generated config. Both directories are untrusted: they are read through
// os.Root, regular files only and up to a size, and host git sees them only
// from a scratch directory with a config of our own.
//
// Work comes back as data: a pack that git checks in a quarantine, changes to
// the index, and refs that this package writes under git's own locks.
//
// It does not protect the project's files, new nested repositories among them,
// and a box can read every object of the host's repository, stashed ones included.
//
// It is a part of box, not of its promised API, and may change in any version.
package worktree
