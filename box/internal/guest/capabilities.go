//go:build linux

package guest

import "golang.org/x/sys/unix"

// capabilitiesOf returns the low and the high half of a process's sets. PID 0 is the calling thread.
func capabilitiesOf(pid int) (sets [2]unix.CapUserData, err error) {
	err = unix.Capget(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3, Pid: int32(pid)}, &sets[0]) //nolint:gosec // A PID is small.
	return sets, err
}

// heldCapabilities lists the guest's own. A box only ever gets some from the low half.
func heldCapabilities() (numbers []uintptr, err error) {
	sets, err := capabilitiesOf(0)
	for n := range uintptr(32) {
		if sets[0].Permitted&(1<<n) != 0 {
			numbers = append(numbers, n)
		}
	}
	return numbers, err
}

// withholdCapabilities keeps the programs that this thread starts from inheriting the guest's
// capabilities. The kernel clears the ambient set along with the inheritable one.
func withholdCapabilities() error {
	sets, err := capabilitiesOf(0)
	if err != nil || sets[0].Inheritable|sets[1].Inheritable == 0 {
		return err
	}
	sets[0].Inheritable, sets[1].Inheritable = 0, 0
	return unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &sets[0])
}
