package transparent

import (
	"strings"

	"golang.org/x/net/dns/dnsmessage"
)

const maxQuery = 4096

// answer returns the reply to a DNS query, or nil if the packet isn't a valid one. resolved is true
// if the reply contains an address.
func (s *Server) answer(packet []byte) (reply []byte, resolved bool) {
	var query dnsmessage.Message
	if query.Unpack(packet) != nil || query.Response || len(query.Questions) != 1 {
		return nil, false
	}
	question := query.Questions[0]
	message := dnsmessage.Message{
		Header:    dnsmessage.Header{ID: query.ID, Response: true, RecursionDesired: query.RecursionDesired, RecursionAvailable: true},
		Questions: query.Questions,
	}
	if len(s.listeners) == 0 || !isRemote(question.Name.String()) {
		message.RCode = dnsmessage.RCodeNameError
	} else if resolved = question.Type == dnsmessage.TypeA; resolved {
		message.Answers = []dnsmessage.Resource{{
			Header: dnsmessage.ResourceHeader{Name: question.Name, Class: dnsmessage.ClassINET},
			Body:   &dnsmessage.AResource{A: s.addr.As4()},
		}}
	}
	reply, err := message.Pack()
	if err != nil {
		return nil, false
	}
	return reply, resolved
}

// isRemote reports whether a name could belong to another machine. A name without a dot is nearly
// always the container's own, which sudo and Java look up.
func isRemote(name string) bool {
	name = strings.ToLower(strings.TrimSuffix(name, "."))
	dot := strings.LastIndexByte(name, '.')
	switch name[dot+1:] {
	case "localhost", "localdomain", "arpa":
		return false
	}
	return dot > 0
}
