//go:build linux && !amd64 && !arm64

package engine

// nativeArch is zero where there is no filter, and so no bubblewrap.
const nativeArch = 0

var refusedOnArch []uint32
