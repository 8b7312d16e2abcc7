//go:build linux

package sidecar

import (
	"encoding/json"
	"errors"
	"io"
	"net"
	"path/filepath"
	"syscall"
	"time"

	"box/box/internal/disk"
)

// DrainTime is how long the last bytes of a command that has ended have to get out.
const DrainTime = time.Second

// A portRequest opens a connection to portsSocket.
type portRequest struct {
	Port uint16
	// Share asks for the port to lead to the host's, until the client has finished sending.
	Share bool
}

type portAnswer struct {
	// Served means that the proxy listens on that port in the box.
	Served bool
	// Upstream means that on the host, it is the port of the upstream proxy.
	Upstream bool
	Errno    syscall.Errno
}

// ErrUpstream refuses a port that would lead a box around its allowlist.
var ErrUpstream = errors.New("it is the port of the proxy that box itself goes through")

// Share makes a port of the box's loopback lead to the same port of the
// host's, where it must be offered too, until stop is called.
func Share(dir string, port uint16) (stop func() error, err error) {
	conn, answer, err := askAbout(dir, portRequest{Port: port, Share: true})
	if err != nil {
		return nil, err
	}
	switch {
	case answer.Upstream:
		return nil, errors.Join(ErrUpstream, conn.Close())
	case !answer.Served:
		return nil, errors.Join(answer.Errno, conn.Close())
	}
	return func() error {
		// The proxy hangs up once the port is free and its connections are logged.
		_ = conn.SetDeadline(time.Now().Add(controlTimeout))
		_ = conn.CloseWrite()
		_, _ = io.Copy(io.Discard, conn)
		return conn.Close()
	}, nil
}

// Serves reports whether what listens on a port in the box is the proxy whose sockets are in dir.
func Serves(dir string, port uint16) (bool, error) {
	conn, answer, err := askAbout(dir, portRequest{Port: port})
	if err != nil {
		return false, err
	}
	return answer.Served, conn.Close()
}

func askAbout(dir string, request portRequest) (conn *net.UnixConn, answer portAnswer, err error) {
	if conn, err = disk.Dial(filepath.Join(dir, portsSocket)); err != nil {
		return nil, answer, err
	}
	_ = conn.SetDeadline(time.Now().Add(controlTimeout))
	if err = json.NewEncoder(conn).Encode(request); err == nil {
		err = json.NewDecoder(conn).Decode(&answer)
	}
	if err != nil {
		return nil, answer, errors.Join(err, conn.Close())
	}
	return conn, answer, nil
}
