package devcontainer

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"box/devcontainer/jsonc"
	"box/worktree/hint"
)

// maxLayers limits how many definitions one service may have. It also stops a loop of extends.
const maxLayers = 16

// compose reads one service from a project's Compose files.
type compose struct {
	config       *Config
	decode       *decoder
	files        Project
	layers       []layer // the service's definitions, lowest precedence first
	bytesUsed    int     // bytes of text read
	interpolated int64   // the cost so far, as maxInterpolation defines it
}

// A layer is one file's definition of a service, or of a part of one.
type layer struct {
	node
	dir string // the folder that its paths are relative to
}

// readCompose takes the image, environment and user from the named service, and
// returns where that mounts the project.
func (r *reader) readCompose(root jsonc.Value) projectMount {
	c := compose{config: r.config, decode: &r.decode, files: r.files}
	files, service := root.Get("dockerComposeFile"), root.Get("service")
	name := r.decode.text(service, "service")
	if len(list(files)) > maxLayers {
		r.decode.fail(files, fmt.Errorf("there are more than %d Compose files", maxLayers))
		return projectMount{}
	}
	var names []string
	var dir string
	for _, v := range list(files) {
		file := r.files.join(path.Dir(r.config.File), r.decode.text(v, "dockerComposeFile"))
		// Compose resolves the paths in every file against the first file's folder.
		dir = cmp.Or(dir, path.Dir(file))
		document := c.load(v, file)
		for _, p := range document.get("services").pairs() {
			names = append(names, p.key)
			if p.key == name {
				c.add(layer{p.value, dir}, document, 0)
			}
		}
		if !document.get("include").isEmpty() {
			r.unsupported.add("include", "the Compose files that "+file+" includes are not read")
		}
	}
	slices.Sort(names)
	names = slices.Compact(names)
	next := `set "service" to one of: ` + oneLine(strings.Join(names, ", "))
	switch {
	case len(names) == 0:
		r.decode.fail(files, errors.New(`the Compose files have nothing under "services"`))
	case name == "":
		r.decode.fail(files, hint.With(errors.New(`dockerComposeFile needs a "service" beside it`), next))
	case len(c.layers) == 0:
		r.decode.fail(service, hint.With(fmt.Errorf("the Compose files have no service %q", name), next))
	}
	if r.decode.err != nil {
		return projectMount{}
	}
	if others := slices.DeleteFunc(names, func(other string) bool { return other == name }); len(others) > 0 {
		r.unsupported.add("dockerComposeFile", fmt.Sprintf("a box runs only the service %s; these are not started: %s", name, strings.Join(others, ", ")))
	}
	return c.readService(name)
}

func (c *compose) load(at position, file string) node {
	data, err := c.files.read(file)
	if err != nil {
		c.decode.fail(at, fmt.Errorf("the Compose file %w", err))
		return node{}
	}
	document, err := parseYAML(file, data)
	c.decode.err = cmp.Or(c.decode.err, err)
	return document
}

// add appends a definition of the service, after those that it extends.
func (c *compose) add(service layer, document node, depth int) {
	if extends := service.get("extends"); !extends.isEmpty() {
		name, dir := extends, service.dir
		if !extends.isScalar() {
			name = extends.get("service")
		}
		if v := extends.get("file"); !v.isEmpty() {
			file := c.files.join(dir, c.text(v, "extends.file"))
			document, dir = c.load(v, file), path.Dir(file)
		}
		switch base := document.get("services").get(c.text(name, "extends.service")); {
		case base.isNull():
			c.decode.fail(extends, fmt.Errorf("there is no service %q to extend", name.raw()))
		case depth+len(c.layers) >= maxLayers:
			c.decode.fail(extends, fmt.Errorf("services extend each other in a loop, or more than %d deep", maxLayers))
		default:
			c.add(layer{base, dir}, document, depth+1)
		}
	}
	c.layers = append(c.layers, service)
}

// field returns each layer's value for key, lowest precedence first. A value tagged !reset or !override
// discards those before it.
func field(layers []layer, key string) []layer {
	var values []layer
	for _, l := range layers {
		v := l.get(key)
		if v.tagged("!reset") || v.tagged("!override") {
			values = nil
		}
		if !v.isNull() {
			values = append(values, layer{v, l.dir})
		}
	}
	return values
}

// last returns the value with the highest precedence, or the zero layer.
func last(values []layer) layer {
	if len(values) == 0 {
		return layer{}
	}
	return values[len(values)-1]
}
