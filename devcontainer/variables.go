package devcontainer

import (
	"path"
	"regexp"
	"strings"
)

// A reference ends at the first }: there is no nesting and no escape.
var reference = regexp.MustCompile(`\$\{[^}\n]*\}`)

// splitReference takes ${kind:name:fallback} apart. Like the CLI, it cuts the
// fallback at its next colon.
func splitReference(ref string) (kind, name, fallback string) {
	kind, rest, _ := strings.Cut(ref[len("${"):len(ref)-len("}")], ":")
	name, rest, _ = strings.Cut(rest, ":")
	fallback, _, _ = strings.Cut(rest, ":")
	return kind, name, fallback
}

// variables returns the values that are known without a container.
func (c *Config) variables() map[string]string {
	known := map[string]string{"devcontainerId": c.project.ID}
	for name, folder := range map[string]string{
		"localWorkspaceFolder":     c.project.Path,
		"containerWorkspaceFolder": c.Workspace.Folder,
	} {
		if folder != "" {
			known[name], known[name+"Basename"] = folder, path.Base(folder)
		}
	}
	return known
}

// substitute replaces the known variables, and those of the host by their
// defaults. The rest stay as written, for the container or for a shell.
func (d *decoder) substitute(text string) string {
	if d.variables == nil {
		return text
	}
	return reference.ReplaceAllStringFunc(text, func(ref string) string {
		kind, name, fallback := splitReference(ref)
		if value, ok := d.variables[kind]; ok {
			return value
		}
		if kind != "localEnv" && kind != "env" || name == "" {
			return ref
		}
		d.ignore("${localEnv:"+name+"}", hostVariable(name))
		return fallback
	})
}

// hostVariable is the reason for ignoring a variable of the host's.
func hostVariable(name string) string {
	return "a box can't read the host's variables, so this one counts as unset; pass it to a command with " + envFlag(name)
}

var shellName = regexp.MustCompile(`^[A-Za-z_]\w*$`)

// envFlag repeats only a name that is safe to paste into a shell.
func envFlag(name string) string {
	if !shellName.MatchString(name) {
		name = "NAME"
	}
	return "--env " + name
}
