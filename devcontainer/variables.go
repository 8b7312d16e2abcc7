package devcontainer

import (
	"path"
	"regexp"
	"strings"
)

// reference matches ${...}. It ends at the first }, because the syntax has no nesting or escapes.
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

// substitute expands the known variables, and replaces host variables with their defaults. Other
// references stay as written, for the container or a shell to expand.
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
		d.ignore("${localEnv:"+name+"}", hostVariableReason(name))
		return fallback
	})
}

// hostVariableReason explains why a host variable is ignored.
func hostVariableReason(name string) string {
	return "a box can't read the host's variables, so this one counts as unset; pass it to a command with " + envFlag(name)
}

var shellName = regexp.MustCompile(`^[A-Za-z_]\w*$`)

// envFlag returns the --env flag for name. It uses "NAME" instead if name is unsafe to paste into a
// shell.
func envFlag(name string) string {
	if !shellName.MatchString(name) {
		name = "NAME"
	}
	return "--env " + name
}
