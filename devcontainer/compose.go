package devcontainer

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"box/devcontainer/jsonc"
	"box/worktree/hint"
)

const (
	// maxLayers limits how many definitions one service may have. It also stops a loop of extends.
	maxLayers = 16
	// maxComposeFiles limits how many files are parsed. It also stops a loop of includes.
	maxComposeFiles = 64
)

// compose reads the devcontainer's service, and those that start with it, from a project's Compose files.
type compose struct {
	config      *Config
	decode      *decoder
	files       Project
	unsupported *omissions

	definitions  map[string][]definition // by service, lowest precedence first
	extended     map[string][]layer      // the results of layersOf
	documents    map[node]node           // the parsed files, by a node that has only the file and its variables
	bytesUsed    int                     // bytes of text read
	interpolated int64                   // the cost so far, as maxInterpolation defines it
}

// A layer is one file's definition of a service, or of a part of one.
type layer struct {
	node
	dir string // the folder that its paths are relative to
}

// A definition is a service in the file that has it.
type definition struct {
	service  layer
	document node
}

// readCompose takes the image, environment and user from the named service, finds the
// services that start with it, and returns its mounts.
func (r *reader) readCompose(root jsonc.Value) ownMounts {
	c := compose{
		config: r.config, decode: &r.decode, files: r.files, unsupported: &r.unsupported,
		definitions: map[string][]definition{}, extended: map[string][]layer{}, documents: map[node]node{},
	}
	files, service := root.Get("dockerComposeFile"), root.Get("service")
	name := r.decode.text(service, "service")
	if len(list(files)) > maxLayers {
		r.decode.fail(files, fmt.Errorf("there are more than %d Compose files", maxLayers))
		return ownMounts{}
	}
	var dir string
	var vars *variables
	for i, v := range list(files) {
		file := r.files.join(path.Dir(r.config.File), r.decode.text(v, "dockerComposeFile"))
		if i == 0 {
			// Compose resolves the paths in every file against the first file's folder.
			dir = path.Dir(file)
			vars = c.readVariables(newVariables(r.files.user().Env), ".env", path.Join(dir, ".env"))
		}
		c.collect(c.load(v, file, vars), dir)
	}
	names := slices.Sorted(maps.Keys(c.definitions))
	next := `set "service" to one of: ` + oneLine(strings.Join(names, ", "))
	switch {
	case len(names) == 0:
		r.decode.fail(files, errors.New(`the Compose files have nothing under "services"`))
	case name == "":
		r.decode.fail(files, hint.With(errors.New(`dockerComposeFile needs a "service" beside it`), next))
	case c.definitions[name] == nil:
		r.decode.fail(service, hint.With(fmt.Errorf("the Compose files have no service %q", name), next))
	}
	if r.decode.err != nil {
		return ownMounts{}
	}
	mounts := c.readOwnService(name)
	c.readServices(name, root.Get("runServices"), vars)
	return mounts
}

func (c *compose) load(at position, file string, vars *variables) node {
	key := node{file: file, vars: vars}
	if document, ok := c.documents[key]; ok || c.decode.err != nil {
		return document
	}
	if len(c.documents) >= maxComposeFiles {
		c.decode.fail(at, fmt.Errorf("there are more than %d Compose files, or they include each other in a loop", maxComposeFiles))
		return node{}
	}
	data, err := c.files.read(file)
	if err != nil {
		c.decode.fail(at, fmt.Errorf("the Compose file %w", err))
		return node{}
	}
	document, err := parseYAML(file, data)
	document.vars = vars
	c.decode.err, c.documents[key] = err, document
	return document
}

// collect notes the services of a file, after those of the files that it includes.
func (c *compose) collect(document node, dir string) {
	for _, include := range document.get("include").elements() {
		c.include(layer{include, dir})
	}
	for _, p := range document.get("services").pairs() {
		c.definitions[p.key] = append(c.definitions[p.key], definition{layer{p.value, dir}, document})
	}
}

