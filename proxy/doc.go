// Package proxy is a box's only way out. It connects to hosts on the
// allowlist, refuses the rest, and logs each decision.
//
// Every connection takes the same steps: validate and normalise the name,
// match it, resolve it once, check the address, dial that address, and compare
// the TLS server name. A refused name is never looked up.
//
// A [Route] is the one exception: the proxy reads those requests, and adds a
// secret that the box never has.
//
// It checks names, not contents: a box can still send its project
// to an allowed host.
//
// It is a part of box, not of its promised API, and may change in any version.
package proxy
