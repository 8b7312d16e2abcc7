package devcontainer

import (
	"path"
	"slices"

	"box/devcontainer/jsonc"
)

// A reader fills in one Config.
type reader struct {
	config      *Config
	decode      decoder
	files       Project
	unsupported omissions
}

// Read reads one configuration file, named from the project's top or by an
// absolute path inside it, along with its lockfile and Compose files. An error
// about a file's contents starts with "FILE:LINE:COLUMN: ", and may quote them
// unescaped.
func Read(p Project, file string) (*Config, error) {
	if p.Path != "" {
		p.Path = path.Clean(p.Path)
	}
	file = p.join(".", file)
	data, err := p.read(file)
	if err != nil {
		return nil, err
	}
	root, err := jsonc.Parse(file, data)
	if err != nil {
		return nil, err
	}
	if _, err := root.Members(); err != nil {
		return nil, err
	}
	r := reader{config: &Config{File: file, project: Project{Path: p.Path, ID: p.ID, User: p.User}}, files: p}
	r.decode.project = r.config.project
	r.read(root)
	if r.decode.err != nil {
		return nil, r.decode.err
	}
	r.config.Ignored, r.config.Unsupported = r.decode.ignored, r.unsupported
	return r.config, nil
}

func (r *reader) read(root jsonc.Value) {
	if root.IsZero() {
		r.decode.ignore(r.config.File, emptyFile)
	}
	// Variables in workspaceMount and workspaceFolder expand to the default workspace. In all other
	// fields they expand to the workspace that those two choose.
	r.setWorkspace(r.defaultMount(), path.Join(r.defaultMount(), r.config.Folder()))
	if isEmpty(root.Get("dockerComposeFile")) {
		r.readWorkspace(root, r.workspaceMount(root.Get("workspaceMount")))
		r.readImage(root)
	} else {
		mounts := r.readCompose(root)
		r.readWorkspace(root, mounts.project)
		for _, m := range mounts.others {
			r.decode.mount(&r.config.service, mounts.field, m)
		}
	}
	r.readFeatures(root)
	r.config.own = r.decode.entry(root, r.config.File)
	r.readRequests(root)
	r.decode.ignoreHostFields(root)
	r.decode.ignoreMisspelt(root)
	if v := root.Get("overrideCommand"); v.Kind() == jsonc.Bool && isEmpty(v) {
		r.unsupported.add("overrideCommand", noEntrypoint)
	}
	for _, tool := range []string{"hi", "box"} {
		if v := root.Get("customizations").Get(tool); v.Kind() != jsonc.Null {
			r.config.Box = append(r.config.Box, v)
		}
	}
}

// readRequests reads the fields that only the file itself may have, and not an image's label.
func (r *reader) readRequests(root jsonc.Value) {
	c, asked := r.config, readPrivileges(root)
	r.readPorts(root)
	r.readRunArgs(root.Get("runArgs"), &asked)
	r.decode.ignorePrivileges(asked)
	if needsGPU(root) {
		c.Settings = append(c.Settings, Option{"gpu", "true"})
	}
	for _, name := range slices.Concat(c.service.protect, c.own.protect) {
		c.Settings = append(c.Settings, Option{"protect", name})
	}
}
