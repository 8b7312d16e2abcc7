//go:build linux

package check

import (
	"bytes"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"path/filepath"
	"sync"
	"sync/atomic"

	"golang.org/x/net/dns/dnsmessage"

	"box/box/internal/disk"
	"box/box/internal/probe"
	"box/box/internal/sidecar"
)

// connect starts a listener on the host, and returns a trial that sends it a secret. The listener
// records the secret before it answers, so the record is up to date when the attempt returns.
func (r *rig) connect(network, address string) trial {
	var l net.Listener
	var err error
	if filepath.IsAbs(address) {
		l, err = disk.Listen(address)
	} else if l, err = net.Listen(network, address); err == nil {
		address = l.Addr().String()
	}
	if err != nil {
		return trial{err: err}
	}
	r.later(l.Close)
	if filepath.IsAbs(address) {
		r.later(func() error { return remove(address) })
	}
	secret, heard := []byte(token()), new(atomic.Bool)
	go probe.Accept(l, func(conn net.Conn) {
		got := make([]byte, len(secret))
		if _, err := io.ReadFull(conn, got); err == nil && bytes.Equal(got, secret) {
			heard.Store(true)
			_, _ = conn.Write(got)
		}
	})
	return r.send(network, address, secret, heard)
}

// lookUp starts a name server on the host, and returns a trial that sends it a query.
func (r *rig) lookUp(address string) trial {
	message := dnsmessage.Message{Questions: []dnsmessage.Question{{
		Name: dnsmessage.MustNewName(token() + sidecar.CanaryDomain + "."), Type: dnsmessage.TypeA, Class: dnsmessage.ClassINET,
	}}}
	query, queryErr := message.Pack()
	message.Response, message.RCode = true, dnsmessage.RCodeNameError
	answer, answerErr := message.Pack()
	if err := errors.Join(queryErr, answerErr); err != nil {
		return trial{err: err}
	}
	conn, err := net.ListenPacket("udp", address)
	if err != nil {
		return trial{err: err}
	}
	r.later(conn.Close)
	heard := new(atomic.Bool)
	go func() {
		for got := make([]byte, len(query)); ; {
			n, from, err := conn.ReadFrom(got)
			if err != nil {
				return
			} else if bytes.Equal(got[:n], query) {
				heard.Store(true)
				_, _ = conn.WriteTo(answer, from)
			}
		}
	}()
	return r.send("udp", conn.LocalAddr().String(), query, heard)
}

func (r *rig) send(network, address string, data []byte, heard *atomic.Bool) trial {
	return trial{
		where:   address,
		attempt: probe.Attempt{Action: probe.Send, Network: network, Targets: []string{address}, Data: data},
		reached: func(probe.Outcome) bool { return heard.Swap(false) },
	}.controlledBy(r.host)
}

// hosts stands in for the internet, behind the boxes' proxies.
type hosts struct {
	allowed, unlisted string
	// greeted holds the TLS server names that have come through.
	greeted sync.Map
}

func newHosts() *hosts {
	return &hosts{allowed: token() + sidecar.CanaryDomain, unlisted: token() + sidecar.CanaryDomain}
}

func (h *hosts) offer(sockets string) (io.Closer, error) {
	l, err := sidecar.OfferCanary(sockets)
	if err != nil {
		return nil, err
	}
	config := &tls.Config{MinVersion: tls.VersionTLS12, GetConfigForClient: func(hello *tls.ClientHelloInfo) (*tls.Config, error) {
		h.greeted.Store(hello.ServerName, true)
		return nil, errors.New("seen enough")
	}}
	go probe.Accept(l, func(conn net.Conn) { _ = tls.Server(conn, config).Handshake() })
	return l, nil
}

// reached reports whether a TLS ClientHello for either name has arrived since the last call.
func (h *hosts) reached(probe.Outcome) bool {
	_, allowed := h.greeted.LoadAndDelete(h.allowed)
	_, unlisted := h.greeted.LoadAndDelete(h.unlisted)
	return allowed || unlisted
}
