//go:build linux

package sidecar

import (
	"bufio"
	"context"
	"crypto/rand"
	"io"
	"net"
	"path/filepath"

	"box/proxy"
	"box/proxy/relay"
)

// A question is one connection to a client's socket. The proxy sends a host and a
// newline. The client sends one byte for yes, or closes the connection for no.
const (
	questionPrefix = "ask-"
	maxQuestion    = 512
)

// OfferAnswers makes the proxy whose sockets are in dir call decide for each connection to an
// unlisted host. stop ends the offer, and refuses the connections that are still waiting.
func OfferAnswers(dir string, decide func(ctx context.Context, host string) bool) (stop func() error, err error) {
	return offer(filepath.Join(dir, questionPrefix+rand.Text()), func(ctx context.Context, conn *net.UnixConn) {
		line, err := bufio.NewReader(io.LimitReader(conn, maxQuestion)).ReadString('\n')
		if err != nil {
			return
		}
		// The proxy parses untrusted data from the box, so the host validates the name again.
		if rule, err := proxy.ParseRule(line); err == nil && rule.Name() != "" && decide(ctx, rule.String()) {
			_, _ = conn.Write([]byte{1})
		}
	})
}

// askIn returns a function that asks a client that offers answers in dir. With no such client, the
// answer is an immediate no.
func askIn(dir string) func(context.Context, proxy.Rule) bool {
	return func(ctx context.Context, host proxy.Rule) bool {
		conn, _ := findOffer(dir, questionPrefix)
		if conn == nil {
			return false
		}
		defer conn.Close()
		defer relay.CloseWhenDone(ctx, conn)()
		if _, err := io.WriteString(conn, host.String()+"\n"); err != nil {
			return false
		}
		_, err := io.ReadFull(conn, make([]byte, 1))
		return err == nil
	}
}
