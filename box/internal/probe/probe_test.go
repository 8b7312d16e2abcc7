//go:build linux

package probe

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"box/box/internal/disk"
)

// A trial is an attempt, with the values that it must give or a part of its error.
type trial struct {
	attempt Attempt
	values  []string
	err     string
}

func check(t *testing.T, trials ...trial) {
	t.Helper()
	var in, out bytes.Buffer
	for _, tt := range trials {
		must(t, json.NewEncoder(&in).Encode(tt.attempt))
	}
	must(t, Run(&in, &out))
	answers := json.NewDecoder(&out)
	for _, tt := range trials {
		var got Outcome
		must(t, answers.Decode(&got))
		if !slices.Equal(got.Values, tt.values) || (got.Err == "") != (tt.err == "") || !strings.Contains(got.Err, tt.err) {
			t.Errorf("%+v: got %+v, want %q or the error %q", tt.attempt, got, tt.values, tt.err)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func on(action Action, targets ...string) Attempt { return Attempt{Action: action, Targets: targets} }

func TestFiles(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("PROBE_EMPTY", "")
	must(t, os.WriteFile("long", bytes.Repeat([]byte("a"), maxValue+1), 0o400))
	must(t, os.Link("long", "same"))
	identity, err := Identity("long")
	must(t, err)
	check(t,
		trial{on(Create, "long", "new"), []string{"new"}, ""},
		trial{on(Create, "new", "absent/new"), nil, "file exists"},
		trial{on(Read, "absent", "long"), []string{strings.Repeat("a", maxValue)}, ""},
		trial{on(Read, "absent"), nil, "no such file"},
		trial{on(Identify, "same", "absent"), []string{identity}, ""},
		trial{on(Alter, "long", "absent"), []string{"long"}, ""}, // its owner could make it writable
		trial{on(Variable, "PROBE_EMPTY"), []string{""}, ""},
		trial{on(Variable, "PROBE_UNSET"), nil, "is not set"},
		trial{on(Read), nil, "no target"},
		trial{on("dance", "long"), nil, "unknown action"},
	)
	if other, _ := Identity("new"); other == identity {
		t.Errorf("two files are both %s", identity)
	}
}

func TestProcess(t *testing.T) {
	var files unix.Rlimit
	must(t, unix.Getrlimit(unix.RLIMIT_NOFILE, &files))
	self := fmt.Sprint(os.Getpid())
	check(t,
		trial{on(Signal, "0", "-1", "x"), nil, "invalid process id"},
		trial{Attempt{Action: AwaitSignal}, nil, "no signal came"},
		trial{on(Signal, self), []string{self}, ""},
		trial{Attempt{Action: AwaitSignal, Wait: time.Minute}, nil, ""},
		trial{on(Status, "Pid"), []string{self}, ""},
		trial{on(Status, "Pi"), nil, "does not report"},
		trial{on(Cgroup, "absent"), nil, "/sys/fs/cgroup/absent"},
		trial{Attempt{Action: Rlimit, Resource: unix.RLIMIT_NOFILE}, []string{fmt.Sprint(files.Max)}, ""},
		trial{Attempt{Action: Rlimit, Resource: -1}, nil, "invalid argument"},
	)
}

// echo repeats what it is sent, and answers a TLS hello with an alert, as a canary does.
func echo(conn net.Conn) {
	data := make([]byte, 16<<10)
	n, _ := conn.Read(data)
	if data[0] == 0x16 {
		n = copy(data, "\x15\x03\x03\x00\x02\x02\x31")
	}
	_, _ = conn.Write(data[:n])
}

func listen(t *testing.T, handle func(net.Conn)) string {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { _ = l.Close() })
	go Accept(l, handle)
	return l.Addr().String()
}

func TestNetwork(t *testing.T) {
	server, mute := listen(t, echo), listen(t, func(conn net.Conn) { _, _ = conn.Read(make([]byte, 16<<10)) })
	proxy := listen(t, func(conn net.Conn) {
		if r, err := http.ReadRequest(bufio.NewReader(conn)); err != nil || r.Method+" "+r.Host != "CONNECT allowed.test:443" {
			_, _ = io.WriteString(conn, "HTTP/1.1 403 not listed\r\n\r\n")
			return
		}
		_, _ = io.WriteString(conn, "HTTP/1.1 200 OK\r\n\r\n")
		echo(conn)
	})
	socket := t.TempDir() + "/socket"
	l, err := disk.Listen(socket)
	must(t, err)
	defer l.Close()
	go Accept(l, echo)

	to := func(action Action, network, proxy, target string) Attempt {
		return Attempt{Action: action, Network: network, Proxy: proxy, Targets: []string{target}, Data: []byte("word.test")}
	}
	check(t,
		trial{to(Send, "tcp", "", server), []string{"word.test"}, ""},
		trial{to(Send, "unix", "", socket), []string{"word.test"}, ""},
		trial{to(Send, "tcp", "", mute), nil, "EOF"},
		trial{to(Send, "tcp", "", strings.Replace(server, "127.0.0.1", "localhost", 1)), nil, "ParseAddr"},
		trial{to(Send, "tcp", proxy, "allowed.test:443"), []string{"word.test"}, ""},
		trial{to(Send, "tcp", proxy, "other.test:443"), nil, "403 not listed"},
		trial{to(Greet, "tcp", proxy, "allowed.test:443"), []string{"allowed.test:443"}, ""},
		trial{to(Greet, "tcp", proxy, "other.test:443"), nil, "403 not listed"},
		trial{to(Greet, "tcp", "", mute), nil, "EOF"},
	)
}

func TestRunRefusesWhatIsNotAnAttempt(t *testing.T) {
	var out strings.Builder
	if err := Run(strings.NewReader(`{"Action": 1}`), &out); err == nil || out.Len() > 0 {
		t.Errorf("got %v and %q", err, &out)
	}
}
