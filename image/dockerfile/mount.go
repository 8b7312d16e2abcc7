package dockerfile

import (
	"encoding/csv"
	"fmt"
	"path"
	"strconv"
	"strings"
)

// A mount is the value of a --mount, with its variables not yet expanded.
type mount struct {
	kind    string
	options []flag
}

func parseMount(text string) (mount, error) {
	fields, err := csv.NewReader(strings.NewReader(text)).Read()
	if err != nil {
		return mount{}, fmt.Errorf("malformed --mount=%.200q", text)
	}
	m := mount{kind: "bind"}
	for _, field := range fields {
		name, value, _ := strings.Cut(field, "=")
		if name = strings.ToLower(name); name == "type" {
			m.kind = strings.ToLower(value)
		} else {
			m.options = append(m.options, flag{name, value})
		}
	}
	return m, nil
}

// on reads a boolean flag, whose value is optional. Any value that is not clearly false is true.
func (f flag) on() bool {
	value, err := strconv.ParseBool(f.value)
	return value || err != nil
}

func (s *stage) mount(text string) (string, error) {
	m, err := parseMount(text)
	if err != nil {
		return "", err
	}
	switch m.kind {
	case "cache":
		return "", nil // dropped, because Podman would share the cache with other projects' builds
	case "secret", "ssh":
		for _, option := range m.options {
			if option.name == "required" && option.on() {
				return "", refuse("do this step inside the box, or build the image yourself and name it as the image to use",
					"the step requires a mount of type %s, and box gives a build no credentials", m.kind)
			}
		}
		return "", nil
	case "bind", "tmpfs":
		return s.bindOrTmpfs(m)
	}
	return "", fmt.Errorf("unknown mount type %.40q", m.kind)
}

// mountPath matches paths that need no quoting in a flag. Builders parse quotes there differently.
var mountPath = lazyRegexp(`^[\w./@+~-]+$`)

func (s *stage) bindOrTmpfs(m mount) (string, error) {
	var from, source, target string
	var writable bool
	for _, option := range m.options {
		var err error
		switch option.name {
		case "from":
			if option.value != "" {
				from, err = s.eval.resolveFrom(option.value)
			}
		case "source", "src":
			source, err = s.scope.expand(option.value)
		case "target", "dst", "destination":
			target, err = s.scope.expand(option.value)
		case "rw", "readwrite":
			writable = option.on()
		case "ro", "readonly":
			writable = !option.on()
		case "size", "z", "relabel": // dropped; the builder's defaults are good enough
		default:
			err = refuse("remove the option", "the mount option %.40q is not supported", option.name)
		}
		if err != nil {
			return "", err
		}
	}
	if target == "" && s.workdir == "" {
		return "", refuse("add target=PATH", "the mount has no target")
	}
	if target = s.absolute(target); !mountPath().MatchString(target) || !mountPath().MatchString("/"+source) {
		return "", refuse("use only letters, digits and ./@+~-_ in them", "can't mount %.200q at %.200q", source, target)
	}
	s.need("RUN --mount=type="+m.kind, DockerClassic)
	if m.kind == "tmpfs" {
		return "--mount=type=tmpfs,target=" + target, nil
	}
	return s.bind(from, source, target, writable)
}

// bind returns the flag for a bind mount. Podman 4 follows symlinks in a mount's source on the host
// (CVE-2024-1753), so on Podman 4 the source must be one that no earlier step could have created.
func (s *stage) bind(from, source, target string, writable bool) (string, error) {
	access := "ro"
	if writable {
		access = "rw"
		s.need("a writable RUN --mount=type=bind", Podman4)
	}
	if from != "" {
		if source = path.Join("/", source); source != "/" {
			s.need("RUN --mount with both from= and source=", Podman4)
		}
		return fmt.Sprintf("--mount=type=bind,from=%s,source=%s,target=%s,%s", from, source, target, access), nil
	}
	in, err := s.addInput(source, "")
	return fmt.Sprintf("--mount=type=bind,source=%s,target=%s,%s", in.archivePath(), target, access), err
}