// include reads one entry of include. Those files have their own folder and their own .env.
func (c *compose) include(entry layer) {
	paths := entry.node
	if !entry.isScalar() {
		paths = entry.get("path")
	}
	var dir string
	var vars *variables
	for _, v := range paths.oneOrMore() {
		written := c.text(v, "include")
		file := c.files.join(entry.dir, written)
		if isRemote(written) || !fs.ValidPath(file) {
			c.unsupported.add("include", written+" is outside the project, so it is not read")
			return
		}
		if c.decode.err != nil {
			return
		}
		if vars == nil {
			dir = path.Dir(file)
			if folder := c.text(entry.get("project_directory"), "include.project_directory"); folder != "" {
				dir = c.files.join(entry.dir, folder)
			}
			envFiles := []string{path.Join(dir, ".env")}
			if given := entry.get("env_file"); !given.isNull() {
				envFiles = nil
				for _, f := range given.oneOrMore() {
					envFiles = append(envFiles, c.files.join(entry.dir, c.text(f, "include.env_file")))
				}
			}
			vars = c.readVariables(entry.vars, envFiles...)
		}
		if _, repeated := c.documents[node{file: file, vars: vars}]; !repeated {
			c.collect(c.load(v, file, vars), dir)
		}
	}
}

// isRemote reports whether Compose would take a path for a URL, or for one in the user's home.
func isRemote(written string) bool {
	return strings.Contains(written, "://") || strings.HasPrefix(written, "git@") || strings.HasPrefix(written, "~")
}

// layersOf returns the definitions of a service, and of those that it extends, lowest precedence first.
func (c *compose) layersOf(name string) []layer {
	layers, known := c.extended[name]
	if !known {
		for _, d := range c.definitions[name] {
			layers = c.extend(layers, d, 0)
		}
		c.extended[name] = layers
	}
	return layers
}

// extend appends a definition to layers, after those that it extends.
func (c *compose) extend(layers []layer, d definition, depth int) []layer {
	extends := d.service.get("extends")
	if depth+len(layers) > maxLayers {
		c.decode.fail(cmp.Or(extends, d.service.node), fmt.Errorf("services extend each other in a loop, or more than %d deep", maxLayers))
		return layers
	}
	if !extends.isEmpty() {
		name, dir, document := extends, d.service.dir, d.document
		if !extends.isScalar() {
			name = extends.get("service")
		}
		if v := extends.get("file"); !v.isEmpty() {
			file := c.files.join(dir, c.text(v, "extends.file"))
			document, dir = c.load(v, file, v.vars), path.Dir(file)
		}
		if base := document.get("services").get(c.text(name, "extends.service")); base.isNull() {
			c.decode.fail(extends, fmt.Errorf("there is no service %q to extend", name.raw()))
		} else {
			layers = c.extend(layers, definition{layer{base, dir}, document}, depth+1)
		}
	}
	return append(layers, d.service)
}

// field returns each layer's value for a dotted path of keys, lowest precedence first. A value tagged
// !reset or !override discards those before it.
func field(layers []layer, keys string) []layer {
	key, rest, nested := strings.Cut(keys, ".")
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
	if nested {
		return field(values, rest)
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

// scalar returns the text of a field that a later layer replaces.
func (c *compose) scalar(layers []layer, key string) string {
	return c.text(last(field(layers, key)).node, key)
}

// maxEntries limits the entries of one list. Aliases can make a list of long entries out of a short file.
const maxEntries = 64

// entries returns the elements of a list that a later layer adds to.
func (c *compose) entries(layers []layer, key string) (all []layer) {
	for _, l := range field(layers, key) {
		for _, element := range l.oneOrMore() {
			all = append(all, layer{element, l.dir})
		}
	}
	if len(all) > maxEntries {
		c.decode.fail(all[maxEntries], fmt.Errorf("%s has more than %d entries", key, maxEntries))
		return nil
	}
	return all
}
