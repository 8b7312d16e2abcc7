//go:build linux

package engine

import "golang.org/x/sys/unix"

const nativeArch = unix.AUDIT_ARCH_AARCH64

var refusedOnArch = []uint32{unix.SYS_KEXEC_FILE_LOAD}
