//go:build linux

package e2e

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// As with the public registries, a pull takes three hosts.
const (
	loginHost = "auth.registry.test"
	blobHost  = "blobs.test"
)

// registryHosts all lead to one registry, so a repository's path is the same under each.
var registryHosts = []string{"registry-1.docker.io", "index.docker.io", "ghcr.io", "mcr.microsoft.com", "registry.test"}

const registryConfig = `version: 0.1
log: {accesslog: {disabled: true}}
http: {addr: "127.0.0.1:0", relativeurls: true}
storage: {filesystem: {rootdirectory: %q}}
auth: {token: {realm: "https://` + loginHost + `/token", service: registry, issuer: tests, rootcertbundle: %q}}
middleware: {storage: [{name: redirect, options: {baseurl: "https://` + blobHost + `"}}]}
`

// A registry is the reference registry server, behind the fixtures' TLS.
type registry struct {
	address string
	ca      *authority
}

func (f *fixtures) serveRegistry(t *testing.T, ca *authority) error {
	dir := t.TempDir()
	config, storage := filepath.Join(dir, "config.yml"), filepath.Join(dir, "storage")
	if err := os.WriteFile(config, fmt.Appendf(nil, registryConfig, storage, ca.file), 0o600); err != nil {
		return err
	}
	log, err := os.Create(filepath.Join(dir, "log"))
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := exec.Command("docker-registry", "serve", config)
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		return err
	}
	t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })

	f.registry = &registry{ca: ca}
	err = poll(func() error {
		text, _ := os.ReadFile(log.Name())
		match := regexp.MustCompile(`listening on (127\.0\.0\.1:\d+)`).FindSubmatch(text)
		if match == nil {
			return errors.New("the registry did not start: " + string(text))
		}
		f.registry.address = string(match[1])
		return nil
	})
	for _, host := range registryHosts {
		f.sites.Store(host, httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: f.registry.address}))
	}
	f.sites.Store(loginHost, http.HandlerFunc(f.registry.serveToken))
	f.sites.Store(blobHost, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.Header.Get("Authorization"), "Bearer ") {
			http.Error(w, "the registry's token was sent to another host", http.StatusBadRequest)
			return
		}
		http.FileServer(http.Dir(storage)).ServeHTTP(w, r)
	}))
	return err
}
