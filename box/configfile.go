//go:build linux

package box

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"box/devcontainer/jsonc"
)

// configKeys gives each key of a settings file an example of its value.
var configKeys = map[string]string{
	"engine": `"podman"`, "image": `"ubuntu:24.04"`, "network": `"dev"`, "domains": `["example.com"]`,
	"memory": `"16g"`, "cpus": `2`, "pids": `4096`, "mounts": `["~/datasets"]`, "gpu": `true`,
	"packages": `["ffmpeg"]`, "bundles": `["data"]`, "data": `true`, "deny": `["example.com"]`,
	"cpu_time": `"30s"`, "file_size": `"100m"`, "upload": `"1m"`,
	"read_only": `true`, "write": `["out"]`, "protect": `["tests"]`, "hide": `[".env"]`,
}

// sections are the keys that only the user's config file may have: they say where secrets go.
var sections = []string{"agents", "hub", "routes"}

const sectionReason = "only your own config file can have it"

// A userConfig is the user's config file.
type userConfig struct {
	settings  Settings
	routes    []Route
	root, hub jsonc.Value
}

// readConfigFile reads JSON with comments and trailing commas, as any editor saves it.
func readConfigFile(path, home string) (c userConfig, err error) {
	text, err := readBounded(path)
	if errors.Is(err, fs.ErrNotExist) {
		return c, nil
	} else if err != nil {
		return c, withHint(err, "make it a file that you can read, or move it away")
	}
	if c.root, err = jsonc.Parse(path, text); err != nil {
		return c, withHint(err, objectHint)
	}
	c.settings, err = readSettings(c.root, func(m jsonc.Member) (Settings, error) {
		switch section, near := jsonc.Suggest(m.Key, sections); {
		case m.Key == section && near:
			return Settings{}, nil
		case near:
			return Settings{}, jsonc.UnknownKey(m.Key, sections)
		}
		return readSetting(m, home)
	})
	if err != nil {
		return c, err
	}
	c.hub = c.root.Get("hub")
	c.routes, err = readRoutes(c.root.Get("routes"))
	return c, err
}

func (h *host) readConfig() (userConfig, error) { return readConfigFile(h.configFile(), h.home) }

const objectHint = `settings are one JSON object, as in {"network": "dev", "domains": ["example.com"]}`

// readSettings joins what read makes of each member of an object.
func readSettings(object jsonc.Value, read func(jsonc.Member) (Settings, error)) (all Settings, err error) {
	members, err := object.Distinct(nil)
	if err != nil {
		return Settings{}, orHint(err, objectHint)
	}
	for _, m := range members {
		one, err := read(m)
		if err != nil {
			return Settings{}, m.Wrap(err)
		}
		all = one.over(all)
	}
	return all, nil
}

func readSetting(m jsonc.Member, home string) (Settings, error) {
	s, err := decodeSetting(m)
	if err != nil {
		return Settings{}, err
	}
	return s.normalized("", home)
}

func decodeSetting(m jsonc.Member) (s Settings, err error) {
	example, known := configKeys[m.Key]
	if !known {
		hint := "the keys are " + strings.Join(slices.Sorted(maps.Keys(configKeys)), ", ")
		if key, ok := suggestKey(m.Key); ok {
			hint = fmt.Sprintf("did you mean %q?", key)
		}
		return s, problem(hint, "unknown key %q", m.Key)
	}
	err = json.Unmarshal(fmt.Appendf(nil, "{%q:%s}", m.Key, m.Value.JSON()), &s)
	// Left to the default, an empty network would be wider than its writer may think.
	if _, ok := errors.AsType[*json.UnmarshalTypeError](err); ok || m.Key == "network" && s.Network == "" {
		return s, problem(fmt.Sprintf("write it as in %q: %s", m.Key, example), "wrong kind of value for %q", m.Key)
	}
	return s, err
}

func suggestKey(word string) (string, bool) {
	if word == "allow" { // the flag's name
		return "domains", true
	}
	return jsonc.Suggest(word, slices.Sorted(maps.Keys(configKeys)))
}
