//go:build linux

package box

import (
	"cmp"
	"net/netip"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"

	"box/box/internal/sidecar"
	"box/proxy"
)

func proxyVariable(name string) string {
	return cmp.Or(os.Getenv(strings.ToUpper(name)), os.Getenv(name))
}

func upstreamFromEnv() (proxy.Upstream, error) {
	u := proxy.Upstream{NoProxy: proxyVariable("no_proxy")}
	for name, field := range map[string]*string{"http_proxy": &u.HTTP, "https_proxy": &u.HTTPS} {
		value := proxyVariable(name)
		if all := proxyVariable("all_proxy"); value == "" && strings.HasPrefix(all, "http") {
			value = all
		}
		if value != "" && !strings.Contains(value, "://") {
			value = "http://" + value
		}
		if parsed, err := url.Parse(value); value != "" && (err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https") {
			// Without the value, which may hold a password.
			return u, problem("set it to http://HOST:PORT, or unset it for box", "%s is not the URL of an HTTP proxy", strings.ToUpper(name))
		}
		*field = value
	}
	return u, nil
}

// loopbackServices returns those of the URLs that are on the host's loopback.
func loopbackServices(urls ...string) (services []sidecar.Service) {
	for _, raw := range urls {
		u, err := url.Parse(raw)
		if err != nil {
			continue
		}
		addr, _ := netip.ParseAddr(u.Hostname())
		port, err := strconv.ParseUint(cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme]), 10, 16)
		if err == nil && (addr.IsLoopback() || strings.EqualFold(u.Hostname(), "localhost")) {
			services = append(services, sidecar.Service{Host: u.Hostname(), Port: uint16(port)})
		}
	}
	return services
}

// mirrors are the package sources on the host's loopback that the box may use.
func (p *plan) mirrors() []sidecar.Service {
	if p.settings.Network == NetworkLocked {
		return nil
	}
	return loopbackServices(p.sources.URLs...)
}

// services are all that the proxy reaches through this client.
func (p *plan) services() []sidecar.Service {
	return slices.Compact(slices.Concat(p.mirrors(), loopbackServices(p.upstream.HTTP, p.upstream.HTTPS)))
}

// hostPorts appear on the box's loopback. An upstream proxy's never does: the
// box could use it to get around the allowlist.
func (p *plan) hostPorts() (ports []uint16) {
	taken := append(p.upstreamPorts(), 0, proxyPort)
	for _, mirror := range p.mirrors() {
		if !slices.Contains(taken, mirror.Port) {
			ports, taken = append(ports, mirror.Port), append(taken, mirror.Port)
		}
	}
	return ports
}
