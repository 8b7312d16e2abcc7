//go:build linux

package engine

import "golang.org/x/sys/unix"

const nativeArch = unix.AUDIT_ARCH_X86_64

var refusedOnArch = []uint32{
	unix.SYS_KEXEC_FILE_LOAD, unix.SYS_IOPL, unix.SYS_IOPERM, unix.SYS_MODIFY_LDT,
	unix.SYS_USELIB, unix.SYS_USTAT, unix.SYS_SYSFS,
}
