package feature

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"unicode"

	"box/devcontainer"
	"box/devcontainer/jsonc"
)

const (
	definitionFile = "devcontainer-feature.json"
	installFile    = "install.sh"
)

// A definition is what box takes from a devcontainer-feature.json.
type definition struct {
	json         jsonc.Value
	defaults     []devcontainer.Option
	containerEnv []variable
	dependsOn    []devcontainer.Feature
}

// A source is one version of a Feature, before options are chosen.
type source struct {
	def    definition
	files  tree
	digest string
}

// newSource checks that files make up a Feature. A bundle may contain only skills.
func newSource(k kind, files tree, digest string) (source, error) {
	for _, name := range []string{definitionFile, installFile} {
		if f, ok := files[name]; f.mode.IsDir() || !ok && k != bundle {
			return source{}, fmt.Errorf("it has no %s", name)
		}
	}
	if script, ok := files[installFile]; ok {
		// The kernel would look for "sh\r", and report that install.sh is not found.
		if line, _, _ := bytes.Cut(script.data, []byte("\n")); bytes.HasPrefix(line, []byte("#!")) && bytes.HasSuffix(line, []byte("\r")) {
			return source{}, problem("save it with LF line endings", "its %s has Windows line endings", installFile)
		}
		files[installFile] = file{0o755, script.data}
	} else if !files[skillsFolder].mode.IsDir() && files[definitionFile].data == nil {
		return source{}, fmt.Errorf("it has none of %s, %s and %s/", installFile, definitionFile, skillsFolder)
	}
	def, err := parseDefinition(files[definitionFile].data)
	return source{def, files, digest}, err
}

func parseDefinition(data []byte) (d definition, err error) {
	if d.json, err = jsonc.Parse(definitionFile, data); err != nil {
		return d, err
	}
	if _, err := d.json.Members(); err != nil {
		return d, err
	}
	options, err := d.members("options")
	if err != nil {
		return d, err
	}
	for _, option := range options {
		if value := option.Value.Get("default"); value.Kind() != jsonc.Null {
			d.defaults = append(d.defaults, devcontainer.Option{Name: option.Key, Value: value.Text()})
		}
	}
	env, err := d.members("containerEnv")
	if err != nil {
		return d, err
	}
	for _, member := range env {
		// Each becomes a line of a Dockerfile, which has no way to write a line break.
		v := variable{member.Key, member.Value.Text()}
		if !variableSyntax().MatchString(v.name) {
			return d, member.Wrap(fmt.Errorf("%q is not the name of a variable", v.name))
		} else if strings.ContainsFunc(v.value, unicode.IsControl) {
			return d, member.Value.Wrap(errors.New("the value holds a line break or another control character"))
		}
		d.containerEnv = append(d.containerEnv, v)
	}
	if needs := d.json.Get("dependsOn"); needs.Kind() != jsonc.Null {
		d.dependsOn, err = devcontainer.ParseFeatures(needs)
	}
	return d, err
}

// members returns the members of the object at key. Like the reference CLI, it treats null as empty.
func (d definition) members(key string) ([]jsonc.Member, error) {
	if value := d.json.Get(key); value.Kind() != jsonc.Null {
		return value.Members()
	}
	return nil, nil
}

func (d definition) list(key string) (texts []string) {
	for _, element := range d.json.Get(key).Elements() {
		texts = append(texts, element.Text())
	}
	return texts
}
