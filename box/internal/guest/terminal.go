//go:build linux

package guest

import (
	"errors"
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// openTerminal returns both ends of a new terminal, sized before anything runs on it.
func openTerminal(size *unix.Winsize) (outer, inner *os.File, err error) {
	outer, err = os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	if err != nil {
		return nil, nil, err
	}
	var number int
	control(outer, func(fd int) {
		number, err = unix.IoctlGetInt(fd, unix.TIOCGPTN)
		err = errors.Join(err, unix.IoctlSetPointerInt(fd, unix.TIOCSPTLCK, 0), unix.IoctlSetWinsize(fd, unix.TIOCSWINSZ, size))
		// Backspace should erase a character, not a byte.
		if modes, err := unix.IoctlGetTermios(fd, unix.TCGETS); err == nil {
			modes.Iflag |= unix.IUTF8
			_ = unix.IoctlSetTermios(fd, unix.TCSETS, modes)
		}
	})
	if err == nil {
		inner, err = os.OpenFile("/dev/pts/"+strconv.Itoa(number), os.O_RDWR|unix.O_NOCTTY, 0)
	}
	return outer, inner, err
}
