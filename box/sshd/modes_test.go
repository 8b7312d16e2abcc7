//go:build linux

package sshd

import (
	"testing"

	"golang.org/x/crypto/ssh"
	"golang.org/x/sys/unix"
)

func TestParseModes(t *testing.T) {
	want := *parseModes(nil)
	if want.Cc[unix.VINTR] != 3 || want.Lflag&unix.ICANON == 0 || want.Iflag&unix.IUTF8 == 0 {
		t.Errorf("the defaults are %+v", want)
	}
	want.Cc[unix.VERASE], want.Cc[unix.VSUSP], want.Iflag = '\b', 0, want.Iflag&^unix.IXON|unix.IXANY
	got := parseModes([]byte{
		ssh.VERASE, 0, 0, 0, '\b', ssh.VSUSP, 0, 0, 0, 255, ssh.TTY_OP_ISPEED, 0, 0, 0x96, 0,
		ssh.IXON, 0, 0, 0, 0, ssh.IXANY, 0, 0, 0, 1,
		0, 0, 0, 0, 0, ssh.ECHO, 0, 0, 0, 0, ssh.ISIG,
	})
	if *got != want {
		t.Errorf("got %+v, want %+v", *got, want)
	}
}
