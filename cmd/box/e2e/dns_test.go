//go:build linux

package e2e

import (
	"net"
	"net/netip"
	"strings"
	"testing"

	"golang.org/x/net/dns/dnsmessage"
)

// addressOf knows the names under .test, one code host and the Hub. Other real names exist once a script serves them.
func addressOf(name string) (address string, ok bool) {
	switch {
	case strings.HasPrefix(name, "private."):
		address = privateAddress
	case strings.HasPrefix(name, "loopback."):
		address = "127.0.0.1"
	default:
		address = publicAddress
	}
	return address, strings.HasSuffix(name, ".test") || name == "github.com" || name == "huggingface.co" || strings.HasSuffix(name, ".hf.co")
}

func (f *fixtures) serveDNS(t *testing.T) {
	conn, err := net.ListenPacket("udp", publicAddress+":53")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	go func() {
		buffer := make([]byte, 4096)
		for {
			n, client, err := conn.ReadFrom(buffer)
			if err != nil {
				return
			}
			var query dnsmessage.Message
			if query.Unpack(buffer[:n]) != nil || len(query.Questions) != 1 {
				continue
			}
			if reply, err := f.answer(query).Pack(); err == nil {
				_, _ = conn.WriteTo(reply, client)
			}
		}
	}()
}

func (f *fixtures) answer(query dnsmessage.Message) *dnsmessage.Message {
	question := query.Questions[0]
	name := strings.ToLower(strings.TrimSuffix(question.Name.String(), "."))
	f.record("dns %s", name)
	reply := &dnsmessage.Message{
		Header:    dnsmessage.Header{ID: query.ID, Response: true, Authoritative: true, RecursionAvailable: true},
		Questions: query.Questions,
	}
	if address, ok := addressOf(name); !ok && !f.serves(name) {
		reply.RCode = dnsmessage.RCodeNameError
	} else if question.Type == dnsmessage.TypeA {
		reply.Answers = []dnsmessage.Resource{{
			Header: dnsmessage.ResourceHeader{Name: question.Name, Class: dnsmessage.ClassINET},
			Body:   &dnsmessage.AResource{A: netip.MustParseAddr(address).As4()},
		}}
	}
	return reply
}
