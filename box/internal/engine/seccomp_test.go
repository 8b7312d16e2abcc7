//go:build linux && (amd64 || arm64)

package engine

import (
	"runtime"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"
)

// errnoOf makes a system call on a thread that has f, if any, and ends with it.
func errnoOf(t *testing.T, f filter, call [3]uintptr) unix.Errno {
	result := make(chan unix.Errno)
	go func() {
		runtime.LockOSThread()
		if f != nil {
			program := &unix.SockFprog{Len: uint16(len(f)), Filter: &f[0]} //nolint:gosec // It is short.
			_ = unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
			if _, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, 0, uintptr(unsafe.Pointer(program))); errno != 0 { //nolint:gosec // The call takes a pointer.
				t.Errorf("the kernel refuses the filter: %v", errno)
			}
		}
		_, _, errno := unix.Syscall6(call[0], call[1], call[2], 0, 0, 0, 0)
		result <- errno
	}()
	return <-result
}

// Each call has invalid arguments, so without the filter it fails in another way and does nothing.
func TestFilterInKernel(t *testing.T) {
	f, err := sandboxFilter()
	if err != nil {
		t.Fatal(err)
	}
	const invalid = 1<<31 - 1
	for name, tt := range map[string]struct {
		call [3]uintptr
		want unix.Errno // zero for a call that passes
	}{
		"keyctl":            {[3]uintptr{unix.SYS_KEYCTL, invalid}, unix.EPERM},
		"bpf":               {[3]uintptr{unix.SYS_BPF, invalid}, unix.EPERM},
		"mount":             {[3]uintptr{unix.SYS_MOUNT}, unix.EPERM},
		"perf":              {[3]uintptr{unix.SYS_PERF_EVENT_OPEN}, unix.EPERM},
		"userfaultfd":       {[3]uintptr{unix.SYS_USERFAULTFD, invalid}, unix.EPERM},
		"io_uring":          {[3]uintptr{unix.SYS_IO_URING_SETUP}, unix.ENOSYS},
		"clone3":            {[3]uintptr{unix.SYS_CLONE3}, unix.ENOSYS},
		"clone a namespace": {[3]uintptr{unix.SYS_CLONE, unix.CLONE_NEWUSER | unix.CLONE_SIGHAND}, unix.EPERM},
		"clone":             {[3]uintptr{unix.SYS_CLONE, unix.CLONE_SIGHAND}, 0},
		"unshare users":     {[3]uintptr{unix.SYS_UNSHARE, unix.CLONE_NEWUSER | 1}, unix.EPERM},
		"unshare":           {[3]uintptr{unix.SYS_UNSHARE, 1}, 0},
		"TIOCSTI":           {[3]uintptr{unix.SYS_IOCTL, invalid, unix.TIOCSTI}, unix.EPERM},
		"TIOCSTI, high bit": {[3]uintptr{unix.SYS_IOCTL, invalid, 1<<32 | unix.TIOCSTI}, unix.EPERM},
		"TIOCGWINSZ":        {[3]uintptr{unix.SYS_IOCTL, invalid, unix.TIOCGWINSZ}, 0},
		"vsock":             {[3]uintptr{unix.SYS_SOCKET, unix.AF_VSOCK, invalid}, unix.EAFNOSUPPORT},
		"inet":              {[3]uintptr{unix.SYS_SOCKET, unix.AF_INET, invalid}, 0},
		"ptrace":            {[3]uintptr{unix.SYS_PTRACE, invalid, invalid}, 0},
	} {
		t.Run(name, func(t *testing.T) {
			plain, want := errnoOf(t, nil, tt.call), tt.want
			if plain == want {
				t.Skip("this machine refuses it anyway")
			} else if want == 0 {
				want = plain
			}
			if got := errnoOf(t, f, tt.call); got != want {
				t.Errorf("got %v, want %v; without the filter it is %v", got, want, plain)
			}
		})
	}
}

// Go can't make another ABI's calls, so this interprets the filter.
func TestFilterRefusesOtherABIs(t *testing.T) {
	f, _ := sandboxFilter()
	for _, tt := range []struct{ arch, number, want uint32 }{
		{nativeArch, unix.SYS_GETPID, unix.SECCOMP_RET_ALLOW},
		{unix.AUDIT_ARCH_I386, unix.SYS_GETPID, unix.SECCOMP_RET_KILL_PROCESS},
		{unix.AUDIT_ARCH_ARM, unix.SYS_GETPID, unix.SECCOMP_RET_KILL_PROCESS},
		{nativeArch, 1<<30 | unix.SYS_GETPID, unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS)}, // x32
	} {
		var word uint32
		at := 0
		for ; f[at].Code != unix.BPF_RET; at++ {
			switch op := f[at]; {
			case op.Code == unix.BPF_LD|unix.BPF_ABS:
				word = map[uint32]uint32{callArch: tt.arch, callNumber: tt.number}[op.K]
			case op.Code == unix.BPF_JMP|unix.BPF_JEQ && word == op.K, op.Code == unix.BPF_JMP|unix.BPF_JGT && word > op.K:
				at += int(op.Jt)
			default:
				at += int(op.Jf)
			}
		}
		if f[at].K != tt.want {
			t.Errorf("call %#x of ABI %#x: got %#x, want %#x", tt.number, tt.arch, f[at].K, tt.want)
		}
	}
}
