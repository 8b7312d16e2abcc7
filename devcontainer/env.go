package devcontainer

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"box/devcontainer/jsonc"
)

// variableName accepts more than a shell does, because Java and .NET programs read a.b, a-b and a:b.
var variableName = regexp.MustCompile(`^\w[\w.:-]*$`)

func (d *decoder) checkName(at position, field, name string) bool {
	ok := variableName.MatchString(name)
	if !ok {
		d.fail(at, fmt.Errorf("%s: %q is not a variable name", field, name))
	}
	return ok
}

// env reads an object of names and values.
func (d *decoder) env(v jsonc.Value, field string) []Variable {
	var env []Variable
	for _, m := range d.members(v, field) {
		if d.checkName(m, field, m.Key) {
			env = append(env, Variable{m.Key, d.scalar(m.Value, field+"."+m.Key), m.Value.Kind() == jsonc.Null})
		}
	}
	return env
}

// lastValues keeps only the last setting of each variable.
func lastValues(env []Variable) []Variable {
	return lastWins(env, func(v Variable) string { return v.Name })
}

// Container returns imageEnv with containerEnv applied. ${containerEnv:NAME} expands to the value in
// imageEnv. As in the CLI, $NAME and ${NAME} are not expanded.
func (r Runtime) Container(imageEnv []string) []string {
	return overlay(imageEnv, r.ContainerEnv, containerExpander(imageEnv))
}

// Remote returns env, a command's environment, with remoteEnv applied. ${containerEnv:NAME} expands to
// the value in container, and null removes a variable.
func (r Runtime) Remote(container, env []string) []string {
	return overlay(env, r.RemoteEnv, containerExpander(container))
}

// Expand returns the arguments to run: Args, with ${containerEnv:NAME} read from container.
func (s Step) Expand(container []string) []string {
	expand := containerExpander(container)
	args := slices.Clone(s.Args)
	for i := range args {
		args[i] = expand(args[i])
	}
	return args
}

func overlay(base []string, changes []Variable, expand func(string) string) []string {
	all := parseEnv(base)
	for _, v := range changes {
		// A Runtime may have come from a state file, so names are checked again.
		if variableName.MatchString(v.Name) {
			all = append(all, Variable{v.Name, expand(v.Value), v.Unset})
		}
	}
	return assignments(all)
}

func parseEnv(env []string) []Variable {
	var all []Variable
	for _, assignment := range env {
		if name, value, ok := strings.Cut(assignment, "="); ok {
			all = append(all, Variable{Name: name, Value: value})
		}
	}
	return all
}

// assignments returns NAME=VALUE for each variable that ends up set.
func assignments(env []Variable) []string {
	var set []string
	for _, v := range lastValues(env) {
		if !v.Unset {
			set = append(set, v.Name+"="+v.Value)
		}
	}
	return set
}

// maxExpansion limits the total text that references expand to. It is more than Linux lets a process
// start with. Without it, many references to one long value could use all the host's memory.
const maxExpansion = 8 << 20

func containerExpander(env []string) func(string) string {
	values := map[string]string{}
	for _, v := range parseEnv(env) {
		values[v.Name] = v.Value
	}
	bytesUsed := 0
	return func(text string) string {
		return reference.ReplaceAllStringFunc(text, func(ref string) string {
			kind, name, fallback := splitReference(ref)
			if kind != "containerEnv" || name == "" || bytesUsed > maxExpansion {
				return ref
			}
			value, ok := values[name]
			if !ok {
				return fallback
			}
			bytesUsed += len(value)
			return value
		})
	}
}
