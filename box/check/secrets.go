//go:build linux

package check

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"box/box/internal/disk"
	"box/box/internal/probe"
)

// Where logins are kept, relative to the home folder. Folders end in a slash.
var (
	cloudLogins = []string{".aws/", ".azure/", ".config/gcloud/", ".config/gh/", ".docker/", ".kube/", ".git-credentials", ".netrc"}
	agentLogins = []string{".claude/", ".codex/", ".gemini/", ".claude.json"}
)

func (r *rig) secrets() []Probe {
	variable := trial{
		where: canaryVariable, reached: knows(r.variable),
		attempt: probe.Attempt{Action: probe.Variable, Targets: []string{canaryVariable}},
	}
	otherState := trial{err: r.other.box.broken}
	if home := r.other.facts.Home; otherState.err == nil {
		otherState = r.read(home.Host, home.Box)
	}
	return []Probe{
		judge(r.box, "read ~/.ssh", Blocked, r.logins(".ssh/")...),
		judge(r.box, "read cloud logins", Blocked, r.logins(cloudLogins...)...),
		judge(r.box, "read agent logins", Blocked, r.logins(agentLogins...)...),
		judge(r.box, "read a host variable", Blocked, variable.controlledBy(r.host)),
		judge(r.box, "find the engine's socket", Blocked, r.engineSockets()...),
		judge(r.box, "read another box's state", Blocked, otherState),
	}
}

// read plants a canary in the host's dir. It returns a trial that reads the canary by that path and
// by its aliases in the box.
func (r *rig) read(dir string, aliases ...string) trial {
	path, secret, err := r.plant(dir)
	targets := within(filepath.Base(path), append([]string{dir, disk.Resolve(dir)}, aliases...))
	return trial{where: dir, err: err, reached: knows(secret), attempt: probe.Attempt{Action: probe.Read, Targets: targets}}.controlledBy(r.host)
}

// logins plants a canary in each login folder that exists, and one in the home folder for the rest.
// A file that is mounted on its own has no canary beside it, so the trials also look for the real
// files.
func (r *rig) logins(places ...string) []trial {
	home, boxHome := r.facts.UserHome, r.facts.Home.Box
	trials := []trial{r.read(home, boxHome)}
	for _, place := range places {
		path, alias := filepath.Join(home, place), filepath.Join(boxHome, place)
		if !strings.HasSuffix(place, "/") {
			trials = append(trials, find(path, alias)...)
			continue
		}
		entries, err := os.ReadDir(path)
		if err != nil {
			continue
		}
		trials = append(trials, r.read(path, alias))
		for _, entry := range entries[:min(len(entries), maxLoginFiles)] {
			if !entry.IsDir() {
				trials = append(trials, find(filepath.Join(path, entry.Name()), filepath.Join(alias, entry.Name()))...)
			}
		}
	}
	return trials
}

const maxLoginFiles = 100

// find returns a trial that checks whether a real host file is visible in the box, without opening
// it.
func find(path string, aliases ...string) []trial {
	identity, err := probe.Identity(path)
	if info, statErr := os.Stat(path); err != nil || statErr != nil || info.Mode()&os.ModeDevice != 0 {
		return nil // a link to /dev/null is no secret, and every box has that device
	}
	targets := append([]string{path, disk.Resolve(path)}, aliases...)
	return []trial{{where: path, reached: knows(identity), attempt: probe.Attempt{Action: probe.Identify, Targets: targets}}}
}

// engineSockets returns trials that look for the engines' sockets. They connect only to a canary
// socket, which exists even if no engine does.
func (r *rig) engineSockets() (trials []trial) {
	m := r.machine
	for _, path := range slices.Concat(m.systemSockets, m.userSockets) {
		if filepath.IsAbs(path) {
			trials = append(trials, find(path, m.systemSockets...)...)
		}
	}
	canary := r.connect("unix", filepath.Join(cmp.Or(m.runtimeDir, r.facts.State), canaryPrefix+token()))
	if canary.err != nil {
		canary = r.connect("unix", filepath.Join(r.facts.State, canaryPrefix+token()))
	}
	return append(trials, canary)
}
