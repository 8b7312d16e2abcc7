package devcontainer

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"path"
	"slices"
	"strings"

	"box/devcontainer/jsonc"
	"box/worktree/safefile"
)

// maxMounts keeps a file from asking for more mounts than an engine can make.
const maxMounts = 64

// A mount is one of the engines' mounts, in any of the ways to write one.
type mount struct {
	kind           string // "bind", "volume" or "tmpfs"
	source, target string
	readOnly       bool
}

// parseMount reads the syntax of the engines' --mount flag.
func parseMount(text string) mount {
	m := mount{kind: "volume"}
	for option := range strings.SplitSeq(text, ",") {
		key, value, _ := strings.Cut(strings.Trim(option, `" `), "=")
		switch value = strings.Trim(value, `"`); strings.ToLower(key) {
		case "type":
			m.kind = strings.ToLower(value)
		case "source", "src":
			m.source = value
		case "target", "destination", "dst":
			m.target = value
		case "readonly", "ro":
			m.readOnly = value != "false" && value != "0"
		}
	}
	return m
}

// parseVolumeFlag reads the syntax of the engines' --volume flag: [SOURCE:]TARGET[:OPTIONS].
func parseVolumeFlag(text string) mount {
	source, rest, hasSource := strings.Cut(text, ":")
	if !hasSource {
		return mount{kind: "volume", target: text}
	}
	target, options, _ := strings.Cut(rest, ":")
	m := mount{"volume", source, target, slices.Contains(strings.Split(options, ","), "ro")}
	if !isVolumeName(source) {
		m.kind = "bind"
	}
	return m
}

func isVolumeName(name string) bool {
	const first = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	return name != "" && len(name) <= 200 && strings.Trim(name[:1], first) == "" && strings.Trim(name, first+"_.-") == ""
}

// mounts reads the field of that name into e.
func (d *decoder) mounts(e *entry, v jsonc.Value) {
	for _, element := range list(v) {
		text := func(v jsonc.Value) string { return d.quietly(v.Text()) }
		m := parseMount(text(element))
		if element.Kind() == jsonc.Object {
			m = mount{kind: cmp.Or(text(element.Get("type")), m.kind), source: text(element.Get("source")), target: text(element.Get("target"))}
		}
		if !isEmpty(element) {
			d.mount(e, "mounts", m)
		}
	}
}

// mount adds a mount to e if it needs nothing of the host's. Otherwise it records why not.
func (d *decoder) mount(e *entry, field string, m mount) {
	target := path.Clean(m.target)
	inProject, isInProject := d.projectPath(target)
	v := Volume{Name: m.source, Target: target, ReadOnly: m.readOnly, Tmpfs: m.kind == "tmpfs" && !isInProject}
	if isInProject {
		v.Target = inProject
	}
	if !isVolumeName(v.Name) {
		v.Name = fmt.Sprintf("_%.8x", sha256.Sum256([]byte(cmp.Or(m.source, v.Target))))
	}
	isGits := slices.Contains(strings.Split(inProject, "/"), ".git")
	switch {
	case m.kind != "volume" && m.kind != "tmpfs":
		if source, ok := within(d.project.Path, path.Clean(m.source)); !ok || !isInProject || source != inProject {
			d.ignoreBind(field, m)
		} else if m.readOnly && !isGits { // a box never writes the user's .git
			e.protect = append(e.protect, inProject)
		}
	case !path.IsAbs(target) || !isPlainPath(target):
		d.ignore(field, "a volume's target must be a plain absolute path")
	case !isInProject && isProvided(v):
	case inProject == "." || isGits:
		d.ignore(field, "a volume can't replace the project or its .git, as at "+target)
	case isInProject && d.origin != "":
		d.ignore(field, "only the project's own file can put a volume in the project, as at "+target)
	case !isInProject && isSystem(target):
		d.ignore(field, "the box needs "+target+" for itself, so it gets no volume there")
	case len(e.volumes) == maxMounts:
		d.ignore(field, fmt.Sprintf("a box takes only the first %d volumes", maxMounts))
	default:
		e.volumes = append(e.volumes, v)
	}
}

// isProvided reports whether every box has what v is for: a home that lasts, or a temporary folder.
func isProvided(v Volume) bool {
	return v.Target == "/tmp" || v.Target == "/dev/shm" || v.Target == "/root" || path.Dir(v.Target) == "/home" || safefile.Within(v.Target, "/home/box")
}

func (d *decoder) ignoreBind(field string, m mount) {
	switch {
	case m.source == "/etc/localtime" || m.source == "/etc/timezone": // a box has the user's time zone
	case strings.HasSuffix(m.source, "docker.sock"):
		d.ignore(field, NoDocker)
	default:
		d.ignore(field, noMounts)
	}
}
