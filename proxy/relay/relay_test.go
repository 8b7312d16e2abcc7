package relay

import (
	"context"
	"errors"
	"io"
	"net"
	"slices"
	"testing"
	"testing/synctest"
)

// pair returns the two ends of a TCP connection on loopback.
func pair(t *testing.T) (near, far *net.TCPConn) {
	t.Helper()
	l, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	defer l.Close()
	if near, err = net.DialTCP("tcp4", nil, l.Addr().(*net.TCPAddr)); err == nil {
		far, err = l.AcceptTCP()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = near.Close(), far.Close() })
	return near, far
}

// joined returns a client and a server with Join between them. done is closed when it returns.
func joined(ctx context.Context, t *testing.T, up Copy) (client, server *net.TCPConn, done chan struct{}) {
	client, fromClient := pair(t)
	toServer, server := pair(t)
	done = make(chan struct{})
	go func() {
		defer close(done)
		Join(ctx, fromClient, toServer, up, Strict)
	}()
	return client, server, done
}

func TestJoinPassesOnEachHalfClose(t *testing.T) {
	client, server, done := joined(t.Context(), t, Strict)
	for _, step := range []struct {
		from, to *net.TCPConn
		text     string
	}{{client, server, "question"}, {server, client, "answer"}} {
		_, _ = io.WriteString(step.from, step.text)
		_ = step.from.CloseWrite()
		if got, err := io.ReadAll(step.to); string(got) != step.text || err != nil {
			t.Errorf("got %q, %v; want %q", got, err, step.text)
		}
	}
	<-done
}

// broken is a writer that takes nothing.
type broken struct{}

func (broken) Write([]byte) (int, error) { return 0, io.ErrClosedPipe }

func TestAnswerAfterAFailedUpload(t *testing.T) {
	for want, up := range map[string]Copy{"answer": Lenient, "": Strict} {
		client, server, done := joined(t.Context(), t, func(_ io.Writer, src io.Reader) error { return up(broken{}, src) })
		_, _ = io.WriteString(client, "question")
		_, _ = io.Copy(io.Discard, server)
		_, _ = io.WriteString(server, "answer")
		_ = server.Close()
		if got, _ := io.ReadAll(client); string(got) != want {
			t.Errorf("the client got %q, want %q", got, want)
		}
		<-done
	}
}

func TestCancelClosesBothSides(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	client, server, done := joined(ctx, t, Lenient)
	cancel()
	<-done
	for _, conn := range []net.Conn{client, server} {
		if _, err := conn.Read(make([]byte, 1)); !errors.Is(err, io.EOF) {
			t.Errorf("a read gave %v", err)
		}
	}
}

func TestAcceptedOutlastsAFailure(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		results := []error{nil, errors.New("too many open files"), nil, net.ErrClosed, nil}
		got := slices.Collect(Accepted(func() (net.Conn, error) {
			err := results[0]
			results = results[1:]
			return nil, err
		}))
		if len(got) != 2 || len(results) != 1 {
			t.Errorf("got %d connections, with %d calls left", len(got), len(results))
		}
	})
}
