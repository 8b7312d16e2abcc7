package devcontainer

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"box/devcontainer/jsonc"
)

// maxPorts keeps the question about a file's ports short enough to read.
const maxPorts = 32

// A Port is a TCP port in the box that a file wants on the host's loopback.
type Port struct {
	// Host is the number on the host, where zero picks a free one.
	Host, Box uint16
}

// String returns the port as --publish takes it.
func (p Port) String() string {
	if p.Host == p.Box {
		return fmt.Sprint(p.Box)
	}
	return fmt.Sprint(p.Host, ":", p.Box)
}

// readPorts reads forwardPorts and appPort.
func (r *reader) readPorts(root jsonc.Value) {
	for _, v := range list(root.Get("appPort")) {
		// The CLI gives a number the same port on the host, and passes a string to the engine.
		if text := r.decode.substitute(v.Text()); v.Kind() == jsonc.Number {
			r.config.addPort(&r.decode, "appPort", text+":"+text)
		} else if text != "" {
			r.config.addPort(&r.decode, "appPort", text)
		}
	}
	for _, v := range list(root.Get("forwardPorts")) {
		number := r.decode.substitute(v.Text())
		// Services share the box's loopback, so their ports are the box's.
		if host, port, named := strings.Cut(number, ":"); named && slices.Contains(append(r.config.Compose.HostNames(), "localhost", "127.0.0.1"), host) {
			number = port
		} else if named {
			r.decode.ignore("forwardPorts", fmt.Sprintf("%q is not the box or one of its services", host))
			continue
		}
		r.config.addPort(&r.decode, "forwardPorts", number+":"+number)
	}
}

// addPort reads the syntax of the engines' --publish flag: [[ADDRESS:]HOST:]PORT[/tcp]. It
// drops the address, because box listens only on loopback.
func (c *Config) addPort(d *decoder, field, text string) {
	parts := strings.Split("::"+strings.TrimSuffix(text, "/tcp"), ":")
	host, hostErr := strconv.ParseUint("0"+parts[len(parts)-2], 10, 16)
	box, boxErr := strconv.ParseUint(parts[len(parts)-1], 10, 16)
	port := Port{uint16(host), uint16(box)}
	switch {
	case hostErr != nil || boxErr != nil || box == 0:
		d.ignore(field, "box publishes only single TCP ports; use --publish PORT")
	case slices.ContainsFunc(c.Ports, func(p Port) bool { return p.Box == port.Box }):
	case len(c.Ports) == maxPorts:
		d.ignore(field, fmt.Sprintf("a project may ask for %d ports; for more, use --publish PORT", maxPorts))
	default:
		c.Ports = append(c.Ports, port)
	}
}
