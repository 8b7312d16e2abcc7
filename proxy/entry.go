package proxy

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"
)

// A Decision is what the proxy did with a connection.
type Decision string

// The decisions.
const (
	Allowed Decision = "allowed"
	Refused Decision = "refused"
)

// An Entry is one line of the log. The Host of a malformed request is
// whatever the box sent.
type Entry struct {
	Time          time.Time `json:"time"`
	Decision      Decision  `json:"decision"`
	Host          string    `json:"host"`
	Port          uint16    `json:"port"`
	Reason        string    `json:"reason"`
	BytesSent     int64     `json:"bytes_sent"`
	BytesReceived int64     `json:"bytes_received"`
	// These are set for a request to a [Route]. Path has no query, and Status is the service's.
	Route  string `json:"route,omitempty"`
	Method string `json:"method,omitempty"`
	Path   string `json:"path,omitempty"`
	Status int    `json:"status,omitempty"`
	// Count is how many lines this one stands for, once the log has been folded.
	Count int64 `json:"count,omitempty"`
}

// Remedy returns the rule that would lift e's refusal, if one would and list
// does not have it yet.
func (e Entry) Remedy(list Allowlist) (Rule, bool) {
	if e.Decision != Refused || !reason(e.Reason).allowable() {
		return Rule{}, false
	}
	t := target{host: e.Host, port: e.Port}
	if g := list.grant(t); g == byName || g == publicOnly && reason(e.Reason) == reasonUnlisted {
		return Rule{}, false
	}
	rule, err := ParseRule(t.rule().String())
	return rule, err == nil && !rule.wildcard
}

// OverQuota reports whether e was refused for its host's [Quota].
func (e Entry) OverQuota() bool { return e.Decision == Refused && reason(e.Reason) == reasonQuota }

// Unauthorized reports whether a route's service answered its secret with 401.
func (e Entry) Unauthorized() bool {
	return e.Status == http.StatusUnauthorized && e.Reason != noteBare
}

// Unreachable reports whether e's host was allowed, and the proxy could not get through to it.
func (e Entry) Unreachable() bool {
	return strings.HasPrefix(e.Reason, noteFailed) && e.BytesSent+e.BytesReceived == 0
}

const noteFailed = "failed: "

// ReadLog returns the entries in r and how many bytes they took. It skips
// damaged lines and leaves an unfinished last line for the next call.
func ReadLog(r io.Reader) (entries []Entry, n int64, err error) {
	lines := bufio.NewReader(r)
	for {
		line, err := lines.ReadBytes('\n')
		if err == io.EOF {
			return entries, n, nil
		} else if err != nil {
			return entries, n, err
		}
		n += int64(len(line))
		var e Entry
		if json.Unmarshal(line, &e) == nil && e.Decision != "" {
			entries = append(entries, e)
		}
	}
}

// stillOpenAfter is when a connection gets a line ahead of its last one, so
// that none can stay out of the log by staying open.
const stillOpenAfter = 2 * time.Second

// An exchange is a connection or request on its way into the log.
type exchange struct {
	log   *Log
	entry Entry
	timer *time.Timer
	once  sync.Once
}

func (s *Server) begin(t target) *exchange {
	return s.beginEntry(Entry{Host: t.host, Port: t.port})
}

func (s *Server) beginEntry(e Entry) *exchange {
	e.Decision = Allowed
	open := e
	open.Reason = "still open"
	return &exchange{log: s.log, entry: e, timer: time.AfterFunc(stillOpenAfter, func() { s.log.add(open) })}
}

// end logs the outcome. Only its first call counts.
func (x *exchange) end(sent, received int64, err error) {
	x.once.Do(func() {
		x.timer.Stop()
		e := x.entry
		e.BytesSent, e.BytesReceived = sent, received
		if refusal, ok := errors.AsType[reason](err); ok {
			e.Decision, e.Reason, e.BytesSent = Refused, string(refusal), 0
		} else if err != nil {
			e.Reason = noteFailed + clip(err.Error())
		}
		x.log.add(e)
	})
}

// clip bounds text that a client or a server chose.
func clip(s string) string { return s[:min(len(s), maxNameLength)] }
