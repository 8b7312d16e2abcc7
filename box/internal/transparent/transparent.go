// Package transparent is a transparent proxy for clients that ignore proxy settings, on a network
// that has only loopback.
//
// Its name server answers every host name with one loopback address, and looks nothing up. On that
// address it reads the Host header or TLS server name of each connection, and asks box's proxy for
// a tunnel to that host. It decides nothing and has no network access of its own: the proxy's
// allowlist and log apply as they do to any other client.
package transparent

import (
	"net"
	"net/netip"

	"box/proxy/relay"
)

// Address is where the name server listens in a build, and what names resolve
// to. It leaves 127.0.0.1 to the build's own servers.
const Address = "127.31.28.1"

// A Server answers lookups, and serves the connections that follow them.
type Server struct {
	names *net.UDPConn
	addr  netip.Addr
	proxy netip.AddrPort
	// listeners has nil for a port that is not open yet.
	listeners map[uint16]*net.TCPListener
}

// Listen opens the name server at an IPv4 address. A connection to one of ports on that address is
// tunnelled to the same port of the host that it names. With no ports, every query gets NXDOMAIN.
func Listen(nameserver netip.AddrPort, ports []uint16, proxy netip.AddrPort) (*Server, error) {
	names, err := net.ListenUDP("udp4", net.UDPAddrFromAddrPort(nameserver))
	if err != nil {
		return nil, err
	}
	s := &Server{names: names, addr: nameserver.Addr(), proxy: proxy, listeners: map[uint16]*net.TCPListener{}}
	for _, port := range ports {
		s.listeners[port] = nil
	}
	return s, nil
}

// Serve answers queries until Close is called.
func (s *Server) Serve() {
	query := make([]byte, maxQuery)
	for {
		n, client, err := s.names.ReadFromUDPAddrPort(query)
		if err != nil {
			break
		}
		reply, resolved := s.answer(query[:n])
		if resolved {
			s.openPorts()
		}
		if reply != nil {
			_, _ = s.names.WriteToUDPAddrPort(reply, client)
		}
	}
	for _, l := range s.listeners {
		if l != nil {
			_ = l.Close()
		}
	}
}

// Close stops the server. It doesn't close open connections.
func (s *Server) Close() error { return s.names.Close() }

// openPorts starts listening on the ports. It is called only after a lookup, because an open port
// keeps other servers from binding it on all addresses. Most builds use the proxy variables and
// look nothing up. A port that another server holds is tried again at the next lookup.
func (s *Server) openPorts() {
	for port, l := range s.listeners {
		if l != nil {
			continue
		}
		if l, err := net.ListenTCP("tcp4", net.TCPAddrFromAddrPort(netip.AddrPortFrom(s.addr, port))); err == nil {
			s.listeners[port] = l
			go s.accept(l, port)
		}
	}
}

func (s *Server) accept(l *net.TCPListener, port uint16) {
	for client := range relay.Accepted(l.AcceptTCP) {
		go s.tunnel(client, port)
	}
}
