package devcontainer

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
)

// A volume is one entry of a service's volumes, as written.
type volume struct {
	mount
	at layer
}

// volumes returns a service's volumes, with the last entry for each target.
func (c *compose) volumes(name string) (all []volume) {
	// Don't report the variables that are not set. They mostly lead out of the project, which is reported.
	text := func(n node) string { return c.interpolate(n, func(string) {}) }
	for _, entry := range c.entries(c.layersOf(name), "volumes") {
		v := volume{at: entry}
		if !entry.isScalar() {
			v.source, v.target, v.kind = text(entry.get("source")), text(entry.get("target")), text(entry.get("type"))
			v.readOnly = text(entry.get("read_only")) == "true"
		} else if parts := strings.SplitN(text(entry.node), ":", 3); len(parts) == 1 {
			v.target = parts[0]
		} else {
			v.source, v.target = parts[0], parts[1]
			v.readOnly = len(parts) == 3 && slices.Contains(strings.Split(parts[2], ","), "ro")
		}
		if v.kind == "" {
			if v.kind = "volume"; strings.IndexAny(v.source, "./~") == 0 {
				v.kind = "bind"
			}
		}
		all = append(all, v)
	}
	return lastWins(all, func(v volume) string { return path.Clean(v.target) })
}

// ownMounts are the mounts of the service that the box stands in for.
type ownMounts struct {
	project projectMount
	// others can be placed only once the workspace is known. field is where they are written.
	others []mount
	field  string
}

func (c *compose) readOwnMounts(name string) ownMounts {
	own := ownMounts{field: "services." + name + ".volumes"}
	for _, v := range c.volumes(name) {
		m := v.mount
		if m.kind == "bind" && !isRemote(m.source) {
			if m.source = c.files.join(v.at.dir, m.source); !path.IsAbs(m.source) {
				m.source = path.Join(c.files.Path, m.source)
			}
			if own.project.field == "" {
				if placed, ok := c.decode.placeProject(own.field, m.source, m.target); ok {
					own.project = placed
					continue
				}
			}
		}
		own.others = append(own.others, m)
	}
	return own
}

// readMounts fills in a service's mounts. It leaves out the binds that lead out of the project.
func (c *compose) readMounts(s *Service) {
	field := "services." + s.Name + ".volumes"
	for _, v := range c.volumes(s.Name) {
		m := ServiceMount{Target: c.target(v.at, v.target), ReadOnly: v.readOnly}
		switch v.kind {
		case "tmpfs":
			s.Tmpfs = append(s.Tmpfs, m.Target)
		case "volume":
			m.Volume = v.source
			s.Mounts = append(s.Mounts, m)
		case "bind":
			var err error
			if v.source == "/etc/localtime" || v.source == "/etc/timezone" {
				c.decode.ignore(field, noClock)
			} else if m.Path, err = c.bindSource(v); err != nil {
				c.decode.ignore(field, err.Error()+", and a service sees only the project")
			} else {
				s.Mounts = append(s.Mounts, m)
			}
		default:
			c.unsupported.add(field, "box has no mounts of the type "+v.kind)
		}
	}
	for _, entry := range c.entries(c.layersOf(s.Name), "tmpfs") {
		target, _, _ := strings.Cut(c.text(entry.node, "tmpfs"), ":")
		s.Tmpfs = append(s.Tmpfs, c.target(entry, target))
	}
}

func (c *compose) target(at position, written string) string {
	if !path.IsAbs(written) || path.Clean(written) == "/" {
		c.decode.fail(at, fmt.Errorf("can't mount at %q: write an absolute path below /", written))
	}
	return path.Clean(written)
}

// bindSource follows the symlinks in the part of a bind's source that exists.
func (c *compose) bindSource(v volume) (string, error) {
	if isRemote(v.source) {
		return "", fmt.Errorf("%s %w", v.source, errOutside)
	}
	for name, missing := c.files.join(v.at.dir, v.source), ""; ; name, missing = path.Dir(name), path.Join(path.Base(name), missing) {
		if resolved, _, err := c.files.resolve(name); !errors.Is(err, fs.ErrNotExist) || name == "." {
			return path.Join(resolved, missing), err
		}
	}
}
