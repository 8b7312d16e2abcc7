//go:build linux && !amd64 && !arm64

package engine

// nativeArch is zero on architectures that have no seccomp filter, where bubblewrap can't be used.
const nativeArch = 0

var refusedOnArch []uint32
