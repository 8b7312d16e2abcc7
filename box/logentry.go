//go:build linux

package box

import (
	"time"

	"box/proxy"
)

// A Decision is what a box's proxy did with a connection or a request.
type Decision string

// The decisions.
const (
	DecisionAllowed Decision = "allowed"
	DecisionRefused Decision = "refused"
)

// A LogEntry is one line of a box's network log. The Host of a malformed
// request is whatever the box sent.
type LogEntry struct {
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

func logEntry(e proxy.Entry) LogEntry {
	return LogEntry{
		e.Time, Decision(e.Decision), e.Host, e.Port, e.Reason, e.BytesSent, e.BytesReceived,
		e.Route, e.Method, e.Path, e.Status, e.Count,
	}
}

// Unauthorized reports whether a route's service answered its secret with 401.
func (e LogEntry) Unauthorized() bool {
	return proxy.Entry{Status: e.Status, Reason: e.Reason}.Unauthorized()
}

// Unreachable reports whether e's host was allowed, and the proxy could not get through to it.
func (e LogEntry) Unreachable() bool {
	return proxy.Entry{Reason: e.Reason, BytesSent: e.BytesSent, BytesReceived: e.BytesReceived}.Unreachable()
}
