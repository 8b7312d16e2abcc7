//go:build linux

package box

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"box/box/internal/disk"
	"box/box/internal/engine"
	"box/box/internal/guest"
	"box/box/internal/userenv"
	"box/image/feature"
	"box/worktree/bounded"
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
	binFolder       = "bin"
)

const sudoMessage = "sudo: a box has no root"

// sudoShim stands in for sudo. Its hint names the box, since box shell alone opens the project's own.
func sudoShim(name string, hostImage bool) string {
	hint := "to add system packages, leave it and run: box shell --name " + name + " --package PACKAGE"
	if hostImage {
		hint = "this one uses the tools of your machine, so install system packages there"
	}
	return "#!/bin/sh\necho '" + sudoMessage + "; " + hint + "' >&2\nexit 1\n"
}

// systemFiles also replace the image's in /etc.
var systemFiles = []string{"passwd", "group", hostsFile, "resolv.conf", gitConfigFile, userenv.ZoneFolder}

// writeEtc writes the files that the containers read as they start.
func (l *launch) writeEtc(info engine.Info, run *running, workspace string) error {
	home, user, etc := boxHome(l.plan.project), userName(), l.file(etcFolder)
	passwd := fmt.Sprintf("%s:x:%d:%d::%s:/bin/sh\n", user, info.UID, info.GID, home)
	group := fmt.Sprintf("%s:x:%d:\n", user, info.GID)
	if user != "root" {
		passwd, group = passwd+"root:x:0:0::/root:/bin/sh\n", group+"root:x:0:\n"
	}
	if a := run.Image.Account; a.Name != "" && a.Name != user && a.Name != "root" {
		// Scripts name the devcontainer's user, as in chown.
		passwd += fmt.Sprintf("%s:x:%d:%d::%s:%s\n", a.Name, info.UID, info.GID, a.Home, a.Shell)
		group += fmt.Sprintf("%s:x:%d:\n", a.Name, info.GID)
	}

	errs := []error{l.writeProxyFiles(), l.writeClientFiles(home), userenv.Reset(etc), os.MkdirAll(filepath.Join(etc, binFolder), 0o700)}
	for name, content := range map[string]string{
		"passwd":            passwd + "nobody:x:65534:65534::/nonexistent:/bin/false\n",
		"group":             group + "nogroup:x:65534:\n",
		binFolder + "/sudo": sudoShim(l.name, run.Image.Host),
	} {
		errs = append(errs, disk.Replace(filepath.Join(etc, name), []byte(content)))
	}
	config, err := l.guestConfig(run, workspace)
	return errors.Join(append(errs, err,
		os.Chmod(filepath.Join(etc, binFolder, "sudo"), 0o500), //nolint:gosec // It is a program.
		writeJSON(filepath.Join(etc, guestConfigFile), config, disk.Replace),
		disk.Replace(l.file(emptyFile), nil),
	)...)
}

func (s state) writeProxyFiles() error {
	log, err := bounded.Open(s.file(logFile), os.O_CREATE|os.O_RDONLY, maxStateFile)
	if err == nil {
		err = log.Close()
	}
	// The proxy knows the names that the host knows.
	hosts, _ := os.ReadFile("/etc/hosts")
	return errors.Join(err,
		s.writeCertificates(),
		disk.Replace(filepath.Join(s.file(filepath.Dir(allowlistFile)), hostsFile), hosts),
	)
}

// guestConfig is what every guest needs, a gate's too.
func (r *running) guestConfig() guest.Config {
	return guest.Config{HostKey: r.Keys.Host, ClientKey: r.Keys.Client.Public(), Ports: append([]uint16{proxyPort}, r.HostPorts...)}
}

func (l *launch) guestConfig(run *running, workspace string) (config guest.Config, err error) {
	p, home := l.plan, boxHome(l.plan.project)
	config = run.guestConfig()
	config.Limits = guest.Limits{Memory: int64(p.settings.Memory), Pids: p.settings.Pids, CPUs: p.settings.CPUs}
	config.Scratch, config.Targets = []string{"/tmp", "/dev/shm", "/var/tmp"}, run.Targets
	config.Borrows = []guest.Borrow{
		{From: run.Image.Account.Home, To: home, Version: run.ImageID},
		{From: feature.SkillsDir, To: home + "/.claude/skills", Version: run.ImageID, Shallow: true},
		{From: feature.SkillsDir, To: home + "/.agents/skills", Version: run.ImageID, Shallow: true},
	}
	config.Seeds = clientSeeds(home)
	anchored := []engine.Mount{{Source: p.files, Target: p.project}}
	for _, m := range p.git.Mounts {
		anchored = append(anchored, engine.Mount(m))
	}
	// The host image's folders may be links, and no box can change those.
	anchored = l.restrict(p, boxImage{}, anchored)
	if len(p.access.Hidden) > 0 {
		if err := l.makeMasks(); err != nil {
			return config, err
		}
	}
	for _, m := range lastPerTarget(append(anchored, twins(anchored, p.project, workspace)...)) {
		a, anchorErr := guest.NewAnchor(m.Source, m.Target)
		config.Anchors, err = append(config.Anchors, a), errors.Join(err, anchorErr)
	}
	return config, err
}
