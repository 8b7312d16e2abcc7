package risk

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
)

const maxScripts = 8

// scripts names the scripts that differ between two package manifests.
func scripts(tool string, before, after []byte, otherwise string) string {
	old, _ := parseScripts(before)
	now, ok := parseScripts(after)
	if !ok {
		return tool + " runs its scripts"
	}
	var names []string
	for name, script := range now {
		if !reflect.DeepEqual(old[name], script) {
			names = append(names, name)
		}
	}
	for name := range old {
		if _, kept := now[name]; !kept {
			names = append(names, name)
		}
	}
	if len(names) == 0 {
		return otherwise
	}
	// List the scripts that run automatically first, so that decoy scripts can't push
	// them off the list.
	slices.Sort(names)
	slices.SortStableFunc(names, func(a, b string) int { return rank(a) - rank(b) })
	more := ""
	if len(names) > maxScripts {
		names, more = names[:maxScripts], fmt.Sprintf(" and %d more", len(names)-maxScripts)
	}
	for i, name := range names {
		names[i] = clip(name, 40)
	}
	return fmt.Sprintf("%s runs its scripts: %s%s changed", tool, strings.Join(names, ", "), more)
}

func rank(script string) int {
	switch script {
	case "preinstall", "install", "postinstall", "prepare", "preprepare", "postprepare", "prepublish", "prepack", "postpack",
		"pre-install-cmd", "post-install-cmd", "post-update-cmd", "post-autoload-dump":
		return 0
	}
	return 1
}

// parseScripts decodes into maps. Decoding into a struct ignores case, so "Scripts"
// could mask "scripts".
func parseScripts(data []byte) (scripts map[string]any, ok bool) {
	var top map[string]json.RawMessage
	if json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), &top) != nil {
		return nil, false
	}
	raw, found := top["scripts"]
	if found && json.Unmarshal(raw, &scripts) != nil {
		return nil, false
	}
	return scripts, true
}
