//go:build linux

package box

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"box/box/internal/disk"
	"box/box/internal/engine"
	"box/box/internal/repos"
	"box/box/internal/sidecar"
	"box/box/internal/transparent"
)

// Where box's own files are in a container.
const (
	rootDir    = "/.box"
	binaryPath = rootDir + "/box"
	loaderPath = rootDir + "/loader"
	libDir     = rootDir + "/lib"
	etcDir     = rootDir + "/etc"
	linkDir    = rootDir + "/link"
)

var proxyPaths = sidecar.Paths{
	Sockets:   rootDir + "/sockets",
	Link:      linkDir + "/socket",
	Allowlist: rootDir + "/" + allowlistFile,
	Log:       rootDir + "/" + logFile,
}

// boxHome is the same for every user, unless the project is in its way: an
// engine would then make mount points in a folder that the box controls.
func boxHome(project string) string {
	if disk.Within(project, "/home/box") {
		return "/home/box-home"
	}
	return "/home/box"
}

type boxSpecs struct{ box, proxy engine.Spec }

// specs is the one place that decides what the two containers may do. It
// looks at nothing but its arguments; testdata holds its results.
func (s state) specs(p *plan, info engine.Info, self binary, img boxImage, gpu engine.GPU) boxSpecs {
	specs := s.bareSpecs(info, self, img.emptyID)
	box := &specs.box
	box.Image, box.Hostname, box.GPU = img.ID, hostname(s.name), gpu
	box.Limits = engine.Limits{Memory: int64(p.settings.Memory), CPUs: p.settings.CPUs, Pids: p.settings.Pids}
	box.Scratch = []string{"/tmp"}
	outer := p.outerMounts(img)
	box.Mounts = slices.Concat(box.Mounts, outer, []engine.Mount{
		{Source: s.file(homeFolder), Target: boxHome(p.project), Writable: true},
		{Source: p.files, Target: p.project, Writable: true},
	})
	files := systemFiles
	// If the user mounts /etc/gnupg, the engine would have to create the mount point in their folder.
	if !slices.ContainsFunc(outer, func(m engine.Mount) bool { return disk.Within("/etc/"+dirmngrFile, m.Target) }) {
		files = slices.Concat(files, []string{dirmngrFile})
	}
	for _, file := range files {
		box.Mounts = append(box.Mounts, engine.Mount{Source: filepath.Join(s.file(etcFolder), file), Target: "/etc/" + file})
	}
	for _, m := range p.git.Mounts {
		box.Mounts = append(box.Mounts, engine.Mount(m))
	}
	box.Mounts = repos.Apply(s.restrict(p, img, box.Mounts), p.seals, p.project)
	workspace, _ := p.workspace(outer)
	box.Mounts = lastPerTarget(append(box.Mounts, twins(box.Mounts, p.project, workspace.Mount)...))
	return specs
}

// gateSpecs are for a build's network, whose guest answers the steps' lookups.
func (s state) gateSpecs(info engine.Info, self binary, emptyID string) boxSpecs {
	specs := s.bareSpecs(info, self, emptyID)
	specs.box.Nameserver = transparent.Address
	return specs
}

// bareSpecs are a proxy, and a guest with nothing but its link to that.
func (s state) bareSpecs(info engine.Info, self binary, emptyID string) boxSpecs {
	name := "box-" + s.name
	if info.Name == engine.Docker && !info.Rootless {
		name += fmt.Sprint("-", info.UID) // all users share the daemon's names
	}

	box := self.as(roleGuest, emptyID)
	box.Name, box.Labels = name, s.labels()
	box.Mounts = append(box.Mounts,
		engine.Mount{Source: s.file(etcFolder), Target: etcDir},
		engine.Mount{Source: s.file(linkFolder), Target: linkDir},
	)

	proxy := self.as(roleProxy, emptyID)
	proxy.Name, proxy.Labels = name+"-proxy", s.labels()
	proxy.Online, proxy.ReadOnlyRoot = true, true
	proxy.Env = append(proxy.Env, "SSL_CERT_FILE="+rootDir+"/"+caFile)
	proxy.Mounts = append(proxy.Mounts,
		engine.Mount{Source: s.file(socketsFolder), Target: proxyPaths.Sockets, Writable: true},
		engine.Mount{Source: s.file(linkFolder), Target: linkDir, Writable: true},
		engine.Mount{Source: s.file(logFile), Target: proxyPaths.Log, Writable: true},
		engine.Mount{Source: filepath.Dir(s.file(allowlistFile)), Target: filepath.Dir(proxyPaths.Allowlist)},
		engine.Mount{Source: filepath.Join(s.file(etcFolder), caFile), Target: rootDir + "/" + caFile},
		engine.Mount{Source: filepath.Join(s.file(filepath.Dir(allowlistFile)), hostsFile), Target: "/etc/hosts"},
	)
	return boxSpecs{box, proxy}
}

// lastPerTarget also puts each mount after those that it lies within.
func lastPerTarget(mounts []engine.Mount) []engine.Mount {
	slices.Reverse(mounts)
	slices.SortStableFunc(mounts, func(a, b engine.Mount) int { return strings.Compare(a.Target, b.Target) })
	return slices.CompactFunc(mounts, func(a, b engine.Mount) bool { return a.Target == b.Target })
}

func hostname(name string) string { return strings.TrimRight(strings.ReplaceAll(name, "_", "-"), "-") }
