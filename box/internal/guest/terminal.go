//go:build linux

package guest

import (
	"errors"
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// terminalSetup is what a client has asked of a command's terminal.
type terminalSetup struct {
	size *unix.Winsize
	// modes is nil for the default modes.
	modes *unix.Termios
	// shared is nil if the terminal is the command's stdin and stdout.
	shared *sharedStreams
}

// openTerminal creates and configures a pty. outer is its master side, and inner its slave side.
func openTerminal(setup terminalSetup) (outer, inner *os.File, err error) {
	outer, err = os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	if err != nil {
		return nil, nil, err
	}
	var number int
	control(outer, func(fd int) {
		number, err = unix.IoctlGetInt(fd, unix.TIOCGPTN)
		err = errors.Join(err, unix.IoctlSetPointerInt(fd, unix.TIOCSPTLCK, 0), unix.IoctlSetWinsize(fd, unix.TIOCSWINSZ, setup.size))
		if modes, err := unix.IoctlGetTermios(fd, unix.TCGETS); err == nil {
			modes.Iflag |= unix.IUTF8 // backspace should erase a character, not a byte
			if want := setup.modes; want != nil {
				modes.Iflag, modes.Oflag, modes.Lflag, modes.Cc = want.Iflag, want.Oflag, want.Lflag&^unix.EXTPROC, want.Cc
			}
			_ = unix.IoctlSetTermios(fd, unix.TCSETS, modes)
		}
	})
	if err == nil {
		inner, err = openInner("/dev/pts/" + strconv.Itoa(number))
	}
	return outer, inner, err
}

func openInner(path string) (*os.File, error) { return os.OpenFile(path, os.O_RDWR|unix.O_NOCTTY, 0) }
