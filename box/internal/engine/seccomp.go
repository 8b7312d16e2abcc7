//go:build linux

package engine

import (
	"encoding/binary"
	"fmt"
	"runtime"
	"slices"

	"golang.org/x/sys/unix"
)

// Offsets in the kernel's seccomp_data. The argument offsets are of the low 32 bits. The kernel
// ignores the high bits, so a filter that compared them could be bypassed.
const (
	callNumber     = 0
	callArch       = 4
	firstArgument  = 16
	secondArgument = 24
)

const newNamespaces = unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWNET |
	unix.CLONE_NEWIPC | unix.CLONE_NEWUTS | unix.CLONE_NEWCGROUP

// A filter is a classic BPF program, or a part of one.
type filter []unix.SockFilter

// sandboxFilter returns the seccomp filter. It blocks the parts of the kernel that namespaces don't
// isolate, and those with a history of escapes. ptrace is allowed: the guest uses it to set
// rlimits, and it reaches only the sandbox's own processes.
func sandboxFilter() (filter, error) {
	if nativeArch == 0 {
		return nil, fmt.Errorf("box has no seccomp filter for %s", runtime.GOARCH)
	}
	allow := verdict(unix.SECCOMP_RET_ALLOW)
	f := slices.Concat(
		// Another ABI numbers its system calls differently, so the rules below wouldn't apply to
		// it.
		load(callArch), unless(unix.BPF_JEQ, nativeArch, verdict(unix.SECCOMP_RET_KILL_PROCESS)),
		// This covers x32, and calls that are newer than these rules.
		load(callNumber), when(unix.BPF_JGT, newestCall, fail(unix.ENOSYS)),
	)
	for _, call := range refusedCalls {
		f = append(f, when(unix.BPF_JEQ, call, fail(unix.EPERM))...)
	}
	for _, call := range absentCalls {
		f = append(f, when(unix.BPF_JEQ, call, fail(unix.ENOSYS))...)
	}
	noNamespaces := slices.Concat(load(firstArgument), when(unix.BPF_JSET, newNamespaces, fail(unix.EPERM)), allow)
	noTyping := slices.Concat(load(secondArgument),
		when(unix.BPF_JEQ, unix.TIOCSTI, fail(unix.EPERM)), when(unix.BPF_JEQ, unix.TIOCLINUX, fail(unix.EPERM)), allow)
	// Some socket families, like vsock, reach outside a network namespace.
	plainSockets := load(firstArgument)
	for _, family := range []uint32{unix.AF_UNIX, unix.AF_INET, unix.AF_INET6, unix.AF_NETLINK} {
		plainSockets = append(plainSockets, when(unix.BPF_JEQ, family, allow)...)
	}
	plainSockets = append(plainSockets, fail(unix.EAFNOSUPPORT)...)
	return slices.Concat(f,
		when(unix.BPF_JEQ, unix.SYS_CLONE, noNamespaces), when(unix.BPF_JEQ, unix.SYS_UNSHARE, noNamespaces),
		when(unix.BPF_JEQ, unix.SYS_IOCTL, noTyping),
		when(unix.BPF_JEQ, unix.SYS_SOCKET, plainSockets), when(unix.BPF_JEQ, unix.SYS_SOCKETPAIR, plainSockets),
		allow,
	), nil
}

func (f filter) bytes() []byte {
	program, _ := binary.Append(nil, binary.NativeEndian, f) // fails only for a type with no fixed size
	return program
}

func load(offset uint32) filter {
	return filter{{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}}
}

func verdict(action uint32) filter { return filter{{Code: unix.BPF_RET | unix.BPF_K, K: action}} }

func fail(errno unix.Errno) filter { return verdict(unix.SECCOMP_RET_ERRNO | uint32(errno)) } //nolint:gosec // An errno is small.

// when returns code that runs then if the loaded word passes the test. then must end in a verdict.
func when(test uint16, value uint32, then filter) filter {
	return append(filter{{Code: unix.BPF_JMP | test | unix.BPF_K, K: value, Jf: uint8(len(then))}}, then...) //nolint:gosec // Each part is a few instructions.
}

func unless(test uint16, value uint32, then filter) filter {
	f := when(test, value, then)
	f[0].Jt, f[0].Jf = f[0].Jf, 0
	return f
}
