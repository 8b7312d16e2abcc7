package devcontainer

import (
	"path"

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
	r := reader{config: &Config{File: file, project: Project{Path: p.Path, ID: p.ID}}, files: p}
	r.read(root)
	if r.decode.err != nil {
		return nil, r.decode.err
	}
	r.config.Ignored, r.config.Unsupported = r.decode.ignored, r.unsupported
	return r.config, nil
}

func (r *reader) read(root jsonc.Value) {
	if root.IsZero() {
		r.decode.ignore(r.config.File, "the file is empty, or holds only comments")
	}
	// Variables in workspaceMount and workspaceFolder expand to the default workspace. In all other
	// fields they expand to the workspace that those two choose.
	r.setWorkspace(r.defaultMount(), r.defaultMount())
	if isEmpty(root.Get("dockerComposeFile")) {
		r.readWorkspace(root, r.workspaceMount(root.Get("workspaceMount")))
		r.readImage(root)
	} else {
		r.readWorkspace(root, r.readCompose(root))
	}
	r.readFeatures(root)
	r.config.own = r.decode.entry(root, r.config.File)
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
