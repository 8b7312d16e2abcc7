//go:build linux

// Package sudo is the sudo of a box that has root.
//
// No program in a box can gain privileges, so [Run] only connects to the guest. The guest hands
// each connection, unread, to a new [Monitor] that has root's capabilities. The monitor starts the
// command on the caller's own files, and reports how it ended.
//
// There is no password and no policy: every program of the user's in such a box can be root. The
// box's walls are what limits root.
package sudo

import (
	"encoding/json"
	"errors"
	"net"
	"os"
	"strings"
	"syscall"
)

// A request is the client's first message. Each later one is a signal's number.
type request struct {
	// Dir, Args and Env are bytes, because JSON would alter a string that is not UTF-8.
	Dir       []byte
	Args, Env [][]byte
	// Login makes the first argument start with a dash, which tells a shell to read the profile.
	Login bool
	User  syscall.Credential
	Umask int
	// Terminal means that stdin is a new terminal, which the command is to control.
	Terminal bool
	// Background means that the client doesn't wait for the command.
	Background bool
}

// The monitor answers with a [syscall.WaitStatus] when the command ends, and each time that it
// stops on a terminal of its own.

// send passes the three standard files, and then r.
func (r request) send(conn *net.UnixConn, files [3]int) error {
	if _, _, err := conn.WriteMsgUnix([]byte{0}, syscall.UnixRights(files[:]...), nil); err != nil {
		return err
	}
	return json.NewEncoder(conn).Encode(r)
}

func receiveFiles(conn *net.UnixConn) (files []*os.File, err error) {
	control := make([]byte, syscall.CmsgSpace(3*4))
	_, n, _, _, err := conn.ReadMsgUnix(make([]byte, 1), control)
	if err != nil {
		return nil, err
	}
	if messages, _ := syscall.ParseSocketControlMessage(control[:n]); len(messages) == 1 {
		numbers, _ := syscall.ParseUnixRights(&messages[0])
		for _, fd := range numbers {
			files = append(files, os.NewFile(uintptr(fd), ""))
		}
	}
	if len(files) != 3 {
		return nil, errors.New("the request lacks its files")
	}
	return files, nil
}

func convert[To, From string | []byte](list []From) []To {
	converted := make([]To, len(list))
	for i, item := range list {
		converted[i] = To(item)
	}
	return converted
}

func isAssignment(word string) bool {
	name, _, ok := strings.Cut(word, "=")
	return ok && name != "" && !strings.ContainsAny(name, "/ ")
}
