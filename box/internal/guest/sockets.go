//go:build linux

package guest

import (
	"os"
	"strconv"
	"strings"
)

// The states of a tcpSocket, as the kernel writes them.
const (
	established = "01"
	listening   = "0A"
)

// A tcpSocket is one of the box's network, whichever container it belongs to.
type tcpSocket struct {
	// link is what a descriptor of the socket leads to in /proc/PID/fd.
	link, state   string
	port, farPort uint16
}

func tcpSockets() []tcpSocket {
	v4, _ := os.ReadFile("/proc/net/tcp")
	v6, _ := os.ReadFile("/proc/net/tcp6")
	return parseSockets(string(v4) + string(v6))
}

func parseSockets(table string) (all []tcpSocket) {
	const local, remote, state, inode = 1, 2, 3, 9
	port := func(address string) uint16 {
		_, hex, _ := strings.Cut(address, ":")
		n, _ := strconv.ParseUint(hex, 16, 16)
		return uint16(n)
	}
	for line := range strings.Lines(table) {
		if fields := strings.Fields(line); len(fields) > inode && port(fields[local]) != 0 {
			all = append(all, tcpSocket{"socket:[" + fields[inode] + "]", fields[state], port(fields[local]), port(fields[remote])})
		}
	}
	return all
}
