//go:build linux

package main

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"strconv"
	"time"

	"golang.org/x/net/dns/dnsmessage"
)

// The address is one that .ci/e2e-closed gives to this machine, and names as the resolver.
const (
	serverName    = "files.bench.test"
	serverAddress = "198.51.100.10"
)

// serve plays the internet: DNS, and /N bytes over HTTP and HTTPS. It returns the certificate to trust.
func serve() ([]byte, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{DNSNames: []string{serverName}, NotAfter: time.Now().Add(24 * time.Hour)}
	der, certErr := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	config := &tls.Config{MinVersion: tls.VersionTLS13, Certificates: []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: key}}}
	plain, plainErr := net.Listen("tcp", serverAddress+":80")
	secure, secureErr := tls.Listen("tcp", serverAddress+":443", config)
	names, namesErr := net.ListenPacket("udp", serverAddress+":53")
	if err := errors.Join(certErr, plainErr, secureErr, namesErr); err != nil {
		return nil, err
	}
	server := &http.Server{Handler: http.HandlerFunc(serveBytes), ReadHeaderTimeout: patience}
	go func() { _ = server.Serve(plain) }()
	go func() { _ = server.Serve(secure) }()
	go serveNames(names)
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}), nil
}

func serveBytes(w http.ResponseWriter, r *http.Request) {
	size, err := strconv.Atoi(r.URL.Path[1:])
	if err != nil {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Length", strconv.Itoa(size))
	_ = writeZeros(w, size)
}

func serveNames(conn net.PacketConn) {
	packet := make([]byte, 1500)
	for {
		n, from, err := conn.ReadFrom(packet)
		if err != nil {
			return
		}
		var m dnsmessage.Message
		if m.Unpack(packet[:n]) != nil || len(m.Questions) != 1 {
			continue
		}
		m.Response, m.Authoritative, m.RecursionAvailable, m.Additionals = true, true, true, nil
		if q := m.Questions[0]; q.Name.String() != serverName+"." {
			m.RCode = dnsmessage.RCodeNameError
		} else if q.Type == dnsmessage.TypeA {
			m.Answers = []dnsmessage.Resource{{
				Header: dnsmessage.ResourceHeader{Name: q.Name, Class: q.Class, TTL: 60},
				Body:   &dnsmessage.AResource{A: netip.MustParseAddr(serverAddress).As4()},
			}}
		}
		if answer, err := m.Pack(); err == nil {
			_, _ = conn.WriteTo(answer, from)
		}
	}
}
