package devcontainer

import (
	"errors"
	"io/fs"

	"box/devcontainer/jsonc"
)

// Find lists the project's configuration files.
func Find(fs.FS) ([]string, error) { return nil, nil }

// Read reads one configuration file.
func Read(Project, string) (*Config, error) { return nil, errors.ErrUnsupported }

// ParseFeatures reads a "features" or "dependsOn" object.
func ParseFeatures(jsonc.Value) ([]Feature, error) { return nil, nil }

// Apply merges the image's label with the file.
func (c *Config) Apply(string) (Runtime, []Omitted) { return Runtime{}, nil }

// Container returns the container's environment.
func (r Runtime) Container(imageEnv []string) []string { return imageEnv }

// Remote returns a command's environment.
func (r Runtime) Remote(container, _ []string) []string { return container }
