package box

import (
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"box/box/internal/disk"
	"box/box/internal/engine"
	"box/box/internal/guest"
	"box/image"
)

// The generated files that a box finds in etcDir.
const (
	guestConfigFile = "guest.json"
	gitConfigFile   = "gitconfig"
	npmrcFile       = "npmrc"
	aptConfigFile   = "apt.conf"
	fetchShimFile   = "fetch.cjs"
	caFile          = "ca.pem"
	javaCAFile      = "cacerts"
	hostsFile       = "hosts"
)

// systemFiles also replace the image's in /etc.
var systemFiles = []string{"passwd", "group", hostsFile, "resolv.conf", gitConfigFile}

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

// writeEtc writes the files that the containers read as they start.
func (l *launch) writeEtc(info engine.Info, run *running) error {
	home, user, etc := boxHome(l.plan.project), userName(), l.file(etcFolder)
	passwd := fmt.Sprintf("%s:x:%d:%d::%s:/bin/sh\n", user, info.UID, info.GID, home)
	group := fmt.Sprintf("%s:x:%d:\n", user, info.GID)
	if user != "root" {
		passwd, group = passwd+"root:x:0:0::/root:/bin/sh\n", group+"root:x:0:\n"
	}
	bundle := image.CABundle()
	hosts, _ := os.ReadFile("/etc/hosts")

	var errs []error
	for name, content := range map[string]string{
		"passwd":  passwd + "nobody:x:65534:65534::/nonexistent:/bin/false\n",
		"group":   group + "nogroup:x:65534:\n",
		hostsFile: "127.0.0.1 localhost " + hostname(l.name) + "\n::1 localhost ip6-localhost\n",
		// Nothing listens there, so a lookup fails at once.
		"resolv.conf": "nameserver 127.0.0.1\noptions attempts:1 timeout:1\n",
		// With these, apt-get update and download work without root.
		aptConfigFile: fmt.Sprintf("Dir::State::Lists %q;\nDir::Cache %q;\nAcquire::https::CaInfo %q;\n", home+"/.cache/apt/lists", home+"/.cache/apt", etcDir+"/"+caFile),
		fetchShimFile: fetchShim,
		caFile:        string(bundle),
		javaCAFile:    string(image.JavaTrustStore(bundle)),
	} {
		errs = append(errs, disk.Replace(filepath.Join(etc, name), []byte(content)))
	}
	log, err := os.OpenFile(l.file(logFile), os.O_CREATE|os.O_RDONLY, 0o600)
	if err == nil {
		err = log.Close()
	}
	config, configErr := l.guestConfig(run)
	return errors.Join(append(errs, err, configErr,
		writeJSON(filepath.Join(etc, guestConfigFile), config, disk.Replace),
		disk.Replace(l.file(emptyFile), nil),
		// The proxy knows the names that the host knows.
		disk.Replace(filepath.Join(l.file(filepath.Dir(allowlistFile)), hostsFile), hosts),
	)...)
}

func (l *launch) guestConfig(run *running) (guest.Config, error) {
	p := l.plan
	home := boxHome(p.project)
	project, err := guest.NewAnchor(p.files, p.project)
	config := guest.Config{
		HostKey:   run.Keys.Host,
		ClientKey: run.Keys.Client.Public(),
		Limits:    guest.Limits{Memory: int64(p.settings.Memory), Pids: p.settings.Pids, CPUs: p.settings.CPUs},
		Ports:     append([]uint16{proxyPort}, run.HostPorts...),
		Scratch:   []string{"/tmp", "/dev/shm"},
		Anchors:   []guest.Anchor{project},
		Seeds: []guest.Seed{
			{Path: home + "/.m2/settings.xml", Content: fmt.Sprintf(mavenSettings, proxyPort)},
			{Path: home + "/.cache/apt/lists/partial"},
			{Path: home + "/.cache/apt/archives/partial"},
		},
	}
	for _, m := range p.git.Mounts {
		a, anchorErr := guest.NewAnchor(m.Source, m.Target)
		config.Anchors, err = append(config.Anchors, a), errors.Join(err, anchorErr)
	}
	return config, err
}
