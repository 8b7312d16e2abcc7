//go:build linux

package ports

import (
	"fmt"
	"net"
	"strings"
	"testing"
	"time"

	"box/box/internal/boxtest"
	"box/box/internal/report"
	"box/box/internal/sidecar"
)

func TestClientsShareAForwardedPort(t *testing.T) {
	target, _ := startBox(t)
	server, inBox := listenOnLoopback(t)
	wanted := []Port{{freePort(t), inBox}}
	var first, second string
	stopFirst := Forward(target, wanted, nil, boxtest.Listen(&first))
	stopSecond := Forward(target, wanted, nil, boxtest.Listen(&second))
	stopFirst()
	for deadline := time.Now().Add(time.Minute); !sidecar.Published(wanted[0].Host) && time.Now().Before(deadline); {
		time.Sleep(time.Millisecond)
	}
	client := connect(t, wanted[0].Host)
	conn, err := server.Accept()
	boxtest.Must(t, err)
	_, _ = client.Close(), conn.Close()
	stopSecond()
	if want := target.describe(wanted[0]) + "\n"; first != want || second != "" {
		t.Errorf("the clients said %q and %q, want %q once", first, second, want)
	}
	if _, err := net.Dial("tcp", fmt.Sprint("127.0.0.1:", wanted[0].Host)); err == nil {
		t.Error("the port is open after the last client")
	}
}

func TestForwardedPortGivesWay(t *testing.T) {
	target, own := startBox(t)
	_, busy := listenOnLoopback(t)
	var said [2]string
	for i := range said {
		Forward(target, []Port{{busy, 3000}}, nil, boxtest.Listen(&said[i]))()
	}
	if !strings.HasPrefix(said[0], fmt.Sprintf("port %d of this machine is not free, so port 3000 of shop-1 is at http://localhost:", busy)) || said[1] != said[0] {
		t.Errorf("box said %q, want the same free port twice", said)
	}

	port, refusal := Port{freePort(t), own}, ""
	defer Forward(target, []Port{port}, nil, report.Reporter{Notice: func(text string) { refusal = text }})()
	if !strings.Contains(refusal, "is not published") || !strings.Contains(refusal, "box's own") || sidecar.Published(port.Host) {
		t.Errorf("for the proxy's port, box said %q", refusal)
	}
}
