//go:build linux

package box

import (
	_ "embed"
	"errors"
	"fmt"
	"path/filepath"

	"box/box/internal/disk"
	"box/box/internal/guest"
)

const localNames = "localhost,127.0.0.1,::1,0.0.0.0"

//go:embed fetch.cjs
var fetchShim string

// Maven before 3.9.2 takes a proxy from nowhere else.
const mavenSettings = `<settings>
  <proxies>
    <proxy><id>box-http</id><protocol>http</protocol><host>127.0.0.1</host><port>%[1]d</port><nonProxyHosts>localhost|127.*</nonProxyHosts></proxy>
    <proxy><id>box-https</id><protocol>https</protocol><host>127.0.0.1</host><port>%[1]d</port><nonProxyHosts>localhost|127.*</nonProxyHosts></proxy>
  </proxies>
</settings>
`

// proxyEnv points programs at a box's proxy. As build arguments, engines keep
// these out of the image and its cache.
func proxyEnv() []string {
	var env environment
	env.set(fmt.Sprint("http://127.0.0.1:", proxyPort), "HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy")
	env.set(localNames, "NO_PROXY", "no_proxy")
	return env
}

// useProxy tells the common clients where the proxy of the named box is, and which certificates to trust.
func (e *environment) useProxy(name string) {
	e.add(proxyEnv()...)
	e.set(localNames+","+hostname(name), "NO_PROXY", "no_proxy")
	e.set("1", "NODE_USE_ENV_PROXY")
	e.extend("NODE_OPTIONS", "--require="+etcDir+"/"+fetchShimFile)
	e.extend("JAVA_TOOL_OPTIONS", fmt.Sprintf(
		"-Dhttp.proxyHost=127.0.0.1 -Dhttp.proxyPort=%d -Dhttps.proxyHost=127.0.0.1 -Dhttps.proxyPort=%[1]d -Djavax.net.ssl.trustStore=%s",
		proxyPort, etcDir+"/"+javaCAFile))
	e.set(etcDir+"/"+caFile, "SSL_CERT_FILE", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE", "GIT_SSL_CAINFO", "PIP_CERT",
		"NODE_EXTRA_CA_CERTS", "CARGO_HTTP_CAINFO", "CONDA_SSL_VERIFY", "MAMBA_SSL_VERIFY")
}

// writeClientFiles writes the network settings that clients read from files.
func (s state) writeClientFiles(home string) error {
	var errs []error
	for name, content := range map[string]string{
		hostsFile: "127.0.0.1 localhost " + hostname(s.name) + "\n::1 localhost ip6-localhost\n",
		// Nothing listens there, so a lookup fails at once.
		"resolv.conf": "nameserver 127.0.0.1\noptions attempts:1 timeout:1\n",
		// With these, apt-get update and download work without root.
		aptConfigFile: fmt.Sprintf("Dir::State::Lists %q;\nDir::Cache %q;\nAcquire::https::CaInfo %q;\n", home+"/.cache/apt/lists", home+"/.cache/apt", etcDir+"/"+caFile),
		fetchShimFile: fetchShim,
	} {
		errs = append(errs, disk.Replace(filepath.Join(s.file(etcFolder), name), []byte(content)))
	}
	return errors.Join(errs...)
}

// clientSeeds are the network settings that clients read only from the home.
func clientSeeds(home string) []guest.Seed {
	return []guest.Seed{
		{Path: home + "/.m2/settings.xml", Content: fmt.Sprintf(mavenSettings, proxyPort)},
		{Path: home + "/.cache/apt/lists/partial"},
		{Path: home + "/.cache/apt/archives/partial"},
	}
}

// writeGuestFiles writes what the guest of a build's network reads as it starts.
func (g *gate) writeGuestFiles(run *running) error {
	return writeJSON(filepath.Join(g.file(etcFolder), guestConfigFile), run.guestConfig(), disk.Replace)
}
